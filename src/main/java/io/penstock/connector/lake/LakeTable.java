package io.penstock.connector.lake;

import java.util.List;
import org.jspecify.annotations.Nullable;
import io.penstock.staging.parquet.NumberedField;
import java.util.Optional;
import java.util.OptionalLong;
import io.penstock.staging.parquet.TimePartitions;

/** One version of a table. */
public interface LakeTable {
  /** Differs between any two versions. */
  String version();

  LakeState state();

  List<NumberedField> fields();

  @Nullable TimePartitions partitions();

  List<LakeFile> files();

  /** Text that casts to values at or below, and at or above, all of a column's in a file. */
  record Bounds(String low, String high) {}

  default Optional<Bounds> bounds(LakeFile file, NumberedField column) {
    return Optional.empty();
  }

  /** Empty if only reading the delete files would tell. */
  default OptionalLong rows() {
    return files().stream().allMatch(file -> file.deletedRows() != LakeFile.UNKNOWN)
        ? OptionalLong.of(files().stream().mapToLong(file -> file.rows() - file.deletedRows()).sum())
        : OptionalLong.empty();
  }
}
