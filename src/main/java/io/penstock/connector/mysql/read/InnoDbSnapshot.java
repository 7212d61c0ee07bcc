package io.penstock.connector.mysql.read;

import com.google.common.util.concurrent.Uninterruptibles;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.connector.jdbc.read.PooledSnapshot;
import io.penstock.connector.jdbc.read.SnapshotChunkReader;
import io.penstock.model.StreamDefinition;
import io.penstock.sql.SqlWork;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** InnoDB snapshots that {@link CommitDetector} has proved equal, or else a single snapshot. */
public final class InnoDbSnapshot implements PooledSnapshot {
  public static final String ISOLATION = "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ";
  public static final String BEGIN = "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT";

  /** Under steady writes, an attempt succeeds only if it falls between two commits. */
  private static final int TRIES = 25;

  private static final Duration PAUSE = Duration.ofMillis(10);
  private static final int TABLE_DEFINITION_CHANGED = 1412;

  private final String label = SnapshotChunkReader.uniqueLabel();

  private final CommitDetector commits;
  private final SnapshotGuard guard;
  private final int connections;

  InnoDbSnapshot(
      List<SourceSession> sessions, List<StreamDefinition> streams, MySqlTableWatcher watch) {

    SourceSession first = sessions.get(0);
    commits = first.call(CommitDetector::new);
    guard = new SnapshotGuard(commits, streams, watch);
    boolean areEqual = sessions.size() > 1 && commits.areCounted() && beginEqual(sessions);
    connections = areEqual ? sessions.size() : 1;
    if (!areEqual) {
      first.execute(ISOLATION);
      first.execute(BEGIN);
    }
  }

  private boolean beginEqual(List<SourceSession> sessions) {
    sessions.forEach(session -> session.execute(ISOLATION));
    SourceSession first = sessions.get(0);
    for (int i = 0; i < TRIES; i++) {
      Optional<CommitDetector.Counters> mark = first.call(commits::quietCounters);
      if (mark.isPresent()) {
        sessions.forEach(session -> session.execute(BEGIN));
        if (first.call(connection -> commits.isUnchangedSince(connection, mark.get()))
            && haveOneLabel(sessions, mark.get())) {
          return true;
        }
        sessions.forEach(session -> session.execute("ROLLBACK"));
      }
      Uninterruptibles.sleepUninterruptibly(PAUSE);
    }
    LoggerFactory.getLogger(InnoDbSnapshot.class)
        .debug(
            "The source is too busy to open equal snapshots, so each table is read on one connection");
    return false;
  }

  private boolean haveOneLabel(List<SourceSession> sessions, CommitDetector.Counters mark) {
    SqlWork<String> label = connection -> commits.label(connection, mark);
    return sessions.stream().map(session -> session.call(label)).distinct().count() == 1;
  }

  @Override
  public int connections() {
    return connections;
  }

  @Override
  public @Nullable String label(ChunkQuery query) {
    return guard.hasSnapshots(query.stream()) ? label : null;
  }

  @Override
  public Access enter(Connection connection, ChunkQuery query) throws SQLException {
    return guard.enter(connection, query);
  }

  @Override
  public void leave(Connection connection) throws SQLException {
    guard.leave(connection);
  }

  @Override
  public boolean isOutdatedBy(SQLException failure) {
    return failure.getErrorCode() == TABLE_DEFINITION_CHANGED;
  }
}
