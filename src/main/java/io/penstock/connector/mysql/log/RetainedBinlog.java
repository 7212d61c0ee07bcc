package io.penstock.connector.mysql.log;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.penstock.connector.mysql.log.event.BinlogPlace;
import io.penstock.connector.mysql.log.event.BinlogServer;
import io.penstock.model.Position;
import io.penstock.spi.LogSubscriber;
import io.penstock.spi.RetainedLog;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The part of the binary log that a subscriber needs. The server purges it regardless. */
record RetainedBinlog(Supplier<BinlogServer> source, LogSubscriber subscriber)
    implements RetainedLog {
  /** How long the server keeps a file after its last write. Empty if it has no such limit. */
  static Optional<Duration> retention(BinlogServer server) {
    Duration seconds =
        Duration.ofSeconds(Long.parseLong("0" + server.setting("binlog_expire_logs_seconds")));
    Duration days =
        Duration.ofDays((long) Double.parseDouble("0" + server.setting("expire_logs_days")));
    return Stream.of(seconds, days)
        .filter(
            time ->
                !time.isZero() && !server.setting("binlog_expire_logs_auto_purge").equals("OFF"))
        .findFirst();
  }

  /** In its largest unit, rounded down. */
  static String text(Duration time) {
    if (time.toDays() >= 2) {
      return time.toDays() + " days";
    }
    if (time.toHours() >= 2) {
      return time.toHours() + " hours";
    }
    return time.toMinutes() >= 2 ? time.toMinutes() + " minutes" : time.toSeconds() + " s";
  }

  @Override
  public void release(List<Position> needed) {}

  @Override
  public List<String> drop() {
    return List.of();
  }

  /** Describes the stream that is furthest behind. */
  @Override
  public Optional<Usage> usage() {
    List<BinlogPosition> positions =
        subscriber.positions().stream()
            .flatMap(position -> BinlogPosition.of(position).stream())
            .toList();
    if (positions.isEmpty()) {
      return Optional.empty();
    }
    BinlogFiles files = new BinlogFiles(source.get());
    String name = files.server().session().spec().id();
    List<BinlogPlace> places = new ArrayList<>();
    for (BinlogPosition saved : positions) {
      BinlogFiles.Continuation next = files.continuationOf(saved);
      if (next.start() == null) {
        String summary =
            "The binary log of %s has a gap: %s. The next run compares its tables with the source."
                .formatted(name, requireNonNull(next.gap()).cause());
        return Optional.of(new Usage(name, saved.binlog().file(), 0, true, null, null, summary));
      }
      places.add(next.start().position().binlog());
    }
    return Optional.of(usageFrom(Collections.min(places), files, name));
  }

  private static Usage usageFrom(BinlogPlace place, BinlogFiles files, String name) {
    BinlogServer server = files.server();
    BinlogPlace end = files.end();
    Instant now = server.session().call(server.session().dialect()::now);
    Duration lag =
        server.transactions(place, end, 1).stream()
            .findFirst()
            .map(
                first ->
                    Duration.between(Instant.EPOCH.plus(first.micros(), ChronoUnit.MICROS), now))
            .filter(age -> !age.isNegative())
            .orElse(Duration.ZERO);
    // A file's last write is when the next one is created.
    Instant closed =
        files.ends().stream()
            .filter(file -> file.number() > place.number())
            .findFirst()
            .map(next -> Instant.ofEpochSecond(server.created(next)))
            .orElse(now);
    Optional<Duration> left =
        retention(server)
            .map(time -> Comparators.max(Duration.ZERO, Duration.between(now, closed.plus(time))));
    long bytes = files.bytesBetween(place, end);
    long older = files.ends().stream().filter(file -> file.number() < place.number()).count();
    String purge =
        left.map(
                time ->
                    time.isZero()
                        ? "may be purged at any moment"
                        : "may be purged in " + text(time))
            .orElse("is not purged by age");
    String summary =
        String.format(
            Locale.ROOT,
            "The binary log of %s is %,.1f MB and %s ahead. Its file %s is still needed, and %s (older files: %d).",
            name,
            bytes / 1e6,
            text(lag),
            place.file(),
            purge,
            older);
    return new Usage(
        name,
        place.file(),
        bytes,
        false,
        lag.toSeconds(),
        left.map(Duration::toSeconds).orElse(null),
        summary);
  }
}
