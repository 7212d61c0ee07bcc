package io.penstock.connector.mysql.log.event;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/**
 * MariaDB moves the position that it gives snapshots past an XA COMMIT a moment before it shows
 * that transaction's rows. A copy that trusted such a position would lose them.
 */
public record XaCommits(BinlogServer server) {
  /** A transaction that stays prepared for this long is waiting for its coordinator. */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private static final Duration PAUSE = Duration.ofMillis(1);

  /** Returns once the XA commits that are already in the log are visible. */
  public void awaitVisible() {
    Set<Row> pending = prepared();
    Stopwatch waited = Stopwatch.createStarted();
    while (!pending.isEmpty() && waited.elapsed().compareTo(PATIENCE) < 0) {
      Uninterruptibles.sleepUninterruptibly(PAUSE);
      pending.retainAll(prepared());
    }
  }

  /** The server lists a transaction until its commit has ended. */
  private Set<Row> prepared() {
    return new HashSet<>(
        server.session().call(connection -> Queries.rows(connection, "XA RECOVER")));
  }

  public boolean occurBetween(BinlogPlace from, BinlogPlace to) {
    if (!from.isBefore(to)) {
      return false;
    }
    try (BinlogStream events = server.events(from)) {
      while (!events.hasReached(to)) {
        BinlogEvent event = events.next();
        if (event.isQuery() && new QueryEvent(event).after("XA COMMIT ").isPresent()) {
          return true;
        }
      }
      return false;
    }
  }
}
