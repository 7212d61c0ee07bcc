package io.penstock.staging.parquet;

import com.google.common.io.CountingOutputStream;
import com.google.common.primitives.Ints;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.model.Shard;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnOrder;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.TypeDefinedOrder;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** Writes one Parquet file. */
final class ParquetShardWriter {
  /** Readers trust the statistics of text only if the writer's name has this form. */
  private static final String WRITER = "penstock version 1.0.0 (build 1)";

  private static final int PAGE_ROWS = 20_000;
  private static final int PAGE_BYTES_PER_COLUMN = 64 << 10;
  private static final int MAX_OPEN_PAGE_BYTES = 8 << 20;

  /** A row group is held in memory, compressed, by each lane. */
  private static final int GROUP_BYTES = 16 << 20;

  private static final int GROUP_ROWS = 1_000_000;

  private final CountingOutputStream out;
  private final RowShredder shredder;
  private final ColumnPages.Scratch scratch = new ColumnPages.Scratch();
  private final FileMetaData footer;
  private final int maxPageBytes;
  private int pageRows;
  private int pageBytes;
  private int groupRows;
  private long groupBytes;

  ParquetShardWriter(
      OutputStream file, List<NumberedField> fields, ParquetFooter.@Nullable Partition partition)
      throws IOException {
    out = new CountingOutputStream(file);
    shredder = new RowShredder(fields);
    int columns = shredder.columns().size();
    maxPageBytes = (int) Math.min(MAX_OPEN_PAGE_BYTES, (long) columns * PAGE_BYTES_PER_COLUMN);
    footer =
        new FileMetaData(1, ParquetSchemas.of(fields), 0, new ArrayList<>())
            .setCreated_by(WRITER)
            .setColumn_orders(
                Collections.nCopies(columns, ColumnOrder.TYPE_ORDER(new TypeDefinedOrder())));
    if (partition != null) {
      footer.addToKey_value_metadata(ParquetFooter.entry(partition));
    }
    out.write(ParquetFooter.MAGIC);
  }

  /** Adds the Avro-encoded row that starts at this offset, and returns where it ends. */
  @CanIgnoreReturnValue
  int add(byte[] bytes, int offset) throws IOException {
    int end = shredder.add(bytes, offset);
    pageBytes += end - offset;
    if (++pageRows == PAGE_ROWS || pageBytes >= maxPageBytes) {
      endPages();
      if (groupBytes >= GROUP_BYTES || groupRows >= GROUP_ROWS) {
        endRowGroup();
      }
    }
    return end;
  }

  private void endPages() throws IOException {
    for (ColumnPages column : shredder.columns()) {
      groupBytes += column.endPage(scratch);
    }
    groupRows += pageRows;
    pageRows = 0;
    pageBytes = 0;
  }

  private void endRowGroup() throws IOException {
    long start = out.getCount();
    List<ColumnChunk> chunks = new ArrayList<>();
    for (ColumnPages column : shredder.columns()) {
      chunks.add(column.writeChunk(out, scratch));
    }
    long uncompressed =
        chunks.stream().mapToLong(chunk -> chunk.getMeta_data().getTotal_uncompressed_size()).sum();
    footer.addToRow_groups(
        new RowGroup(chunks, uncompressed, groupRows)
            .setFile_offset(start)
            .setTotal_compressed_size(out.getCount() - start));
    footer.setNum_rows(footer.getNum_rows() + groupRows);
    groupRows = 0;
    groupBytes = 0;
  }

  long bytesWritten() {
    return out.getCount();
  }

  /** Writes the footer. The caller closes the file. */
  Shard finish(String name) throws IOException {
    if (pageRows > 0) {
      endPages();
    }
    if (groupRows > 0) {
      endRowGroup();
    }
    ByteArrayOutputStream encoded = new ByteArrayOutputStream();
    Util.writeFileMetaData(footer, encoded);
    encoded.writeTo(out);
    out.write(Ints.toByteArray(Integer.reverseBytes(encoded.size())));
    out.write(ParquetFooter.MAGIC);

    return new Shard(name, footer.getNum_rows(), out.getCount());
  }
}
