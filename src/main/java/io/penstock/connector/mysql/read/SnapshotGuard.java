package io.penstock.connector.mysql.read;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.RateLimiter;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.connector.jdbc.read.PooledSnapshot.Access;
import io.penstock.model.StreamDefinition;
import io.penstock.model.StreamId;
import io.penstock.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps a snapshot from reading a table that was replaced since, and from holding up DDL. */
public final class SnapshotGuard {
  private static final int LOCKS_PER_QUERY = 100;

  private final MySqlTableWatcher watch;
  private final CommitDetector commits;
  private final Map<StreamId, MySqlTableWatcher.Version> versions;

  /** The tables that stay locked until the transactions end, on a server that keeps such locks. */
  private final Set<SqlRelation> locked = ConcurrentHashMap.newKeySet();

  private final RateLimiter fullLockChecks = RateLimiter.create(2);

  /** Create it before the snapshot begins. */
  public SnapshotGuard(
      CommitDetector commits, Collection<StreamDefinition> streams, MySqlTableWatcher watch) {
    this.watch = watch;
    this.commits = commits;
    versions = watch.versions(streams);
  }

  boolean hasSnapshots(StreamDefinition stream) {
    return requireNonNull(versions.get(stream.id())).hasSnapshots();
  }

  public Access enter(Connection connection, ChunkQuery query) throws SQLException {
    Queries.execute(connection, "SAVEPOINT chunk");
    SqlRelation table = SqlRelation.of(query.sql(), query.stream());
    if (isBlocking(table)) {
      return Access.BLOCKING;
    }
    // The metadata lock stops the table from being replaced before the chunk ends. Wait only
    // briefly: a DDL statement ahead of us in the queue may itself be waiting for this snapshot.
    String prefix = commits.keepsMetadataLocks() ? "SET STATEMENT lock_wait_timeout = 5 FOR " : "";
    Queries.rows(connection, prefix + table.where(SqlRelation.NO_ROWS).select("1"));
    if (commits.keepsMetadataLocks()) {
      locked.add(table);
    }
    StreamId id = query.stream().id();
    MySqlTableWatcher.Version current = watch.versions(List.of(query.stream())).get(id);
    return Objects.equals(current, versions.get(id)) ? Access.READABLE : Access.OUTDATED;
  }

  /** A run may have thousands of small chunks, so checking all locked tables is rate-limited. */
  private boolean isBlocking(SqlRelation next) {
    return fullLockChecks.tryAcquire()
        ? blocksDdl()
        : locked.contains(next) && watch.blocksDdl(List.of(next));
  }

  /** Whether DDL waits for the snapshot's locks. The table's writers then wait behind it. */
  public boolean blocksDdl() {
    return Lists.partition(List.copyOf(locked), LOCKS_PER_QUERY).stream()
        .anyMatch(watch::blocksDdl);
  }

  /** Releases the chunk's metadata locks, so that DDL need not wait for the whole run. */
  public void leave(Connection connection) throws SQLException {
    Queries.execute(connection, "ROLLBACK TO SAVEPOINT chunk");
  }
}
