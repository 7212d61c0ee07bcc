package io.penstock.staging.parquet;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.penstock.model.Shard;
import io.penstock.schema.Type;
import io.penstock.staging.encode.RowBuffer;
import io.penstock.staging.encode.ShardSink;
import io.penstock.storage.Storage;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Appends encoded rows to a series of Parquet files, with separate files for each partition. */
public final class ParquetShards implements ShardSink {
  private static final long FILE_BYTES = 128 << 20;
  private static final long NO_VALUE = Long.MIN_VALUE;

  private final Storage storage;
  private final String prefix;
  private final ParquetLayout layout;
  private final RowShredder reader;
  private final int partitionField;
  private final PartitionSpool spool = new PartitionSpool();
  private final List<String> names = new ArrayList<>();
  private final List<Shard> finished = new ArrayList<>();
  private ParquetFooter.@Nullable Partition partition;
  private @Nullable OutputStream stream;
  private @Nullable ParquetShardWriter file;
  private boolean isWhole;

  public ParquetShards(Storage storage, String prefix, ParquetLayout layout) {
    this.storage = storage;
    this.prefix = prefix;
    this.layout = layout;
    reader = new RowShredder(layout.fields());
    TimePartitions by = layout.partitions();
    partitionField =
        by == null
            ? -1
            : Iterables.indexOf(layout.fields(), field -> field.name().equals(by.column()));
  }

  /** Writes a file that has the schema and no rows. */
  public static Shard writeEmpty(Storage storage, String name, List<NumberedField> fields) {
    try (OutputStream out = storage.create(name)) {
      return new ParquetShardWriter(out, fields, null).finish(name);
    } catch (IOException e) {
      throw storage.failure("write to", e);
    }
  }

  @Override
  public boolean append(RowBuffer row) {
    if (!row.badValues().isEmpty()) {
      return false;
    }
    try {
      TimePartitions by = layout.partitions();
      if (by == null) {
        write(row.bytes(), row.size());
      } else {
        long value = reader.peek(row.bytes(), partitionField, NO_VALUE);
        Type type = layout.fields().get(partitionField).type();
        spool.add(value == NO_VALUE ? NO_VALUE : by.numberOf(value, type), row.bytes(), row.size());
      }
      return true;
    } catch (IOException e) {
      throw storage.failure("write to", e);
    }
  }

  private void write(byte[] rows, int length) throws IOException {
    for (int at = 0; at < length; ) {
      if (file == null) {
        names.add(prefix + "-" + names.size() + ParquetLayout.EXTENSION);
        stream = storage.create(names.get(names.size() - 1));
        file = new ParquetShardWriter(stream, layout.fields(), partition);
      }
      at = file.add(rows, at);
      if (file.bytesWritten() >= FILE_BYTES) {
        endFile();
      }
    }
  }

  private void endFile() throws IOException {
    if (file != null) {
      finished.add(file.finish(names.get(names.size() - 1)));
      requireNonNull(stream).close();
      file = null;
      stream = null;
    }
  }

  @Override
  public List<Shard> finish() {
    try {
      for (long number : spool.partitions()) {
        partition =
            new ParquetFooter.Partition(
                requireNonNull(layout.partitions()), number == NO_VALUE ? null : (int) number);
        spool.read(number, this::write);
        endFile();
      }
      endFile();
      isWhole = true;
      return List.copyOf(finished);
    } catch (IOException e) {
      throw storage.failure("write to", e);
    }
  }

  @Override
  public void close() {
    try (spool) {
      if (stream != null) {
        stream.close();
      }
    } catch (IOException e) {
      throw storage.failure("write to", e);
    } finally {
      if (!isWhole && !names.isEmpty()) {
        storage.delete(names);
      }
    }
  }
}
