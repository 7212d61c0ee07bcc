package io.penstock.connector.mysql.log.value;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.event.EventBytes;
import io.penstock.connector.mysql.log.event.RowImage;
import io.penstock.connector.mysql.log.event.StoredType;
import io.penstock.connector.mysql.log.event.StoredType.Kind;
import io.penstock.connector.mysql.read.MySqlTypes;
import io.penstock.model.SourceObject;
import io.penstock.schema.Names;
import io.penstock.schema.Numbers;
import io.penstock.schema.ValueWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Chooses the decoder for each column of one table. */
public final class ValueDecoders {
  private static final Map<String, Integer> INTEGER_BYTES =
      Map.of("tinyint", 1, "smallint", 2, "mediumint", 3, "int", 4, "bigint", 8);
  private static final Map<String, Kind> KINDS =
      Maps.uniqueIndex(
          EnumSet.complementOf(EnumSet.of(Kind.OTHER)), kind -> Names.foldCase(kind.name()));
  private static final BigDecimal TWO_TO_THE_64 = new BigDecimal(BigInteger.ONE.shiftLeft(64));
  private static final Pattern BINARY =
      Pattern.compile("varbinary|\\w*blob|geom\\w+|(multi)?(point|linestring|polygon)");

  private final SourceSession session;
  private final ServerCharsets charsets;
  private final String table;
  private final Map<List<Object>, ValueDecoder> made = new HashMap<>();

  public ValueDecoders(SourceSession session, ServerCharsets charsets, SourceObject table) {
    this.session = session;
    this.charsets = charsets;
    this.table = session.dialect().quote(table.schema(), table.name());
  }

  /** Fails if the log's type is not that of the column. */
  public ValueDecoder of(CatalogColumn column, StoredType stored) {
    return made.computeIfAbsent(List.of(column, stored), unused -> create(column, stored));
  }

  /** Writes a JSON column of which an update logged only the edits. */
  public static void writeEdited(RowImage old, RowImage row, int column, ValueWriter out) {
    BinaryJson document = BinaryJson.parse(old.bytes(), old.start(column), old.length(column));
    int start = row.start(column);
    JsonEdits.apply(document, new EventBytes(row.bytes(), start, start + row.length(column)));
    document.write(out);
  }

  private ValueDecoder create(CatalogColumn column, StoredType stored) {
    String name = column.typeName();
    boolean fits =
        switch (stored.kind()) {
          case INTEGER -> INTEGER_BYTES.getOrDefault(name, 0) == stored.size();
          case STRING, COMPRESSED_STRING ->
              !INTEGER_BYTES.containsKey(name) && !KINDS.containsKey(name);
          default -> KINDS.get(name) == stored.kind();
        };
    if (!fits) {
      throw new UnusableLogException(
          "its log has rows from while column " + column.name() + " had another type", null);
    }
    return switch (stored.kind()) {
      case INTEGER ->
          column.type().contains("unsigned")
              ? ValueDecoders::writeUnsigned
              : ValueDecoders::writeSigned;
      // A query adds zero to a FLOAT too, which drops the sign of a negative zero.
      case FLOAT ->
          (bytes, start, length, out) ->
              out.writeFloat(
                  Float.intBitsToFloat((int) EventBytes.littleEndian(bytes, start, length)) + 0f);
      case DOUBLE -> doubles(column.sizes());
      case DECIMAL -> new PackedDecimals(stored);
      case BIT -> bits(column.sizes().get(0));
      case YEAR -> years(column.sizes().equals(List.of(2)) ? 100 : Integer.MAX_VALUE);
      case DATE -> PackedTimes::writeDate;
      case TIME -> PackedTimes.times(stored.scale());
      case DATETIME -> PackedTimes.datetimes(stored.scale());
      case TIMESTAMP -> PackedTimes.timestamps(stored.scale());
      case ENUM, SET -> new EnumLabels(session, table, column);
      case JSON -> (bytes, start, length, out) -> BinaryJson.parse(bytes, start, length).write(out);
      case COMPRESSED_STRING -> compressed(strings(column));
      case STRING, OTHER -> strings(column);
    };
  }

  private static void writeSigned(byte[] bytes, int start, int length, ValueWriter out) {
    int unused = Long.SIZE - length * Byte.SIZE;
    out.writeLong(EventBytes.littleEndian(bytes, start, length) << unused >> unused);
  }

  private static void writeUnsigned(byte[] bytes, int start, int length, ValueWriter out) {
    long value = EventBytes.littleEndian(bytes, start, length);
    if (length < Long.BYTES) {
      out.writeLong(value);
    } else if (value >= 0 && value < Numbers.powerOfTen(Numbers.LONG_DIGITS)) {
      out.writeDecimal(value, 0);
    } else {
      out.writeDecimal(BigDecimal.valueOf(value).add(value < 0 ? TWO_TO_THE_64 : BigDecimal.ZERO));
    }
  }

  /** A query rounds a DOUBLE(M,D) to its D digits, which can change its last bit. */
  private static ValueDecoder doubles(List<Integer> sizes) {
    return (bytes, start, length, out) -> {
      double value = Double.longBitsToDouble(EventBytes.littleEndian(bytes, start, length));

      out.writeDouble(
          sizes.isEmpty()
              ? value
              : new BigDecimal(value).setScale(sizes.get(1), RoundingMode.HALF_EVEN).doubleValue());
    };
  }

  private static ValueDecoder bits(int count) {
    return count == 1
        ? (bytes, start, length, out) -> out.writeBoolean(bytes[start] != 0)
        : (bytes, start, length, out) ->
            out.writeText(
                Strings.padStart(
                    Long.toBinaryString(EventBytes.bigEndian(bytes, start, length)), count, '0'));
  }

  private static ValueDecoder years(int modulus) {
    return (bytes, start, length, out) ->
        out.writeLong(bytes[start] == 0 ? 0 : (1900 + (bytes[start] & 0xFF)) % modulus);
  }

  private ValueDecoder strings(CatalogColumn column) {
    String name = column.typeName();
    return switch (name) {
      case "binary" ->
          padded(column.sizes().get(0), (out, bytes) -> out.writeBytes(bytes, 0, bytes.length));
      case "uuid" ->
          padded(
              16,
              (out, bytes) ->
                  out.writeUuid(
                      EventBytes.bigEndian(bytes, 0, 8), EventBytes.bigEndian(bytes, 8, 8)));
      case "inet4" -> padded(4, (out, bytes) -> out.writeText(inet4(bytes, 0)));
      case "inet6" -> padded(16, (out, bytes) -> out.writeText(inet6(bytes)));
      case "vector" ->
          (bytes, start, length, out) ->
              MySqlTypes.floats(out, Arrays.copyOfRange(bytes, start, start + length));
      default -> {
        if (BINARY.matcher(name).matches()) {
          yield (bytes, start, length, out) -> out.writeBytes(bytes, start, length);
        }
        if (column.charset().isEmpty()) {
          throw new UnusableLogException(
              "the " + name + " of column " + column.name() + " cannot be read from the log", null);
        }
        yield charsets.decoder(column.charset());
      }
    };
  }

  /** The log leaves out the zero bytes at the end of a value of fixed size. */
  private static ValueDecoder padded(int size, BiConsumer<ValueWriter, byte[]> writer) {
    return (bytes, start, length, out) ->
        writer.accept(out, Arrays.copyOf(Arrays.copyOfRange(bytes, start, start + length), size));
  }

  private static String inet4(byte[] bytes, int start) {
    return IntStream.range(start, start + 4)
        .mapToObj(i -> Integer.toString(bytes[i] & 0xFF))
        .collect(joining("."));
  }

  /** Unlike the usual notation, MariaDB's shortens even a single group of zeros. */
  private static String inet6(byte[] bytes) {
    List<String> groups =
        IntStream.range(0, 8)
            .mapToObj(i -> Long.toHexString(EventBytes.bigEndian(bytes, 2 * i, 2)))
            .toList();
    int gap = 0;
    int gapLength = 0;
    for (int i = 0, run = 0; i < groups.size(); i++) {
      run = groups.get(i).equals("0") ? run + 1 : 0;
      if (run > gapLength) {
        gapLength = run;
        gap = i + 1 - run;
      }
    }
    if (gap == 0 && (gapLength == 6 || (gapLength == 5 && groups.get(5).equals("ffff")))) {
      return (gapLength == 6 ? "::" : "::ffff:") + inet4(bytes, 12);
    }
    return String.join(":", groups.subList(0, gap))
        + (gapLength == 0 ? "" : "::")
        + String.join(":", groups.subList(gap + gapLength, groups.size()));
  }

  /** A COMPRESSED column of MariaDB. Its first byte is zero if the value was left as it is. */
  private static ValueDecoder compressed(ValueDecoder plain) {
    return (bytes, start, length, out) -> {
      if (length == 0 || bytes[start] == 0) {
        plain.write(bytes, start + Math.min(1, length), Math.max(0, length - 1), out);
      } else {
        byte[] value = EventBytes.inflated(bytes, start, start + length, (bytes[start] & 8) == 0);
        plain.write(value, 0, value.length, out);
      }
    };
  }
}
