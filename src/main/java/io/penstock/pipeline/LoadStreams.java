package io.penstock.pipeline;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import io.penstock.model.Json;
import io.penstock.model.Plan;
import io.penstock.model.RunReport;
import io.penstock.model.StreamId;
import io.penstock.model.StreamResult;
import io.penstock.pipeline.plan.Families;
import io.penstock.pipeline.plan.Job;
import io.penstock.pipeline.plan.Planned;
import io.penstock.pipeline.plan.Planner;
import io.penstock.schema.Names;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.SerializableCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.TupleTagList;

/**
 * The graph: Plan, Extract, Review, Extract again, Publish, Report. Its elements are lanes,
 * receipts and results, never rows, and it has the same size for any number of streams. Each level
 * of child streams repeats the steps before Publish.
 */
public final class LoadStreams extends PTransform<PBegin, PCollection<String>> {
  private static final long serialVersionUID = 1;

  private static final TupleTag<KV<String, Lane>> LANES = new TupleTag<>("lanes");
  private static final TupleTag<KV<String, Bulletin>> NEWS = new TupleTag<>("news");

  private final Job job;

  public LoadStreams(Job job) {
    this.job = job;
  }

  @Override
  public PCollection<String> expand(PBegin begin) {
    PCollectionTuple planned =
        begin
            .apply(Impulse.create())
            .apply("Plan", ParDo.of(new PlanFn(job)).withOutputTags(LANES, TupleTagList.of(NEWS)));
    PCollection<KV<String, Iterable<Bulletin>>> news = read("", planned);
    int depth = job.descriptor().sources().stream().mapToInt(Families::depth).max().orElse(0);
    for (int level = 1; level <= depth; level++) {
      String children = " children " + level;
      news =
          read(
              children,
              news.apply(
                  "Plan" + children,
                  ParDo.of(new FollowUpFn(job, FollowUp.CHILDREN))
                      .withOutputTags(LANES, TupleTagList.of(NEWS))));
    }
    PCollection<KV<String, StreamResult>> results =
        news.apply("Publish", ParDo.of(new PublishFn(job))).setCoder(keyed(StreamResult.class));
    return (job.transforms().isEmpty()
            ? results
            : results.apply("Transform", new BuildTransforms(job)))
        .apply("Gather results", GroupByKey.create())
        .apply("Report", ParDo.of(new ReportFn(job)))
        .setCoder(StringUtf8Coder.of());
  }

  private PCollection<KV<String, Iterable<Bulletin>>> read(String level, PCollectionTuple planned) {
    PCollectionTuple reviewed =
        extract(level, planned)
            .apply(
                "Review" + level,
                ParDo.of(new FollowUpFn(job, FollowUp.REVIEW))
                    .withOutputTags(LANES, TupleTagList.of(NEWS)));
    return extract(level + " again", reviewed);
  }

  /** Grouping by lane breaks fusion, so that lanes run side by side and no more than they do. */
  private PCollection<KV<String, Iterable<Bulletin>>> extract(
      String pass, PCollectionTuple planned) {
    PCollection<KV<String, Bulletin>> receipts =
        planned
            .get(LANES)
            .setCoder(keyed(Lane.class))
            .apply("Spread lanes" + pass, GroupByKey.create())
            .apply("Extract" + pass, ParDo.of(new ExtractFn(job)))
            .setCoder(keyed(Bulletin.class));
    return PCollectionList.of(planned.get(NEWS).setCoder(keyed(Bulletin.class)))
        .and(receipts)
        .apply("Join headers" + pass, Flatten.pCollections())
        .apply("Gather receipts" + pass, GroupByKey.create());
  }

  static <T extends Serializable> Coder<KV<String, T>> keyed(Class<T> type) {
    return KvCoder.of(StringUtf8Coder.of(), SerializableCoder.of(type));
  }

  /**
   * Streams that fill one table share a publish lane, so that they never conflict. So do the
   * streams of a source with children, since one step must see a whole family.
   */
  private static Function<StreamId, String> publishLanes(Job job, List<Planned> streams) {
    Map<String, String> sourceOfTable = new HashMap<>();
    for (Planned stream : streams) {
      if (stream instanceof Planned.Ready root && !root.candidate().kin().descendants().isEmpty()) {
        String source = job.descriptor().source(root.candidate().sourceId()).name();
        sourceOfTable.put(root.id().table(), source);
        root.candidate().kin().descendants().forEach(id -> sourceOfTable.put(id.table(), source));
      } else if (stream instanceof Planned.Waiting child) {
        String source = job.descriptor().source(child.candidate().sourceId()).name();
        sourceOfTable.put(child.id().table(), source);
        sourceOfTable.put(requireNonNull(child.candidate().kin().parent()).table(), source);
      }
    }
    return id ->
        Integer.toString(
            Math.floorMod(
                Names.fold(sourceOfTable.getOrDefault(id.table(), id.table())).hashCode(),
                job.targetType().publishLanes()));
  }

  private static void send(
      Execution execution,
      List<Planned> streams,
      Function<StreamId, String> publishLanes,
      List<News> standing,
      DoFn.MultiOutputReceiver out) {
    List<News> news = new ArrayList<>(standing);
    lanes(execution, streams, publishLanes, news::add)
        .forEach(lane -> out.get(LANES).output(KV.of(lane.key(), lane)));
    Bulletin.send(news, publishLanes, out.get(NEWS));
  }

  /** Passes on each stream's header, and packs the chunks. */
  static List<Lane> lanes(
      Execution execution,
      List<Planned> streams,
      Function<StreamId, String> publishLanes,
      Consumer<News> headers) {
    List<Plan> plans = new ArrayList<>();
    for (Planned stream : streams) {
      headers.accept(new News.Header(stream));
      if (stream instanceof Planned.Ready ready) {
        plans.add(ready.plan());
        execution.willRead(ready.plan());
      }
    }
    return Lane.pack(plans, execution.job().descriptor(), publishLanes);
  }

  static final class PlanFn extends JobFn<byte[], KV<String, Lane>> {
    private static final long serialVersionUID = 1;

    PlanFn(Job job) {
      super(job);
    }

    @ProcessElement
    public void plan(MultiOutputReceiver out) {
      Execution.step(
          job,
          execution -> {
            List<Planned> streams = new Planner(job, execution::shared).plan();
            send(execution, streams, publishLanes(job, streams), List.of(), out);
          });
    }
  }

  static final class ExtractFn extends JobFn<KV<String, Iterable<Lane>>, KV<String, Bulletin>> {
    private static final long serialVersionUID = 1;

    ExtractFn(Job job) {
      super(job);
    }

    @ProcessElement
    public void extract(
        @Element KV<String, Iterable<Lane>> lanes, OutputReceiver<KV<String, Bulletin>> out) {
      for (Lane lane : lanes.getValue()) {
        Map<StreamId, String> publishLanes = new HashMap<>();
        lane.tasks()
            .forEach(task -> publishLanes.put(task.plan().stream().id(), task.publishLane()));
        Execution.step(
            job,
            execution ->
                Bulletin.send(
                    LaneReader.read(execution, lane),
                    stream -> requireNonNull(publishLanes.get(stream)),
                    out));
      }
    }
  }

  /** Passes on the news of a publish lane that stands, and gives the streams to read next. */
  enum FollowUp {
    REVIEW,
    CHILDREN;

    List<Planned> plan(Execution execution, Iterable<News> news, Consumer<News> standing) {
      return this == REVIEW
          ? Reviewer.review(execution, news, standing)
          : Children.plan(execution, news, standing);
    }
  }

  static final class FollowUpFn extends JobFn<KV<String, Iterable<Bulletin>>, KV<String, Lane>> {
    private static final long serialVersionUID = 1;

    private final FollowUp step;

    FollowUpFn(Job job, FollowUp step) {
      super(job);
      this.step = step;
    }

    @ProcessElement
    public void plan(@Element KV<String, Iterable<Bulletin>> lane, MultiOutputReceiver out) {
      Execution.step(
          job,
          execution -> {
            List<News> standing = new ArrayList<>();
            List<Planned> next =
                step.plan(execution, Bulletin.open(lane.getValue()), standing::add);
            send(execution, next, stream -> lane.getKey(), standing, out);
          });
    }
  }

  static final class PublishFn
      extends JobFn<KV<String, Iterable<Bulletin>>, KV<String, StreamResult>> {
    private static final long serialVersionUID = 1;

    PublishFn(Job job) {
      super(job);
    }

    @ProcessElement
    public void publish(
        @Element KV<String, Iterable<Bulletin>> lane,
        OutputReceiver<KV<String, StreamResult>> out) {
      Execution.step(
          job,
          execution ->
              new LanePublisher(execution)
                  .publish(Bulletin.open(lane.getValue()))
                  .forEach(result -> out.output(KV.of("", result))));
    }
  }

  static final class ReportFn extends JobFn<KV<String, Iterable<StreamResult>>, String> {
    private static final long serialVersionUID = 1;

    ReportFn(Job job) {
      super(job);
    }

    @ProcessElement
    public void report(
        @Element KV<String, Iterable<StreamResult>> results, OutputReceiver<String> out) {
      RunReport report =
          RunReport.of(job.runId(), job.startedAt(), ImmutableList.copyOf(results.getValue()));
      Execution.step(job, execution -> execution.finish(report));
      out.output(Json.write(report));
    }
  }
}
