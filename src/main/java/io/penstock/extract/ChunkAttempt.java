package io.penstock.extract;

import io.penstock.descriptor.Allowance;
import io.penstock.descriptor.StreamOptions;
import io.penstock.job.Execution;
import io.penstock.job.Job;
import io.penstock.model.Chunk;
import io.penstock.model.Field;
import io.penstock.model.Plan;
import io.penstock.model.ReadResult;
import io.penstock.model.Receipt;
import io.penstock.model.Reject;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.RowWriter;
import io.penstock.spi.feature.WritesParquet;
import io.penstock.staging.ShardWriter;
import io.penstock.staging.encode.EncodingSettings;
import io.penstock.staging.mask.NestedMasks;
import io.penstock.staging.parquet.ParquetLayout;
import java.util.List;
import java.util.function.Supplier;

/**
 * One attempt at writing a chunk to staging. It reports progress, and fails early if its own
 * rejects already exceed {@code max_rejects}.
 */
final class ChunkAttempt implements AutoCloseable {

  private final Execution execution;
  private final Plan plan;
  private final boolean counts;
  private final long startedAt = System.currentTimeMillis();
  private final ShardWriter out;
  private long unsavedRows;
  private long rejects;

  ChunkAttempt(Execution execution, Plan plan, Chunk chunk) {
    this.execution = execution;
    this.plan = plan;
    counts = chunk.role().holdsRows();
    Job job = execution.job();
    StreamDefinition stream = plan.stream();
    List<Field> fields =
        chunk.role() == Chunk.Role.REPLACED
            ? stream.replaceBy()
            : stream.stagedFieldsOf(chunk.role());
    EncodingSettings encoding =
        new EncodingSettings(
            job.targetType().capabilities(),
            stream.settings(),
            stream.zone(),
            job.maskKey(),
            NestedMasks.of(stream));
    ParquetLayout layout =
        chunk.role() == Chunk.Role.ROWS && job.targetType() instanceof WritesParquet.Type
            ? execution.withTarget(target -> ((WritesParquet) target).layout(plan)).orElse(null)
            : null;
    out =
        new ShardWriter(
            job.staging().storage(),
            plan.id(),
            chunk.id(),
            fields,
            encoding,
            layout,
            new RowObserver());
  }

  RowWriter out() {
    return out;
  }

  /** Closes the shards, and saves their receipt. */
  Receipt finish(ReadResult reading, int lane, int number) {
    Job job = execution.job();
    Supplier<Receipt.Attempt> attempt =
        () -> new Receipt.Attempt(job.id(), lane, number, startedAt, System.currentTimeMillis());
    Receipt receipt = out.finish(reading, attempt);
    job.staging().save(plan.id(), receipt);
    unsavedRows = 0;
    return receipt;
  }

  @Override
  public void close() {
    if (unsavedRows > 0) {
      execution.progress().read(plan.stream().id(), -unsavedRows);
    }
    out.close();
  }

  private final class RowObserver implements ShardWriter.Observer {
    @Override
    public void rowsWritten(int written) {
      if (counts) {
        unsavedRows += written;
        execution.progress().read(plan.stream().id(), written);
      }
    }

    @Override
    public void rowRejected(Reject reject) {
      Allowance allowed = plan.stream().settings().get(StreamOptions.MAX_REJECTS);
      boolean isFinal =
          allowed.isNone()
              || (!allowed.percent() && !plan.overlapsEarlierLoads() && !plan.kind().compares());
      if (counts && isFinal && ++rejects > allowed.maxRows(0)) {
        throw Reject.tooMany(allowed, reject.column(), reject.reason(), reject.fault());
      }
    }
  }
}
