package io.penstock.model;

import static java.util.Objects.requireNonNull;

import io.penstock.schema.Column;
import io.penstock.schema.Type;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Divides a table's rows into numbered ranges of its key, which the source and the target can each
 * count and checksum.
 *
 * @param column the source name of the integer key column that is divided; null to divide by a hash
 *     of the key
 * @param width the number of integers in each range
 * @param ofRows whether the checksum covers whole rows, and not only their keys
 */
public record KeyRanges(@Nullable String column, long width, boolean ofRows)
    implements Serializable {
  /** What a {@link Chunk.Role#SUMS} chunk holds for each range. */
  public static final List<Field> SUM_FIELDS =
      Stream.of("range", "rows", "checksum")
          .map(
              name ->
                  new Field(
                      new SourceColumn(name, Type.BIGINT, "bigint", false),
                      new Column(name, Type.BIGINT),
                      null,
                      false))
          .toList();

  /** Stands for the range of the rows whose key has a NULL. No condition selects it. */
  public static final long OF_NULL = Long.MAX_VALUE;

  /** The count and checksum of one range's rows. */
  public record Sum(long rows, long checksum) {
    public static final Sum NONE = new Sum(0, 0);

    public Sum plus(Sum other) {
      return new Sum(rows + other.rows, checksum + other.checksum);
    }
  }

  /**
   * The result of comparing the sums.
   *
   * @param differing the ranges that are read from the source, in ascending order; null if all are
   * @param equalRows the number of rows in the ranges that are not read
   * @param count the number of ranges that hold rows
   */
  public record Outcome(KeyRanges ranges, @Nullable List<Long> differing, long equalRows, int count)
      implements Serializable {}

  /** Adds a row of {@link #SUM_FIELDS} to the sums. */
  public static void add(List<@Nullable String> row, Map<Long, Sum> sums) {
    String range = row.get(0);
    Sum sum =
        new Sum(
            Long.parseLong(requireNonNull(row.get(1))), Long.parseLong(requireNonNull(row.get(2))));
    sums.merge(range == null ? OF_NULL : Long.parseLong(range), sum, Sum::plus);
  }

  /** The fields that the checksum covers. */
  public List<Field> fieldsOf(StreamDefinition stream) {
    return ofRows
        ? stream.readFields().stream().filter(field -> !field.source().isAdded()).toList()
        : stream.key();
  }

  /** The role of the chunks that read the ranges which differ. */
  public Chunk.Role role() {
    return ofRows ? Chunk.Role.ROWS : Chunk.Role.KEYS;
  }
}
