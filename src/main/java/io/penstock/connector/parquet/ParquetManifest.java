package io.penstock.connector.parquet;

import io.penstock.schema.Column;
import io.penstock.connector.lake.LakeState;
import java.util.List;
import org.jspecify.annotations.Nullable;
import io.penstock.staging.parquet.TimePartitions;
import io.penstock.schema.Type;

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

  /** A data file. */
  record FileEntry(String name, long rows, long bytes) {}

  List<Column> typedColumns() {
    return columns.stream()
        .map(column -> new Column(column.name(), Type.named(column.type()).orElseThrow()))
        .toList();
  }
}
