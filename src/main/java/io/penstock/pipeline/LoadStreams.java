package io.penstock.pipeline;

import com.google.common.collect.ImmutableList;
import io.penstock.model.Plan;
import io.penstock.model.RunReport;
import io.penstock.model.StreamResult;
import io.penstock.pipeline.plan.Job;
import io.penstock.pipeline.plan.Planned;
import io.penstock.pipeline.plan.Planner;
import io.penstock.schema.Names;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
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
import org.apache.beam.sdk.values.PDone;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.TupleTagList;

/**
 * The graph: Plan, Extract, Review, Extract again, Publish, Report. Its elements are lanes,
 * receipts and results, never rows, and it has the same size for any number of streams.
 */
public final class LoadStreams extends PTransform<PBegin, PDone> {
  private static final long serialVersionUID = 1;

  private static final TupleTag<KV<String, Lane>> LANES = new TupleTag<>("lanes");
  private static final TupleTag<KV<String, News>> NEWS = new TupleTag<>("news");

  private final Job job;

  public LoadStreams(Job job) {
    this.job = job;
  }

  @Override
  public PDone expand(PBegin begin) {
    PCollectionTuple planned =
        begin
            .apply(Impulse.create())
            .apply("Plan", ParDo.of(new PlanFn(job)).withOutputTags(LANES, TupleTagList.of(NEWS)));
    PCollectionTuple reviewed =
        extract("", planned)
            .apply(
                "Review", ParDo.of(new ReviewFn(job)).withOutputTags(LANES, TupleTagList.of(NEWS)));
    PCollection<KV<String, StreamResult>> results =
        extract(" again", reviewed)
            .apply("Publish", ParDo.of(new PublishFn(job)))
            .setCoder(keyed(StreamResult.class));
    (job.transforms().isEmpty() ? results : results.apply("Transform", new BuildTransforms(job)))
        .apply("Gather results", GroupByKey.create())
        .apply("Report", ParDo.of(new ReportFn(job)));
    return PDone.in(begin.getPipeline());
  }

  /** Grouping by lane breaks fusion, so that lanes run side by side and no more than they do. */
  private PCollection<KV<String, Iterable<News>>> extract(String pass, PCollectionTuple planned) {
    PCollection<KV<String, News>> receipts =
        planned
            .get(LANES)
            .setCoder(keyed(Lane.class))
            .apply("Spread lanes" + pass, GroupByKey.create())
            .apply("Extract" + pass, ParDo.of(new ExtractFn(job)))
            .setCoder(keyed(News.class));
    return PCollectionList.of(planned.get(NEWS).setCoder(keyed(News.class)))
        .and(receipts)
        .apply("Join headers" + pass, Flatten.pCollections())
        .apply("Gather receipts" + pass, GroupByKey.create());
  }

  private static <T extends Serializable> Coder<KV<String, T>> keyed(Class<T> type) {
    return KvCoder.of(StringUtf8Coder.of(), SerializableCoder.of(type));
  }

  /** Streams that fill one table share a publish lane, so that they never conflict. */
  private static KV<String, News> toPublishLane(Job job, News news) {
    int lane =
        Math.floorMod(
            Names.fold(news.stream().table()).hashCode(), job.targetType().publishLanes());
    return KV.of(Integer.toString(lane), news);
  }

  private static void send(
      Execution execution, List<Planned> streams, DoFn.MultiOutputReceiver out) {
    Job job = execution.job();
    List<Plan> plans = new ArrayList<>();
    for (Planned stream : streams) {
      out.get(NEWS).output(toPublishLane(job, new News.Header(stream)));
      if (stream instanceof Planned.Ready ready) {
        plans.add(ready.plan());
        execution.willRead(ready.plan());
      }
    }
    Lane.pack(plans, job.descriptor())
        .forEach(lane -> out.get(LANES).output(KV.of(lane.key(), lane)));
  }

  static final class PlanFn extends DoFn<byte[], KV<String, Lane>> {
    private static final long serialVersionUID = 1;
    private final Job job;

    PlanFn(Job job) {
      this.job = job;
    }

    @ProcessElement
    public void plan(MultiOutputReceiver out) {
      Execution.step(
          job, execution -> send(execution, new Planner(job, execution::shared).plan(), out));
    }
  }

  static final class ExtractFn extends DoFn<KV<String, Iterable<Lane>>, KV<String, News>> {
    private static final long serialVersionUID = 1;
    private final Job job;

    ExtractFn(Job job) {
      this.job = job;
    }

    @ProcessElement
    public void extract(
        @Element KV<String, Iterable<Lane>> lanes, OutputReceiver<KV<String, News>> out) {
      for (Lane lane : lanes.getValue()) {
        Execution.step(
            job,
            execution ->
                LaneReader.read(execution, lane)
                    .forEach(news -> out.output(toPublishLane(job, news))));
      }
    }
  }

  static final class ReviewFn extends DoFn<KV<String, Iterable<News>>, KV<String, Lane>> {
    private static final long serialVersionUID = 1;
    private final Job job;

    ReviewFn(Job job) {
      this.job = job;
    }

    @ProcessElement
    public void review(@Element KV<String, Iterable<News>> lane, MultiOutputReceiver out) {
      Consumer<News> standing = news -> out.get(NEWS).output(KV.of(lane.getKey(), news));
      Execution.step(
          job,
          execution -> send(execution, Reviewer.review(execution, lane.getValue(), standing), out));
    }
  }

  static final class PublishFn extends DoFn<KV<String, Iterable<News>>, KV<String, StreamResult>> {
    private static final long serialVersionUID = 1;
    private final Job job;

    PublishFn(Job job) {
      this.job = job;
    }

    @ProcessElement
    public void publish(
        @Element KV<String, Iterable<News>> lane, OutputReceiver<KV<String, StreamResult>> out) {
      Execution.step(
          job,
          execution ->
              new LanePublisher(execution)
                  .publish(lane.getValue())
                  .forEach(result -> out.output(KV.of("", result))));
    }
  }

  static final class ReportFn extends DoFn<KV<String, Iterable<StreamResult>>, Void> {
    private static final long serialVersionUID = 1;
    private final Job job;

    ReportFn(Job job) {
      this.job = job;
    }

    @ProcessElement
    public void report(@Element KV<String, Iterable<StreamResult>> results) {
      Execution.step(
          job,
          execution ->
              execution.finish(
                  RunReport.of(
                      job.runId(), job.startedAt(), ImmutableList.copyOf(results.getValue()))));
    }
  }
}
