package io.penstock.connector.mysql.log.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Optional;

/** A statement in the log. Its text is in the character set of the client that sent it. */
public final class QueryEvent {
  private static final int USES_TEMPORARY_TABLE = 0x4;
  private static final int LOAD_DATA_HEADER_BYTES = 13;

  private final String database;
  private final byte[] text;
  private final boolean usesTemporaryTable;
  private long sqlMode;
  private int collation;

  QueryEvent(BinlogEvent event) {
    EventBytes body = event.body();
    body.skip(4 + 4);
    int databaseLength = body.nextByte();
    body.skip(2);
    int statusLength = (int) body.next(2);
    body.skip(event.type == BinlogEvent.EXECUTE_LOAD ? LOAD_DATA_HEADER_BYTES : 0);
    int status = body.skip(statusLength);
    readSession(new EventBytes(body.array(), status, status + statusLength));
    database = body.nextText(databaseLength);
    body.skip(1);
    text = (event.type == BinlogEvent.COMPRESSED_QUERY ? body.inflateRest() : body).copyOfRest();
    usesTemporaryTable = (event.flags & USES_TEMPORARY_TABLE) != 0;
  }

  /** The variables that matter here come first: flags, mode, catalog, increment, character sets. */
  private void readSession(EventBytes variables) {
    while (collation == 0 && variables.remaining() > 0) {
      switch (variables.nextByte()) {
        case 0, 3 -> variables.skip(4);
        case 1 -> sqlMode = variables.next(8);
        case 6 -> variables.skip(variables.nextByte());
        case 4 -> collation = (int) variables.next(2);
        default -> variables.skip(variables.remaining());
      }
    }
  }

  /** The session's default database, or empty. */
  public String database() {
    return database;
  }

  public byte[] bytes() {
    return text;
  }

  /** The id of a collation of the client's character set, or 0 if it is not logged. */
  public int collation() {
    return collation;
  }

  public long sqlMode() {
    return sqlMode;
  }

  public boolean usesTemporaryTable() {
    return usesTemporaryTable;
  }

  /** The rest of a statement that the server wrote itself, such as {@code XA END}. */
  Optional<String> after(String words) {
    int length = words.length();
    return text.length >= length && new String(text, 0, length, UTF_8).equals(words)
        ? Optional.of(new String(text, length, text.length - length, UTF_8))
        : Optional.empty();
  }

  boolean is(String words) {
    return text.length == words.length() && after(words).isPresent();
  }
}
