package io.penstock.connector.mysql.log.event;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.schema.Names;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Reads a stretch of the log as transactions in commit order, and holds none of them in memory.
 *
 * <p>A transaction that also wrote to a table with no rollback can leave rolled-back rows in the
 * log. That shows only after they were passed on. So they are noted in {@link RolledBack}, and a
 * second pass leaves them out.
 */
public final class TransactionReader {
  /** Receives the transactions. */
  public interface Listener {
    /** Called before a file's events, with the time at which it was created, in epoch seconds. */
    void enterFile(BinlogPlace place, long created);

    void begin(BinlogTransaction transaction);

    /** Whether any of the current transaction's events are wanted. */
    boolean wantsTransaction();

    void rows(RowsEvent rows);

    void statement(QueryEvent statement);

    /** Some of the current transaction's rows should not have been passed on. */
    void rolledBack();
  }

  /** For each transaction, the numbers of the row events that it rolled back. */
  public static final class RolledBack {
    private final Map<BinlogPlace, RangeSet<Long>> events = new HashMap<>();
  }

  private static final int MAX_TABLE_MAPS = 10_000;

  private final BinlogServer server;
  private final BinlogPlace from;
  private final Listener listener;
  private final RolledBack rolledBack;
  private final PreparedTransactions prepared;
  private final Map<Long, TableMap> tables = new HashMap<>();
  private final Map<String, Long> savepoints = new HashMap<>();

  /** Where the current events are logged. For XA COMMIT, that is at the earlier XA PREPARE. */
  private BinlogPlace transaction;

  private BinlogPlace place;
  private long rowEvents;
  private boolean isPreparing;
  private boolean isReplaying;

  /** {@code prepared} is what {@link #prepared()} was at {@code from} or later, if known. */
  public TransactionReader(
      BinlogServer server,
      BinlogPlace from,
      Map<String, BinlogPlace> prepared,
      RolledBack rolledBack,
      Listener listener) {
    this.server = server;
    this.from = from;
    this.listener = listener;
    this.rolledBack = rolledBack;
    this.prepared = new PreparedTransactions(server, from, prepared);
    transaction = from;
    place = from;
  }

  /** Where the event that was read last begins. */
  public BinlogPlace place() {
    return place;
  }

  /** Where the XA transactions begin that are prepared at this point, by their ids. */
  public Map<String, BinlogPlace> prepared() {
    return prepared.places();
  }

  /** Reads up to a place between two transactions. */
  public void readTo(BinlogPlace end) {
    try (BinlogStream events = server.events(from)) {
      while (!events.hasReached(end)) {
        place = events.place();
        BinlogEvent event = events.next();
        if (event.type == BinlogEvent.FORMAT_DESCRIPTION) {
          // A crash can cut off a file's last transaction.
          rollBackTo(0);
          listener.enterFile(events.place(), events.fileCreated());
        } else if (event.beginsTransaction()) {
          begin(event);
        } else if (event.type == BinlogEvent.XA_PREPARE) {
          isPreparing = false;
          if (event.body().nextByte() != 0) {
            commitPrepared(transaction);
          }
        } else if (isPreparing) {
          prepared.add(transaction, event);
        } else {
          handle(event);
        }
      }
    }
  }

  private void begin(BinlogEvent event) {
    rollBackTo(0);
    enter(place);
    isPreparing = BinlogTransaction.isPreparedOnMariaDb(event);
    if (isPreparing) {
      prepared.begin(place);
    }
    if (tables.size() > MAX_TABLE_MAPS) {
      tables.clear();
    }
    listener.begin(BinlogTransaction.of(event, place));
  }

  private void enter(BinlogPlace start) {
    transaction = start;
    rowEvents = 0;
    savepoints.clear();
  }

  private void handle(BinlogEvent event) {
    if (RowsEvent.opOf(event.type) != null) {
      rows(event);
    } else if (event.type == BinlogEvent.TABLE_MAP) {
      EventBytes body = event.body();
      tables.compute(
          body.next(6),
          (id, known) -> known != null && known.isSameAs(body) ? known : new TableMap(body));
    } else if (event.type == BinlogEvent.XID) {
      rowEvents = 0;
    } else if (event.isQuery()) {
      query(new QueryEvent(event));
    } else if (event.type == BinlogEvent.INCIDENT) {
      throw new UnusableLogException("the server noted in its log that changes are missing", null);
    } else if (!event.isInert()) {
      throw new UnusableLogException(
          "its log has an event of the unknown type " + event.type, null);
    }
  }

  private void rows(BinlogEvent event) {
    EventBytes body = event.body();
    TableMap table = tables.get(body.next(6));
    if (table == null) {
      throw new UnusableLogException("its log has rows that name no table", null);
    }
    RangeSet<Long> undone = rolledBack.events.get(transaction);
    if (undone == null || !undone.contains(rowEvents)) {
      listener.rows(new RowsEvent(event, table));
    }
    rowEvents++;
  }

  private void query(QueryEvent query) {
    if (query.is("COMMIT")) {
      rowEvents = 0;
    } else if (query.is("ROLLBACK")) {
      rollBackTo(0);
      rowEvents = 0;
    } else if (!query.is("BEGIN") && !handleSavepoint(query) && !handleXa(query)) {
      listener.statement(query);
    }
  }

  private boolean handleSavepoint(QueryEvent query) {
    Optional<String> set = query.after("SAVEPOINT ").map(TransactionReader::savepointName);
    Optional<String> restored = query.after("ROLLBACK TO ").map(TransactionReader::savepointName);
    set.ifPresent(name -> savepoints.put(name, rowEvents));
    if (restored.isPresent()) {
      Long savepoint = savepoints.get(restored.get());
      if (savepoint == null) {
        throw new UnusableLogException("its log has a rollback to an unknown savepoint", null);
      }
      rollBackTo(savepoint);
    }
    return set.isPresent() || restored.isPresent();
  }

  private static String savepointName(String quoted) {
    return Names.foldCase(CharMatcher.anyOf("`\"").trimFrom(quoted));
  }

  private void rollBackTo(long savepoint) {
    if (savepoint < rowEvents) {
      Range<Long> undone = Range.closedOpen(savepoint, rowEvents);
      RangeSet<Long> known =
          rolledBack.events.computeIfAbsent(transaction, unused -> TreeRangeSet.create());
      if (!known.encloses(undone)) {
        known.add(undone);
        listener.rolledBack();
      }
    }
  }

  private boolean handleXa(QueryEvent query) {
    // A replayed transaction has its XA START too, but is not prepared again.
    if (query.after("XA START ").isPresent() && !isReplaying) {
      isPreparing = true;
      prepared.begin(transaction);
    }
    query.after("XA ROLLBACK ").flatMap(prepared::known).ifPresent(prepared::end);
    query
        .after("XA COMMIT ")
        .flatMap(
            id -> listener.wantsTransaction() ? Optional.of(prepared.find(id)) : prepared.known(id))
        .ifPresent(this::commitPrepared);
    return query.after("XA ").isPresent();
  }

  private void commitPrepared(BinlogPlace start) {
    if (listener.wantsTransaction()) {
      enter(start);
      isReplaying = true;
      prepared.replay(start, this::handle);
      isReplaying = false;
      rowEvents = 0;
    }
    prepared.end(start);
  }
}
