package io.penstock.connector.mysql.read;

import static java.util.Objects.requireNonNull;

import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.connector.jdbc.read.LaneContext;
import io.penstock.connector.jdbc.read.PooledSnapshot;
import io.penstock.connector.jdbc.read.SnapshotChunkReader;
import io.penstock.model.ReadResult;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.RowWriter;
import io.penstock.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads chunks, each with a {@link MySqlChecksum} as proof of its rows. */
public final class MySqlChunkReader extends SnapshotChunkReader {

  public MySqlChunkReader(LaneContext lane) {
    super(lane);
  }

  @Override
  public PooledSnapshot open(List<SourceSession> connections, List<StreamDefinition> streams) {
    return new InnoDbSnapshot(
        connections, streams, MySqlTableWatcher.of(lane.shared(), lane.session()));
  }

  /** The first read takes the snapshot, after it has locked the table. */
  @Override
  public void begin(Connection connection) throws SQLException {
    Queries.execute(connection, InnoDbSnapshot.ISOLATION);
    Queries.execute(connection, "START TRANSACTION READ ONLY");
  }

  @Override
  public @Nullable String beginLabelled(Connection connection, ChunkQuery query)
      throws SQLException {
    StreamDefinition stream = query.stream();
    if (!requireNonNull(
            MySqlTableWatcher.versions(query.sql(), connection, List.of(stream)).get(stream.id()))
        .hasSnapshots()) {
      begin(connection);
      return null;
    }
    CommitDetector commits = new CommitDetector(connection);
    Optional<CommitDetector.Counters> mark =
        commits.quietCounters(connection).filter(CommitDetector.Counters::survivesRestart);
    if (mark.isPresent()) {
      Queries.execute(connection, InnoDbSnapshot.ISOLATION);
      Queries.execute(connection, InnoDbSnapshot.BEGIN);
      // Lock the table first, so that unchanged counters also prove that it was not replaced.
      Queries.rows(connection, query.rows().where(SqlRelation.NO_ROWS).select("1"));
      if (commits.isUnchangedSince(connection, mark.get())) {
        return commits.label(connection, mark.get());
      }
      Queries.execute(connection, "ROLLBACK");
    }
    begin(connection);
    return uniqueLabel();
  }

  @Override
  public ReadResult readRows(Connection connection, ChunkQuery query, RowWriter out)
      throws SQLException {
    // A checksum would let anyone test guesses of a masked value.
    if (query.limit() != null || query.stream().isMasked()) {
      return ReadResult.of(query.read(connection, out));
    }
    query.checkUnchanged(connection);
    MySqlChecksum checksum = new MySqlChecksum(query);
    long rows = new MySqlTypes(checksum).read(connection, query.text(), query.columns(), null, out);
    return new ReadResult(rows, null, checksum.proof(), null);
  }

  @Override
  public boolean isUnchanged(Connection connection, ChunkQuery query, ReadResult earlier)
      throws SQLException {
    return MySqlChecksum.proofOnServer(connection, query).equals(earlier.proof());
  }
}
