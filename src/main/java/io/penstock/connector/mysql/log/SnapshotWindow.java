package io.penstock.connector.mysql.log;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import io.penstock.TransientException;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.mysql.log.event.BinlogPlace;
import io.penstock.connector.mysql.log.event.BinlogServer;
import io.penstock.connector.mysql.log.event.BinlogTransaction;
import io.penstock.connector.mysql.log.event.GtidSet;
import io.penstock.connector.mysql.log.event.QueryEvent;
import io.penstock.connector.mysql.log.event.RowsEvent;
import io.penstock.connector.mysql.log.event.TransactionReader;
import io.penstock.connector.mysql.log.event.XaCommits;
import io.penstock.connector.mysql.log.statement.TableName;
import io.penstock.connector.mysql.read.CommitDetector;
import io.penstock.connector.mysql.read.InnoDbSnapshot;
import io.penstock.model.StreamDefinition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;

/**
 * The stretch of the log in which some snapshots began. Each sees all transactions before it, and
 * none after it. MariaDB says where a snapshot is, and the window starts at the first one. MySQL
 * does not, and MariaDB can be wrong about {@link XaCommits}. Then {@link SnapshotProbe} finds
 * which of the window's transactions the first one sees.
 */
final class SnapshotWindow implements TransactionReader.Listener {
  private static final long MAX_BYTES = 1 << 20;
  private static final Duration PAUSE = Duration.ofMillis(5);
  private static final Duration MAX_COMMIT_TIME = Duration.ofMinutes(1);

  private final BinlogServer server;
  private final BinlogPlace from;
  private final BinlogPlace to;

  /** Whether the first snapshot is known to see none of the window. */
  private final boolean startsAtFirst;

  private final String gtidsBefore;
  private final Set<TableName> tables;
  private final List<BinlogTransaction> transactions = new ArrayList<>();
  private final Map<Long, Long> filesCreated = new HashMap<>();

  /** For each table, its rows by the index of their transaction. */
  private final Map<TableName, ListMultimap<Integer, RowsEvent>> rows = new HashMap<>();

  private long bytes;
  private boolean hasAllRows = true;

  /** Begins a snapshot on each of the sessions. */
  static SnapshotWindow around(
      BinlogServer server, List<SourceSession> sessions, List<StreamDefinition> streams) {
    if (server.isMariaDb()) {
      XaCommits xa = new XaCommits(server);
      BinlogPlace settled = placeOf(server.session());
      xa.awaitVisible();
      sessions.forEach(session -> session.execute(InnoDbSnapshot.BEGIN));
      BinlogPlace stated = placeOf(sessions.get(0));
      boolean isExact = !xa.occurBetween(settled, stated);
      BinlogPlace first = isExact ? stated : settled;
      BinlogPlace last = placeOf(sessions.get(sessions.size() - 1));
      return new SnapshotWindow(server, first, last, isExact, server.before(first).text(), streams);
    }
    BinlogPlace first = server.status().end();
    awaitVisible(server, first);
    String committed = server.committed().text();
    sessions.forEach(session -> session.execute(InnoDbSnapshot.BEGIN));
    return new SnapshotWindow(server, first, server.status().end(), false, committed, streams);
  }

  /**
   * Outside a snapshot, this is the last commit. Another session's SHOW STATUS can overwrite these
   * values, so they are read until two agree.
   */
  private static BinlogPlace placeOf(SourceSession snapshot) {
    List<String> names = List.of("binlog_snapshot_file", "binlog_snapshot_position");
    Supplier<Map<String, String>> reading =
        () -> snapshot.call(connection -> CommitDetector.show(connection, "STATUS", names));
    Map<String, String> status;
    do {
      status = reading.get();
    } while (!status.equals(reading.get()));
    return BinlogPlace.of(
        requireNonNull(status.get(names.get(0))), Long.parseLong(status.get(names.get(1))));
  }

  /**
   * MySQL logs a transaction before it makes it visible, and does both in one order. So all before
   * a place are visible once the log has as many after it as are still committing.
   */
  private static void awaitVisible(BinlogServer server, BinlogPlace place) {
    Stopwatch waited = Stopwatch.createStarted();
    while (waited.elapsed().compareTo(MAX_COMMIT_TIME) < 0) {
      BinlogPlace end = server.status().end();
      long committing = server.committing();
      if (committing == 0
          || (place.isBefore(end)
              && server.transactions(place, end, committing).size() == committing)) {
        return;
      }
      Uninterruptibles.sleepUninterruptibly(PAUSE);
    }
    throw new TransientException(
        "its copy waited a minute for a commit of the source to finish. Run again.", null);
  }

  private SnapshotWindow(
      BinlogServer server,
      BinlogPlace from,
      BinlogPlace to,
      boolean startsAtFirst,
      String gtidsBefore,
      List<StreamDefinition> streams) {
    this.server = server;
    this.from = from;
    this.to = to;
    this.startsAtFirst = startsAtFirst;
    this.gtidsBefore = gtidsBefore;
    tables = streams.stream().map(this::tableOf).collect(toSet());
    new TransactionReader(server, from, Map.of(), new TransactionReader.RolledBack(), this)
        .readTo(to);
  }

  private TableName tableOf(StreamDefinition stream) {
    return TableName.of(requireNonNull(stream.object())).map(server::comparable);
  }

  boolean isQuietFor(StreamDefinition stream) {
    return !rows.containsKey(tableOf(stream));
  }

  boolean canPlace(StreamDefinition stream) {
    return isQuietFor(stream)
        || startsAtFirst
        || (hasAllRows && !SnapshotProbe.keyOf(stream).isEmpty());
  }

  /**
   * The earliest position at which the table is as the first snapshot sees it. Whatever else the
   * window holds, such as DDL, is then read by the next load. Empty if no position fits.
   */
  Optional<BinlogPosition> positionOf(
      SourceSession first, StreamDefinition stream, LoggedTable layout) {
    OptionalInt seen =
        isQuietFor(stream) || startsAtFirst
            ? OptionalInt.of(0)
            : new SnapshotProbe(first, stream, layout)
                .transactionsSeen(requireNonNull(rows.get(tableOf(stream))));
    return seen.stream().mapToObj(count -> after(count, layout)).findAny();
  }

  private BinlogPosition after(int count, LoggedTable layout) {
    GtidSet gtids = server.gtids(gtidsBefore);
    transactions.stream()
        .limit(count)
        .map(BinlogTransaction::gtid)
        .filter(Objects::nonNull)
        .forEach(gtids::add);
    BinlogPlace place =
        count == 0 ? from : count == transactions.size() ? to : transactions.get(count).place();
    return BinlogPosition.planned(0, server, place, layout)
        .with(filesCreated.getOrDefault(place.number(), 0L), gtids.text(), Map.of());
  }

  @Override
  public void enterFile(BinlogPlace place, long created) {
    filesCreated.put(place.number(), created);
  }

  @Override
  public void begin(BinlogTransaction transaction) {
    transactions.add(transaction);
  }

  @Override
  public boolean wantsTransaction() {
    return true;
  }

  @Override
  public void rows(RowsEvent event) {
    TableName table =
        new TableName(event.table().schema(), event.table().table()).map(server::comparable);
    if (tables.contains(table)) {
      ListMultimap<Integer, RowsEvent> ofTable =
          rows.computeIfAbsent(
              table, unused -> MultimapBuilder.treeKeys().arrayListValues().build());
      bytes += event.size();
      hasAllRows &= bytes <= MAX_BYTES;
      if (hasAllRows) {
        ofTable.put(transactions.size() - 1, event);
      }
    }
  }

  @Override
  public void statement(QueryEvent statement) {}

  @Override
  public void rolledBack() {
    hasAllRows = false;
  }
}
