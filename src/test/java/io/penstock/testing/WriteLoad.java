package io.penstock.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.penstock.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Random writes to a table {@code t}, and a loader that is killed again and again meanwhile. */
public final class WriteLoad implements AutoCloseable {
  /** A text that PostgreSQL stores apart from its row. */
  public static final String LARGE =
      "(SELECT string_agg(md5(n || '' || random()), '') FROM generate_series(1, 300) n)";

  private static final String RANDOM_TEXT = "REPEAT(RAND(), 16)";
  private static final int KILLS = 3;

  private final AtomicBoolean writing = new AtomicBoolean(true);
  private final CompletableFuture<Void> writer;

  public WriteLoad(TestDatabase database, Engine engine) {
    this(database, engine.series(100), engine == Engine.POSTGRES ? LARGE : RANDOM_TEXT);
  }

  /** On MariaDB or MySQL, whose {@code series} counts to 100. */
  public WriteLoad(TestDatabase database, String series) {
    this(database, series, RANDOM_TEXT);
  }

  private WriteLoad(TestDatabase database, String series, String large) {
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int, big text)",
        "INSERT INTO t SELECT 2 * n, 0, " + large + " FROM " + series);
    writer = CompletableFuture.runAsync(() -> write(database, large, writing));
  }

  public void stop() {
    writing.set(false);
    writer.join();
  }

  @Override
  public void close() {
    stop();
  }

  public static void killRuns(Project project) {
    Random random = new Random(7);
    int killed = 0;
    for (int kill = 0; kill < KILLS; kill++) {
      killed += killWhileLoading(project, random.nextInt(1 + 600 * kill)) ? 1 : 0;
      // A change of key that is split between partitions may have to wait for the next run.
      Programs.await("a load", () -> project.run().status() == 0);
    }
    assertThat(killed).isPositive();
  }

  /** Compares {@code t}, its history {@code versions} and its raw {@code log} with the source. */
  public static void assertLoaded(TestDatabase database, Project project, String placeInLog) {
    List<String> expected = database.rows("SELECT id, n, big FROM t");
    assertThat(project.rows("SELECT id, n, big FROM t"))
        .containsExactlyInAnyOrderElementsOf(expected);
    assertThat(project.rows("SELECT id, n, big FROM versions WHERE _penstock_valid_to IS NULL"))
        .containsExactlyInAnyOrderElementsOf(expected);
    assertThat(project.value("SELECT COUNT(*) - COUNT(DISTINCT (" + placeInLog + ")) FROM log"))
        .isEqualTo("0");
    // Each write sets a number of its own, so each event that is no delete is a version.
    assertThat(project.rows("SELECT id, n FROM versions"))
        .containsExactlyInAnyOrderElementsOf(
            project.rows("SELECT DISTINCT id, n FROM log WHERE _penstock_op <> 'delete'"));
  }

  /** Kills a run somewhere between its first plan and its last commit, unless it has ended. */
  private static boolean killWhileLoading(Project project, int millis) {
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
