package io.penstock.connector.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.connector.jdbc.dialect.ColumnReader;
import io.penstock.format.DateText;
import io.penstock.model.SourceColumn;
import io.penstock.schema.Numbers;
import io.penstock.schema.Type;
import io.penstock.schema.ValueWriter;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.sqlite.core.Codes;
import org.sqlite.core.CoreStatement;
import org.sqlite.core.DB;

/** Reads each value by its own type. The driver's typed getters would turn 'n/a' into 0. */
final class SqliteColumnReader implements ColumnReader {
  private final Type type;
  private final boolean storesUtf8;

  /** Whether every value is text or NULL, so that one native call reads it. */
  private final boolean holdsText;

  private final DateText times = DateText.iso();

  /** Ten to the power of a decimal's scale, or 0 if a double cannot hold that many digits. */
  private final long shift;

  SqliteColumnReader(SourceColumn column, boolean storesUtf8) {
    type = column.type();
    holdsText = storesUtf8 && (type.isPointInTime() || SqliteTypes.storesOnlyText(column));
    this.storesUtf8 = storesUtf8;
    shift = SqliteTypes.isShortDecimal(type) ? Numbers.powerOfTen(type.scale()) : 0;
  }

  @Override
  public void read(ResultSet in, int column, ValueWriter out) throws SQLException {
    ((CoreStatement) in.getStatement())
        .pointer.safeRunConsume((session, statement) -> read(session, statement, column - 1, out));
  }

  void read(DB session, long statement, int i, ValueWriter out) throws SQLException {
    if (holdsText) {
      byte[] value = session.column_blob(statement, i);
      if (value == null) {
        out.writeNull();
      } else {
        text(value, out);
      }
      return;
    }
    switch (session.column_type(statement, i)) {
      case Codes.SQLITE_NULL -> out.writeNull();
      case Codes.SQLITE_INTEGER -> integer(session.column_long(statement, i), out);
      case Codes.SQLITE_FLOAT -> real(session.column_double(statement, i), out);
      case Codes.SQLITE_BLOB -> bytes(session.column_blob(statement, i), out);
      default -> {
        if (!storesUtf8) {
          // Converts the value to UTF-8 in place.
          session.column_text(statement, i);
        }
        text(session.column_blob(statement, i), out);
      }
    }
  }

  private void integer(long value, ValueWriter out) {
    if (type.kind() == Type.Kind.BYTES) {
      bytes(Long.toString(value).getBytes(UTF_8), out);
    } else if (type.kind() == Type.Kind.BOOLEAN && (value == 0 || value == 1)) {
      out.writeBoolean(value == 1);
    } else if (!writeShortDecimal((double) value, out)) {
      out.writeLong(value);
    }
  }

  private void real(double value, ValueWriter out) {
    if (type.kind() == Type.Kind.BYTES) {
      bytes(Numbers.text(value).getBytes(UTF_8), out);
    } else if (!writeShortDecimal(value, out)) {
      out.writeDouble(value);
    }
  }

  /** Decimals of up to 15 digits map to distinct doubles, so one that round-trips is exact. */
  private boolean writeShortDecimal(double value, ValueWriter out) {
    if (shift == 0) {
      return false;
    }
    long unscaled = Math.round(value * shift);
    long limit = Numbers.powerOfTen(SqliteTypes.DOUBLE_DIGITS);
    boolean isExact = unscaled > -limit && unscaled < limit && (double) unscaled / shift == value;
    if (isExact) {
      out.writeDecimal(unscaled, type.scale());
    }
    return isExact;
  }

  private void text(byte[] value, ValueWriter out) {
    if (type.isPointInTime() && times.tryWrite(value, type, out)) {
      return;
    }
    switch (type.kind()) {
      case BYTES -> bytes(value, out);
      case TIMESTAMP, TIMESTAMPTZ ->
          ColumnReader.writeTimestamp(new String(value, UTF_8), type, out);
      default -> ColumnReader.writeIfUtf8(out, value);
    }
  }

  private static void bytes(byte[] value, ValueWriter out) {
    out.writeBytes(value, 0, value.length);
  }
}
