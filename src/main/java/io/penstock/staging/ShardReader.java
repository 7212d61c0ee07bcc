package io.penstock.staging;

import io.penstock.PenstockException;
import io.penstock.RefusedRowsException;
import io.penstock.model.Shard;
import io.penstock.schema.Column;
import io.penstock.schema.RowWriter;
import io.penstock.schema.TextRowCollector;
import io.penstock.staging.encode.ShardRows;
import io.penstock.staging.parquet.ParquetLayout;
import io.penstock.staging.parquet.ParquetShardRows;
import io.penstock.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.AvroRuntimeException;
import org.jspecify.annotations.Nullable;

/** Reads a shard row by row into a row writer, and checks its row count against the receipt. */
public final class ShardReader implements AutoCloseable {
  private final Storage storage;
  private final Shard shard;
  private final ShardRows file;
  private long leftInBlock;
  private long rowsInBlocks;

  public ShardReader(Storage storage, Shard shard, List<Column> columns, RowWriter out) {
    this.storage = storage;
    this.shard = shard;
    try {
      file =
          shard.name().endsWith(ParquetLayout.EXTENSION)
              ? new ParquetShardRows(storage, shard.name(), columns, out)
              : new AvroShardRows(storage, shard.name(), columns, out);
    } catch (IOException | AvroRuntimeException e) {
      throw damaged(e);
    }
  }

  public static void readAll(Storage storage, Shard shard, List<Column> columns, RowWriter out) {
    try (ShardReader reader = new ShardReader(storage, shard, columns, out)) {
      while (reader.next()) {
        // Each row goes to the writer.
      }
    }
  }

  /** Fails unless the row counts of the shard's blocks add up to its receipt's. */
  public static void checkRowCount(Storage storage, Shard shard, List<Column> columns) {
    try (ShardReader reader =
        new ShardReader(storage, shard, columns, new TextRowCollector(row -> {}))) {
      try {
        while (reader.nextBlock()) {
          // The rows themselves are not decoded.
        }
      } catch (IOException | AvroRuntimeException e) {
        throw reader.damaged(e);
      }
    }
  }

  /** The first row of some shards, as text. */
  public static List<@Nullable String> firstRow(
      Storage storage, List<Shard> shards, List<Column> columns) {
    List<@Nullable String> row = new ArrayList<>();
    try (ShardReader reader =
        new ShardReader(storage, shards.get(0), columns, new TextRowCollector(row::addAll))) {
      return reader.next() ? row : List.of();
    }
  }

  /** Writes the next row to the writer. Returns false at the end. */
  public boolean next() {
    try {
      if (leftInBlock == 0 && !nextBlock()) {
        return false;
      }
      leftInBlock--;
      file.decodeRow();
      return true;
    } catch (IOException | AvroRuntimeException e) {
      throw damaged(e);
    }
  }

  private boolean nextBlock() throws IOException {
    leftInBlock = file.nextBlock();
    rowsInBlocks += leftInBlock;
    if (leftInBlock == 0 && rowsInBlocks != shard.rows()) {
      throw new IOException("it holds " + rowsInBlocks + " of its " + shard.rows() + " rows");
    }
    return leftInBlock > 0;
  }

  private PenstockException damaged(Exception cause) {
    return damaged(storage, shard, cause);
  }

  public static PenstockException damaged(Storage storage, Shard shard, Exception cause) {
    return new RefusedRowsException(
        "the shard "
            + shard.name()
            + " in "
            + storage
            + " is missing or damaged ("
            + cause.getMessage()
            + "). Run again.",
        cause);
  }

  @Override
  public void close() {
    try {
      file.close();
    } catch (IOException e) {
      throw storage.failure("read from", e);
    }
  }
}
