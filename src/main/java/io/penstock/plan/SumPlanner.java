package io.penstock.plan;

import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Chunk;
import io.penstock.model.ChunkPlan;
import io.penstock.model.Reconciliation;
import io.penstock.model.StreamDefinition;
import io.penstock.spi.Source;
import io.penstock.spi.feature.SumsKeyRanges;
import java.util.List;
import java.util.Optional;

/** Decides whether a table is compared by the sums of its key ranges, before any range is read. */
record SumPlanner(Source source, TargetView target, StreamDefinition stream) {
  private static final long MIN_ROWS = 50_000;

  /** Chunks that sum whole rows, for {@code verify}. */
  Optional<List<Chunk>> ofRows() {
    return stream.replaceBy().isEmpty() ? plan(true, 0, MIN_ROWS) : Optional.empty();
  }

  /**
   * Chunks that sum keys, to find deletes. The rows before a {@code start} would make every sum
   * differ.
   */
  Optional<List<Chunk>> ofKeys(ChunkPlan rows) {
    // Only sums show in time that rows were deleted from the table, so even a small mirror gets
    // them.
    boolean skipsRows = rows.chunks().stream().noneMatch(chunk -> chunk.range().isEmpty());
    long minRows = rows.mirrorsSource() && skipsRows ? 0 : MIN_ROWS;
    return rows.reconciliation().is(Reconciliation.Trait.REKEYED)
            || stream.settings().has(StreamOptions.START)
        ? Optional.empty()
        : plan(false, Chunk.totalRows(rows.chunks()), minRows);
  }

  /**
   * Reading every range is about as cheap for a small table, or beside a load of most of its rows.
   */
  private Optional<List<Chunk>> plan(boolean ofRows, long loadedRows, long minRows) {
    if (!(source instanceof SumsKeyRanges summing)
        || !target.keepsRows()
        || stream.key().isEmpty()
        || stream.settings().has(StreamOptions.CHANGES)) {
      return Optional.empty();
    }
    List<Chunk> all = summing.planScan(stream);
    long rows = Chunk.totalRows(all);
    if ((all.size() == 1 && rows < minRows) || loadedRows > rows / 2) {
      return Optional.empty();
    }
    return summing
        .keyRanges(stream, rows, ofRows)
        .map(
            ranges ->
                all.stream().map(chunk -> chunk.withKeyRanges(Chunk.Role.SUMS, ranges)).toList());
  }
}
