package io.penstock.connector.mysql.log.event;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Names the table of the row events that follow, and gives its columns' types but not names. */
public final class TableMap {
  private final byte[] bytes;
  private final String schema;
  private final String table;
  private final EventBytes columns;
  private StoredType @Nullable [] types;

  /** The body starts after the table's id. */
  TableMap(EventBytes body) {
    bytes = body.copyOfRest();
    columns = new EventBytes(bytes, 2, bytes.length);
    schema = columns.nextText(columns.nextByte());
    columns.skip(1);
    table = columns.nextText(columns.nextByte());
    columns.skip(1);
  }

  boolean isSameAs(EventBytes body) {
    int start = body.position();
    return Arrays.equals(bytes, 0, bytes.length, body.array(), start, start + body.remaining());
  }

  public String schema() {
    return schema;
  }

  public String table() {
    return table;
  }

  /** Parsed on first use, so that an unknown type matters only in a table that is read. */
  public StoredType[] types() {
    if (types == null) {
      EventBytes body = columns.rest();
      StoredType[] parsed = new StoredType[body.nextPacked()];
      int codes = body.skip(parsed.length);
      int length = body.nextPacked();
      EventBytes metadata = new EventBytes(bytes, body.position(), body.position() + length);
      for (int i = 0; i < parsed.length; i++) {
        parsed[i] = StoredType.read(bytes[codes + i] & 0xFF, metadata);
      }
      types = parsed;
    }
    return types;
  }
}
