package io.penstock.staging.parquet;

import com.google.common.net.PercentEscaper;
import io.penstock.schema.Names;
import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Splits rows by the hour, day, month or year of a column, in UTC. As in Iceberg, a partition's
 * number counts such periods since 1970.
 */
public record TimePartitions(String column, Period period) {
  /** The length of a partition. */
  public enum Period {
    HOUR(ChronoUnit.HOURS, "uuuu-MM-dd-HH"),
    DAY(ChronoUnit.DAYS, "uuuu-MM-dd"),
    MONTH(ChronoUnit.MONTHS, "uuuu-MM"),
    YEAR(ChronoUnit.YEARS, "uuuu");

    private final ChronoUnit unit;
    private final DateTimeFormatter format;

    Period(ChronoUnit unit, String pattern) {
      this.unit = unit;
      format = DateTimeFormatter.ofPattern(pattern, Locale.ROOT);
    }

    public static Optional<Period> of(ChronoUnit unit) {
      return Stream.of(values()).filter(period -> period.unit == unit).findAny();
    }

    public String label() {
      return Names.foldCase(name());
    }
  }

  private static final LocalDateTime EPOCH = LocalDate.EPOCH.atStartOfDay();
  private static final long MICROS_PER_HOUR = Temporals.MICROS_PER_DAY / 24;

  /** The partition of a date given in days, or of a timestamp given in microseconds. */
  int numberOf(long value, Type type) {
    long days = type.equals(Type.DATE) ? value : Math.floorDiv(value, Temporals.MICROS_PER_DAY);
    return switch (period) {
      case HOUR -> (int) Math.floorDiv(value, MICROS_PER_HOUR);
      case DAY -> (int) days;
      case MONTH -> {
        LocalDate date = LocalDate.ofEpochDay(days);
        yield (date.getYear() - EPOCH.getYear()) * 12 + date.getMonthValue() - 1;
      }
      case YEAR -> LocalDate.ofEpochDay(days).getYear() - EPOCH.getYear();
    };
  }

  /** The name of the partition's column for readers, such as {@code created_day}. */
  public String name() {
    return column + "_" + period.label();
  }

  /** A partition's folder in Hive's style, such as {@code created_day=2024-05-01/}. */
  public String folder(@Nullable Integer number) {
    String value =
        number == null
            ? "__HIVE_DEFAULT_PARTITION__"
            : period.format.format(EPOCH.plus(number, period.unit));
    return new PercentEscaper("-_", false).escape(name()) + "=" + value + "/";
  }
}
