package io.penstock.staging.parquet;

import java.util.List;
import java.util.Optional;
import org.apache.parquet.format.Statistics;

/**
 * The lowest and the highest value of an integer, date or timestamp column in a file, as Parquet
 * stores them.
 */
public record ValueRange(long low, long high) {
  /** Empty if it is not known for some row group, or if the column has a NULL. */
  static Optional<ValueRange> of(List<Statistics> groups) {
    if (groups.isEmpty()
        || groups.stream()
            .anyMatch(
                group ->
                    !group.isSetMin_value()
                        || !group.isSetMax_value()
                        || !group.isSetNull_count()
                        || group.getNull_count() > 0)) {
      return Optional.empty();
    }
    return Optional.of(
        new ValueRange(
            groups.stream().mapToLong(group -> number(group.getMin_value())).min().orElseThrow(),
            groups.stream().mapToLong(group -> number(group.getMax_value())).max().orElseThrow()));
  }

  private static long number(byte[] plain) {
    return plain.length == Long.BYTES ? PageBuffer.longAt(plain, 0) : PageBuffer.intAt(plain, 0);
  }
}
