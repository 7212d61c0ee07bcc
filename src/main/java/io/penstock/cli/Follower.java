package io.penstock.cli;

import com.google.common.util.concurrent.Uninterruptibles;
import io.penstock.model.Json;
import io.penstock.model.RunReport;
import io.penstock.model.Status;
import io.penstock.pipeline.Launcher;
import io.penstock.pipeline.Progress;
import io.penstock.pipeline.plan.Failures;
import io.penstock.pipeline.plan.Job;
import io.penstock.sql.OpenStatements;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import org.apache.beam.sdk.options.PipelineOptions;
import picocli.CommandLine;

/** Runs a request again and again in one warm process, until the process is told to end. */
final class Follower {
  /** Less than the 30 s that Kubernetes allows. A load that is cut off leaves its table whole. */
  private static final Duration GRACE = Duration.ofSeconds(20);

  private final BaseCommand command;
  private final Supplier<PipelineOptions> options;
  private final CountDownLatch stopping = new CountDownLatch(1);
  private final CountDownLatch stopped = new CountDownLatch(1);
  private List<String> lastErrors = List.of();
  private volatile boolean lastSucceeded = true;

  Follower(BaseCommand command, Supplier<PipelineOptions> options) {
    this.command = command;
    this.options = options;
  }

  /**
   * Returns only by throwing, when the first run shows that the call or the descriptor is wrong.
   */
  boolean follow(Job first, Optional<Duration> chosen) {
    Thread onSignal = new Thread(this::stop);
    Runtime.getRuntime().addShutdownHook(onSignal);
    try {
      RunReport report = command.print(first, command.withProgress(first, options.get()));
      lastErrors = Summary.errors(report);
      lastSucceeded = report.status() != Status.FAILED;
      int tables = report.streams().size();
      Duration interval = chosen.orElseGet(() -> first.targetType().followInterval(tables));
      command.messages().info("Following every " + interval.toSeconds() + " s. Ctrl-C stops.");
      for (Job job = first; awaitTurn(job.startedAt().plus(interval)); ) {
        job = Job.start(first.descriptor(), first.request().repeated(lastSucceeded));
        repeat(job);
      }
      return lastSucceeded;
    } catch (RuntimeException e) {
      if (stopping.getCount() > 0) {
        Runtime.getRuntime().removeShutdownHook(onSignal);
      }
      throw e;
    } finally {
      stopped.countDown();
    }
  }

  private boolean awaitTurn(Instant next) {
    return !Uninterruptibles.awaitUninterruptibly(stopping, Duration.between(Instant.now(), next));
  }

  /** A source or a target that is down may come back, so a failure is told once and tried again. */
  private void repeat(Job job) {
    List<String> errors;
    try {
      RunReport report = Launcher.runLocally(job, options.get(), Progress.NONE);
      print(report);
      errors = Summary.errors(report);
    } catch (RuntimeException e) {
      errors = List.of("Cannot go on for now: " + Failures.reason(e));
    }
    List<String> told = lastErrors;
    errors.stream().filter(error -> !told.contains(error)).forEach(command.messages()::error);
    if (errors.isEmpty() && !told.isEmpty()) {
      command.messages().info("Every stream loads again.");
    }
    lastErrors = errors;
    lastSucceeded = errors.isEmpty();
  }

  private void print(RunReport report) {
    if (command.printsJson()) {
      command.out().println(Json.write(report));
    } else {
      new Summary(command.out(), report).printChanges();
    }
    command.out().flush();
  }

  /** Halts, since a signal would otherwise end the JVM with a status that means failure. */
  private void stop() {
    stopping.countDown();
    boolean ended = Uninterruptibles.awaitUninterruptibly(stopped, GRACE);
    command.messages().info(ended ? "Stopped." : BaseCommand.STOPPED_EARLY);
    OpenStatements.cancelAll();
    Runtime.getRuntime()
        .halt(lastSucceeded ? CommandLine.ExitCode.OK : CommandLine.ExitCode.SOFTWARE);
  }
}
