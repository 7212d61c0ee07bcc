package io.penstock.connector.mysql.read;

import io.penstock.connector.jdbc.dialect.JdbcColumn;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.model.SourceColumn;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.UUID;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * An order-independent checksum of rows. It is computed here while reading, and one aggregate query
 * later gives the same sum if the rows are unchanged.
 *
 * <p>A row is encoded as each value's text plus a length byte, or a NULL marker. Its CRC is printed
 * in decimal and hashed again, because CRC is linear and two changes could cancel out.
 */
public final class MySqlChecksum {
  private static final int NULL = 0xFF;
  private static final int LENGTH_MASK = 0x7F;
  private static final int MAX_DIGITS = 20;

  private final int columns;
  private final CRC32 crc = new CRC32();
  private final byte[] digits = new byte[MAX_DIGITS];

  /** Updating the CRC once per row is far cheaper than once per value. */
  private final byte[] buffer = new byte[8192];

  private int buffered;
  private int column;
  private long rows;
  private long sum;

  public MySqlChecksum(ChunkQuery query) {
    columns = JdbcColumn.inSource(query.columns()).size();
  }

  /** A row too long for CONCAT drops out of the server's sum, which then safely fails to match. */
  public static String proofOnServer(Connection connection, ChunkQuery query) throws SQLException {
    String value = "IFNULL(CONCAT(@, CHAR(LENGTH(@) & %s)), CHAR(%s))".formatted(LENGTH_MASK, NULL);
    String row =
        SqlSyntax.list(
            JdbcColumn.inSource(query.columns()),
            column -> value.replace("@", text(query.value(column), column)));
    String sumsQuery = query.rows().select("COUNT(*), SUM(CRC32(CRC32(CONCAT(" + row + "))))");
    Row sums = Queries.row(connection, sumsQuery);
    return sums.number(0) + " " + sums.number(1);
  }

  /** An expression for the bytes that the client receives for a value. */
  private static String text(String value, SourceColumn column) {
    String sent =
        switch (column.type().kind()) {
          // Adding 0 removes ZEROFILL padding.
          case INT, BIGINT -> value + " + 0";
          case TEXT, UUID -> "CONVERT(" + value + " USING utf8mb4)";
          default -> value;
        };
    return "CAST(" + sent + " AS BINARY)";
  }

  public String proof() {
    return rows + " " + sum;
  }

  void add(byte @Nullable [] text) {
    if (text == null) {
      endValue(NULL);
    } else {
      add(text, 0, text.length);
    }
  }

  void add(long number) {
    int start = toDigits(number);
    add(digits, start, MAX_DIGITS - start);
  }

  private void add(byte[] text, int from, int length) {
    if (length < buffer.length - buffered) {
      System.arraycopy(text, from, buffer, buffered, length);
      buffered += length;
    } else {
      flush();
      crc.update(text, from, length);
    }
    endValue(length & LENGTH_MASK);
  }

  private void endValue(int mark) {
    if (buffered == buffer.length) {
      flush();
    }
    buffer[buffered++] = (byte) mark;
    if (++column == columns) {
      endRow();
    }
  }

  private void endRow() {
    flush();
    int start = toDigits(crc.getValue());
    crc.reset();
    crc.update(digits, start, MAX_DIGITS - start);
    sum += crc.getValue();
    crc.reset();
    column = 0;
    rows++;
  }

  private void flush() {
    crc.update(buffer, 0, buffered);
    buffered = 0;
  }

  /** Writes the number at the end of {@link #digits}, and returns its start index. */
  private int toDigits(long number) {
    int at = MAX_DIGITS;
    long rest = number;
    do {
      digits[--at] = (byte) ('0' + Math.abs(rest % 10));
      rest /= 10;
    } while (rest != 0);
    if (number < 0) {
      digits[--at] = '-';
    }
    return at;
  }
}
