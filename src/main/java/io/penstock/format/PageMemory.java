package io.penstock.format;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.apache.parquet.bytes.ByteBufferAllocator;
import org.jspecify.annotations.Nullable;

/**
 * Where a Parquet row group's pages lie while it is read. All its columns are needed at once, and
 * writers make groups of hundreds of megabytes, so a large one goes to a mapped temporary file.
 */
final class PageMemory implements ByteBufferAllocator, Closeable {
  private static final int MAPPED_AT_ONCE = 64 << 20;

  /** Leaves the heap to the other lanes too. */
  private static final long MOST_ON_HEAP = Runtime.getRuntime().maxMemory() / 32;

  private final long mostOnHeap;
  private @Nullable FileChannel file;
  private boolean spills;
  private ByteBuffer mapped = ByteBuffer.allocate(0);
  private long mappedBytes;

  PageMemory() {
    this(MOST_ON_HEAP);
  }

  PageMemory(long mostOnHeap) {
    this.mostOnHeap = mostOnHeap;
  }

  /** Gives the pages of the last group up, for a group that needs so many bytes. */
  void begin(long bytes) throws IOException {
    spills = bytes > mostOnHeap;
    mapped = ByteBuffer.allocate(0);
    mappedBytes = 0;
    if (spills) {
      File folder = new File(System.getProperty("java.io.tmpdir"));
      // A write to mapped memory has no way to report a full disk.
      if (folder.getUsableSpace() + (file == null ? 0 : file.size()) < bytes) {
        throw new Malformed(
            "a row group needs "
                + (bytes >> 20)
                + " MB in "
                + folder
                + ". Make room there, or set java.io.tmpdir in PENSTOCK_JAVA_OPTS.");
      }
      if (file == null) {
        file =
            FileChannel.open(
                Files.createTempFile("penstock-", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
      }
    }
  }

  @Override
  public ByteBuffer allocate(int size) {
    if (!spills) {
      return ByteBuffer.allocate(size);
    }
    if (!mapped.isDirect() || mapped.remaining() < size) {
      long from = mappedBytes - mapped.remaining();
      try {
        mapped =
            requireNonNull(file)
                .map(FileChannel.MapMode.READ_WRITE, from, Math.max(size, MAPPED_AT_ONCE));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      mappedBytes = from + mapped.capacity();
    }
    ByteBuffer buffer = mapped.slice(mapped.position(), size);
    mapped.position(mapped.position() + size);
    return buffer;
  }

  @Override
  public void release(ByteBuffer buffer) {}

  @Override
  public boolean isDirect() {
    return spills;
  }

  /** A mapping lasts until it is collected, and would hold the disk so long. */
  @Override
  public void close() throws IOException {
    if (file != null) {
      file.truncate(0).close();
    }
  }
}
