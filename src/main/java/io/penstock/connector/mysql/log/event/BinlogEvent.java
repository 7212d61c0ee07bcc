package io.penstock.connector.mysql.log.event;

import java.util.Set;

/** An event's header, and its body without the checksum. */
final class BinlogEvent {
  static final int HEADER_BYTES = 19;

  static final int QUERY = 2;
  static final int ROTATE = 4;
  static final int FORMAT_DESCRIPTION = 15;
  static final int XID = 16;
  static final int EXECUTE_LOAD = 18;
  static final int TABLE_MAP = 19;
  static final int INCIDENT = 26;
  static final int MYSQL_GTID = 33;
  static final int ANONYMOUS_GTID = 34;
  static final int XA_PREPARE = 38;
  static final int COMPRESSED_TRANSACTION = 40;
  static final int TAGGED_GTID = 42;
  static final int MARIADB_GTID = 162;
  static final int START_ENCRYPTION = 164;
  static final int COMPRESSED_QUERY = 165;

  /**
   * Events that change no rows: the log's own bookkeeping, heartbeats, the text that goes with row
   * events, and the variables and files that go with a statement.
   */
  private static final Set<Integer> INERT =
      Set.of(
          3, ROTATE, 5, 9, 11, 13, 14, 17, 27, 29, 35, 36, 37, 41, 160, 161, 163, START_ENCRYPTION);

  final long seconds;
  final int type;
  final long serverId;
  final long length;

  /** The low 32 bits of the offset at which it ends, or 0. */
  final long endOffset;

  final int flags;
  private final EventBytes body;

  BinlogEvent(byte[] bytes, int start, int end) {
    body = new EventBytes(bytes, start, end);
    seconds = body.next(4);
    type = body.nextByte();
    serverId = body.next(4);
    length = body.next(4);
    endOffset = body.next(4);
    flags = (int) body.next(2);
  }

  EventBytes body() {
    return body.rest();
  }

  boolean isInert() {
    return INERT.contains(type);
  }

  boolean beginsTransaction() {
    return type == MYSQL_GTID
        || type == ANONYMOUS_GTID
        || type == TAGGED_GTID
        || type == MARIADB_GTID;
  }

  boolean isQuery() {
    return type == QUERY || type == COMPRESSED_QUERY || type == EXECUTE_LOAD;
  }
}
