package io.penstock.connector.mysql.log;

import com.fasterxml.jackson.databind.JsonNode;
import io.penstock.connector.mysql.log.event.BinlogPlace;
import io.penstock.connector.mysql.log.event.BinlogServer;
import io.penstock.model.Json;
import io.penstock.model.Position;
import io.penstock.schema.Numbers;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The position of a stream with {@code changes: log}. It is stored as JSON.
 *
 * @param era rises whenever places stop being comparable with earlier ones, as after a failover
 * @param binlog exactly the transactions before this place on {@code server} are loaded
 * @param fileCreated tells the file from a later one of the same name; 0 if not known
 * @param gtids the same transactions, as any replica knows them
 * @param hasGtids false while MySQL runs without GTIDs, which leaves {@code gtids} incomplete
 * @param prepared where the XA transactions begin that are known to be prepared at this place
 * @param layout the table at this place
 */
record BinlogPosition(
    long era,
    String server,
    BinlogPlace binlog,
    long fileCreated,
    String gtids,
    boolean hasGtids,
    Map<String, BinlogPlace> prepared,
    LoggedTable layout) {

  /** Empty for any other kind of position. */
  static Optional<BinlogPosition> of(@Nullable Position position) {
    return position == null || !Json.read(position.state(), JsonNode.class).has("binlog")
        ? Optional.empty()
        : Optional.of(Json.read(position.state(), BinlogPosition.class));
  }

  /** A position whose other parts only reading will show. */
  static BinlogPosition planned(
      long era, BinlogServer server, BinlogPlace place, LoggedTable layout) {
    return new BinlogPosition(era, server.id(), place, 0, "", server.hasGtids(), Map.of(), layout);
  }

  BinlogPosition inEra(long other) {
    return new BinlogPosition(
        other, server, binlog, fileCreated, gtids, hasGtids, prepared, layout);
  }

  BinlogPosition with(long created, String loaded, Map<String, BinlogPlace> open) {
    return new BinlogPosition(era, server, binlog, created, loaded, hasGtids, open, layout);
  }

  /**
   * How the sequences of a transaction's events begin. A step follows, from 1 up. Step 0 is for the
   * rows of a copy, which sort before the transaction that begins at the copy's place.
   */
  static String sequencePrefix(long era, BinlogPlace place) {
    return Numbers.sortable(era)
        + Numbers.sortable(place.number())
        + Numbers.sortable(place.offset());
  }

  Position position() {
    return new Position(binlog.toString(), Json.write(this));
  }
}
