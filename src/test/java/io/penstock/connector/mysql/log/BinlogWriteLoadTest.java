package io.penstock.connector.mysql.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.penstock.sql.Queries;
import io.penstock.testing.Launched;
import io.penstock.testing.MySqlFamily;
import io.penstock.testing.Project;
import io.penstock.testing.WriteLoad;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The log under writes that never pause, in processes that are killed or short of memory. */
class BinlogWriteLoadTest extends BinlogTests {
  private static final int WRITERS = 3;

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL_9"})
  void endsEqualToItsSourceThoughTheLoaderIsKilled(MySqlFamily server) {
    database = server.newDatabase();
    Project killed =
        new Project(project.folder())
            .reading(
                keys(),
                "{from: t, chunks: {count: 4}}",
                "{from: t, to: versions, mode: history}",
                "{from: t, to: log, mode: append}");
    try (WriteLoad writes = new WriteLoad(database, server.series(100))) {
      WriteLoad.killRuns(killed);
      writes.stop();
    }
    killed.run().succeeded();
    WriteLoad.assertLoaded(database, killed, "id, _penstock_sequence");
    assertThat(killed.stagedFiles()).isEmpty();
  }

  /** Each transaction adds one to a row of both tables, so a raw log shows any gap or overlap. */
  @OnEachServer
  void theLogGoesOnExactlyWhereACopyOfBusyTablesEnds(MySqlFamily server) {
    database =
        server
            .newDatabase()
            .execute(
                "CREATE TABLE a (id int PRIMARY KEY, n int)",
                "INSERT INTO a SELECT n, 0 FROM " + server.series(40),
                "CREATE TABLE b (id varchar(9) PRIMARY KEY, n int)",
                "INSERT INTO b SELECT * FROM a");
    project.reading(
        keys(), "{from: a, mode: append, chunks: {count: 3}}", "{from: b, mode: append}");
    AtomicBoolean writing = new AtomicBoolean(true);
    List<Thread> writers =
        IntStream.rangeClosed(1, WRITERS)
            .mapToObj(id -> new Thread(() -> count(id * 13, writing)))
            .toList();
    writers.forEach(Thread::start);
    try {
      for (int copy = 0; copy < 2; copy++) {
        project.run("--full-refresh", "--allow-loss", "--select", "*").succeeded();
        assertThat(project.value("SELECT SUM(n) FROM a"))
            .isEqualTo(project.value("SELECT SUM(n) FROM b"));
        project.run().succeeded();
        for (String table : List.of("a", "b")) {
          assertThat(
                  project.rows(
                      "SELECT DISTINCT step FROM (SELECT n - LAG(n) OVER (PARTITION BY id ORDER BY _penstock_sequence) AS step FROM "
                          + table
                          + ") WHERE step IS NOT NULL"))
              .containsExactly("1");
        }
      }
    } finally {
      writing.set(false);
      writers.forEach(Uninterruptibles::joinUninterruptibly);
    }
  }

  /** MariaDB's own position cannot be trusted here, so each copy must be placed by its rows. */
  @Test
  void aCopyAmidXaCommitsLosesAndDoublesNone() throws Exception {
    database = MySqlFamily.MARIADB.newDatabase().execute("CREATE TABLE t (id int PRIMARY KEY)");
    project.reading(keys(), "{from: t, mode: append}");
    AtomicBoolean writing = new AtomicBoolean(true);
    FutureTask<Integer> writer = new FutureTask<>(() -> insertByXa(writing));
    new Thread(writer).start();
    try {
      for (int copy = 0; copy < 5; copy++) {
        project.run("--full-refresh", "--allow-loss", "--select", "*").succeeded();
        project.run().succeeded();
        assertThat(
                project.value("SELECT COUNT(*) = MAX(id) AND COUNT(DISTINCT id) = MAX(id) FROM t"))
            .isEqualTo("true");
      }
    } finally {
      writing.set(false);
    }
    int inserted = writer.get();
    project.run().succeeded();
    assertThat(project.value("SELECT COUNT(*) FROM t")).isEqualTo("" + inserted);
  }

  private int insertByXa(AtomicBoolean writing) throws SQLException {
    int id = 0;
    try (Connection connection = database.connect()) {
      while (writing.get()) {
        id++;
        for (String step :
            List.of(
                "XA START '@'",
                "INSERT INTO t VALUES (@)",
                "XA END '@'",
                "XA PREPARE '@'",
                "XA COMMIT '@'")) {
          Queries.execute(connection, step.replace("@", "" + id));
        }
        Uninterruptibles.sleepUninterruptibly(Duration.ofNanos(200_000));
      }
    }
    return id;
  }

  private void count(int id, AtomicBoolean writing) {
    try (Connection connection = database.connect()) {
      while (writing.get()) {
        Queries.execute(
            connection,
            "UPDATE a, b SET a.n = a.n + 1, b.n = b.n + 1 WHERE a.id = %1$s AND b.id = '%1$s'"
                .formatted(id));
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(1));
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  void followsTransactionsThatAreLargerThanTheHeap() throws IOException {
    database =
        MySqlFamily.MARIADB.newDatabase().execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
    Project small = new Project(project.folder()).reading(keys(), "t");
    small.load();
    database.execute(
        "XA START 'large'",
        "INSERT INTO t SELECT seq, REPEAT(MD5(seq), 1500) FROM seq_1_to_3500",
        "XA END 'large'",
        "XA PREPARE 'large'",
        "XA COMMIT 'large'");
    try (Launched following = Launched.run(small, "-Xmx128m", "--follow", "--every", "1s")) {
      following.awaitOutput("\"rows_inserted\":3500");
      database.execute("DELETE FROM t WHERE id <= 5");
      following.awaitOutput("\"rows_deleted\":5");
      following.terminate().succeeded();
    }
    String sums = "SELECT COUNT(*), SUM(LENGTH(v)), MAX(md5(v)) FROM t";
    assertThat(small.rows(sums)).isEqualTo(database.rows(sums));
  }
}
