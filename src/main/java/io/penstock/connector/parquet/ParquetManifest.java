package io.penstock.connector.parquet;

import io.penstock.connector.lake.LakeState;
import io.penstock.schema.Column;
import io.penstock.schema.Type;
import io.penstock.staging.parquet.TimePartitions;
import io.penstock.staging.parquet.ValueRange;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One version of a table in plain Parquet. Replacing this file is the commit.
 *
 * @param files the files that belong in the table's folder, by their paths from there
 */
record ParquetManifest(
    long version,
    List<ColumnEntry> columns,
    @Nullable TimePartitions partitions,
    List<FileEntry> files,
    LakeState state) {
  /** A column with its type as text. */
  record ColumnEntry(String name, String type) {}

  /** A data file, with the range of each column for which one is known. */
  record FileEntry(String name, long rows, long bytes, Map<String, ValueRange> ranges) {}

  List<Column> typedColumns() {
    return columns.stream()
        .map(column -> new Column(column.name(), Type.named(column.type()).orElseThrow()))
        .toList();
  }
}
