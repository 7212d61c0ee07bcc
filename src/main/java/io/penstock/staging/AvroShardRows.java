package io.penstock.staging;

import io.penstock.schema.Column;
import io.penstock.schema.RowWriter;
import io.penstock.staging.encode.RowDecoder;
import io.penstock.staging.encode.ShardRows;
import io.penstock.storage.Storage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/** The rows of a shard in Avro. */
final class AvroShardRows implements ShardRows {
  private final RowDecoder decoder;
  private final DataFileStream<Object> file;
  private BinaryDecoder block = DecoderFactory.get().binaryDecoder(new byte[0], null);

  AvroShardRows(Storage storage, String name, List<Column> columns, RowWriter out)
      throws IOException {
    decoder = new RowDecoder(columns, out);
    file = new DataFileStream<>(storage.open(name), new GenericDatumReader<>());
    decoder.follow(file.getSchema());
  }

  @Override
  public long nextBlock() throws IOException {
    if (!file.hasNext()) {
      return 0;
    }
    long rows = file.getBlockCount();
    ByteBuffer bytes = file.nextBlock();
    block =
        DecoderFactory.get()
            .binaryDecoder(
                bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining(), block);
    return rows;
  }

  @Override
  public void decodeRow() throws IOException {
    decoder.decode(block);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
