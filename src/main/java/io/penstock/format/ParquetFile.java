package io.penstock.format;

import java.io.IOException;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;

/** Reads a Parquet file. A row group belongs to the part that holds its middle. */
final class ParquetFile {
  private record Input(Bytes file) implements InputFile {
    @Override
    public long getLength() {
      return file.size();
    }

    @Override
    public SeekableInputStream newStream() {
      SeekableBytes in = new SeekableBytes(file);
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

  private ParquetFile() {}

  static void read(Bytes file, Part part, Records records) throws IOException {
    try (PageMemory memory = new PageMemory()) {
      read(file, part, records, memory);
    }
  }

  static void read(Bytes file, Part part, Records records, PageMemory memory) throws IOException {
    ParquetReadOptions options =
        ParquetReadOptions.builder(new PlainParquetConfiguration())
            .withRange(part.from(), part.to())
            .usePageChecksumVerification(true)
            .withAllocator(memory)
            // Despite its name, this also has pages unpacked into the allocator's memory.
            .useOffHeapDecryptBuffer(true)
            .build();
    try (ParquetFileReader reader = ParquetFileReader.open(new Input(file), options)) {
      ParquetRows rows = new ParquetRows(reader.getFileMetaData(), records);
      double groups = Math.max(1, reader.getRowGroups().size());
      records.state(new Records.Block(reader.getRecordCount() / groups, file.size() / groups));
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
