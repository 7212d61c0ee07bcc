package io.penstock.staging;

import com.google.common.io.CountingOutputStream;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.model.Shard;
import io.penstock.schema.Column;
import io.penstock.schema.ShardForm;
import io.penstock.staging.encode.AvroSchemas;
import io.penstock.staging.encode.RowBuffer;
import io.penstock.staging.encode.ShardSink;
import io.penstock.staging.encode.TextRowEncoder;
import io.penstock.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.io.DatumWriter;
import org.jspecify.annotations.Nullable;

/** Appends encoded rows to a series of Avro files. A file is created when its first row arrives. */
final class ShardFiles implements ShardSink {
  private static final int BLOCK_BYTES = 256 << 10;
  private static final long SHARD_BYTES = 128 << 20;

  private record OpenFile(
      String name, CountingOutputStream bytes, DataFileWriter<RowBuffer> writer) {}

  private final Storage storage;
  private final String prefix;
  private final List<Column> columns;
  private final ShardForm form;
  private final TextRowEncoder textEncoder;
  private final List<Shard> finished = new ArrayList<>();
  private @Nullable OpenFile file;
  private long rowsInFile;
  private boolean isWhole;

  ShardFiles(Storage storage, String prefix, List<Column> columns, ShardForm form) {
    this.form = form;
    textEncoder = new TextRowEncoder(columns, form);
    this.storage = storage;
    this.prefix = prefix;
    this.columns = columns;
  }

  @Override
  @CanIgnoreReturnValue
  public boolean append(RowBuffer typed) {
    RowBuffer row = textEncoder.encode(typed);
    if (!typed.badValues().isEmpty()) {
      return false;
    }
    try {
      OpenFile current = file != null ? file : open();
      if (row.size() > form.maxRowBytes() - BLOCK_BYTES) {
        // End the block first, or this row could take it over the size limit.
        current.writer().sync();
      }
      current.writer().append(row);
      rowsInFile++;
      if (current.bytes().getCount() >= SHARD_BYTES) {
        endFile(current);
      }
      return true;
    } catch (IOException e) {
      throw storage.failure("write to", e);
    }
  }

  private OpenFile open() throws IOException {
    String name = prefix + "-" + finished.size() + ".avro";
    CountingOutputStream bytes = new CountingOutputStream(storage.create(name));
    DataFileWriter<RowBuffer> writer =
        new DataFileWriter<>(new AlreadyEncoded())
            .setCodec(CodecFactory.snappyCodec())
            .setSyncInterval(BLOCK_BYTES);
    file = new OpenFile(name, bytes, writer);
    writer.create(AvroSchemas.of(columns, form), bytes);
    return file;
  }

  private void endFile(OpenFile current) throws IOException {
    current.writer().close();
    finished.add(new Shard(current.name(), rowsInFile, current.bytes().getCount()));
    file = null;
    rowsInFile = 0;
  }

  @Override
  public List<Shard> finish() {
    try {
      if (file != null) {
        endFile(file);
      }
      isWhole = true;
      return List.copyOf(finished);
    } catch (IOException e) {
      throw storage.failure("write to", e);
    }
  }

  /** Writes a file that has the schema and no rows. */
  Shard writeEmpty() {
    try {
      open();
    } catch (IOException e) {
      throw storage.failure("write to", e);
    }
    return finish().get(0);
  }

  @Override
  public void close() {
    List<String> written = new ArrayList<>(finished.stream().map(Shard::name).toList());
    try {
      if (file != null) {
        written.add(file.name());
        file.bytes().close();
      }
    } catch (IOException e) {
      throw storage.failure("write to", e);
    } finally {
      if (!isWhole && !written.isEmpty()) {
        storage.delete(written);
      }
    }
  }

  private static final class AlreadyEncoded implements DatumWriter<RowBuffer> {
    @Override
    public void setSchema(Schema schema) {}

    @Override
    public void write(RowBuffer row, org.apache.avro.io.Encoder out) throws IOException {
      out.writeFixed(row.bytes(), 0, row.size());
    }
  }
}
