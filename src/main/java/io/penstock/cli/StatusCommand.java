package io.penstock.cli;

import static java.time.temporal.ChronoUnit.SECONDS;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.penstock.PenstockException;
import io.penstock.cli.print.TextTable;
import io.penstock.descriptor.Descriptor;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.Span;
import io.penstock.inspect.DescriptorStatus;
import io.penstock.inspect.StreamStatus;
import io.penstock.job.FailureMessages;
import io.penstock.model.Json;
import io.penstock.model.StreamId;
import io.penstock.model.result.Status;
import io.penstock.plan.RetainedLogs;
import io.penstock.spi.RetainedLog;
import io.penstock.sql.SqlSyntax;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Show each table's last load and last attempt, with errors and notices.",
    footer = "%nExample: penstock status shop.yaml --max-age 26h")
final class StatusCommand extends BaseCommand {
  private record Unnamed(
      String table, @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, String> each) {}

  private record Result(
      Status status,
      List<StreamStatus> streams,
      List<Unnamed> unnamed,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) List<RetainedLog.Usage> slots) {}

  @Parameters(paramLabel = "FILE", description = "The descriptor.")
  private String file = "";

  @Option(
      names = "--max-age",
      paramLabel = "DURATION",
      description =
          "Fail if a stream's last load is older, such as 26h, or its last attempt failed.")
  private @Nullable String maxAge;

  @Override
  boolean execute() {
    Instant oldest = maxAge == null ? null : Span.parse(maxAge).before(Instant.now());
    Descriptor descriptor = readForTarget(file);
    DescriptorStatus found = DescriptorStatus.of(descriptor);
    List<StreamStatus> streams = found.streams();
    List<RetainedLog.Usage> slots = slots(descriptor);
    List<String> problems = oldest == null ? List.of() : problems(streams, oldest);
    if (printsJson()) {
      Status status = problems.isEmpty() ? Status.SUCCEEDED : Status.FAILED;
      out()
          .println(
              Json.write(
                  new Result(
                      status,
                      streams,
                      found.unnamed().stream()
                          .map(id -> new Unnamed(id.table(), id.scope()))
                          .toList(),
                      slots)));
    } else if (streams.isEmpty()) {
      out().println("Nothing has been loaded yet.");
    } else {
      print(streams);
    }
    if (!printsJson()) {
      if (!found.unnamed().isEmpty()) {
        out()
            .println(
                TextTable.printable(
                    "The descriptor no longer names "
                        + SqlSyntax.list(found.unnamed(), StreamId::toString)
                        + ". `drop` removes a table that is not needed."));
      }
      slots.forEach(slot -> out().println(slot.summary()));
    }
    out().flush();
    problems.forEach(messages()::error);
    return problems.isEmpty();
  }

  /** A source that is down only causes a warning, so that the rest of the status is still shown. */
  private static List<RetainedLog.Usage> slots(Descriptor descriptor) {
    List<SourceSpec> sources = RetainedLogs.sources(descriptor);
    if (sources.isEmpty()) {
      return List.of();
    }
    RetainedLogs logs = RetainedLogs.of(descriptor);
    List<RetainedLog.Usage> slots = new ArrayList<>();
    for (SourceSpec source : sources) {
      try {
        logs.withLog(source, RetainedLog::usage).ifPresent(slots::add);
      } catch (PenstockException e) {
        LoggerFactory.getLogger(StatusCommand.class)
            .warn("Cannot find how much log {} retains: {}", source.id(), FailureMessages.of(e));
      }
    }
    return slots;
  }

  private List<String> problems(List<StreamStatus> streams, Instant oldest) {
    if (streams.isEmpty()) {
      return List.of("No stream has been loaded. Start with `run`.");
    }
    Predicate<StreamStatus> isLate =
        stream -> stream.loadedAt() == null || Instant.parse(stream.loadedAt()).isBefore(oldest);
    String problem = "%s has had no load in the last %s. See why with `run --select %s`.";
    List<String> problems = new ArrayList<>();
    for (StreamStatus stream : streams) {
      if (stream.failure().isPresent()) {
        problems.add("The last attempt at " + stream.id() + " failed.");
      }
      if (isLate.test(stream)) {
        problems.add(problem.formatted(stream.id(), maxAge, stream.table()));
      }
    }
    return problems;
  }

  private static String time(String instant) {
    return Instant.parse(instant).truncatedTo(SECONDS).toString();
  }

  private static String describe(StreamStatus.@Nullable Attempt attempt) {
    if (attempt == null || attempt.status() != Status.FAILED) {
      return attempt == null ? "" : attempt.status().label();
    }
    return "failed "
        + time(attempt.at())
        + (attempt.failures() > 1 ? ", " + attempt.failures() + " in a row" : "");
  }

  private void print(List<StreamStatus> streams) {
    TextTable table =
        new TextTable(out()).left("table").left("position").left("last load").left("last attempt");
    table.right("rows read").right("rejects").left("unfinished");
    for (StreamStatus stream : streams) {
      String loadedAt = stream.loadedAt();
      int chunks = stream.openChunks() + stream.finishedChunks();
      table.add(
          List.of(
              stream.id().toString(),
              requireNonNullElse(stream.position(), ""),
              loadedAt == null ? "never" : time(loadedAt),
              describe(stream.lastAttempt()),
              TextTable.count(stream.rowsRead()),
              TextTable.count(stream.rejects()),
              chunks == 0 ? "" : stream.finishedChunks() + " of " + chunks + " chunks read"));
    }
    table.flush();
    streams.stream()
        .flatMap(stream -> stream.failure().stream())
        .distinct()
        .map(TextTable::printable)
        .forEach(out()::println);
    for (StreamStatus stream : streams) {
      stream
          .remarks()
          .forEach(remark -> out().println(TextTable.printable(stream.id() + ": " + remark)));
    }
  }
}
