package io.penstock.connector.jdbc.log;

import io.penstock.model.Notice;
import io.penstock.spi.PlanRequest;
import java.util.Optional;

/**
 * Rows that changed with no events in a log that is otherwise intact, as when a partition is
 * dropped. A reader that finds them has its stream planned again. The second plan reads the same
 * log, so that no version of a row is lost, and also compares all rows with the source.
 */
public final class UnloggedChanges {
  /** Tells this cause from that of an {@link UnusableLogException}. It is never shown. */
  private static final String PREFIX = "unlogged: ";

  private UnloggedChanges() {}

  public static void report(ChangeEventSink sink, String cause) {
    sink.abandon(PREFIX + cause);
  }

  /** What the first read found, if this is the request for the second. */
  public static Optional<String> foundBy(PlanRequest request) {
    return Optional.ofNullable(request.distrust())
        .map(PlanRequest.UntrustedPosition::cause)
        .filter(cause -> cause.startsWith(PREFIX))
        .map(cause -> cause.substring(PREFIX.length()));
  }

  /** For a table of raw events, which cannot be compared with the source. */
  public static Notice notice(String cause) {
    return Notice.of(
        "unlogged_change", cause + ", and the log has no events for the rows that this changed");
  }

  static PlanRequest trustingLog(PlanRequest request) {
    return new PlanRequest(
        request.stream(),
        request.extent(),
        request.position(),
        request.window(),
        request.drift(),
        null,
        request.parents(),
        request.subscriber());
  }
}
