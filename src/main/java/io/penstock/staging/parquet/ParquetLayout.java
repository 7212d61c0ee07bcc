package io.penstock.staging.parquet;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How to write shards that can become a lake table's files as they are.
 *
 * @param fields the shards' columns, in order
 */
public record ParquetLayout(List<NumberedField> fields, @Nullable TimePartitions partitions) {
  public static final String EXTENSION = ".parquet";
}
