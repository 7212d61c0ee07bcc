package io.penstock.connector.mysql.log;

import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.event.BinlogPlace;
import io.penstock.connector.mysql.log.event.BinlogServer;
import io.penstock.connector.mysql.log.event.BinlogTransaction;
import io.penstock.connector.mysql.log.event.GtidSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tracks which transactions are new to the streams that start at one position. */
final class LoadProgress {
  private final BinlogPlace start;
  private final GtidSet gtids;

  /** After a failover, the loaded transactions that this server's log has yet to show. */
  private final @Nullable GtidSet toPass;

  private boolean isNew;
  private boolean hasPassedUnknown;

  LoadProgress(BinlogServer server, BinlogRange.Start from) {
    start = from.position().binlog();
    gtids = server.gtids(from.position().gtids());
    toPass = from.loaded() == null ? null : server.gtids(from.loaded());
  }

  /** Equal for the streams that can share their progress. */
  static List<Object> keyOf(BinlogRange.Start from) {
    return List.of(
        from.position().binlog(), from.position().gtids(), Optional.ofNullable(from.loaded()));
  }

  void begin(BinlogTransaction transaction) {
    GtidSet.Gtid gtid = transaction.gtid();
    isNew = !transaction.place().isBefore(start);
    if (isNew && toPass != null) {
      hasPassedUnknown |= gtid == null;
      isNew = gtid != null && !toPass.passes(gtid);
    }
    if (isNew && gtid != null) {
      gtids.add(gtid);
    }
  }

  /** Whether the current transaction is not loaded yet. */
  boolean isNew() {
    return isNew;
  }

  /** The transactions that are loaded once the stream has come this far. */
  String gtids() {
    if (hasPassedUnknown || (toPass != null && !toPass.isEmpty())) {
      throw new UnusableLogException(
          "the server's log does not continue from the transactions that were loaded", null);
    }
    return gtids.text();
  }
}
