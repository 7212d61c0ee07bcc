package io.penstock.connector.postgres.warehouse;

import io.penstock.Parallel;
import io.penstock.connector.postgres.wire.PostgresBinaryEncoder;
import io.penstock.model.Shard;
import io.penstock.schema.Column;
import io.penstock.sql.SqlSyntax;
import io.penstock.staging.ShardReader;
import io.penstock.storage.Storage;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** Copies shards into a table by binary COPY. */
record ShardCopy(
    Storage staging, List<Shard> shards, List<Column> columns, SessionWatchdog server) {
  private static final int MAX_SESSIONS = 4;

  /** Less data than this loads faster than another session can start. */
  private static final long BYTES_PER_SESSION = 1 << 20;

  /** How many sessions are worth using. */
  int sessions() {
    long bytes = shards.stream().mapToLong(Shard::bytes).sum();
    return (int)
        Math.max(1, Math.min(Math.min(MAX_SESSIONS, shards.size()), bytes / BYTES_PER_SESSION));
  }

  /** With FREEZE, even a snapshot from before the transaction sees the rows once it commits. */
  String statement(String table, boolean freezes) {
    SqlSyntax sql = new SqlSyntax();
    String names = SqlSyntax.list(columns, column -> sql.quote(column.name()));
    return "COPY %s (%s) FROM STDIN (FORMAT binary%s"
        .formatted(table, names, freezes ? ", FREEZE)" : ")");
  }

  /** Copies in one session, and returns the server's row count. */
  long through(Connection session, String statement) throws SQLException {
    return drain(session, statement, new ConcurrentLinkedQueue<>(shards));
  }

  /** Copies in several new sessions, each of which commits separately. */
  long inParallel(String statement) throws SQLException {
    Queue<Shard> left =
        new ConcurrentLinkedQueue<>(
            shards.stream().sorted(Comparator.comparingLong(Shard::bytes).reversed()).toList());
    Parallel.Part<Long, SQLException> lane =
        number -> {
          try (Connection session = server.open()) {
            return drain(session, statement, left);
          } finally {
            left.clear();
          }
        };
    return Parallel.run(sessions(), SQLException.class, lane).stream()
        .mapToLong(rows -> rows)
        .sum();
  }

  private long drain(Connection session, String statement, Queue<Shard> left) throws SQLException {
    try (SessionWatchdog.Watch watch = server.watch(session)) {
      return drain(session.unwrap(PGConnection.class).getCopyAPI().copyIn(statement), watch, left);
    }
  }

  private long drain(CopyIn copy, SessionWatchdog.Watch watch, Queue<Shard> left)
      throws SQLException {
    PostgresBinaryEncoder.Sink sink =
        (bytes, offset, length) -> {
          copy.writeToCopy(bytes, offset, length);
          watch.progressed();
        };
    PostgresBinaryEncoder rows =
        new PostgresBinaryEncoder(columns.stream().map(Column::type).toList());
    try {
      for (Shard shard = left.poll(); shard != null; shard = left.poll()) {
        try (ShardReader reader = new ShardReader(staging, shard, columns, rows)) {
          while (reader.next()) {
            if (rows.isFull()) {
              rows.flushTo(sink);
            }
          }
        }
      }
    } catch (RuntimeException e) {
      copy.cancelCopy();
      throw e;
    }
    rows.finish(sink);
    return copy.endCopy();
  }
}
