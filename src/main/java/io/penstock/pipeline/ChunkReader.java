package io.penstock.pipeline;

import io.penstock.descriptor.Allowance;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Chunk;
import io.penstock.model.Field;
import io.penstock.model.Plan;
import io.penstock.model.Reading;
import io.penstock.model.Receipt;
import io.penstock.model.Reject;
import io.penstock.model.StreamDefinition;
import io.penstock.pipeline.plan.Connectors;
import io.penstock.pipeline.plan.Job;
import io.penstock.pipeline.plan.Retries;
import io.penstock.schema.RowWriter;
import io.penstock.source.ParentRows;
import io.penstock.source.Source;
import io.penstock.staging.Encoding;
import io.penstock.staging.ShardWriter;
import io.penstock.staging.Staging;
import java.util.List;
import java.util.Optional;
import org.apache.beam.sdk.metrics.Counter;
import org.apache.beam.sdk.metrics.Metrics;

/** Reads one lane's chunks of one source into staging, or finds that they are there already. */
final class ChunkReader implements AutoCloseable {
  private static final Counter ROWS = Metrics.counter("penstock", "rows");
  private static final Counter BYTES = Metrics.counter("penstock", "bytes");
  private static final Counter CHUNKS = Metrics.counter("penstock", "chunks");

  private final Job job;
  private final Progress progress;
  private final int lane;
  private final Staging staging;
  private final Source source;
  private final Retries retries;

  ChunkReader(Execution execution, String sourceId, int lane) {
    this.lane = lane;
    job = execution.job();
    progress = execution.progress();
    staging = job.staging();
    SourceSpec spec = job.descriptor().source(sourceId);
    source = Connectors.source(spec).open(spec, execution.shared(sourceId));
    retries = new Retries(spec);
  }

  Receipt read(Plan plan, Chunk chunk) {
    Receipt receipt =
        retries.get(attempt -> reuse(plan, chunk).orElseGet(() -> attempt(plan, chunk, attempt)));
    ROWS.inc(receipt.reading().rows());
    BYTES.inc(receipt.bytes());
    CHUNKS.inc();
    return receipt;
  }

  private Optional<Receipt> reuse(Plan plan, Chunk chunk) {
    Receipt saved = staging.receipt(plan.id(), chunk.id()).orElse(null);
    // Catch-ups and key scans are not frozen, and a runner that repeats Plan gives them new ranges.
    if (saved == null || chunk.role() != Chunk.Role.ROWS) {
      return Optional.empty();
    }
    if (saved.attempt().execution().equals(job.id())) {
      return Optional.of(saved);
    }
    // A rejected row may have been mended.
    if (!saved.rejects().isEmpty()) {
      return Optional.empty();
    }
    Optional<Reading> valid =
        chunk.needsOneSnapshot(plan.stream())
            ? source.confirm(plan.stream(), chunk, saved.reading())
            : Optional.of(saved.reading());
    valid.ifPresent(reading -> progress.read(plan.stream().id(), reading.rows()));
    return valid.map(saved::reusedAs);
  }

  private Receipt attempt(Plan plan, Chunk chunk, int number) {
    StreamDefinition stream = plan.stream();
    long startedAt = System.currentTimeMillis();
    Encoding encoding = new Encoding(job.targetType().capabilities(), stream.zone(), job.maskKey());
    Watch watch = new Watch(plan, chunk.role().holdsRows());
    boolean listsParents = chunk.role() == Chunk.Role.REPLACED;
    List<Field> fields = listsParents ? stream.replaceBy() : stream.fieldsOf(chunk.role());
    source.readIn(lane, new StagedPages(staging.storage(), plan.id(), chunk.id()));
    try (ShardWriter out =
        new ShardWriter(staging, plan.id(), chunk.id(), fields, encoding, watch)) {
      Reading reading =
          listsParents ? listParents(chunk, out) : source.read(stream, chunk, plan.limit(), out);
      Receipt receipt =
          out.finish(
              reading,
              () ->
                  new Receipt.Attempt(
                      job.id(), lane, number, startedAt, System.currentTimeMillis()));
      staging.save(plan.id(), receipt);
      return receipt;
    } catch (RuntimeException e) {
      progress.read(stream.id(), -watch.rows);
      throw e;
    }
  }

  private static Reading listParents(Chunk chunk, RowWriter out) {
    List<List<String>> parents = ParentRows.of(chunk);
    for (List<String> values : parents) {
      for (int i = 0; i < values.size(); i++) {
        out.column(i).writeText(values.get(i));
      }
      out.endRow();
    }
    return Reading.of(parents.size());
  }

  @Override
  public void close() {
    source.close();
  }

  /** Reports progress, and ends an attempt as soon as its rejects alone must fail the load. */
  private final class Watch implements ShardWriter.Observer {
    private final Plan plan;
    private final boolean counts;
    private long rows;
    private long rejects;

    Watch(Plan plan, boolean counts) {
      this.plan = plan;
      this.counts = counts;
    }

    @Override
    public void rowsWritten(int written) {
      if (counts) {
        rows += written;
        progress.read(plan.stream().id(), written);
      }
    }

    @Override
    public void rowRejected(Reject reject) {
      Allowance allowed = plan.stream().settings().get(StreamOptions.MAX_REJECTS);
      boolean isFinal =
          allowed.isNone()
              || (!allowed.percent() && !plan.overlapsEarlierLoads() && !plan.kind().compares());
      if (counts && isFinal && ++rejects > allowed.outOf(0)) {
        throw Reject.tooMany(allowed, reject.column(), reject.reason());
      }
    }
  }
}
