package io.penstock.connector.mysql.log;

import io.penstock.connector.mysql.log.event.BinlogPlace;
import io.penstock.model.Chunk;
import io.penstock.model.Json;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A log chunk: a table's changes in the transactions that begin in {@code [from, to)}. It is stored
 * as JSON. The chunk follows the table's definition from the start of its whole load.
 *
 * @param end the position that the load's last chunk reaches
 * @param isCompared whether the load also compares all rows with the source
 */
record BinlogRange(
    Start start, BinlogPlace from, BinlogPlace to, BinlogPosition end, boolean isCompared) {
  private static final long MIN_CHUNK_BYTES = 16 << 20;
  private static final int MAX_CHUNKS = 8;

  /**
   * Where a load starts in this server's log.
   *
   * @param loaded if the place was found by GTIDs, the transactions after it that are loaded
   *     already
   */
  record Start(BinlogPosition position, @Nullable String loaded) {}

  static BinlogRange of(Chunk chunk) {
    return Json.read(chunk.range(), BinlogRange.class);
  }

  boolean isLast() {
    return to.equals(end.binlog());
  }

  /**
   * One pass reads all the chunks, but a retry can skip finished ones, and targets scan in
   * parallel.
   */
  List<Chunk> split(BinlogFiles files) {
    long bytes = files.bytesBetween(from, to);
    int count = (int) Math.max(1, Math.min(MAX_CHUNKS, bytes / MIN_CHUNK_BYTES));
    List<Chunk> chunks = new ArrayList<>();
    BinlogPlace first = from;
    for (int i = 1; i <= count; i++) {
      BinlogPlace last = i == count ? to : files.plus(from, bytes * i / count);
      String range = Json.write(new BinlogRange(start, first, last, end, isCompared));
      chunks.add(new Chunk(i - 1, range, 0, Chunk.Cut.LOG, Chunk.Role.ROWS));
      first = last;
    }
    return chunks;
  }
}
