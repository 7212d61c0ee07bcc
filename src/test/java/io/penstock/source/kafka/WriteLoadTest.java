package io.penstock.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.penstock.sql.Queries;
import io.penstock.testing.Debezium;
import io.penstock.testing.Engine;
import io.penstock.testing.Launched;
import io.penstock.testing.Programs;
import io.penstock.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Random writes from before the snapshot on, and a loader that is killed again and again. */
class WriteLoadTest extends TopicTests {
  private static final int KILLS = 3;

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MARIADB"})
  void endsEqualToItsSource(Engine engine) throws Exception {
    TestDatabase database = engine.newDatabase(project.folder());
    String large = engine == Engine.POSTGRES ? DebeziumTest.LARGE : "REPEAT(MD5(RAND()), 10)";
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int, big text)",
        "INSERT INTO t SELECT 2 * n, 0, " + large + " FROM " + engine.series(100));
    AtomicBoolean writing = new AtomicBoolean(true);
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(() -> write(database, large, writing));

    try (Debezium debezium = new Debezium(database)) {
      String topic = kafka.create(debezium.topic("t"), engine == Engine.POSTGRES ? 3 : 1, Map.of());
      project.reading(
          kafka.keys(),
          "{from: " + topic + ", changes: debezium}",
          "{from: " + topic + ", to: versions, changes: debezium, mode: history}",
          "{from: " + topic + ", to: log, changes: debezium, mode: append}");
      debezium.start(Map.of()).execute();
      Random random = new Random(7);
      int killed = 0;
      for (int kill = 0; kill < KILLS; kill++) {
        killed += killWhileLoading(random.nextInt(1 + 600 * kill)) ? 1 : 0;
        // A change of key that is split between partitions may have to wait for the next run.
        Programs.await("a load", () -> project.run().status() == 0);
      }
      assertThat(killed).isPositive();
      writing.set(false);
      writer.join();
      debezium.execute();
    } finally {
      writing.set(false);
    }
    project.run().succeeded();

    List<String> expected = database.rows("SELECT id, n, md5(big) FROM t");
    assertRows("id, n, md5(big)", expected.toArray(String[]::new));
    assertThat(
            project.rows("SELECT id, n, md5(big) FROM versions WHERE _penstock_valid_to IS NULL"))
        .containsExactlyInAnyOrderElementsOf(expected);
    assertThat(
            project.value(
                "SELECT COUNT(*) - COUNT(DISTINCT (_penstock_partition, _penstock_offset)) FROM log"))
        .isEqualTo("0");
    // Each write sets a number of its own, so each event that is no delete is a version.
    assertThat(project.rows("SELECT id, n FROM versions"))
        .containsExactlyInAnyOrderElementsOf(
            project.rows("SELECT DISTINCT id, n FROM log WHERE _penstock_op <> 'delete'"));
  }

  /** Kills a run somewhere between its first plan and its last commit, unless it has ended. */
  private boolean killWhileLoading(int millis) {
    try (Launched run = Launched.run(project, "")) {
      Programs.await("a plan", () -> !run.isAlive() || !project.stagedFiles().isEmpty());
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(millis));
      return run.isAlive();
    }
  }

  private static void write(TestDatabase database, String large, AtomicBoolean writing) {
    Random random = new Random(1);
    Set<Integer> ids =
        IntStream.rangeClosed(1, 100)
            .map(n -> 2 * n)
            .boxed()
            .collect(Collectors.toCollection(HashSet::new));
    try (Connection connection = database.connect()) {
      for (int n = 1; writing.get(); n++) {
        int id = random.nextInt(200);
        int other = random.nextInt(200);
        String update = "UPDATE t SET n = " + n;
        String statement;
        if (ids.add(id)) {
          statement = "INSERT INTO t VALUES (" + id + ", " + n + ", " + large + ")";
        } else if (random.nextInt(3) == 0 && ids.remove(id)) {
          statement =
              (random.nextBoolean() && ids.add(other)
                      ? update + ", id = " + other
                      : "DELETE FROM t")
                  + " WHERE id = "
                  + id;
        } else {
          statement =
              update + (random.nextInt(10) == 0 ? ", big = " + large : "") + " WHERE id = " + id;
        }
        Queries.execute(connection, statement);
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(10));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
