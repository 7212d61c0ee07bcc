package io.penstock.connector.mysql.log.value;

import com.google.common.base.Strings;
import io.penstock.connector.mysql.log.event.EventBytes;
import io.penstock.connector.mysql.read.MySqlTypes;
import io.penstock.schema.Numbers;
import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import io.penstock.schema.ValueWriter;
import java.time.LocalDate;

/**
 * MySQL's dates and times, which are fields of bits. A date that the calendar lacks, such as
 * 0000-00-00, is written as text, and so is a TIME, which may be negative or longer than a day.
 */
final class PackedTimes {
  private static final long DATETIME_ZERO = 0x80_0000_0000L;
  private static final int CLOCK_BITS = 17;

  /** In JSON, a time is one number whose low bits are its microseconds. */
  private static final int MICROS_BITS = 24;

  private PackedTimes() {}

  static void writeDate(byte[] bytes, int start, int length, ValueWriter out) {
    int packed = (int) EventBytes.littleEndian(bytes, start, length);
    int year = packed >> 9;
    int month = packed >> 5 & 15;
    int day = packed & 31;
    if (MySqlTypes.isDate(year, month, day)) {
      out.writeDate((int) LocalDate.of(year, month, day).toEpochDay());
    } else {
      out.writeText(dateText(year, month, day));
    }
  }

  static ValueDecoder datetimes(int scale) {
    return (bytes, start, length, out) -> {
      long packed = EventBytes.bigEndian(bytes, start, 5) - DATETIME_ZERO;
      long micros = micros(EventBytes.bigEndian(bytes, start + 5, length - 5), length - 5);
      int months = (int) (packed >> (CLOCK_BITS + 5));
      int day = (int) (packed >> CLOCK_BITS & 31);
      if (!MySqlTypes.isDate(months / 13, months % 13, day)) {
        out.writeText(datetimeText(packed, micros, scale));
        return;
      }
      long days = LocalDate.of(months / 13, months % 13, day).toEpochDay();
      long seconds = (packed >> 12 & 31) * 3600 + (packed >> 6 & 63) * 60 + (packed & 63);
      out.writeTimestamp(
          days * Temporals.MICROS_PER_DAY + seconds * Temporals.MICROS_PER_SECOND + micros);
    };
  }

  static ValueDecoder timestamps(int scale) {
    return (bytes, start, length, out) -> {
      long seconds = EventBytes.bigEndian(bytes, start, 4);
      long micros = micros(EventBytes.bigEndian(bytes, start + 4, length - 4), length - 4);
      if (seconds == 0 && micros == 0) {
        out.writeText(datetimeText(0, 0, scale));
      } else {
        out.writeInstant(seconds * Temporals.MICROS_PER_SECOND + micros);
      }
    };
  }

  /** The whole value, with its fraction, is one number that is offset by half its range. */
  static ValueDecoder times(int scale) {
    return (bytes, start, length, out) -> {
      long signed = EventBytes.bigEndian(bytes, start, length) - (1L << (length * Byte.SIZE - 1));
      int fractionBits = (length - 3) * Byte.SIZE;
      long amount = Math.abs(signed);
      long micros = micros(amount & ((1L << fractionBits) - 1), length - 3);
      out.writeText((signed < 0 ? "-" : "") + clockText(amount >> fractionBits, micros, scale));
    };
  }

  static String jsonDate(long packed) {
    return jsonDatetime(packed).substring(0, "2024-01-31".length());
  }

  static String jsonDatetime(long packed) {
    return datetimeText(packed >> MICROS_BITS, packed % (1 << MICROS_BITS), Type.MICROS);
  }

  static String jsonTime(long packed) {
    long amount = Math.abs(packed);
    return (packed < 0 ? "-" : "")
        + clockText(amount >> MICROS_BITS, amount % (1 << MICROS_BITS), Type.MICROS);
  }

  /** Each byte of a fraction holds two digits. */
  private static long micros(long fraction, int bytes) {
    return fraction * Numbers.powerOfTen(Type.MICROS - 2 * bytes);
  }

  private static String datetimeText(long packed, long micros, int scale) {
    long months = packed >> (CLOCK_BITS + 5);
    return dateText(months / 13, months % 13, packed >> CLOCK_BITS & 31)
        + " "
        + clockText(packed % (1 << CLOCK_BITS), micros, scale);
  }

  private static String dateText(long year, long month, long day) {
    return digits(year, 4) + "-" + digits(month, 2) + "-" + digits(day, 2);
  }

  private static String clockText(long clock, long micros, int scale) {
    String fraction = scale == 0 ? "" : "." + digits(micros, Type.MICROS).substring(0, scale);
    return digits(clock >> 12, 2)
        + ":"
        + digits(clock >> 6 & 63, 2)
        + ":"
        + digits(clock & 63, 2)
        + fraction;
  }

  private static String digits(long number, int width) {
    return Strings.padStart(Long.toString(number), width, '0');
  }
}
