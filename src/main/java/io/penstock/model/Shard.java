package io.penstock.model;

import io.penstock.RefusedRowsException;
import java.io.Serializable;
import java.util.List;

/** One file in staging. It is in Avro, or in Parquet for a lake. */
public record Shard(String name, long rows, long bytes) implements Serializable {
  public static long totalRows(List<Shard> shards) {
    return shards.stream().mapToLong(Shard::rows).sum();
  }

  /** Fails unless a bulk load took exactly the shards' rows. */
  public static void checkLoaded(List<Shard> shards, long loaded) {
    if (loaded != totalRows(shards)) {
      throw new RefusedRowsException(
          "the target loaded %s of %s staged rows, so nothing was published. Run again with --restart."
              .formatted(loaded, totalRows(shards)));
    }
  }
}
