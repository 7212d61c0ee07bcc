package io.penstock.connector.mysql.log.event;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.penstock.connector.jdbc.log.UnusableLogException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * The XA transactions that are prepared but not yet ended. The log has their rows at the time of XA
 * PREPARE, and only a statement at the time of XA COMMIT.
 */
final class PreparedTransactions {
  /** Larger transactions are read from the server a second time. */
  private static final long MAX_KEPT_BYTES = 16 << 20;

  private final BinlogServer server;
  private final Map<String, BinlogPlace> places = new TreeMap<>();
  private final Map<BinlogPlace, List<BinlogEvent>> kept = new HashMap<>();
  private final Map<String, BinlogPlace> foundBySearch = new HashMap<>();
  private long keptBytes;

  /** The log has been read or searched from here on. */
  private BinlogPlace searchedFrom;

  PreparedTransactions(BinlogServer server, BinlogPlace from, Map<String, BinlogPlace> known) {
    this.server = server;
    searchedFrom = from;
    places.putAll(Maps.filterValues(known, place -> place.isBefore(from)));
  }

  /** Where each begins, by its XA id. */
  Map<String, BinlogPlace> places() {
    return new TreeMap<>(places);
  }

  void begin(BinlogPlace place) {
    kept.put(place, new ArrayList<>());
  }

  void add(BinlogPlace place, BinlogEvent event) {
    idOf(event, "XA END ").ifPresent(id -> places.put(id, place));
    List<BinlogEvent> events = kept.get(place);
    if (events != null) {
      events.add(event);
      keptBytes += event.length;
      if (keptBytes > MAX_KEPT_BYTES) {
        forgetEvents(place);
      }
    }
  }

  private void forgetEvents(BinlogPlace place) {
    keptBytes -=
        requireNonNullElse(kept.remove(place), List.<BinlogEvent>of()).stream()
            .mapToLong(event -> event.length)
            .sum();
  }

  /** Forgets a transaction that has been rolled back or replayed. */
  void end(BinlogPlace place) {
    forgetEvents(place);
    places.values().remove(place);
  }

  Optional<BinlogPlace> known(String id) {
    return Optional.ofNullable(places.get(id));
  }

  /** Searches the log backwards for a transaction that was prepared before the stream's copy. */
  BinlogPlace find(String id) {
    if (places.containsKey(id)) {
      return places.get(id);
    }
    List<BinlogPlace> files = server.files();
    for (BinlogPlace end : Lists.reverse(files)) {
      BinlogPlace start = end.at(BinlogPlace.FIRST_EVENT);
      if (!foundBySearch.containsKey(id) && start.isBefore(searchedFrom)) {
        search(start, Comparators.min(end, searchedFrom));
        searchedFrom = start;
      }
    }
    return Optional.ofNullable(foundBySearch.get(id))
        .orElseThrow(
            () ->
                new UnusableLogException(
                    "an XA transaction was committed whose rows are no longer in the log", null));
  }

  private void search(BinlogPlace from, BinlogPlace to) {
    Map<String, BinlogPlace> open = new HashMap<>();
    try (BinlogStream events = server.events(from)) {
      BinlogPlace transaction = from;
      while (!events.hasReached(to)) {
        BinlogPlace place = events.place();
        BinlogEvent event = events.next();
        transaction = event.beginsTransaction() ? place : transaction;
        BinlogPlace current = transaction;
        idOf(event, "XA END ").ifPresent(id -> open.put(id, current));
        idOf(event, "XA COMMIT ").or(() -> idOf(event, "XA ROLLBACK ")).ifPresent(open::remove);
      }
    }
    open.forEach(foundBySearch::putIfAbsent);
  }

  private static Optional<String> idOf(BinlogEvent event, String words) {
    return event.isQuery() ? new QueryEvent(event).after(words) : Optional.empty();
  }

  /** Passes on the events of the transaction that begins here, without its first and last. */
  void replay(BinlogPlace place, Consumer<BinlogEvent> handler) {
    if (kept.containsKey(place)) {
      kept.get(place).forEach(handler);
      return;
    }
    try (BinlogStream events = server.events(place)) {
      boolean hasBegun = false;
      for (BinlogEvent event = events.next();
          event.type != BinlogEvent.XA_PREPARE;
          event = events.next()) {
        if (hasBegun) {
          handler.accept(event);
        }
        hasBegun |= event.beginsTransaction();
      }
    }
  }
}
