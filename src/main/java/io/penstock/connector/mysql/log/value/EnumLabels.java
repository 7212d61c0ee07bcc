package io.penstock.connector.mysql.log.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.event.EventBytes;
import io.penstock.schema.ValueWriter;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Turns the number of an enum or a set into its text. The catalog shows a question mark for each
 * character of a label beyond U+FFFF, such as an emoji, so such text is taken from a row that has
 * it.
 */
final class EnumLabels implements ValueDecoder {
  private static final Set<String> BEYOND_CATALOG =
      Set.of("utf8mb4", "utf16", "utf16le", "utf32", "gb18030", "binary");

  private static final int MAX_REMEMBERED = 70_000;

  private final SourceSession session;
  private final String table;
  private final CatalogColumn column;
  private final boolean isSet;
  private final boolean isBinary;
  private final List<String> labels;
  private final Map<Long, byte[]> texts = new HashMap<>();

  /** {@code table} is quoted. */
  EnumLabels(SourceSession session, String table, CatalogColumn column) {
    this.session = session;
    this.table = table;
    this.column = column;
    isSet = column.typeName().equals("set");
    isBinary = column.charset().equals("binary");
    labels = column.labels();
  }

  @Override
  public void write(byte[] bytes, int start, int length, ValueWriter out) {
    if (texts.size() > MAX_REMEMBERED) {
      texts.clear();
    }
    byte[] text =
        texts.computeIfAbsent(EventBytes.littleEndian(bytes, start, length), this::textOf);
    if (isBinary) {
      out.writeBytes(text, 0, text.length);
    } else {
      out.writeUtf8(text, 0, text.length);
    }
  }

  private byte[] textOf(long number) {
    if ((isSet ? Long.SIZE - Long.numberOfLeadingZeros(number) : number) > labels.size()) {
      throw unknownLabel();
    }
    // Zero is an enum's value after an invalid one was written.
    IntStream chosen =
        isSet
            ? BitSet.valueOf(new long[] {number}).stream()
            : IntStream.of((int) number - 1).filter(index -> index >= 0);
    // A set has no comma after an empty first label.
    String text = chosen.mapToObj(labels::get).dropWhile(String::isEmpty).collect(joining(","));
    boolean isDoubtful =
        BEYOND_CATALOG.contains(column.charset())
            && (text.contains("?") || (isBinary && !text.matches("[\\w ,]*")));
    return isDoubtful ? fromRow(number) : text.getBytes(UTF_8);
  }

  private byte[] fromRow(long number) {
    String name = session.dialect().quote(column.name());
    String value = isBinary ? name : "CONVERT(" + name + " USING utf8mb4)";
    String query =
        "SELECT HEX(%s) FROM %s WHERE CAST(%s AS UNSIGNED) = %s LIMIT 1"
            .formatted(value, table, name, Long.toUnsignedString(number));
    List<Row> rows = session.call(true, connection -> Queries.rows(connection, query));
    if (rows.isEmpty()) {
      throw unknownLabel();
    }
    return HexFormat.of().parseHex(rows.get(0).text(0));
  }

  private UnusableLogException unknownLabel() {
    return new UnusableLogException(
        "its log has a label of column " + column.name() + " that the catalog does not show", null);
  }
}
