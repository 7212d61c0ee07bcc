package io.penstock.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.penstock.Digests;
import io.penstock.PenstockException;
import io.penstock.descriptor.Descriptor;
import io.penstock.model.Load;
import io.penstock.model.LoadKind;
import io.penstock.model.RunReport;
import io.penstock.model.StreamId;
import io.penstock.model.Window;
import io.penstock.pipeline.plan.Job;
import io.penstock.pipeline.plan.Planned;
import io.penstock.pipeline.plan.Planner;
import io.penstock.pipeline.plan.RunRequest;
import io.penstock.pipeline.plan.Selection;
import io.penstock.staging.Storage;
import io.penstock.transform.Dependencies;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/** Plans and reads as a run does, and changes nothing: its staging is a temporary folder. */
public final class Rehearsal implements AutoCloseable {
  static final long PARENT_ROWS = 20;

  private final Descriptor descriptor;
  private final Path folder;

  public Rehearsal(Descriptor real) {
    try {
      folder = Files.createTempDirectory("penstock-");
    } catch (IOException e) {
      throw new PenstockException(
          "cannot make a temporary folder ("
              + e.getMessage()
              + "). Check its free space and permissions.",
          e);
    }
    descriptor = real.withStaging(folder.toString());
  }

  /** What a run would do to each table: its streams' by name, then its transforms' in order. */
  public List<Forecast> forecast(Job real) {
    Job job = new Job(descriptor, real.request().rehearsed(), real.id(), real.startedAt());
    List<Planned> streams;
    try (Execution execution = Execution.register(job, Progress.NONE)) {
      streams = withChildren(execution, new Planner(job, execution::shared).plan());
    }
    try (Forecaster forecaster = new Forecaster(job)) {
      List<Forecast> forecasts = new ArrayList<>();
      streams.stream()
          .sorted(Comparator.comparing(stream -> stream.id().toString()))
          .forEach(stream -> forecasts.add(forecaster.of(stream)));
      if (!job.transforms().isEmpty()) {
        Dependencies dependencies = job.dependencies();
        List<String> tables = streams.stream().map(stream -> stream.id().table()).toList();
        dependencies.inOrder().stream()
            .filter(job.request().selection()::has)
            .forEach(transform -> forecasts.add(forecaster.of(transform, dependencies, tables)));
      }
      return forecasts;
    }
  }

  /** Plans each level of children for the first few rows of their parents. */
  private static List<Planned> withChildren(Execution execution, List<Planned> planned) {
    Set<StreamId> awaited =
        planned.stream()
            .filter(Planned.Waiting.class::isInstance)
            .map(child -> requireNonNull(((Planned.Waiting) child).candidate().kin().parent()))
            .collect(toSet());
    if (awaited.isEmpty()) {
      return planned;
    }
    List<Planned> all = new ArrayList<>();
    List<Planned> level = new ArrayList<>();
    for (Planned stream : planned) {
      if (!(stream instanceof Planned.Waiting)) {
        all.add(stream);
      }
      if (stream instanceof Planned.Waiting || awaited.contains(stream.id())) {
        level.add(
            stream instanceof Planned.Ready parent
                ? new Planned.Ready(parent.candidate(), parent.plan().firstRows(PARENT_ROWS))
                : stream);
      }
    }
    all.addAll(
        withChildren(
            execution, Children.plan(execution, OneWorker.read(execution, level), news -> {})));
    return all;
  }

  /**
   * Reads at most so many rows of each selected stream, and hands over each load in place of
   * publishing it.
   */
  public RunReport sample(Selection selection, long rows, BiConsumer<Load, Storage> onlooker) {
    Descriptor streams = descriptor.withoutTransforms();
    Job job =
        new Job(
            streams,
            new RunRequest(LoadKind.SAMPLE, null, selection, Window.OPEN, rows, Set.of())
                .rehearsed(),
            Digests.random(16),
            Instant.now());
    return Launcher.runLocally(
        job,
        Launcher.options(List.of()),
        new Progress() {
          @Override
          public void rehearsed(Load load) {
            synchronized (onlooker) {
              onlooker.accept(load, job.staging().storage());
            }
          }
        });
  }

  @Override
  public void close() {
    try {
      MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
