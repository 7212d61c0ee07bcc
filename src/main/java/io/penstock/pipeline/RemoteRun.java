package io.penstock.pipeline;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import io.penstock.PenstockException;
import io.penstock.UsageException;
import io.penstock.descriptor.Option;
import io.penstock.descriptor.Settings;
import io.penstock.descriptor.SourceSpec;
import io.penstock.model.Json;
import io.penstock.model.RunReport;
import io.penstock.pipeline.plan.Connectors;
import io.penstock.pipeline.plan.Job;
import io.penstock.staging.Storage;
import io.penstock.target.Login;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.options.FileStagingOptions;
import org.apache.beam.sdk.options.PipelineOptions;
import org.jspecify.annotations.Nullable;

/** Runs a job on other machines. Its report comes back by way of staging. */
public final class RemoteRun {
  private RemoteRun() {}

  /**
   * Launches the job, and waits for its report. There is none where the runner only writes a
   * template, whose job starts after this process has ended.
   */
  public static Optional<RunReport> run(Job asked, PipelineOptions options) {
    Job job = prepare(asked, options);
    if (given(options).hasNonNull("templateLocation")) {
      Launcher.launch(job, options);
      return Optional.empty();
    }
    FileSystems.setDefaultPipelineOptions(options);
    job.staging().storage().write(reportName(job), "");
    try {
      // A Dataflow job takes minutes to start, and its workers are all made from one image.
      if (!isDataflow(options)) {
        Portability.checkWorkers(job, options);
      }
      PipelineResult.State state = Launcher.launch(job, options).waitUntilFinish();
      return Optional.of(
          takeReport(job).orElseThrow(() -> unreported("it ended as " + state, null)));
    } catch (RuntimeException e) {
      // A failed stream fails the job, after the report is written.
      return Optional.of(
          takeReport(job)
              .orElseThrow(
                  () ->
                      e instanceof PenstockException
                          ? e
                          : unreported(Throwables.getRootCause(e).getMessage(), e)));
    }
  }

  /** Refuses what cannot work on the runner's workers, and sends them the job's drivers. */
  public static Job prepare(Job asked, PipelineOptions options) {
    boolean ownWorkers = !isDataflow(options);
    Portability.check(
        asked.descriptor(),
        new Portability.Workers(
            ownWorkers, ownWorkers || given(options).hasNonNull("sdkContainerImage")));
    return withDriversStaged(asked, options.as(FileStagingOptions.class));
  }

  static boolean isDataflow(PipelineOptions options) {
    return options.getRunner().getSimpleName().endsWith("DataflowRunner");
  }

  /** Only the runner's own jars have the types of some options. */
  private static JsonNode given(PipelineOptions options) {
    return new ObjectMapper().valueToTree(options).path("options");
  }

  private static PenstockException unreported(@Nullable String reason, @Nullable Throwable cause) {
    return new PenstockException(
        "the runner's job gave no report ("
            + reason
            + "). See the runner's logs, and check that its workers reach `staging`. Then run again.",
        cause);
  }

  /** Sends the descriptor's drivers ahead of the class path, which is where workers find them. */
  private static Job withDriversStaged(Job job, FileStagingOptions options) {
    Set<String> jars = new LinkedHashSet<>();
    List<SourceSpec> sources = new ArrayList<>();
    for (SourceSpec source : job.descriptor().sources()) {
      Settings settings = source.settings();
      Option<List<String>> own = Connectors.source(source).jars().orElse(null);
      if (own != null && settings.has(own)) {
        settings.get(own).stream().map(RemoteRun::existing).forEach(jars::add);
        settings = settings.with(own, List.of());
      }
      sources.add(
          new SourceSpec(
              source.name(),
              source.type(),
              source.scope(),
              settings,
              source.defaults(),
              source.streams(),
              source.folder()));
    }
    Settings target = job.descriptor().target();
    target.find(Login.DRIVER).map(RemoteRun::existing).ifPresent(jars::add);
    jars.addAll(
        requireNonNullElse(
            options.getFilesToStage(),
            Splitter.on(File.pathSeparator)
                .omitEmptyStrings()
                .splitToList(System.getProperty("java.class.path"))));
    options.setFilesToStage(new ArrayList<>(jars));
    return new Job(
        job.descriptor().with(sources).withTarget(target.without(Login.DRIVER)),
        job.request(),
        job.id(),
        job.startedAt());
  }

  private static String existing(String jar) {
    if (!Files.isRegularFile(Path.of(jar))) {
      throw new UsageException(
          "There is no driver at "
              + jar
              + ". Give `driver` the path of a jar, from the descriptor's folder.");
    }
    return jar;
  }

  private static String reportName(Job job) {
    return "penstock.report." + job.id();
  }

  /** Leaves the report for a launcher that waits, which has left an empty file in its place. */
  static void leaveReport(Job job, RunReport report) {
    Storage storage = job.staging().storage();
    if (storage.size(reportName(job)).isPresent()) {
      storage.write(reportName(job), Json.write(report));
    }
  }

  private static Optional<RunReport> takeReport(Job job) {
    Storage storage = job.staging().storage();
    Optional<String> json = storage.read(reportName(job));
    storage.delete(List.of(reportName(job)));
    return json.filter(text -> !text.isEmpty()).map(text -> Json.read(text, RunReport.class));
  }
}
