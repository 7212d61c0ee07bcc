package io.penstock.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import io.penstock.job.Connectors;
import io.penstock.spi.feature.RunsSql;
import io.penstock.testing.Faults;
import io.penstock.testing.MySqlFamily;
import io.penstock.testing.Postgres;
import io.penstock.testing.PostgresServer;
import io.penstock.testing.Project;
import io.penstock.testing.Ran;
import io.penstock.testing.TestDatabase;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Whatever the source does, and wherever runs fail: after every run, each table equals the source
 * or its stream has failed. {@code -Dpenstock.seeds=1-1000} tries more seeds.
 */
class ModelTest {
  private static final int RUNS = 4;
  private static final String ALL_DELETES = "max_deletes: 100%, ";

  /** A stream, and the condition that its table's current rows meet. */
  private record Subject(String table, String from, String options, String current) {
    String entry() {
      return "{from: " + from + ", to: " + table + ", " + options + "}";
    }
  }

  private static final String LIVE = "_penstock_deleted_at IS NULL";
  private static final String OPEN = "_penstock_valid_to IS NULL";
  private static final List<Subject> READ_BY_QUERY =
      List.of(
          new Subject("replaced", "items", "chunks: {count: 3}", "true"),
          new Subject(
              "merged",
              "items",
              ALL_DELETES + "cursor: version, deletes: hard, chunks: {count: 3}",
              "true"),
          new Subject("marked", "items", ALL_DELETES + "cursor: at, deletes: soft", LIVE),
          new Subject(
              "versions",
              "items",
              ALL_DELETES
                  + "cursor: at, mode: history, lookback: 0, deletes: hard, chunks: {column: v, count: 2}",
              OPEN),
          new Subject("appended", "events", "cursor: at, chunks: {count: 2}", "true"));
  private static final List<Subject> WITHOUT_CURSOR =
      List.of(
          new Subject(
              "compared",
              "items",
              ALL_DELETES + "mode: merge, deletes: hard, chunks: {count: 2}",
              "true"),
          new Subject("compared_marked", "items", ALL_DELETES + "mode: merge, deletes: soft", LIVE),
          new Subject(
              "compared_versions",
              "items",
              ALL_DELETES + "mode: history, deletes: hard, chunks: {count: 3}",
              OPEN));
  private static final List<Subject> READ_FROM_LOG =
      List.of(
          new Subject("logged", "items", ALL_DELETES + "changes: log, chunks: {count: 2}", "true"),
          new Subject("logged_marked", "items", ALL_DELETES + "changes: log, deletes: soft", LIVE),
          new Subject(
              "logged_versions", "items", ALL_DELETES + "changes: log, mode: history", OPEN));

  private @Nullable PostgresServer server;
  private TestDatabase source;
  private final Map<String, Long> closedVersions = new HashMap<>();
  private Project project;
  private Migrations migrations;

  /** What has happened so far, for a failure's message. */
  private List<String> made;

  private static LongStream seeds() {
    List<String> range = Splitter.on('-').splitToList(System.getProperty("penstock.seeds", "1-16"));
    return LongStream.rangeClosed(Long.parseLong(range.get(0)), Long.parseLong(range.get(1)));
  }

  @AfterEach
  void dropDatabase() {
    if (server != null) {
      server.drop(source);
    }
  }

  /** MySQL may be emulated, and so gets a seed only now and then. */
  private static Stream<Arguments> binlogSeeds() {
    return Stream.of(MySqlFamily.MARIADB, MySqlFamily.MYSQL_8, MySqlFamily.MYSQL_9)
        .flatMap(
            family ->
                seeds()
                    .filter(seed -> seed % (family == MySqlFamily.MARIADB ? 4 : 16) == 0)
                    .mapToObj(seed -> Arguments.of(family, seed)));
  }

  @ParameterizedTest(name = "{0}, seed {1}")
  @MethodSource("binlogSeeds")
  void afterEveryRunOnABinaryLogTheTargetEqualsTheSource(
      MySqlFamily family, long seed, @TempDir Path folder) throws Exception {
    Random random =
        new Random(Hashing.murmur3_128().hashString(family + " " + seed, UTF_8).asLong());
    List<Subject> subjects = some(READ_FROM_LOG, 2, random);
    source = family.newDatabase();
    project =
        new Project(folder)
            .with(Faults.descriptorLines(folder))
            .reading(
                MySqlFamily.keysForLog(source) + ", retries: 1",
                subjects.stream().map(Subject::entry).toArray(String[]::new));
    try (BinlogWorkload workload = new BinlogWorkload(family, source, random)) {
      made = workload.made();
      for (int run = 0; run < RUNS; run++) {
        workload.change();
        if (random.nextInt(3) == 0) {
          disturbedRun(random, workload::change);
          workload.change();
        }
        made.add("(run)");
        Ran ran = project.run();
        assertThat(ran.status())
            .as("an undisturbed run after %s printed %s", made, ran.err())
            .isZero();
        String select = "SELECT " + String.join(", ", workload.columns()) + " FROM ";
        try (RunsSql target = Connectors.openSqlTarget(project.descriptor())) {
          for (Subject subject : subjects) {
            assertThat(
                    Project.rows(target, select + subject.table() + " WHERE " + subject.current()))
                .as("%s after %s", subject.table(), made)
                .containsExactlyInAnyOrderElementsOf(source.rows(select + "items"));
            if (subject.current().equals(OPEN)) {
              assertKeepsHistory(target, subject.table());
            }
          }
        }
      }
    }
    assertThat(project.stagedFiles()).isEmpty();
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void afterEveryRunTheTargetEqualsTheSourceOrTheRunFailed(long seed, @TempDir Path folder)
      throws Exception {
    // Neighbouring seeds would otherwise begin with the same choices.
    Random random = new Random(Hashing.murmur3_128().hashLong(seed).asLong());
    boolean readsLog = seed % 2 == 0;
    List<Subject> subjects = new ArrayList<>(some(READ_BY_QUERY, readsLog ? 1 : 2, random));
    subjects.addAll(some(WITHOUT_CURSOR, 1, random));
    subjects.addAll(some(READ_FROM_LOG, readsLog ? 2 : 0, random));
    boolean wrapsAround = seed % 16 == 3;
    boolean readsReplica = seed % 16 == 5;
    server = wrapsAround || readsReplica ? new PostgresServer() : Postgres.restorable();
    source = server.newDatabase();
    if (wrapsAround) {
      server.skipToWraparound(20 + random.nextInt(40));
    }
    Optional<PostgresServer> replica =
        readsReplica ? Optional.of(new PostgresServer(server)) : Optional.empty();
    String keys =
        replica
            .map(copy -> copy.caughtUpWith(source))
            .orElse(source)
            .keys()
            .replace(
                "user: " + TestDatabase.LOADER,
                "user: " + (readsLog ? "postgres" : TestDatabase.LOADER));
    project =
        new Project(folder)
            .with(Faults.descriptorLines(folder))
            .reading(
                keys + ", retries: 1",
                subjects.stream().map(Subject::entry).toArray(String[]::new));
    int restoredBefore = seed % 8 < 2 ? 2 + random.nextInt(RUNS - 2) : -1;
    try (Workload workload = new Workload(source, seed, 60, random.nextBoolean())) {
      migrations = new Migrations(source, random);
      made = migrations.made();
      for (int run = 0; run < RUNS; run++) {
        if (run == restoredBefore - 1 || run == restoredBefore) {
          workload.close();
          made.add(run == restoredBefore ? "(restore)" : "(backup)");
          (run == restoredBefore ? (Runnable) server::restore : (Runnable) server::backUp).run();
        }
        // A log's copy waits for open transactions.
        Faults.Action change = () -> change(workload, random, readsLog);
        change.run();
        if (random.nextInt(3) == 0) {
          disturbedRun(random, change);
          change.run();
        }
        made.add("(run)");
        replica.ifPresent(copy -> copy.caughtUpWith(source));
        Ran ran = project.run();
        assertThat(ran.status())
            .as("an undisturbed run after %s printed %s", made, ran.err())
            .isZero();
        assertEqualsSource(subjects);
      }
    }
    assertThat(project.stagedFiles()).isEmpty();
  }

  private static List<Subject> some(List<Subject> all, int count, Random random) {
    List<Subject> shuffled = new ArrayList<>(all);
    Collections.shuffle(shuffled, random);
    return shuffled.subList(0, count);
  }

  private void change(Workload workload, Random random, boolean endsTransactions)
      throws SQLException {
    workload.change();
    for (int left = random.nextInt(4); left > 0; left--) {
      workload.close();
      migrations.migrate();
      workload.change();
    }
    if (endsTransactions) {
      workload.close();
    }
  }

  /** The source changes in the middle of it, and it fails or crashes at some step. */
  private void disturbedRun(Random random, Faults.Action change) {
    Faults.Step step =
        List.of(Faults.Step.values()).get(random.nextInt(Faults.Step.values().length));
    made.add("(run that fails at " + step + ")");
    try (Faults faults = new Faults()) {
      faults.at(
          step == Faults.Step.BEFORE_RECEIPT ? Faults.Step.FREEZE_PLAN : Faults.Step.BEFORE_RECEIPT,
          1 + random.nextInt(4),
          change);
      faults.fail(step, 1 + random.nextInt(3));
      Faults.unlessCrashed(project::run)
          .ifPresent(
              ran ->
                  assertThat(ran.err())
                      .as("after %s", made)
                      .doesNotContain("something unexpected"));
    }
    made.add("(its end)");
  }

  private void assertEqualsSource(List<Subject> subjects) {
    // Keeps the target's file open between the queries.
    try (RunsSql target = Connectors.openSqlTarget(project.descriptor())) {
      for (Subject subject : subjects) {
        List<String> columns =
            source.rows(
                "SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = '"
                    + subject.from()
                    + "'::regclass AND attnum > 0 AND NOT attisdropped AND attname <> 'at'");
        List<String> expected =
            source.rows(
                "SELECT (extract(epoch FROM at) * 1000000)::bigint, "
                    + String.join(", ", columns)
                    + " FROM "
                    + subject.from());
        List<String> loaded =
            new ArrayList<>(
                Project.rows(
                    target,
                    "SELECT epoch_us(\"at\"), "
                        + String.join(", ", columns)
                        + " FROM "
                        + subject.table()
                        + " WHERE "
                        + subject.current()));
        if (subject.from().equals("events") && made.contains("(restore)")) {
          // An append keeps the rows that the restore took from the source.
          Set<String> times =
              expected.stream().map(row -> StringUtils.substringBefore(row, '|')).collect(toSet());
          loaded.removeIf(row -> !times.contains(StringUtils.substringBefore(row, '|')));
        }
        assertThat(loaded)
            .as("%s after %s", subject.table(), made)
            .containsExactlyInAnyOrderElementsOf(expected);
        if (subject.current().equals(OPEN)) {
          assertKeepsHistory(target, subject.table());
        }
      }
    }
  }

  private void assertKeepsHistory(RunsSql target, String table) {
    assertThat(
            Project.rows(
                target,
                "SELECT 1 FROM " + table + " WHERE _penstock_valid_to < _penstock_valid_from"))
        .isEmpty();
    long closed =
        Long.parseLong(
            Project.rows(target, "SELECT COUNT(_penstock_valid_to) FROM " + table).get(0));
    assertThat(closed)
        .isGreaterThanOrEqualTo(requireNonNullElse(closedVersions.put(table, closed), 0L));
  }
}
