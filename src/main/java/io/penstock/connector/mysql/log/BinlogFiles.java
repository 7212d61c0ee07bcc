package io.penstock.connector.mysql.log;

import com.google.common.collect.Lists;
import io.penstock.connector.mysql.log.event.BinlogPlace;
import io.penstock.connector.mysql.log.event.BinlogServer;
import io.penstock.connector.mysql.log.event.GtidSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The files of the log that a server still has, each as the place at which it ends. */
record BinlogFiles(BinlogServer server, List<BinlogPlace> ends) {
  BinlogFiles(BinlogServer server) {
    this(server, server.files());
  }

  /**
   * Why a stream cannot go on in this log. If it is not merely purged, the rows may be wrong too.
   */
  record Gap(String cause, boolean isPurged) {}

  /** Exactly one of the two is present. */
  record Continuation(BinlogRange.@Nullable Start start, @Nullable Gap gap) {
    static Continuation broken(String cause, boolean isPurged) {
      return new Continuation(null, new Gap(cause, isPurged));
    }
  }

  /** Finds where this log goes on from a position, which may be from another server. */
  Continuation continuationOf(BinlogPosition saved) {
    BinlogPlace place = saved.binlog();
    boolean isSameServer = saved.server().equals(server.id());
    if (isSameServer
        && ends.stream().anyMatch(end -> end.at(0).equals(place.at(0)) && !end.isBefore(place))) {
      return new Continuation(new BinlogRange.Start(saved, null), null);
    }
    if (isSameServer && place.number() >= ends.get(0).number()) {
      return Continuation.broken(
          "the server's log was reset or restored, and lacks the saved position " + place, false);
    }
    Continuation purged =
        Continuation.broken(
            "the server has purged its log after the saved position " + place, true);
    if (!saved.hasGtids() || !server.hasGtids() || saved.gtids().isEmpty()) {
      return isSameServer
          ? purged
          : Continuation.broken(
              "the source is now another server, and there are no GTIDs to go on from", false);
    }
    GtidSet loaded = server.gtids(saved.gtids());
    if (!server.committed().containsAll(loaded)) {
      return Continuation.broken("the server lacks transactions that were already loaded", false);
    }
    for (BinlogPlace end :
        loaded.containsAll(server.purged()) ? Lists.reverse(ends) : List.<BinlogPlace>of()) {
      BinlogPlace first = end.at(BinlogPlace.FIRST_EVENT);
      GtidSet before = server.before(first);
      if (loaded.containsAll(before)) {
        loaded.removeAll(before);
        BinlogPosition start =
            BinlogPosition.planned(saved.era() + 1, server, first, saved.layout())
                .with(0, saved.gtids(), Map.of());
        return new Continuation(new BinlogRange.Start(start, loaded.text()), null);
      }
    }
    return purged;
  }

  long bytesBetween(BinlogPlace from, BinlogPlace to) {
    long wholeFiles =
        ends.stream()
            .filter(end -> end.number() >= from.number() && end.number() < to.number())
            .mapToLong(BinlogPlace::offset)
            .sum();
    return wholeFiles - from.offset() + to.offset();
  }

  /** The place this many bytes later. It need not be the start of an event. */
  BinlogPlace plus(BinlogPlace from, long bytes) {
    long offset = from.offset() + bytes;
    for (BinlogPlace end : ends.subList(0, ends.size() - 1)) {
      if (end.number() >= from.number()) {
        if (offset < end.offset()) {
          return end.at(offset);
        }
        offset -= end.offset();
      }
    }
    return end().at(offset);
  }

  BinlogPlace end() {
    return ends.get(ends.size() - 1);
  }
}
