package io.penstock.source.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.schema.Numbers;
import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import io.penstock.schema.ValueWriter;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.UUID;

/**
 * Decodes PostgreSQL's text of a value into the call that a binary read makes for it. An unusual
 * value goes as its text, which is the canonical one.
 */
final class PostgresText {
  private static final int DATE_LENGTH = "2024-01-31".length();
  private static final int TIMESTAMP_LENGTH = "2024-01-31 12:00:00".length();

  private PostgresText() {}

  static void decode(Type.Kind kind, byte[] in, int from, int to, ValueWriter out) {
    boolean isDecoded =
        from < to
            && switch (kind) {
              case BOOLEAN -> truth(in, from, to, out);
              case INT, BIGINT, DECIMAL -> number(in, from, to, kind != Type.Kind.DECIMAL, out);
              case FLOAT, DOUBLE ->
                  floatingPoint(new String(in, from, to - from, UTF_8), kind, out);
              case DATE, TIMESTAMP, TIMESTAMPTZ -> time(in, from, to, kind, out);
              case BYTES -> bytes(in, from, to, out);
              case TEXT, JSON, UUID, TIME -> false;
            };
    if (!isDecoded) {
      out.writeUtf8(in, from, to - from);
    }
  }

  private static boolean truth(byte[] in, int from, int to, ValueWriter out) {
    if (to - from != 1 || (in[from] != 't' && in[from] != 'f')) {
      return false;
    }
    out.writeBoolean(in[from] == 't');
    return true;
  }

  private static boolean number(byte[] in, int from, int to, boolean isWhole, ValueWriter out) {
    int first = in[from] == '-' ? from + 1 : from;
    int point = first;
    while (point < to && in[point] != '.') {
      point++;
    }
    int scale = Math.max(0, to - point - 1);
    if (point == first || to - first > Numbers.LONG_DIGITS || (isWhole && scale > 0)) {
      return false;
    }
    long whole = digits(in, first, point);
    long fraction = digits(in, point + 1, to);
    if (whole < 0 || fraction < 0) {
      return false;
    }
    long value = (whole * Numbers.powerOfTen(scale) + fraction) * (first == from ? 1 : -1);
    if (isWhole) {
      out.writeLong(value);
    } else {
      out.writeDecimal(value, scale);
    }
    return true;
  }

  private static boolean floatingPoint(String text, Type.Kind kind, ValueWriter out) {
    try {
      if (kind == Type.Kind.FLOAT) {
        out.writeFloat(Float.parseFloat(text));
      } else {
        out.writeDouble(Double.parseDouble(text));
      }
      return true;
    } catch (NumberFormatException ofAnEarlierType) {
      return false;
    }
  }

  /** Only the years 1 to 9999, in UTC. */
  private static boolean time(byte[] in, int from, int to, Type.Kind kind, ValueWriter out) {
    boolean isUtc =
        to - from > TIMESTAMP_LENGTH && in[to - 3] == '+' && digits(in, to - 2, to) == 0;
    int length = (isUtc ? to - 3 : to) - from;
    int places = Math.max(0, length - TIMESTAMP_LENGTH - 1);
    boolean fits =
        kind == Type.Kind.DATE
            ? length == DATE_LENGTH
            : length >= TIMESTAMP_LENGTH
                && places <= Type.MICROS
                && in[from + 13] == ':'
                && isUtc == (kind == Type.Kind.TIMESTAMPTZ);
    long fraction = fits ? digits(in, from + length - places, from + length) : -1;
    if (fraction < 0 || in[from + 4] != '-' || in[from + 7] != '-') {
      return false;
    }
    long days;
    try {
      days =
          LocalDate.of((int) digits(in, from, from + 4), pair(in, from + 5), pair(in, from + 8))
              .toEpochDay();
    } catch (DateTimeException ofAnEarlierType) {
      return false;
    }
    if (kind == Type.Kind.DATE) {
      out.writeDate((int) days);
      return true;
    }
    long seconds = (pair(in, from + 11) * 60L + pair(in, from + 14)) * 60 + pair(in, from + 17);
    long micros =
        days * Temporals.MICROS_PER_DAY
            + seconds * Temporals.MICROS_PER_SECOND
            + fraction * Numbers.powerOfTen(Type.MICROS - places);
    if (isUtc) {
      out.writeInstant(micros);
    } else {
      out.writeTimestamp(micros);
    }
    return true;
  }

  private static boolean bytes(byte[] in, int from, int to, ValueWriter out) {
    if (to - from < 2 || in[from] != '\\' || in[from + 1] != 'x') {
      return false;
    }
    byte[] value = HexFormat.of().parseHex(new String(in, from + 2, to - from - 2, UTF_8));
    out.writeBytes(value, 0, value.length);
    return true;
  }

  private static int pair(byte[] in, int at) {
    return (int) digits(in, at, at + 2);
  }

  /** Negative if there is anything but digits. */
  private static long digits(byte[] in, int from, int to) {
    long value = 0;
    for (int at = from; at < to; at++) {
      int digit = in[at] - '0';
      if (digit < 0 || digit > 9) {
        return -1;
      }
      value = value * 10 + digit;
    }
    return value;
  }
}
