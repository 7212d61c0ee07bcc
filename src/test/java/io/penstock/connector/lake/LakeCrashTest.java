package io.penstock.connector.lake;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.penstock.google.FakeGcs;
import io.penstock.google.LoopbackApi;
import io.penstock.testing.Faults;
import io.penstock.testing.ParquetGlob;
import io.penstock.testing.Postgres;
import io.penstock.testing.Project;
import io.penstock.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs that end at each of their writes, in a bucket, where there is no lock and no rename. */
class LakeCrashTest {
  @AutoClose private final FakeGcs gcs = new FakeGcs();
  @TempDir Path folder;
  private final String bucket = gcs.newBucket();
  private final TestDatabase source =
      Postgres.newDatabase()
          .execute(
              "CREATE TABLE t (id serial PRIMARY KEY, n serial, tags int[])",
              "INSERT INTO t (tags) VALUES ('{1}'), ('{2,3}')");

  private Project project(String type, String options) {
    gcs.install();
    return new Project(folder)
        .with("target: {type: %s, path: '%s/lake'}".formatted(type, bucket))
        .reading(source, "{from: t, " + options + "}");
  }

  /** Refuses the nth write and every request after it. Returns whether the run got that far. */
  private boolean crashesAt(int write, Project project) {
    AtomicInteger left = new AtomicInteger(write);
    gcs.beforeEach(
        request -> {
          boolean starts = request.method().equals("POST") || request.method().equals("DELETE");
          if (left.addAndGet(starts ? -1 : 0) <= 0) {
            throw new LoopbackApi.Refusal(403, "forbidden", "The machine is gone.");
          }
        });
    project.run();
    gcs.beforeEach(request -> {});
    return left.get() <= 0;
  }

  private List<String> globbed(String query) throws IOException {
    Path copy = Files.createTempDirectory(folder, "copy");
    for (Map.Entry<String, byte[]> file : gcs.objects(bucket + "/lake/t/").entrySet()) {
      Files.write(
          copy.resolve(StringUtils.substringAfterLast(file.getKey(), "/")), file.getValue());
    }
    return copy.toFile().list().length == 0 ? List.of() : ParquetGlob.rows(copy, query);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mode: replace", "mode: append, cursor: n"})
  void aGlobNeverGivesARowTwiceAndTheNextRunCompletesIt(String options) throws IOException {
    Project project = project("parquet", options);
    project.load();
    // Later writes only repeat these steps for the ledger's other tables.
    for (int write = 1; write <= 8; write++) {
      source.execute("INSERT INTO t DEFAULT VALUES");
      assertThat(crashesAt(write, project)).isTrue();
      assertThat(globbed("SELECT id FROM FILES")).doesNotHaveDuplicates();
      project.load();
      assertThat(globbed("SELECT id FROM FILES"))
          .containsExactlyInAnyOrderElementsOf(source.rows("SELECT id FROM t"));
    }
    assertThat(project.value("SELECT COUNT(*) - COUNT(DISTINCT load_id) FROM _penstock_loads"))
        .isEqualTo("0");
    assertThat(gcs.objects(bucket + "/lake/_penstock/t/")).hasSize(1);
  }

  @Test
  void aMergeAndItsChildTableCommitTogether() {
    Project project = project("iceberg", "cursor: n, unnest: tags");
    project.run().succeeded();
    Set<Boolean> outcomes = new HashSet<>();
    for (int write = 1; write <= 25; write += 4) {
      source.execute(
          "UPDATE t SET n = DEFAULT, tags = ARRAY[%1$s, %1$s] WHERE id = 1".formatted(write),
          "INSERT INTO t (tags) VALUES ('{7}')");
      assertThat(crashesAt(write, project)).isTrue();
      String last = source.rows("SELECT MAX(n) FROM t").get(0);
      String position =
          project.value("SELECT position FROM _penstock_heads WHERE table_name = 't'");
      outcomes.add(position.equals(last));
      assertThat(
              project.value(
                  "SELECT MAX(n), SUM(list_sum(tags::int[])) = (SELECT SUM(value) FROM t__tags) FROM t"))
          .isEqualTo(position + "|true");
      project.run().succeeded();
      assertThat(project.rows("SELECT t_id, value FROM t__tags"))
          .containsExactlyInAnyOrderElementsOf(source.rows("SELECT id, unnest(tags) FROM t"));
    }
    assertThat(outcomes).containsOnly(false, true);
    assertThat(project.rows("SELECT id, n FROM t"))
        .containsExactlyInAnyOrderElementsOf(source.rows("SELECT id, n FROM t"));
    assertThat(
            project.value(
                "SELECT SUM(rows_inserted) = (SELECT COUNT(*) FROM t) FROM _penstock_loads WHERE table_name = 't'"))
        .isEqualTo("true");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "iceberg"})
  void aLostReplyDoublesNothingAndAnOvertakenRunFails(String type) {
    Project project = project(type, "mode: append, cursor: n");
    project.load();
    Predicate<LoopbackApi.Request> commits =
        request -> request.method().equals("PUT") && request.text().contains("rolled_back");
    source.execute("INSERT INTO t DEFAULT VALUES");
    gcs.loseNextReply(commits);
    assertThat(project.load().rowsInserted()).isEqualTo(1);
    assertThat(gcs.pendingFaults()).isZero();

    source.execute("INSERT INTO t DEFAULT VALUES");
    AtomicBoolean raced = new AtomicBoolean();
    gcs.beforeEach(
        request -> {
          if (commits.test(request) && !raced.getAndSet(true)) {
            project.load("--restart");
          }
        });
    project.run().failed("another run published");
    assertThat(project.rows("SELECT id FROM t")).containsExactlyInAnyOrder("1", "2", "3", "4");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "iceberg"})
  void resumesFromTheParquetShardsOfAFailedRun(String type) {
    source.execute("INSERT INTO t (tags) SELECT NULL FROM generate_series(1, 98)");
    Project project =
        new Project(folder)
            .with(
                "target: {type: %s, path: lake}\nstaging: faulty://%s/staging"
                    .formatted(type, folder))
            .reading(source.keys() + ", max_parallel: 1", "{from: t, chunks: {count: 4}}");
    try (Faults faults = new Faults()) {
      faults.fail(Faults.Step.MID_SHARD, 3);
      project.run().failed("No space left");
    }
    assertThat(project.stagedFiles()).filteredOn(name -> name.endsWith(".parquet")).hasSize(2);
    assertThat(project.load().chunksReused()).isEqualTo(2);
    assertThat(project.value("SELECT COUNT(*), COUNT(DISTINCT id) FROM t")).isEqualTo("100|100");
  }

  @Test
  void aMergeDownloadsOnlyTheFilesThatCanHoldItsKeys() {
    source.execute("INSERT INTO t (tags) SELECT NULL FROM generate_series(1, 998)");
    Project project = project("iceberg", "cursor: n, chunks: {count: 5}");
    project.load();
    Set<String> unread = ConcurrentHashMap.newKeySet();
    unread.addAll(gcs.objects(bucket + "/lake/default/t/data/").keySet());
    assertThat(unread).hasSize(5);
    gcs.beforeEach(request -> unread.remove(bucket + "/" + Iterables.getLast(request.path())));
    source.execute("UPDATE t SET n = DEFAULT WHERE id IN (1, 1000)");
    assertThat(project.load().rowsUpdated()).isEqualTo(2);
    assertThat(unread).hasSize(3);
    assertThat(project.value("SELECT COUNT(*), SUM(n) FROM t"))
        .isEqualTo(source.rows("SELECT COUNT(*), SUM(n) FROM t").get(0));
  }
}
