package io.penstock.staging.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import io.penstock.model.Json;
import io.penstock.schema.Column;
import io.penstock.storage.Storage;
import io.penstock.storage.StoredFile;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** What the end of a Parquet file says about its columns and rows. */
public final class ParquetFooter {
  static final byte[] MAGIC = "PAR1".getBytes(UTF_8);
  private static final int TAIL_BYTES = 8;
  private static final String PARTITION = "penstock.partition";

  /** Recorded in a shard's footer. The number is null for the rows with no value. */
  public record Partition(TimePartitions by, @Nullable Integer number) {}

  private final FileMetaData metadata;

  /** The schema's elements for each top-level column. */
  private final List<List<SchemaElement>> columns = new ArrayList<>();

  private ParquetFooter(FileMetaData metadata) {
    this.metadata = metadata;
    int expected = 0;
    for (SchemaElement element : Iterables.skip(metadata.getSchema(), 1)) {
      if (expected == 0) {
        columns.add(new ArrayList<>());
        expected = 1;
      }
      columns.get(columns.size() - 1).add(element);
      expected += element.getNum_children() - 1;
    }
  }

  public static ParquetFooter read(Storage storage, String name) throws IOException {
    StoredFile file = storage.existing(name);
    byte[] tail;
    try (InputStream in = storage.open(file, Math.max(0, file.size() - TAIL_BYTES))) {
      tail = in.readAllBytes();
    }
    if (tail.length != TAIL_BYTES || !Arrays.equals(tail, 4, TAIL_BYTES, MAGIC, 0, 4)) {
      throw new IOException(name + " does not end as a Parquet file does");
    }
    int length = ByteBuffer.wrap(tail).order(ByteOrder.LITTLE_ENDIAN).getInt();
    try (InputStream in = storage.open(file, Math.max(0, file.size() - TAIL_BYTES - length))) {
      return new ParquetFooter(Util.readFileMetaData(new BufferedInputStream(in)));
    }
  }

  static KeyValue entry(Partition partition) {
    return new KeyValue(PARTITION).setValue(Json.write(partition));
  }

  public long rows() {
    return metadata.getNum_rows();
  }

  public Optional<Partition> partition() {
    return requireNonNullElse(metadata.getKey_value_metadata(), List.<KeyValue>of()).stream()
        .filter(entry -> entry.getKey().equals(PARTITION))
        .map(entry -> Json.read(entry.getValue(), Partition.class))
        .findAny();
  }

  /** Empty unless the column is an integer, a date or a timestamp, and has no NULL. */
  public Optional<ValueRange> range(Column column) {
    if (!column.type().isInteger() && !column.type().isPointInTime()) {
      return Optional.empty();
    }
    return ValueRange.of(
        metadata.getRow_groups().stream()
            .flatMap(group -> group.getColumns().stream())
            .map(ColumnChunk::getMeta_data)
            .filter(chunk -> chunk.getPath_in_schema().equals(List.of(column.name())))
            .map(chunk -> requireNonNullElse(chunk.getStatistics(), new Statistics()))
            .toList());
  }

  public int columnCount() {
    return columns.size();
  }

  /** Whether each of the file's columns is one of these, with the same ids, names and types. */
  public boolean isWithin(List<NumberedField> fields) {
    return fields.stream().map(ParquetSchemas::of).collect(toSet()).containsAll(columns);
  }

  public boolean hasFieldIds() {
    return columns.stream().allMatch(column -> column.get(0).isSetField_id());
  }

  /** For each top-level column, its element and those of its parts. */
  public List<List<SchemaElement>> schema() {
    return columns;
  }
}
