package io.penstock.connector.mysql.log.event;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.schema.Temporals;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the event that begins a transaction says.
 *
 * @param gtid null if MySQL runs without GTIDs
 * @param micros its commit time; MariaDB has whole seconds only
 */
public record BinlogTransaction(BinlogPlace place, GtidSet.@Nullable Gtid gtid, long micros) {
  private static final int MARIADB_PREPARED_XA = 64;
  private static final int TIMESTAMP_BYTES = 7;
  private static final long HAS_ORIGINAL_TIME = 1L << 55;

  static BinlogTransaction of(BinlogEvent event, BinlogPlace place) {
    EventBytes body = event.body();
    long micros = event.seconds * Temporals.MICROS_PER_SECOND;
    if (event.type == BinlogEvent.MARIADB_GTID) {
      long number = body.next(8);
      GtidSet.Gtid gtid = new GtidSet.Gtid(body.next(4) + "-" + event.serverId, number);
      return new BinlogTransaction(place, gtid, micros);
    }
    if (event.type == BinlogEvent.TAGGED_GTID) {
      return tagged(body, place);
    }
    body.skip(1);
    String server = uuid(body.array(), body.skip(16));
    GtidSet.Gtid gtid = new GtidSet.Gtid(server, body.next(8));
    body.skip(1 + 8 + 8);
    if (body.remaining() >= TIMESTAMP_BYTES) {
      micros = body.next(TIMESTAMP_BYTES);
      micros = (micros & HAS_ORIGINAL_TIME) == 0 ? micros : body.next(TIMESTAMP_BYTES);
    }
    return new BinlogTransaction(place, event.type == BinlogEvent.MYSQL_GTID ? gtid : null, micros);
  }

  /** Whether this first event of a transaction says that it ends with XA PREPARE. */
  static boolean isPreparedOnMariaDb(BinlogEvent event) {
    EventBytes body = event.body();
    body.skip(8 + 4);
    return event.type == BinlogEvent.MARIADB_GTID && (body.nextByte() & MARIADB_PREPARED_XA) != 0;
  }

  /** After three numbers that describe the message, each field follows its own number. */
  private static BinlogTransaction tagged(EventBytes body, BinlogPlace place) {
    skipVarying(body, 3 + 2 + 1);
    byte[] server = new byte[16];
    for (int i = 0; i < server.length; i++) {
      server[i] = (byte) nextVarying(body);
    }
    skipVarying(body, 1);
    long number = nextVarying(body) >>> 1;
    skipVarying(body, 1);
    String tag = body.nextText((int) nextVarying(body));
    skipVarying(body, 2 + 2 + 1);
    String origin = uuid(server, 0) + (tag.isEmpty() ? "" : ":" + tag);
    return new BinlogTransaction(place, new GtidSet.Gtid(origin, number), nextVarying(body));
  }

  /** The ones at the low end of the first byte count the bytes that follow. */
  @CanIgnoreReturnValue
  private static long nextVarying(EventBytes body) {
    int first = body.nextByte();
    int more = Integer.numberOfTrailingZeros(~first);
    return more == 8 ? body.next(8) : (body.next(more) << 8 | first) >>> (more + 1);
  }

  private static void skipVarying(EventBytes body, int count) {
    for (int i = 0; i < count; i++) {
      nextVarying(body);
    }
  }

  private static String uuid(byte[] bytes, int at) {
    return new UUID(EventBytes.bigEndian(bytes, at, 8), EventBytes.bigEndian(bytes, at + 8, 8))
        .toString();
  }
}
