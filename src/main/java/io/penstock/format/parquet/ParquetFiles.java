package io.penstock.format.parquet;

import io.penstock.format.infer.RecordSink;
import io.penstock.format.io.ByteRange;
import io.penstock.format.io.InputBytes;
import io.penstock.format.io.SeekableInputBytes;
import java.io.IOException;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;

/** Reads a Parquet file. A row group belongs to the byte range that contains its midpoint. */
public final class ParquetFiles {
  private record Input(InputBytes file) implements InputFile {
    @Override
    public long getLength() {
      return file.size();
    }

    @Override
    public SeekableInputStream newStream() {
      SeekableInputBytes in = new SeekableInputBytes(file);
      return new DelegatingSeekableInputStream(in) {
        @Override
        public long getPos() {
          return in.position();
        }

        @Override
        public void seek(long position) throws IOException {
          in.seek(position);
        }
      };
    }

    @Override
    public String toString() {
      return "it";
    }
  }

  private ParquetFiles() {}

  /** Opens a file for a caller that decodes the columns itself. */
  public static ParquetFileReader open(InputBytes file) throws IOException {
    return ParquetFileReader.open(new Input(file), options().build());
  }

  private static ParquetReadOptions.Builder options() {
    return ParquetReadOptions.builder(new PlainParquetConfiguration())
        .usePageChecksumVerification(true)
        .withCodecFactory(new ParquetCodecs());
  }

  public static void read(InputBytes file, ByteRange part, RecordSink records) throws IOException {
    try (ParquetPageAllocator memory = new ParquetPageAllocator()) {
      read(file, part, records, memory);
    }
  }

  public static void read(
      InputBytes file, ByteRange part, RecordSink records, ParquetPageAllocator memory)
      throws IOException {
    ParquetReadOptions options =
        options()
            .withRange(part.from(), part.to())
            .withAllocator(memory)
            // Despite its name, this also decompresses pages into the allocator's memory.
            .useOffHeapDecryptBuffer(true)
            .build();
    try (ParquetFileReader reader = ParquetFileReader.open(new Input(file), options)) {
      ParquetRowGroupReader rows = new ParquetRowGroupReader(reader.getFileMetaData(), records);
      double groups = Math.max(1, reader.getRowGroups().size());
      records.setBlockSize(
          new RecordSink.BlockSize(reader.getRecordCount() / groups, file.size() / groups));
      for (int i = 0;
          i < reader.getRowGroups().size() && !records.isFull() && !records.isSampling();
          i++) {

        BlockMetaData group = reader.getRowGroups().get(i);
        if (group.getRowCount() > 0) {
          memory.begin(
              group.getColumns().stream()
                  .mapToLong(column -> column.getTotalSize() + column.getTotalUncompressedSize())
                  .sum());
          try (PageReadStore pages = reader.readRowGroup(i)) {
            rows.read(group, pages);
          }
        }
      }
    }
  }
}
