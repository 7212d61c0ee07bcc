package io.penstock.format.infer;

import static io.penstock.format.Spellings.DECIMAL_COMMA;
import static io.penstock.format.Spellings.DECIMAL_POINT;
import static io.penstock.format.Spellings.DIALECTS;
import static io.penstock.format.Spellings.DOUBLE;
import static io.penstock.format.Spellings.FROM_OTHER_FILE;
import static io.penstock.format.Spellings.FROM_SEMICOLON_FILE;
import static io.penstock.format.Spellings.INTEGER;
import static io.penstock.format.Spellings.LONG;
import static io.penstock.format.Spellings.MARKS;
import static io.penstock.format.Spellings.NUMBERS;
import static io.penstock.format.Spellings.UNAMBIGUOUS_NUMBER;
import static io.penstock.format.Traits.UNIT_SIGNS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import io.penstock.format.FormatOptions;
import io.penstock.format.Spellings;
import io.penstock.format.Traits;
import io.penstock.schema.Numbers;
import io.penstock.schema.Type;
import io.penstock.schema.ValueWriter;
import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Recognises numbers in text. A leading zero or plus sign marks a code, such as 007 or +49. */
final class NumberScanner {
  private static final int MAX_BYTES = 400;
  private static final int DOUBLE_DIGITS = 15;
  private static final int GROUP_DIGITS = 3;

  /** An amount with a currency sign before or after it, or a percentage. */
  private static final Pattern WITH_UNIT =
      Pattern.compile(
          "(?<before>[-\u2212(]?)(?:(?<prefix>[%1$s])\\h*)?(?<number>.*?\\d)(?:\\h?(?<suffix>[%1$s%%]))?(?<after>[-)]?)"
              .formatted(Traits.CURRENCY_SIGNS));

  /** Matches −12, (12.50) and 12.50-. Without a fraction, (12) and 12- need not be numbers. */
  private static final Pattern NEGATIVE =
      Pattern.compile("\u2212(.+)|\\((.+[.,]\\d+)\\)|(.+[.,]\\d+)-");

  private static final CharMatcher GROUP_MARKS = CharMatcher.anyOf(",. '\u00a0\u2019\u202f");

  /** Such as 1,23,456.00. Without a fraction it may be a list. */
  private static final Pattern INDIAN_GROUPS =
      Pattern.compile("-?[1-9]\\d?(,\\d\\d)+,\\d{3}\\.\\d+");

  private static final Pattern LIST_OF_TWO = Pattern.compile("-?\\d+,[1-9]\\d*");
  private static final Pattern WITH_POINT = pattern(',', '.');
  private static final Pattern WITH_COMMA = pattern('.', ',');

  private final int statedMark;
  private final FormatOptions.@Nullable Percent percent;
  int traits;

  int digits;
  int pointScale;
  int commaScale;

  /** The fast path's result. The slow path sets the two fields below instead. */
  private long unscaled;

  private @Nullable BigDecimal withPoint;
  private @Nullable BigDecimal withComma;

  NumberScanner(FormatOptions options) {
    Character decimal = options.decimal();
    percent = options.percent();
    statedMark = decimal == null ? MARKS : decimal == ',' ? DECIMAL_COMMA : DECIMAL_POINT;
  }

  private static Pattern pattern(char group, char mark) {
    return Pattern.compile(
        "(-?(?:0|(?=[%2$s]\\d)|[1-9]\\d*|[1-9]\\d{0,2}([%1$s '\u00a0\u2019\u202f])\\d{3}(?:\\2\\d{3})*))(?:[%2$s](\\d+))?([eE][+-]?\\d{1,3})?"
            .formatted(group, mark));
  }

  /** Returns the {@link Spellings} that the text matches. It may omit those not {@code wanted}. */
  int scan(byte[] bytes, int from, int to, TextOrigin origin, int wanted) {
    traits = 0;
    int first = bytes[from] == '-' ? from + 1 : from;
    long value = 0;
    int mark = -1;
    for (int at = first; at < to; at++) {
      int digit = bytes[at] - '0';
      if (digit >= 0 && digit <= 9) {
        value = value * 10 + digit;
      } else if (at == first && !mayStartNumber(bytes[at])) {
        return 0;
      } else if (at > first && mark < 0 && (bytes[at] == '.' || bytes[at] == ',')) {
        mark = at;
      } else {
        return scanSlowly(bytes, from, to, origin);
      }
    }
    digits = (mark < 0 ? to : mark) - first;
    int scale = mark < 0 ? 0 : to - mark - 1;
    if (digits == 0 || mark == to - 1 || (digits > 1 && bytes[first] == '0')) {
      return 0;
    }
    int whole = NUMBERS | DIALECTS | INTEGER | LONG;
    int own = mark < 0 ? whole : bytes[mark] == '.' ? DECIMAL_POINT : DECIMAL_COMMA;
    boolean isOtherWanted = (wanted & NUMBERS & ~own) != 0;
    boolean mayUseComma =
        own == DECIMAL_COMMA || origin == TextOrigin.SEMICOLON_CELL || statedMark == DECIMAL_COMMA;
    boolean mayBeGrouped =
        scale == GROUP_DIGITS && digits <= GROUP_DIGITS && isOtherWanted && mayUseComma;
    if (mayBeGrouped
        || digits + scale > ((wanted & DOUBLE) == 0 ? Numbers.LONG_DIGITS : DOUBLE_DIGITS)) {
      return scanSlowly(bytes, from, to, origin);
    }
    if (own == DECIMAL_COMMA) {
      boolean maybeThousands =
          scale == GROUP_DIGITS && digits <= GROUP_DIGITS && bytes[first] != '0';
      traits = commaTraits(maybeThousands, scale > 1 && bytes[mark + 1] == '0', scale, origin);
    }
    unscaled = first == from ? value : -value;
    pointScale = scale;
    commaScale = scale;
    withPoint = null;
    withComma = null;
    return (mark < 0 ? own : withContext(own & allowedMarks(origin), origin)) | DOUBLE;
  }

  /** Besides digits: a bracket, a decimal mark, or the first byte of a currency or minus sign. */
  private static boolean mayStartNumber(byte first) {
    return first == '('
        || first == '.'
        || first == ','
        || first == '$'
        || first == (byte) 0xc2
        || first == (byte) 0xe2;
  }

  /**
   * What a number with a decimal comma says about its column. Two decimals are usual in exports
   * with other delimiters.
   */
  private int commaTraits(boolean maybeThousands, boolean isNoList, int scale, TextOrigin origin) {
    if (origin == TextOrigin.SEMICOLON_CELL || statedMark != MARKS) {
      return 0;
    }
    if (maybeThousands) {
      return Traits.MAYBE_THOUSANDS;
    }
    return isNoList
        ? Traits.NO_LIST
        : scale != 2 || origin == TextOrigin.COMMA_CELL ? Traits.MAYBE_LIST : 0;
  }

  /** 1,5 is surely a number only in a semicolon-separated file. Elsewhere it may be a list. */
  private int withContext(int marks, TextOrigin origin) {
    boolean semicolons = origin == TextOrigin.SEMICOLON_CELL;
    boolean own =
        marks == DECIMAL_POINT || (marks == DECIMAL_COMMA && (semicolons || statedMark != MARKS));
    return marks
        | (own ? UNAMBIGUOUS_NUMBER : 0)
        | (statedMark != MARKS ? DIALECTS : semicolons ? FROM_SEMICOLON_FILE : FROM_OTHER_FILE);
  }

  private int allowedMarks(TextOrigin origin) {
    return origin == TextOrigin.NUMBER ? DECIMAL_POINT : statedMark;
  }

  private int scanSlowly(byte[] bytes, int from, int to, TextOrigin origin) {
    if (to - from > MAX_BYTES) {
      return 0;
    }
    if (origin.isCell() && statedMark != DECIMAL_COMMA && scanAmount(bytes, from, to)) {
      return withContext(DECIMAL_POINT, origin) | DOUBLE;
    }
    String text = new String(bytes, from, to - from, UTF_8);
    if (origin.isCell() && UNIT_SIGNS.matchesAnyOf(text)) {
      text = withoutUnit(text);
    }
    if (origin.isCell()
        && (text.startsWith("(") || text.startsWith("\u2212") || text.endsWith("-"))) {
      Matcher negative = NEGATIVE.matcher(text);
      text = negative.matches() ? negative.replaceFirst("-$1$2$3") : text;
    }
    if (origin.isCell() && text.contains(",") && INDIAN_GROUPS.matcher(text).matches()) {
      text = text.replace(",", "");
    }
    boolean isFraction =
        (traits & Traits.PERCENT) != 0 && percent == FormatOptions.Percent.FRACTION;
    boolean hasNoMark = GROUP_MARKS.matchesNoneOf(text);
    boolean whole = !isFraction && CharMatcher.anyOf("-0123456789").matchesAllOf(text);
    int allowed = hasNoMark ? MARKS : allowedMarks(origin);
    boolean isAmbiguous = allowed == MARKS && origin != TextOrigin.SEMICOLON_CELL;
    if (isAmbiguous && text.contains(".") && !text.contains(",")) {
      allowed = DECIMAL_POINT;
    }
    withPoint = (allowed & DECIMAL_POINT) == 0 ? null : parse(WITH_POINT, text, origin);
    withComma = (allowed & DECIMAL_COMMA) == 0 ? null : parse(WITH_COMMA, text, origin);
    if (allowed == MARKS && isTwiceGrouped(text)) {
      // 1.234.567 may be an address or a list, so another value must decide the column's mark.
      withPoint = withPoint == null ? withComma : withPoint;
      withComma = withPoint;
    }
    if (withComma != null && text.contains(",") && !isTwiceGrouped(text)) {
      boolean isNoList = traits != 0 || !LIST_OF_TWO.matcher(text).matches();
      traits |= commaTraits(withPoint != null, isNoList, withComma.scale(), origin);
    }
    if (isFraction) {
      withPoint = withPoint == null ? null : withPoint.movePointLeft(2);
      withComma = withComma == null ? null : withComma.movePointLeft(2);
    }
    BigDecimal value = withPoint != null ? withPoint : withComma;
    if (value == null) {
      return 0;
    }
    digits = Math.max(wholeDigits(withPoint), wholeDigits(withComma));
    pointScale = Math.max(0, value.scale());
    commaScale = withComma == null ? 0 : Math.max(0, withComma.scale());
    int marks = (withPoint == null ? 0 : DECIMAL_POINT) | (withComma == null ? 0 : DECIMAL_COMMA);
    return withContext(marks, origin)
        | (hasNoMark ? UNAMBIGUOUS_NUMBER | DIALECTS : 0)
        | (whole ? INTEGER : 0)
        | (whole && value.unscaledValue().bitLength() < Long.SIZE ? LONG : 0)
        | (fitsDouble(value) ? DOUBLE : 0);
  }

  /** A fast path for amounts such as $1,234.50, whose two decimals leave only one reading. */
  private boolean scanAmount(byte[] bytes, int from, int to) {
    boolean isNegative = bytes[from] == '-';
    int sign = isNegative ? from + 1 : from;
    int point = to - 3;
    if (point <= sign || bytes[point] != '.' || to - from > DOUBLE_DIGITS) {
      return false;
    }
    int first = bytes[sign] == '$' ? sign + 1 : sign;
    boolean isGrouped = point - first > GROUP_DIGITS + 1 && bytes[point - GROUP_DIGITS - 1] == ',';
    long value = 0;
    int count = 0;
    for (int at = first; at < to; at++) {
      boolean isMark =
          at == point || (isGrouped && at > first && (point - at) % (GROUP_DIGITS + 1) == 0);
      if (isMark ? at != point && bytes[at] != ',' : bytes[at] < '0' || bytes[at] > '9') {
        return false;
      }
      if (!isMark) {
        value = value * 10 + bytes[at] - '0';
        count++;
      }
    }
    if (first == point
        || (bytes[first] == '0' && first + 1 != point)
        || (isGrouped && (point - first) % (GROUP_DIGITS + 1) == 0)) {
      return false;
    }
    traits = first == sign ? 0 : 1 << Traits.CURRENCY_SIGNS.indexOf('$');
    unscaled = isNegative ? -value : value;
    digits = count - 2;
    pointScale = 2;
    commaScale = 0;
    withPoint = null;
    withComma = null;
    return true;
  }

  /** Moves a text's one currency or percent sign into {@link #traits}. */
  private String withoutUnit(String text) {
    Matcher parts = WITH_UNIT.matcher(text);
    String signs = UNIT_SIGNS.retainFrom(text);
    if (signs.length() != 1 || !parts.matches()) {
      return text;
    }
    traits =
        signs.equals("%")
            ? Traits.PERCENT | (percent == null ? Traits.UNEXPLAINED_PERCENT : 0)
            : 1 << Traits.CURRENCY_SIGNS.indexOf(signs);
    String number = parts.group("before") + parts.group("number") + parts.group("after");
    // With a unit, (12) is surely a number.
    return number.startsWith("(") && number.endsWith(")")
        ? "-" + number.substring(1, number.length() - 1)
        : number;
  }

  private static boolean isTwiceGrouped(String text) {
    String marks = GROUP_MARKS.retainFrom(text);
    return marks.length() > 1 && CharMatcher.is(marks.charAt(0)).matchesAllOf(marks);
  }

  private static @Nullable BigDecimal parse(Pattern pattern, String text, TextOrigin origin) {
    Matcher parts = pattern.matcher(text);
    if (!parts.matches()) {
      return null;
    }
    String fraction = parts.group(3) == null ? "" : "." + parts.group(3);
    String exponent = requireNonNullElse(parts.group(4), "");
    // In a cell, 12E3 is more often a code than a number.
    boolean hasOnlyExponent = fraction.isEmpty() && !exponent.isEmpty();
    if (origin.isCell() && hasOnlyExponent && Character.isDigit(exponent.charAt(1))) {
      return null;
    }
    return new BigDecimal(GROUP_MARKS.removeFrom(parts.group(1)) + fraction + exponent);
  }

  private static int wholeDigits(@Nullable BigDecimal value) {
    return value == null ? 0 : Math.max(1, value.precision() - value.scale());
  }

  private static boolean fitsDouble(BigDecimal value) {
    if (value.precision() <= DOUBLE_DIGITS && Math.abs(value.scale()) <= DOUBLE_DIGITS) {
      return true;
    }
    double nearest = value.doubleValue();
    return Double.isFinite(nearest) && new BigDecimal(Numbers.text(nearest)).compareTo(value) == 0;
  }

  /** Writes the last scanned number, which must match {@code mark} and fit the type. */
  void write(Type type, int mark, ValueWriter out) {
    BigDecimal slow = mark == DECIMAL_COMMA || withPoint == null ? withComma : withPoint;
    if (type.kind() == Type.Kind.BIGINT) {
      out.writeLong(slow == null ? unscaled : slow.longValueExact());
    } else if (slow == null
        && type.kind() == Type.Kind.DECIMAL
        && digits + type.scale() <= Numbers.LONG_DIGITS) {
      out.writeDecimal(unscaled * Numbers.powerOfTen(type.scale() - pointScale), type.scale());
    } else {
      BigDecimal value = slow == null ? BigDecimal.valueOf(unscaled, pointScale) : slow;
      if (type.kind() == Type.Kind.DOUBLE) {
        out.writeDouble(value.doubleValue());
      } else {
        out.writeDecimal(value.setScale(type.scale()));
      }
    }
  }
}
