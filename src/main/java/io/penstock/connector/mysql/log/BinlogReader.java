package io.penstock.connector.mysql.log;

import io.penstock.PenstockException;
import io.penstock.connector.jdbc.log.ChangeLog;
import io.penstock.connector.jdbc.log.CopyRange;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.connector.jdbc.read.LaneContext;
import io.penstock.connector.mysql.log.event.BinlogServer;
import io.penstock.connector.mysql.log.event.TransactionReader;
import io.penstock.connector.mysql.log.value.ServerCharsets;
import io.penstock.connector.mysql.read.MySqlChecksum;
import io.penstock.connector.mysql.read.MySqlTypes;
import io.penstock.model.Json;
import io.penstock.model.Position;
import io.penstock.model.ReadResult;
import io.penstock.schema.Numbers;
import io.penstock.schema.RowWriter;
import io.penstock.spi.ReadRequest;
import io.penstock.spi.SharedResources;
import io.penstock.spi.log.LogChunkSink;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** Reads the chunks of the log, and the copies that it continues from. */
final class BinlogReader implements ChangeLog.Reader {
  /** What a copy was planned for. See {@link BinlogPosition}. */
  record LogName(long era, String server) {
    static LogName parse(String text) {
      return new LogName(
          Long.parseLong(StringUtils.substringBefore(text, '@')),
          StringUtils.substringAfter(text, '@'));
    }

    String text() {
      return era + "@" + server;
    }
  }

  private interface CopyWork {
    Optional<ReadResult> on(Connection connection, String sequence, String time)
        throws SQLException;
  }

  private final LaneContext lane;
  private final SharedResources shared;
  private final ServerCharsets charsets;
  private final TransactionReader.RolledBack rolledBack = new TransactionReader.RolledBack();

  /** Copies always use {@code shared}: a log has one server, even with {@code snapshot: false}. */
  BinlogReader(LaneContext lane, SharedResources shared) {
    this.lane = lane;
    this.shared = shared;
    charsets = new ServerCharsets(lane.session());
  }

  static void checkIsPlanned(BinlogServer server, String plannedId) {
    if (!server.id().equals(plannedId)) {
      throw new PenstockException("the source became another server during the run. Run again.");
    }
  }

  @Override
  public void readChanges(List<? extends LogChunkSink> sinks, int maxOpen) {
    new BinlogPass(new BinlogServer(lane.session()), charsets, rolledBack, sinks, maxOpen).read();
  }

  @Override
  public ReadResult readCopy(CopyRange copy, ReadRequest request, RowWriter out) {
    ChunkQuery query = copy.query(lane.session().dialect(), request.stream(), request.chunk());
    CopyWork reading =
        (connection, sequence, time) -> {
          query.checkUnchanged(connection);
          // A checksum would let anyone test guesses of a masked value.
          MySqlChecksum checksum =
              request.stream().isMasked() || !copy.setsPosition() ? null : new MySqlChecksum(query);
          long rows =
              new MySqlTypes(checksum)
                  .read(
                      connection,
                      CopyRange.select(query, sequence, time),
                      query.columns(),
                      request.limit(),
                      out);
          return Optional.of(
              new ReadResult(rows, null, checksum == null ? null : checksum.proof(), null));
        };
    return inSnapshot(copy, query, reading).orElseThrow();
  }

  @Override
  public Optional<ReadResult> confirmCopy(CopyRange copy, ChunkQuery rows, ReadResult earlier) {
    String label = earlier.snapshot();
    if (earlier.proof() == null || label == null) {
      return Optional.empty();
    }
    // The rows keep their sequence, which would outrank new events if the log was reset since.
    BinlogPosition then = Json.read(label, BinlogPosition.class);
    CopyWork check =
        (connection, sequence, time) ->
            sequenceOf(then).compareTo(sequence) <= 0
                    && MySqlChecksum.proofOnServer(connection, rows).equals(earlier.proof())
                ? Optional.of(earlier)
                : Optional.empty();
    return inSnapshot(copy, rows, check);
  }

  private static String sequenceOf(BinlogPosition copied) {
    return BinlogPosition.sequencePrefix(copied.era(), copied.binlog()) + Numbers.sortable(0);
  }

  private Optional<ReadResult> inSnapshot(CopyRange copy, ChunkQuery query, CopyWork work) {
    LogName planned = copy.logName() == null ? null : LogName.parse(copy.logName());
    try (SharedResources own = SharedResources.create()) {
      SharedResources owner = shared.isAvailable() ? shared : own;
      return SnapshotLender.of(owner, lane.session())
          .read(
              query,
              (connection, snapshot) -> {
                if (planned != null) {
                  checkIsPlanned(snapshot.server(), planned.server());
                }
                BinlogPosition position =
                    snapshot.positionOf(query.stream(), planned == null ? 0 : planned.era());
                String sequence = sequenceOf(position);
                return work.on(connection, sequence, query.sql().string(snapshot.time()))
                    .map(
                        read ->
                            new ReadResult(read.rows(), Json.write(position), read.proof(), null))
                    .map(read -> copy.marked(read, query.chunk(), sequence));
              });
    }
  }

  @Override
  public Position finalPosition(Position planned, String mark) {
    return Json.read(mark, BinlogPosition.class).position();
  }
}
