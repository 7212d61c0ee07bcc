package io.penstock.staging.encode;

import java.io.Closeable;
import java.io.IOException;

/** Decodes the rows of one shard's file into a row writer. */
public interface ShardRows extends Closeable {
  /** Moves to the next block of rows, and returns their number. Returns 0 at the end. */
  long nextBlock() throws IOException;

  /** Writes the block's next row. */
  void decodeRow() throws IOException;
}
