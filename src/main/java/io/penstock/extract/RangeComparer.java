package io.penstock.extract;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.penstock.job.Connectors;
import io.penstock.job.Execution;
import io.penstock.job.Job;
import io.penstock.model.Chunk;
import io.penstock.model.ChunkPlan;
import io.penstock.model.Field;
import io.penstock.model.KeyRanges;
import io.penstock.model.Load;
import io.penstock.model.Plan;
import io.penstock.schema.RowWriter;
import io.penstock.schema.TextRowCollector;
import io.penstock.spi.Source;
import io.penstock.spi.SourceContext;
import io.penstock.spi.feature.KeepsRows;
import io.penstock.spi.feature.SumsKeyRanges;
import io.penstock.staging.ShardReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Compares the source's sums of a stream's key ranges with the target's, and plans reads of the
 * ranges that differ.
 */
final class RangeComparer {
  /** Engines limit the length of a statement. */
  private static final int MAX_LISTED_RANGES = 10_000;

  private final Execution execution;
  private final Job job;
  private final Load load;
  private final KeyRanges ranges;

  RangeComparer(Execution execution, Load load, KeyRanges ranges) {
    this.execution = execution;
    this.load = load;
    this.ranges = ranges;
    job = execution.job();
  }

  /** Returns the plan with the further chunks after those that have been read. */
  Plan compare() {
    Plan plan = load.plan();
    Map<Long, KeyRanges.Sum> source = sourceSums();
    Map<Long, KeyRanges.Sum> target = targetSums(source).orElse(Map.of());
    Set<Long> all = Sets.union(source.keySet(), target.keySet());
    SortedMap<Long, Long> differing = new TreeMap<>();
    long equalRows = 0;
    for (long range : all) {
      KeyRanges.Sum expected = source.get(range);
      if (expected != null && expected.equals(target.get(range))) {
        equalRows += expected.rows();
      } else {
        differing.put(range, expected == null ? 0 : expected.rows());
      }
    }
    boolean readsAll =
        target.isEmpty()
            || differing.containsKey(KeyRanges.OF_NULL)
            || differing.size() > Math.min(all.size() / 2, MAX_LISTED_RANGES);
    KeyRanges.Outcome outcome =
        readsAll
            ? new KeyRanges.Outcome(ranges, null, 0, all.size())
            : new KeyRanges.Outcome(ranges, List.copyOf(differing.keySet()), equalRows, all.size());
    List<Chunk> more = readsAll ? everyRange() : rangesOf(differing);
    ChunkPlan compared = plan.extraction().withCompared(outcome).plusChunks(more, ranges.role());
    if (restoresRows() && !target.isEmpty()) {
      SortedMap<Long, Long> lacking =
          Maps.filterEntries(
              differing,
              range ->
                  range.getKey() != KeyRanges.OF_NULL
                      && range.getValue()
                          >= target.getOrDefault(range.getKey(), KeyRanges.Sum.NONE).rows());
      compared = compared.plusChunks(rangesOf(lacking), Chunk.Role.CATCH_UP);
    }
    return plan.withChunks(plan.id(), compared);
  }

  /**
   * Whether the table should have every key of the source. If deletes at the source cannot explain
   * a range's sum, then someone deleted rows from the table, and the range's rows are read again.
   */
  private boolean restoresRows() {
    return !ranges.ofRows() && load.plan().extraction().mirrorsSource() && load.rejects().isEmpty();
  }

  private Map<Long, KeyRanges.Sum> sourceSums() {
    Map<Long, KeyRanges.Sum> sums = new HashMap<>();
    RowWriter out = new TextRowCollector(values -> KeyRanges.add(values, sums));
    load.shards(Chunk.Role.SUMS)
        .forEach(
            shard ->
                ShardReader.readAll(
                    job.staging().storage(), shard, Field.targets(KeyRanges.SUM_FIELDS), out));
    return sums;
  }

  /**
   * The target loads the staged rows once more for this, which is worth it only if they are few.
   */
  private Optional<Map<Long, KeyRanges.Sum>> targetSums(Map<Long, KeyRanges.Sum> source) {
    long rows = source.values().stream().mapToLong(KeyRanges.Sum::rows).sum();
    if (load.rowsStaged() > rows / 2) {
      return Optional.empty();
    }
    return execution.withTarget(
        target -> ((KeepsRows) target).sumRanges(load, ranges, job.staging().storage()));
  }

  /**
   * The chunks that were summed, unless they need a shared snapshot that remote workers may not
   * get.
   */
  private List<Chunk> everyRange() {
    List<Chunk> summed =
        load.plan().chunks().stream().filter(chunk -> chunk.role() == Chunk.Role.SUMS).toList();
    return execution.isLocal() || summed.stream().allMatch(chunk -> chunk.cut() == Chunk.Cut.KEY)
        ? summed
        : List.of(
            new Chunk(0, "", Chunk.totalRows(summed), Chunk.Cut.KEY, ranges.role(), null, ranges));
  }

  private List<Chunk> rangesOf(SortedMap<Long, Long> differing) {
    if (differing.isEmpty()) {
      return List.of();
    }
    try (Source source =
        Connectors.openSource(
            SourceContext.of(job.descriptor().source(load.stream().sourceId())))) {
      return ((SumsKeyRanges) source).planRanges(load.stream(), ranges, differing);
    }
  }
}
