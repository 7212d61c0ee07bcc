package io.penstock.format;

import java.io.EOFException;
import java.io.IOException;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.SeekableInput;
import org.apache.avro.generic.GenericDatumReader;

/**
 * Reads an Avro container file. A block belongs to the part in which the marker before it starts.
 */
final class AvroFile {
  private record Input(SeekableBytes in, long length) implements SeekableInput {
    @Override
    public void seek(long position) throws IOException {
      in.seek(position);
    }

    @Override
    public long tell() {
      return in.position();
    }

    @Override
    public int read(byte[] buffer, int offset, int count) throws IOException {
      return in.read(buffer, offset, count);
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }

  private AvroFile() {}

  static void read(Bytes file, Part part, Records records) throws IOException {
    try (Input input = new Input(new SeekableBytes(file), file.size());
        DataFileReader<Object> reader = new DataFileReader<>(input, new GenericDatumReader<>())) {
      AvroRecords values = new AvroRecords(reader.getSchema(), records);
      if (records.isSampling()) {
        if (reader.hasNext()) {
          records.state(new Records.Block(reader.getBlockCount(), reader.getBlockSize()));
        }
        return;
      }
      // The header may hold a copy of the marker, so the search starts after it.
      long firstMarker = reader.previousSync() - DataFileConstants.SYNC_SIZE;
      long end = Math.min(part.to(), file.size());
      if (part.from() > firstMarker) {
        reader.sync(part.from());
      }
      Object value = null;
      while (!records.isFull() && reader.hasNext() && !reader.pastSync(end)) {
        value = reader.next(value);
        values.read(value);
        records.end();
      }
      // The library takes a cut in the last block for the end of the file.
      if (!records.isFull() && !reader.pastSync(end)) {
        throw new EOFException("its last block is not whole");
      }
    }
  }
}
