package io.penstock.staging.parquet;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Groups encoded rows by partition, on this machine's disk if they are many. Each partition then
 * becomes one file, however the rows were ordered, and only one file is open at a time.
 */
final class PartitionSpool implements Closeable {
  /** Takes several whole rows of one partition. */
  interface Rows {
    void accept(byte[] bytes, int length) throws IOException;
  }

  private static final int MEMORY_BYTES = 16 << 20;

  private record Segment(long position, int length) {}

  private final Map<Long, PageBuffer> buffered = new HashMap<>();
  private final ListMultimap<Long, Segment> spilled = ArrayListMultimap.create();
  private long bufferedBytes;
  private @Nullable FileChannel file;

  void add(long partition, byte[] row, int length) throws IOException {
    buffered.computeIfAbsent(partition, unused -> new PageBuffer()).put(row, 0, length);
    bufferedBytes += length;
    if (bufferedBytes > MEMORY_BYTES) {
      spill();
    }
  }

  private void spill() throws IOException {
    if (file == null) {
      file =
          FileChannel.open(
              Files.createTempFile("penstock-", ".rows"),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
    }
    for (Map.Entry<Long, PageBuffer> partition : buffered.entrySet()) {
      PageBuffer rows = partition.getValue();
      spilled.put(partition.getKey(), new Segment(file.position(), rows.size));
      Channels.newOutputStream(file).write(rows.bytes, 0, rows.size);
    }
    buffered.clear();
    bufferedBytes = 0;
  }

  Set<Long> partitions() {
    return new TreeSet<>(Sets.union(buffered.keySet(), spilled.keySet()));
  }

  void read(long partition, Rows rows) throws IOException {
    for (Segment segment : spilled.get(partition)) {
      InputStream in = Channels.newInputStream(requireNonNull(file).position(segment.position()));
      rows.accept(IOUtils.toByteArray(in, segment.length()), segment.length());
    }
    PageBuffer rest = buffered.get(partition);
    if (rest != null) {
      rows.accept(rest.bytes, rest.size);
    }
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
