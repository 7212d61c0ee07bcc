package io.penstock.format;

import static io.penstock.format.Spellings.DATE_ORDERS;
import static io.penstock.format.Spellings.DAY_FIRST;
import static io.penstock.format.Spellings.MONTH_FIRST;
import static io.penstock.format.Spellings.NO_CLOCK;
import static io.penstock.format.Spellings.NO_ZONE;
import static io.penstock.format.Spellings.TIME;
import static io.penstock.format.Spellings.ZONED;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.ZoneOffset.UTC;
import static java.util.Objects.requireNonNullElse;

import io.penstock.schema.ClockScanner;
import io.penstock.schema.MisfitException;
import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import io.penstock.schema.ValueWriter;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.Year;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognises dates, timestamps and times of day in text. */
public final class DateText {
  private static final int NO_DAY = Integer.MIN_VALUE;
  private static final int ISO_DATE_BYTES = 10;
  private static final int MIN_BYTES = 6;
  private static final int CENTURY = 2000;
  private static final int MAX_BYTES = 64;

  /** Such as 2024-1-31 or 2024/01/31. */
  private static final Pattern YEAR_FIRST = Pattern.compile("(\\d{4})([-/])(\\d\\d?)\\2(\\d\\d?)");

  /** Such as 31.01.2024, 1/31/2024 or 1/31/24. */
  private static final Pattern YEAR_LAST =
      Pattern.compile("(\\d\\d?)([-/.])(\\d\\d?)\\2(\\d{4}|(?<!\\.)\\d\\d)");

  /** Such as 31-Jan-2024, 31-JAN-24 or January 31, 2024. */
  private static final Pattern NAMED_MONTH =
      Pattern.compile(
          "(?:(\\d\\d?)[ -]([A-Za-z]{3,9})|([A-Za-z]{3,9})\\.? (\\d\\d?)),?[ -](\\d{4}|(?<=[A-Za-z]-)\\d\\d)");

  private final @Nullable DateTimeFormatter stated;
  private final ClockScanner clock = ClockScanner.forFiles();

  /** The order of day and month in the stated pattern if its year comes last; otherwise 0. */
  private final int statedOrder;

  private final boolean statesShortYears;
  private boolean hasShortYear;
  private int dayFirst;
  private int monthFirst;
  private long micros;

  public DateText(@Nullable String dateFormat) {
    stated = dateFormat == null ? null : formatter(dateFormat);
    String pattern = requireNonNullElse(dateFormat, "");
    statedOrder =
        pattern.matches("d+\\WM{1,2}\\W[yu].*")
            ? DAY_FIRST
            : pattern.matches("M{1,2}\\Wd+\\W[yu].*") ? MONTH_FIRST : 0;
    statesShortYears = pattern.matches("[^yu]*[yu]{2}[^yu]*");
  }

  /** A reader for machine-written values in ISO order. */
  public static DateText iso() {
    return new DateText(null);
  }

  /** Writes the text if it is a date or timestamp of exactly this type. Returns whether it was. */
  public boolean tryWrite(byte[] text, Type type, ValueWriter out) {
    int needed =
        switch (type.kind()) {
          case DATE -> NO_CLOCK;
          case TIMESTAMP -> NO_ZONE;
          default -> ZONED;
        };
    boolean fits = (scan(text, 0, text.length, false) & needed) != 0;
    if (fits) {
      write(type, DAY_FIRST, out);
    }
    return fits;
  }

  /** Throws {@link IllegalArgumentException} for an invalid pattern. */
  public static DateTimeFormatter formatter(String pattern) {
    return new DateTimeFormatterBuilder()
        .parseCaseInsensitive()
        .appendPattern(pattern)
        .parseDefaulting(ChronoField.ERA, 1)
        .toFormatter(Locale.ENGLISH)
        .withResolverStyle(ResolverStyle.STRICT);
  }

  /**
   * Parses a text, and returns the {@link Spellings} that it matches.
   *
   * @param isTyped whether a person may have typed it. In a program's output, 1.2.2024 could be a
   *     version number
   */
  public int scan(byte[] bytes, int from, int to, boolean isTyped) {
    int length = to - from;
    hasShortYear = false;
    if (stated != null && length <= MAX_BYTES) {
      int found = scanStated(stated, new String(bytes, from, length, UTF_8));
      if (found != 0) {
        return found;
      }
    }
    if (length < MIN_BYTES || length > MAX_BYTES) {
      return 0;
    }
    if (length >= ISO_DATE_BYTES && bytes[from + 4] == '-' && bytes[from + 7] == '-') {
      int year = ClockScanner.digits(bytes, from, 4);
      int month = ClockScanner.digits(bytes, from + 5, 2);
      int day = day(year, month, ClockScanner.digits(bytes, from + 8, 2));
      return withClock(unambiguous(day), bytes, from + ISO_DATE_BYTES, to);
    }
    if (length > MIN_BYTES + 1 && bytes[from + 2] == ':' && bytes[from + 5] == ':') {
      boolean time = clock.scan(bytes, from, to) && !clock.isZoned();
      micros = clock.utcMicros();
      return time ? TIME : 0;
    }
    return isTyped ? scanOthers(bytes, from, to) : 0;
  }

  private int scanOthers(byte[] bytes, int from, int to) {
    String text = new String(bytes, from, to - from, ISO_8859_1);
    Matcher parts = YEAR_LAST.matcher(text);
    int orders;
    if ((stated == null || statedOrder != 0) && parts.lookingAt()) {
      orders = yearLast(parts);
    } else if (parts.usePattern(YEAR_FIRST).lookingAt()) {
      orders = unambiguous(day(number(parts, 1), number(parts, 3), number(parts, 4)));
    } else if (parts.usePattern(NAMED_MONTH).lookingAt()) {
      boolean named = parts.group(1) == null;
      int month = month(parts.group(named ? 3 : 2));
      orders = unambiguous(day(year(parts, 5), month, number(parts, named ? 4 : 1)));

    } else {
      return 0;
    }
    return withClock(orders, bytes, from + parts.end(), to);
  }

  private int yearLast(Matcher parts) {
    int year = year(parts, 4);
    dayFirst = day(year, number(parts, 3), number(parts, 1));
    // In dates with dots, the day always comes first.
    monthFirst =
        parts.group(2).equals(".") ? NO_DAY : day(year, number(parts, 1), number(parts, 3));
    if (statedOrder != 0) {
      return unambiguous(statedOrder == DAY_FIRST ? dayFirst : monthFirst);
    }
    return (dayFirst == NO_DAY ? 0 : DAY_FIRST) | (monthFirst == NO_DAY ? 0 : MONTH_FIRST);
  }

  private int year(Matcher parts, int group) {
    boolean isShort = parts.group(group).length() == 2;
    hasShortYear = isShort && !statesShortYears;
    return number(parts, group) + (isShort ? CENTURY : 0);
  }

  /** The {@link Traits} of the last scanned value. */
  public int traits() {
    return hasShortYear ? Traits.SHORT_YEAR : 0;
  }

  private int scanStated(DateTimeFormatter format, String text) {
    if (format.parseUnresolved(text, new ParsePosition(0)) == null) {
      return 0;
    }
    try {
      TemporalAccessor parsed = format.parse(text);
      int orders = unambiguous(Math.toIntExact(LocalDate.from(parsed).toEpochDay()));
      LocalTime time = parsed.query(TemporalQueries.localTime());
      if (time == null) {
        micros = 0;
        // An incomplete time, such as hh without AM or PM, must not be silently dropped.
        return parsed.isSupported(ChronoField.HOUR_OF_AMPM)
                || parsed.isSupported(ChronoField.MINUTE_OF_HOUR)
            ? 0
            : orders | NO_CLOCK | NO_ZONE;
      }
      boolean zoned = parsed.query(TemporalQueries.zone()) != null;
      LocalDateTime moment =
          zoned ? LocalDateTime.ofInstant(Instant.from(parsed), UTC) : LocalDateTime.from(parsed);
      micros = Temporals.micros(moment) - dayFirst * Temporals.MICROS_PER_DAY;
      return orders | (zoned ? ZONED : NO_ZONE);
    } catch (DateTimeException | ArithmeticException | MisfitException e) {
      return 0;
    }
  }

  private int unambiguous(int day) {
    dayFirst = day;
    monthFirst = day;
    return day == NO_DAY ? 0 : DATE_ORDERS;
  }

  private int withClock(int orders, byte[] bytes, int at, int to) {
    if (orders == 0) {
      return 0;
    }
    if (at == to) {
      micros = 0;
      return orders | NO_CLOCK | NO_ZONE;
    }
    if ((bytes[at] != ' ' && bytes[at] != 'T') || !clock.scan(bytes, at + 1, to)) {
      return 0;
    }
    micros = clock.utcMicros();
    return orders | (clock.isZoned() ? ZONED : NO_ZONE);
  }

  private static int number(Matcher parts, int group) {
    return Integer.parseInt(parts.group(group));
  }

  private static int month(String name) {
    String start = name.toUpperCase(Locale.ROOT);
    Stream<Month> named = Stream.of(Month.values()).filter(month -> month.name().startsWith(start));
    return named.mapToInt(Month::getValue).findAny().orElse(0);
  }

  private static int day(int year, int month, int day) {
    boolean isInRange = year >= 1 && month >= 1 && month <= 12 && day >= 1;
    if (!isInRange || (day > 28 && day > Month.of(month).length(Year.isLeap(year)))) {
      return NO_DAY;
    }
    return (int) LocalDate.of(year, month, day).toEpochDay();
  }

  /** Writes the last scanned value, which must match {@code order} and fit the type. */
  public void write(Type type, int order, ValueWriter out) {
    int day = order == MONTH_FIRST ? monthFirst : dayFirst;
    switch (type.kind()) {
      case DATE -> out.writeDate(day);
      case TIME -> out.writeTime(micros);
      case TIMESTAMP -> out.writeTimestamp(day * Temporals.MICROS_PER_DAY + micros);
      default -> out.writeInstant(day * Temporals.MICROS_PER_DAY + micros);
    }
  }
}
