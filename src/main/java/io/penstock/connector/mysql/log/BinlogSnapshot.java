package io.penstock.connector.mysql.log;

import static java.util.Objects.requireNonNull;

import io.penstock.TransientException;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.connector.jdbc.read.PooledSnapshot;
import io.penstock.connector.mysql.log.event.BinlogServer;
import io.penstock.connector.mysql.log.statement.TableName;
import io.penstock.connector.mysql.read.CommitDetector;
import io.penstock.connector.mysql.read.InnoDbSnapshot;
import io.penstock.connector.mysql.read.MySqlTableWatcher;
import io.penstock.connector.mysql.read.SnapshotGuard;
import io.penstock.model.StreamDefinition;
import io.penstock.model.StreamId;
import io.penstock.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Transactions on several connections that began within a short {@link SnapshotWindow} of the log,
 * without any lock. They all see a table alike if the window has no rows for it. Otherwise only the
 * first connection reads that table. {@link SnapshotLender} guards the connections.
 */
final class BinlogSnapshot {
  /** Tries for a window with no rows of the tables, and then for one that can be used at all. */
  private static final int TRIES_FOR_QUIET = 3;

  private static final int MAX_TRIES = 100;

  private final List<StreamDefinition> streams;
  private final List<SourceSession> sessions;
  private final List<SourceSession> idle;
  private final List<SourceSession> lent = new ArrayList<>();
  private final Map<StreamId, BinlogPosition> positions = new ConcurrentHashMap<>();
  private final BinlogServer server;
  private final SnapshotGuard guard;
  private final SnapshotWindow window;
  private final String time;

  BinlogSnapshot(
      SourceSession source,
      MySqlTableWatcher watcher,
      List<StreamDefinition> streams,
      int connections) {
    this.streams = streams;
    sessions = Stream.generate(source::newSession).limit(connections).toList();
    idle = new ArrayList<>(sessions);
    try (SourceSession own = source.newSession()) {
      server = new BinlogServer(own);
      guard = new SnapshotGuard(own.call(CommitDetector::new), streams, watcher);
      // Read the clock first, so that no later change appears older than the snapshot.
      time =
          own.call(
              connection ->
                  Queries.row(connection, "SELECT CAST(UTC_TIMESTAMP(6) AS CHAR)").text(0));
      sessions.forEach(session -> session.execute(InnoDbSnapshot.ISOLATION));
      window = begin();
    } catch (RuntimeException e) {
      closeIdle();
      throw e;
    }
  }

  private SnapshotWindow begin() {
    for (int tries = 1; tries <= MAX_TRIES; tries++) {
      SnapshotWindow tried = SnapshotWindow.around(server, sessions, streams);
      boolean wantsQuiet = tries < TRIES_FOR_QUIET && sessions.size() > 1;
      if (streams.stream()
          .allMatch(stream -> wantsQuiet ? tried.isQuietFor(stream) : tried.canPlace(stream))) {
        return tried;
      }
      sessions.forEach(session -> session.execute("ROLLBACK"));
    }
    throw new TransientException(
        "the source writes too fast to tell where in its log a copy begins. Give each table with no primary key a `key`, or run again at a quieter time.",
        null);
  }

  /** For its settings only. Its connection is closed. */
  BinlogServer server() {
    return server;
  }

  /** In UTC, as the server writes a time. */
  String time() {
    return time;
  }

  private boolean suits(SourceSession session, StreamDefinition stream) {
    return session.equals(sessions.get(0)) || window.isQuietFor(stream);
  }

  boolean serves(StreamDefinition stream) {
    return streams.stream().anyMatch(known -> known.id().equals(stream.id()))
        && Stream.concat(idle.stream(), lent.stream()).anyMatch(session -> suits(session, stream));
  }

  /** Leaves the first connection for last, since some tables have no other. */
  Optional<SourceSession> take(StreamDefinition stream) {
    Optional<SourceSession> chosen =
        idle.stream()
            .filter(session -> suits(session, stream))
            .max(Comparator.comparing(sessions::indexOf));
    chosen.ifPresent(idle::remove);
    chosen.ifPresent(lent::add);
    return chosen;
  }

  void giveBack(SourceSession session) {
    lent.remove(session);
    if (session.isConnected()) {
      idle.add(session);
    }
  }

  void closeIdle() {
    idle.forEach(SourceSession::close);
    idle.clear();
  }

  /** Locks the table against DDL, and finds its position. False if it needs a newer snapshot. */
  boolean enter(Connection connection, ChunkQuery query) throws SQLException {
    if (guard.enter(connection, query) != PooledSnapshot.Access.READABLE) {
      return false;
    }
    StreamDefinition stream = query.stream();
    if (!positions.containsKey(stream.id())) {
      LoggedTable layout =
          new LayoutReader(query.sql(), connection)
              .read(TableName.of(requireNonNull(stream.object())));
      window
          .positionOf(sessions.get(0), stream, layout)
          .ifPresent(found -> positions.putIfAbsent(stream.id(), found));
    }
    return positions.containsKey(stream.id());
  }

  boolean blocksDdl() {
    return guard.blocksDdl();
  }

  void leave(Connection connection) throws SQLException {
    guard.leave(connection);
  }

  /** For a stream that has {@linkplain #enter entered}. */
  BinlogPosition positionOf(StreamDefinition stream, long era) {
    return requireNonNull(positions.get(stream.id())).inEra(era);
  }
}
