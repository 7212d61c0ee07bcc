package io.penstock.staging.encode;

import io.penstock.model.Shard;
import java.util.List;

/** Turns one attempt's encoded rows into files. */
public interface ShardSink extends AutoCloseable {
  /**
   * Appends a row. Returns false if it has bad values, including any that do not fit the form that
   * the target needs.
   */
  boolean append(RowBuffer row);

  /** Closes the last file, and returns all of them. */
  List<Shard> finish();

  /**
   * Deletes the files of a failed attempt. On a full disk, they would make the next attempt fail
   * too.
   */
  @Override
  void close();
}
