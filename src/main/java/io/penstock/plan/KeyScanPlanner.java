package io.penstock.plan;

import static java.util.Objects.requireNonNull;

import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Chunk;
import io.penstock.model.ChunkPlan;
import io.penstock.model.Plan;
import io.penstock.model.Position;
import io.penstock.model.Reconciliation;
import io.penstock.model.Reconciliation.Trait;
import io.penstock.model.StreamDefinition;
import io.penstock.model.Window;
import io.penstock.spi.LogSubscriber;
import io.penstock.spi.ParentRows;
import io.penstock.spi.PlanRequest;
import io.penstock.spi.Source;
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
  ChunkPlan addTo(ChunkPlan planned, boolean mayHoldDeparted) {
    StreamDefinition stream = header.stream();
    ChunkPlan rows = planned.listingKeys(false);
    Reconciliation reconciliation = rows.reconciliation();
    if (!mayHoldDeparted || !needsKeys(reconciliation)) {
      return rows;
    }
    if (stagesEveryKey(planned.reconciliation())) {
      return planned;
    }
    Optional<List<Chunk>> sums = new SumPlanner(source, target, stream).ofKeys(rows);
    if (sums.isPresent()) {
      return rows.plusChunks(sums.get(), Chunk.Role.SUMS);
    }
    List<Chunk> keys =
        source instanceof ReadsSharedLog log && log.readsLog(stream.settings())
            ? log.planKeys(everything(rows.position()), requireNonNull(reconciliation.departures()))
            : source.plan(everything(null)).chunks();
    return rows.plusChunks(keys, Chunk.Role.KEYS);
  }

  private PlanRequest everything(@Nullable Position planned) {
    return new PlanRequest(
        header.stream(),
        PlanRequest.Extent.ALL,
        planned,
        Window.OPEN,
        null,
        null,
        parents,
        subscriber);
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
   * Whether the load reads the whole table under one snapshot. A rejected row is not staged, so it
   * would look deleted.
   */
  private boolean stagesEveryKey(Reconciliation reconciliation) {
    StreamDefinition stream = header.stream();
    return reconciliation.is(Trait.LISTS_KEYS)
        && stream.changes() == null
        && (stream.cursor().isEmpty() || reconciliation.is(Trait.REREADS))
        && stream.settings().get(StreamOptions.MAX_REJECTS).isNone();
  }
}
