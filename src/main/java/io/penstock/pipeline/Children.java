package io.penstock.pipeline;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.model.Load;
import io.penstock.model.Status;
import io.penstock.model.StreamId;
import io.penstock.model.StreamResult;
import io.penstock.pipeline.plan.Candidate;
import io.penstock.pipeline.plan.Job;
import io.penstock.pipeline.plan.Planned;
import io.penstock.pipeline.plan.Planner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Plans the children whose parents have just been read. */
final class Children {
  private Children() {}

  /** Passes on the news that stands, and gives what becomes of those children. */
  static List<Planned> plan(Execution execution, Iterable<News> news, Consumer<News> standing) {
    Job job = execution.job();
    List<Planned.Waiting> waiting = new ArrayList<>();
    Map<StreamId, Status> ended = new HashMap<>();
    Map<StreamId, Load> read = new HashMap<>();
    Consumer<Planned> unplanned =
        stream -> {
          if (stream instanceof Planned.Waiting child) {
            waiting.add(child);
          } else {
            ended.put(stream.id(), ((Planned.Settled) stream).result().status());
            standing.accept(new News.Header(stream));
          }
        };
    for (Gathered stream : Gathered.from(news, unplanned)) {
      stream.passOn(standing);
      if (stream.error() != null || stream.needsSecondReading()) {
        ended.put(stream.header().id(), Status.FAILED);
      } else {
        read.put(stream.header().id(), stream.load(job));
      }
    }
    List<Planned> planned = new ArrayList<>();
    Map<Candidate, Load> parents = new LinkedHashMap<>();
    for (Planned.Waiting child : waiting) {
      StreamId parent = requireNonNull(child.candidate().kin().parent());
      Load load = read.get(parent);
      if (load != null) {
        parents.put(child.candidate(), load);
      } else if (ended.get(parent) == Status.SKIPPED) {
        planned.add(
            new Planned.Settled(
                StreamResult.skipped(child.id(), "its parent " + parent.table() + " is skipped")));
      } else if (ended.containsKey(parent)) {
        PenstockException reason =
            new PenstockException(
                "its parent " + parent.table() + " could not be read. Mend that, then run again.");
        planned.add(
            new Planned.Settled(StreamResult.failed(child.id(), job.describe(child.id(), reason))));
      } else {
        planned.add(child);
      }
    }
    planned.addAll(new Planner(job, execution::shared).planChildren(parents));
    return planned;
  }
}
