package io.penstock.connector.lake;

import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.TimePartitions;
import io.penstock.staging.parquet.ValueRange;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** One version of a table. */
public interface LakeTable {
  /** Differs between any two versions. */
  String version();

  LakeState state();

  List<NumberedField> fields();

  @Nullable TimePartitions partitions();

  List<LakeFile> files();

  /** Text that casts to values at or below, and at or above, all of a column's in a file. */
  record Bounds(String low, String high) {
    /**
     * For an integer, a date or a timestamp. Empty for a time BC, which DuckDB spells its own way.
     */
    public static Optional<Bounds> of(ValueRange range, Type type) {
      LongFunction<String> text =
          value ->
              type.isInteger()
                  ? Long.toString(value)
                  : type.equals(Type.DATE)
                      ? Temporals.dateText((int) value)
                      : Temporals.timestampText(value, type.equals(Type.TIMESTAMPTZ));
      return Optional.of(new Bounds(text.apply(range.low()), text.apply(range.high())))
          .filter(bounds -> !bounds.low().endsWith("BC"));
    }

    /** The two values as SQL, with a comma between them. */
    String literals(Type type) {
      return LakeEngine.SQL.literal(low, type) + ", " + LakeEngine.SQL.literal(high, type);
    }
  }

  Optional<Bounds> bounds(LakeFile file, NumberedField column);

  /** Empty if only reading the delete files would tell. */
  default OptionalLong rows() {
    return files().stream().allMatch(file -> file.deletedRows() != LakeFile.UNKNOWN)
        ? OptionalLong.of(
            files().stream().mapToLong(file -> file.rows() - file.deletedRows()).sum())
        : OptionalLong.empty();
  }
}
