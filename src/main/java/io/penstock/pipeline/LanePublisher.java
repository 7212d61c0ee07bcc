package io.penstock.pipeline;

import com.google.common.base.Suppliers;
import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.descriptor.SourceSpec;
import io.penstock.model.Load;
import io.penstock.model.LoadKind;
import io.penstock.model.Outcome;
import io.penstock.model.Plan;
import io.penstock.model.Position;
import io.penstock.model.StreamResult;
import io.penstock.pipeline.plan.Connectors;
import io.penstock.pipeline.plan.Failures;
import io.penstock.pipeline.plan.Job;
import io.penstock.source.SharedResources;
import io.penstock.source.Source;
import io.penstock.staging.Inventory;
import io.penstock.staging.PlanId;
import io.penstock.staging.Staging;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes the streams of one publish lane in turn, and clears what they leave in staging. */
final class LanePublisher {
  private static final Logger LOG = LoggerFactory.getLogger(LanePublisher.class);

  private final Execution execution;
  private final Job job;
  private final Staging staging;
  private final Supplier<Inventory> inventory;

  LanePublisher(Execution execution) {
    this.execution = execution;
    job = execution.job();
    staging = job.staging();
    inventory = Suppliers.memoize(staging::inventory);
  }

  List<StreamResult> publish(Iterable<News> news) {
    List<StreamResult> results = new ArrayList<>();
    Consumer<StreamResult> finish =
        result -> {
          results.add(result);
          execution.progress().finished(result);
        };
    Gathered.from(news, finish).forEach(stream -> finish.accept(publish(stream)));
    return results;
  }

  private StreamResult publish(Gathered stream) {
    Load load = stream.load(job);
    PlanId plan = PlanId.parse(load.plan().id());
    LoadKind kind = load.plan().kind();
    boolean resumable = kind != LoadKind.SAMPLE && !kind.compares();
    if (stream.error() != null) {
      clear(resumable ? files -> {} : files -> files.clear(plan));
      return StreamResult.failed(load, stream.error());
    }
    try {
      if (stream.needsSecondReading()) {
        throw new PenstockException("the source changed under both of two readings. Run again.");
      }
      execution.progress().publishing(load.stream().id());
      Outcome outcome = execution.withTarget(target -> target.publish(load, staging.storage()));
      clear(files -> files.clearPublished(plan));
      tellSource(load.plan());
      return StreamResult.succeeded(load, outcome);
    } catch (RuntimeException | OutOfMemoryError e) {
      // Rows that the target refused would be refused again, so the next run reads them anew.
      if (!resumable || (e instanceof PenstockException && !(e instanceof TransientException))) {
        clear(files -> files.clear(plan));
      }
      return StreamResult.failed(load, job.describe(load.stream().id(), e));
    }
  }

  private void tellSource(Plan plan) {
    Position position = plan.extraction().position();
    if (position == null || !plan.kind().movesHead()) {
      return;
    }
    SourceSpec spec = job.descriptor().source(plan.stream().sourceId());
    try (Source source = Connectors.source(spec).open(spec, SharedResources.NONE)) {
      source.loaded(plan.stream(), position);
    } catch (RuntimeException e) {
      LOG.warn(
          "{} is loaded, but its source was not told: {}", plan.stream().id(), Failures.reason(e));
    }
  }

  /** Files that stay change no result, and a later run clears them. */
  private void clear(Consumer<Inventory> spent) {
    try {
      spent.accept(inventory.get());
    } catch (PenstockException e) {
      LOG.warn("Staging keeps spent files for now: {}", Failures.reason(e));
    }
  }
}
