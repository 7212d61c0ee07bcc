package io.penstock.connector.postgres.log;

import io.penstock.connector.jdbc.dialect.JdbcDialect;
import io.penstock.connector.jdbc.log.ChangeLog;
import io.penstock.connector.jdbc.log.CopyRange;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.connector.jdbc.read.LaneContext;
import io.penstock.connector.postgres.snapshot.PostgresChunkReader;
import io.penstock.connector.postgres.snapshot.PostgresSnapshot;
import io.penstock.connector.postgres.snapshot.PostgresTransaction;
import io.penstock.model.Position;
import io.penstock.model.ReadResult;
import io.penstock.schema.RowWriter;
import io.penstock.spi.ReadRequest;
import io.penstock.spi.SharedResources;
import io.penstock.spi.log.LogChunkSink;
import io.penstock.sql.SqlWork;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Copies always share {@code slotSnapshots}: a log has one server, even with snapshot: false. */
record SlotReader(LaneContext lane, SharedResources slotSnapshots) implements ChangeLog.Reader {
  @Override
  public void readChanges(List<? extends LogChunkSink> sinks, int maxOpen) {
    new PgOutputReader(lane.session(), sinks, maxOpen).read();
  }

  @Override
  public ReadResult readCopy(CopyRange copy, ReadRequest request, RowWriter out) {
    try (SharedResources own = SharedResources.create()) {
      PostgresSnapshot snapshot = snapshot(copy, slotSnapshots.isAvailable() ? slotSnapshots : own);
      SqlWork<ReadResult> reading = connection -> read(connection, snapshot, copy, request, out);
      return lane.session().call(request.stream().isMasked(), reading);
    }
  }

  private ReadResult read(
      Connection connection,
      @Nullable PostgresSnapshot snapshot,
      CopyRange copy,
      ReadRequest request,
      RowWriter out)
      throws SQLException {
    JdbcDialect sql = lane.session().dialect();
    PostgresTransaction transaction = new PostgresTransaction(lane.session(), connection, snapshot);
    SlotSnapshot.Point point =
        copy.logName() == null
            ? new SlotSnapshot.Point(copy.logEnd().asLong(), "now")
            : SlotSnapshot.Point.of(transaction.label().orElseThrow());
    String sequence = TableEventWriter.sequence(point.lsn(), 0);
    String time = sql.string(point.time()) + "::timestamptz";
    ChunkQuery query = copy.query(sql, request.stream(), request.chunk());
    query.checkUnchanged(connection);
    String select = CopyRange.select(query, sequence, time);
    long rows = sql.read(connection, select, query.columns(), request.limit(), out);
    return copy.marked(transaction.end(rows), request.chunk(), sequence);
  }

  private @Nullable PostgresSnapshot snapshot(CopyRange copy, SharedResources owner) {
    String slot = copy.logName();
    return slot == null
        ? PostgresSnapshot.sharedBy(lane)
        : owner.get(SlotSnapshot.class, () -> new SlotSnapshot(lane.session().newSession(), slot));
  }

  @Override
  public Optional<ReadResult> confirmCopy(CopyRange copy, ChunkQuery rows, ReadResult earlier) {
    return new PostgresChunkReader(lane.session(), snapshot(copy, slotSnapshots))
        .confirm(rows, earlier);
  }

  @Override
  public Position finalPosition(Position planned, String snapshot) {
    WalPosition before = WalPosition.of(planned).orElseThrow();
    return before.at(SlotSnapshot.Point.of(snapshot).lsn()).position();
  }
}
