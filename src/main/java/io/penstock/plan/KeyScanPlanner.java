package io.penstock.plan;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Chunk;
import io.penstock.model.ChunkPlan;
import io.penstock.model.Plan;
import io.penstock.model.Reconciliation;
import io.penstock.model.Reconciliation.Trait;
import io.penstock.model.StreamDefinition;
import io.penstock.model.Window;
import io.penstock.spi.LogSubscriber;
import io.penstock.spi.ParentRows;
import io.penstock.spi.PlanRequest;
import io.penstock.spi.Source;
import io.penstock.spi.feature.SumsKeyRanges;
import io.penstock.spi.log.ReadsSharedLog;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Plans how a load finds the rows that have left the source. This is never saved with the plan,
 * because only keys that are read now show which rows are gone now.
 */
record KeyScanPlanner(
    Source source,
    TargetView target,
    Plan header,
    @Nullable ParentRows parents,
    @Nullable LogSubscriber subscriber) {
  /** Adds the cheapest comparison of keys that is exact, if the load needs one. */
  ChunkPlan addTo(ChunkPlan rows, boolean isResumed) {
    StreamDefinition stream = header.stream();
    Reconciliation reconciliation = rows.reconciliation();
    if (!needsKeys(reconciliation)) {
      return rows;
    }
    Optional<List<Chunk>> sums = new SumPlanner(source, target, stream).ofKeys(rows);
    if (sums.isPresent()) {
      return rows.plusChunks(sums.get(), Chunk.Role.SUMS);
    }
    PlanRequest all =
        new PlanRequest(
            stream, PlanRequest.Extent.ALL, null, Window.OPEN, null, null, parents, subscriber);
    if (source instanceof ReadsSharedLog log && log.readsLog(stream.settings())) {
      return rows.plusChunks(
          log.planKeys(all, requireNonNull(reconciliation.departures())), Chunk.Role.KEYS);
    }
    List<Chunk> everything = source.plan(all).chunks();
    return !isResumed && stagesEveryKey(rows, everything)
        ? rows.withReconciliation(reconciliation.with(Trait.LISTS_KEYS))
        : rows.plusChunks(everything, Chunk.Role.KEYS);
  }

  private boolean needsKeys(Reconciliation reconciliation) {
    StreamDefinition stream = header.stream();
    return stream.isKeyed()
        && header.kind().movesHead()
        && (stream.scansKeys()
            || (reconciliation.is(Trait.REKEYED)
                && (stream.changes() == null || stream.appliesLog()))
            || (reconciliation.departures() != null && stream.followsDeletes()));
  }

  /**
   * Whether the load reads a whole database table under one snapshot. A rejected row is not staged,
   * so it would look deleted.
   */
  private boolean stagesEveryKey(ChunkPlan rows, List<Chunk> everything) {
    StreamDefinition stream = header.stream();
    return source instanceof SumsKeyRanges
        && stream.changes() == null
        && (stream.cursor().isEmpty() || rows.reconciliation().is(Trait.REREADS))
        && stream.settings().get(StreamOptions.MAX_REJECTS).isNone()
        && Lists.transform(rows.chunks(), Chunk::range)
            .equals(Lists.transform(everything, Chunk::range));
  }
}
