package io.penstock.connector.mysql.log.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.penstock.connector.jdbc.dialect.ColumnReader;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.event.EventBytes;
import io.penstock.connector.mysql.log.event.StoredType;
import io.penstock.schema.Numbers;
import io.penstock.schema.ValueWriter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A value in MySQL's binary JSON format, which prints as the server prints it. Its strings hold one
 * char for each byte of UTF-8, so that keys sort as on the server and no byte is altered.
 */
final class BinaryJson {
  private static final Comparator<String> KEY_ORDER =
      Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

  private static final int LITERAL = 4;
  private static final int INT16 = 5;
  private static final int UINT16 = 6;
  private static final int INT32 = 7;
  private static final int UINT32 = 8;

  /** Doubles with a larger exponent than this are printed with it. */
  private static final int PLAIN_DIGITS = 15;

  private static final Base64.Encoder BASE64 = Base64.getMimeEncoder(76, new byte[] {'\n'});

  /** Exactly one of these is set. A scalar is kept as its text. */
  final @Nullable Map<String, BinaryJson> members;

  final @Nullable List<BinaryJson> elements;
  private final @Nullable String scalar;

  private BinaryJson(
      @Nullable Map<String, BinaryJson> members,
      @Nullable List<BinaryJson> elements,
      @Nullable String scalar) {
    this.members = members;
    this.elements = elements;
    this.scalar = scalar;
  }

  /** The server reads an empty value as null. */
  static BinaryJson parse(byte[] bytes, int start, int length) {
    return length == 0
        ? new BinaryJson(null, null, "null")
        : value(bytes[start], new EventBytes(bytes, start + 1, start + length));
  }

  private static BinaryJson value(int type, EventBytes in) {
    return type >= 0 && type < LITERAL
        ? container(type < 2, type % 2 == 0 ? 2 : 4, in)
        : new BinaryJson(null, null, scalar(type, in));
  }

  /** A count and a size, then where each key is, then each value's type and where it is. */
  private static BinaryJson container(boolean isObject, int width, EventBytes in) {
    int start = in.position();
    int end = start + in.remaining();
    int count = (int) in.next(width);
    in.skip(width);
    List<String> keys = new ArrayList<>();
    for (int i = 0; isObject && i < count; i++) {
      EventBytes key = new EventBytes(in.array(), start + (int) in.next(width), end);
      keys.add(chars(key, (int) in.next(2)));
    }
    List<BinaryJson> values = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int type = in.nextByte();
      boolean isInline = type >= LITERAL && type <= (width == 2 ? UINT16 : UINT32);
      int at = isInline ? in.skip(width) : start + (int) in.next(width);
      values.add(value(type, new EventBytes(in.array(), at, end)));
    }
    if (!isObject) {
      return new BinaryJson(null, values, null);
    }
    Map<String, BinaryJson> members = new TreeMap<>(KEY_ORDER);
    for (int i = 0; i < count; i++) {
      members.put(keys.get(i), values.get(i));
    }
    return new BinaryJson(members, null, null);
  }

  private static String scalar(int type, EventBytes in) {
    return switch (type) {
      case LITERAL -> List.of("null", "true", "false").get(in.nextByte());
      case INT16 -> Short.toString((short) in.next(2));
      case UINT16 -> Long.toString(in.next(2));
      case INT32 -> Integer.toString((int) in.next(4));
      case UINT32 -> Long.toString(in.next(4));
      case 9 -> Long.toString(in.next(8));
      case 10 -> Long.toUnsignedString(in.next(8));
      case 11 -> doubleText(Double.longBitsToDouble(in.next(8)));
      case 12 -> quoted(chars(in, nextLength(in)));
      case 15 -> sqlValue(in.nextByte(), nextLength(in), in);
      default ->
          throw new UnusableLogException(
              "its log has a JSON value of the unknown type " + type, null);
    };
  }

  /** A value that keeps its SQL type inside a document. */
  private static String sqlValue(int sqlType, int length, EventBytes in) {
    return switch (sqlType) {
      case 246 ->
          new PackedDecimals(StoredType.decimal(in.nextByte(), in.nextByte()))
              .read(in.array(), in.position())
              .toPlainString();
      case 10 -> quoted(PackedTimes.jsonDate(in.next(8)));
      case 11 -> quoted(PackedTimes.jsonTime(in.next(8)));
      case 7, 12 -> quoted(PackedTimes.jsonDatetime(in.next(8)));
      default ->
          quoted(
              "base64:type"
                  + sqlType
                  + ":"
                  + BASE64.encodeToString(chars(in, length).getBytes(ISO_8859_1)));
    };
  }

  private static int nextLength(EventBytes in) {
    int length = 0;
    for (int shift = 0; ; shift += 7) {
      int part = in.nextByte();
      length |= (part & 0x7F) << shift;
      if (part < 0x80) {
        return length;
      }
    }
  }

  static String chars(EventBytes in, int length) {
    return new String(in.array(), in.skip(length), length, ISO_8859_1);
  }

  private static String doubleText(double value) {
    if (value == 0) {
      return Double.toString(value);
    }
    BigDecimal number = shortest(value);
    String digits = number.unscaledValue().abs().toString();
    int point = digits.length() - number.scale();
    if (point > -PLAIN_DIGITS && (point <= PLAIN_DIGITS || number.scale() > 0)) {
      return number.toPlainString() + (number.scale() > 0 ? "" : ".0");
    }
    String fraction = digits.length() == 1 ? "" : "." + digits.substring(1);
    return (value < 0 ? "-" : "") + digits.charAt(0) + fraction + "e" + (point - 1);
  }

  /** Java prints two digits even where one is enough, as in 4.9E-324. */
  private static BigDecimal shortest(double value) {
    BigDecimal number = new BigDecimal(Numbers.text(value)).stripTrailingZeros();
    BigDecimal oneDigit = number.round(new MathContext(1));
    return number.precision() == 2 && oneDigit.doubleValue() == value ? oneDigit : number;
  }

  private static String quoted(String text) {
    StringBuilder quoted = new StringBuilder(text.length() + 2).append('"');
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      int escape = c < ' ' || c == '"' || c == '\\' ? "\"\\\b\f\n\r\t".indexOf(c) : -1;
      if (escape >= 0) {
        quoted.append('\\').append("\"\\bfnrt".charAt(escape));
      } else if (c < ' ') {
        quoted.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        quoted.append(c);
      }
    }
    return quoted.append('"').toString();
  }

  void write(ValueWriter out) {
    StringBuilder text = new StringBuilder();
    print(text);
    ColumnReader.writeIfUtf8(out, text.toString().getBytes(ISO_8859_1));
  }

  private void print(StringBuilder text) {
    String separator = "";
    if (members != null) {
      text.append('{');
      for (Map.Entry<String, BinaryJson> member : members.entrySet()) {
        member
            .getValue()
            .print(text.append(separator).append(quoted(member.getKey())).append(": "));
        separator = ", ";
      }
      text.append('}');
    } else if (elements != null) {
      text.append('[');
      for (BinaryJson element : elements) {
        element.print(text.append(separator));
        separator = ", ";
      }
      text.append(']');
    } else {
      text.append(scalar);
    }
  }
}
