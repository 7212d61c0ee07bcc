package io.penstock.connector.mysql.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.connector.jdbc.dialect.ColumnReader;
import io.penstock.connector.jdbc.dialect.JdbcColumn;
import io.penstock.connector.jdbc.dialect.TypeMapper;
import io.penstock.model.SourceColumn;
import io.penstock.schema.Numbers;
import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import io.penstock.schema.ValueWriter;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.time.LocalDate;
import java.time.Month;
import java.time.Year;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.function.ObjDoubleConsumer;
import java.util.function.ObjLongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** MySQL's types. Decimals and times are read as text, which no driver setting or zone affects. */
public final class MySqlTypes extends TypeMapper {

  private static final int DATE_LENGTH = "2024-01-31".length();
  private static final int TIMESTAMP_LENGTH = "2024-01-31 12:00:00".length();

  private static final String VECTOR = "vector";
  private static final Pattern SIZED = Pattern.compile("(varchar|varbinary)\\((\\d+)\\)");

  private final @Nullable MySqlChecksum checksum;

  /** If a checksum is given, each value of the source is added to it as the server sent it. */
  public MySqlTypes(@Nullable MySqlChecksum checksum) {
    this.checksum = checksum;
  }

  @Override
  public SourceColumn column(JdbcColumn column) {
    return switch (column.typeName().replace(" unsigned", "")) {
      case "tinyint", "smallint", "mediumint", "year", "boolean" -> column.as(Type.INT);
      case "int", "integer" ->
          column.as(column.typeName().endsWith("unsigned") ? Type.BIGINT : Type.INT);
      case "bigint" ->
          column.as(column.typeName().endsWith("unsigned") ? Type.decimal(20, 0) : Type.BIGINT);
      case "float" -> column.as(Type.FLOAT);
      case "bit" ->
          column.precision() == 1
              ? column.as(Type.BOOLEAN)
              : new SourceColumn(
                  column.name(), Type.TEXT, "bit(" + column.precision() + ",0)", false);
      // TIME is a duration, which may be negative or longer than a day.
      case "time" -> column.as(Type.TEXT);
      case "datetime" -> column.as(Type.TIMESTAMP);
      case "timestamp" -> column.as(Type.TIMESTAMPTZ);
      case "json" -> column.as(Type.JSON);
      case "uuid" -> column.as(Type.UUID);
      default -> column.as(column.standardType());
    };
  }

  /** Omits the display width from a type in the catalog, because a MySQL upgrade removes it. */
  public static String withoutDisplayWidth(String type) {
    return type.replaceFirst("^([a-z]*int|year(?=\\(4))\\(\\d+\\)", "$1");
  }

  /** Whether a VARCHAR got longer or labels were appended, which leaves all values unchanged. */
  public static boolean isWidened(String before, String now) {
    Matcher old = SIZED.matcher(before);
    Matcher sized = SIZED.matcher(now);
    if (old.matches() && sized.matches()) {
      return old.group(1).equals(sized.group(1))
          && Integer.parseInt(old.group(2)) <= Integer.parseInt(sized.group(2));
    }
    return before.matches("(?s)(enum|set)\\(.*\\)")
        && now.startsWith(before.substring(0, before.length() - 1) + ",");
  }

  /** False for what the server can store but the calendar lacks, such as 0000-00-00. */
  public static boolean isDate(int year, int month, int day) {
    return year > 0 && month > 0 && day > 0 && day <= Month.of(month).length(Year.isLeap(year));
  }

  /** A vector is loaded as a JSON array of floats. */
  public static SourceColumn vector(String name) {
    return new SourceColumn(name, Type.JSON, VECTOR, true);
  }

  @Override
  public String selectExpression(String value, SourceColumn column) {
    return switch (column.type().kind()) {
      case BOOLEAN -> "(" + value + " + 0)";
      case INT -> column.declared().startsWith("year") ? "(" + value + " + 0)" : value;
      // A FLOAT's text has only six digits, so read it as a DOUBLE.
      case FLOAT -> "(" + value + " + 0e0)";
      case DECIMAL, DATE, TIMESTAMP, TIMESTAMPTZ -> "CAST(" + value + " AS BINARY)";
      // The driver cannot return MySQL's JSON type as bytes.
      case JSON ->
          "CONVERT(%s USING %s)"
              .formatted(value, column.declared().equals(VECTOR) ? "binary" : "utf8mb4");
      default ->
          switch (JdbcColumn.typeName(column)) {
            case "bit" ->
                "LPAD(BIN(%s), %s, '0')"
                    .formatted(value, column.declared().replaceAll("bit\\(|,0\\)", ""));
            case "time", "null" -> "CAST(" + value + " AS CHAR)";
            default -> value;
          };
    };
  }

  @Override
  public ColumnReader reader(SourceColumn column) {
    if (checksum != null && column.isAdded()) {
      return new MySqlTypes(null).reader(column);
    }
    Type.Kind kind = column.type().kind();
    return switch (kind) {
      case BOOLEAN -> integers((out, value) -> out.writeBoolean(value != 0));
      case INT, BIGINT -> integers(ValueWriter::writeLong);
      case FLOAT -> floating((out, value) -> out.writeFloat((float) value));
      case DOUBLE -> floating(ValueWriter::writeDouble);
      case DECIMAL -> bytes(MySqlTypes::decimal);
      case DATE, TIMESTAMP, TIMESTAMPTZ -> bytes((out, text) -> time(out, text, kind));
      case BYTES -> bytes((out, value) -> out.writeBytes(value, 0, value.length));
      default ->
          bytes(column.declared().equals(VECTOR) ? MySqlTypes::floats : ColumnReader::writeIfUtf8);
    };
  }

  private ColumnReader bytes(BiConsumer<ValueWriter, byte[]> writer) {
    return ColumnReader.of((in, i) -> summed(in.getBytes(i)), writer);
  }

  @CanIgnoreReturnValue
  private byte @Nullable [] summed(byte @Nullable [] value) {
    if (checksum != null) {
      checksum.add(value);
    }
    return value;
  }

  private ColumnReader integers(ObjLongConsumer<ValueWriter> writer) {
    return (in, i, out) -> {
      long value = in.getLong(i);
      if (in.wasNull()) {
        summed(null);
        out.writeNull();
        return;
      }
      if (checksum != null) {
        checksum.add(value);
      }
      writer.accept(out, value);
    };
  }

  private ColumnReader floating(ObjDoubleConsumer<ValueWriter> writer) {
    return ColumnReader.of(
        (in, i) -> {
          String text = in.getString(i);
          summed(text == null ? null : text.getBytes(UTF_8));
          return text;
        },
        (out, text) -> writer.accept(out, Double.parseDouble(text)));
  }

  /** Writes a vector from its stored bytes. */
  public static void floats(ValueWriter out, byte[] packed) {
    FloatBuffer floats = ByteBuffer.wrap(packed).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
    StringJoiner array = new StringJoiner(",", "[", "]");
    while (floats.hasRemaining()) {
      array.add(Numbers.text(floats.get()));
    }
    out.writeText(array.toString());
  }

  private static void decimal(ValueWriter out, byte[] text) {
    if (text.length > Numbers.LONG_DIGITS) {
      out.writeDecimal(new BigDecimal(new String(text, UTF_8)));
      return;
    }
    boolean negative = text[0] == '-';
    long unscaled = 0;
    int scale = 0;
    for (int i = negative ? 1 : 0; i < text.length; i++) {
      if (text[i] == '.') {
        scale = text.length - i - 1;
      } else {
        unscaled = unscaled * 10 + (text[i] - '0');
      }
    }
    out.writeDecimal(negative ? -unscaled : unscaled, scale);
  }

  private static void time(ValueWriter out, byte[] text, Type.Kind kind) {
    int year = digits(text, 0, 4);
    int month = digits(text, 5, 7);
    int day = digits(text, 8, DATE_LENGTH);
    if (!isDate(year, month, day)) {
      // An invalid date such as 0000-00-00 can be loaded only into a text column.
      out.writeText(new String(text, UTF_8));
      return;
    }
    int days = (int) LocalDate.of(year, month, day).toEpochDay();
    if (kind == Type.Kind.DATE) {
      out.writeDate(days);
      return;
    }
    long micros = days * Temporals.MICROS_PER_DAY;
    if (text.length >= TIMESTAMP_LENGTH) {
      int fractionDigits = Math.max(0, text.length - TIMESTAMP_LENGTH - 1);
      long minutes = digits(text, 11, 13) * 60L + digits(text, 14, 16);
      micros += (minutes * 60 + digits(text, 17, TIMESTAMP_LENGTH)) * Temporals.MICROS_PER_SECOND;
      long fraction = digits(text, TIMESTAMP_LENGTH + 1, text.length);
      micros += fraction * Numbers.powerOfTen(Type.MICROS - fractionDigits);
    }
    if (kind == Type.Kind.TIMESTAMP) {
      out.writeTimestamp(micros);
    } else {
      out.writeInstant(micros);
    }
  }

  private static int digits(byte[] text, int from, int to) {
    int number = 0;
    for (int i = from; i < to; i++) {
      number = number * 10 + (text[i] - '0');
    }
    return number;
  }
}
