package io.penstock.pipeline;

import io.penstock.model.RunReport;
import io.penstock.model.StreamResult;
import io.penstock.pipeline.plan.Failures;
import io.penstock.pipeline.plan.Job;
import io.penstock.pipeline.plan.Planned;
import io.penstock.pipeline.plan.Planner;
import io.penstock.source.Delivered;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The loads of a streaming pipeline: the batch graph's own steps, in turn on one worker. */
final class Rounds {
  private static final Logger LOG = LoggerFactory.getLogger(Rounds.class);

  private Rounds() {}

  /** Loads the streams of one object from the ledger's position on. */
  static List<StreamResult> load(
      Job followed, String sourceId, String origin, Delivered delivered) {
    List<StreamResult> results =
        round(
            followed,
            false,
            execution -> {
              execution.shared(sourceId).get(Delivered.class, () -> delivered);
              List<Planned> planned =
                  new Planner(execution.job(), execution::shared)
                      .plan(
                          stream ->
                              stream.sourceId().equals(sourceId)
                                  && stream.object() != null
                                  && stream.object().origin().equals(origin));
              return new LanePublisher(execution).publish(OneWorker.read(execution, planned));
            });
    LOG.info(
        "{}: {} rows read, {} from the feed",
        origin,
        results.stream().mapToLong(StreamResult::rowsRead).sum(),
        delivered.taken());
    return results;
  }

  /** Builds the transforms that these results call for, or all if some may be out of date. */
  static List<StreamResult> transform(
      Job followed, List<StreamResult> streams, boolean isUpToDate) {
    return round(followed, isUpToDate, execution -> new Transformer(execution).build(streams));
  }

  /** A source or a target that is down may come back, so a failure ends only its round. */
  private static List<StreamResult> round(
      Job followed, boolean isUpToDate, Function<Execution, List<StreamResult>> work) {
    Job job = Job.start(followed.descriptor(), followed.request().repeated(isUpToDate));
    List<StreamResult> results = new ArrayList<>();
    try (Execution execution = Execution.register(job, Progress.NONE)) {
      results.addAll(work.apply(execution));
      results.stream().map(StreamResult::error).filter(Objects::nonNull).forEach(LOG::error);
      execution.finish(RunReport.of(job.runId(), job.startedAt(), results));
    } catch (RuntimeException e) {
      LOG.error("Cannot go on for now: {}", Failures.reason(e));
    }
    return results;
  }
}
