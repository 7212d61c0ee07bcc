package io.penstock.format;

import java.io.IOException;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.MessageColumnIO;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.RecordMaterializer;
import org.apache.parquet.schema.MessageType;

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

  private static final class Materializer extends RecordMaterializer<Boolean> {
    private final GroupConverter root;

    Materializer(GroupConverter root) {
      this.root = root;
    }

    @Override
    public Boolean getCurrentRecord() {
      return true;
    }

    @Override
    public GroupConverter getRootConverter() {
      return root;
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
      MessageType schema = reader.getFileMetaData().getSchema();
      Materializer rows = new Materializer(new ParquetColumns(schema, "", records));
      records.stateRows(reader.getRecordCount(), file.size());
      MessageColumnIO columns =
          new ColumnIOFactory(reader.getFileMetaData().getCreatedBy()).getColumnIO(schema);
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
            readRows(columns.getRecordReader(pages, rows), pages.getRowCount(), records);
          }
        }
      }
    }
  }

  private static void readRows(RecordReader<Boolean> reader, long rows, Records records) {
    for (long row = 0; row < rows && !records.isFull(); row++) {
      reader.read();
      records.end();
    }
  }
}
