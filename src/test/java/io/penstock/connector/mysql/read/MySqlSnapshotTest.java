package io.penstock.connector.mysql.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.connector.jdbc.SourceClock;
import io.penstock.sql.Queries;
import io.penstock.testing.Faults;
import io.penstock.testing.MariaDb;
import io.penstock.testing.MySqlFamily;
import io.penstock.testing.Programs;
import io.penstock.testing.Project;
import io.penstock.testing.Relay;
import io.penstock.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The chunks of a table of MariaDB or MySQL see one moment, for a login that can only SELECT. */
class MySqlSnapshotTest {
  private static final int ROWS = 3000;

  private final Faults faults = new Faults();
  private Project project;
  private TestDatabase source;

  @BeforeEach
  void createProject(@TempDir Path folder) {
    project = new Project(folder).with(Faults.descriptorLines(folder));
  }

  @AfterEach
  void clearFaults() {
    faults.close();
  }

  private void fill(MySqlFamily server, String options) {
    source =
        server
            .newDatabase()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY, k int) " + options,
                "INSERT INTO t SELECT n, n FROM " + server.series(ROWS));
  }

  private Project inLanes(int lanes, int chunks) {
    return project.reading(
        source.keys() + ", max_parallel: " + lanes, "{from: t, chunks: {count: " + chunks + "}}");
  }

  private void afterFirstChunk(String... statements) {
    faults.at(Faults.Step.BEFORE_RECEIPT, 1, () -> source.execute(statements));
  }

  private void assertEqualsSource() {
    String sums = "SELECT COUNT(*), SUM(id), SUM(k), SUM(id * k) FROM t";
    assertThat(project.rows(sums)).isEqualTo(source.rows(sums));
  }

  private void assertEachRowOnce() {
    assertThat(project.value("SELECT COUNT(*), COUNT(DISTINCT k) FROM t"))
        .isEqualTo(ROWS + "|" + ROWS);
    assertThat(project.rows("SELECT DISTINCT one_snapshot FROM _penstock_loads"))
        .containsExactly("true");
  }

  private List<String> sessionsOfLoader(String condition) {
    return source.rows(
        "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND user = 'loader' AND "
            + condition);
  }

  @ParameterizedTest
  @EnumSource
  void aKeyThatChangesBetweenChunksIsReadOnce(MySqlFamily server) {
    fill(server, "");
    afterFirstChunk("UPDATE t SET id = 9000 WHERE id = 1", "UPDATE t SET id = 0 WHERE id = 2999");
    inLanes(1, 3).load();
    assertThat(project.value("SELECT COUNT(*), COUNT(*) FILTER (id = k) FROM t"))
        .isEqualTo("3000|3000");
  }

  @ParameterizedTest
  @CsvSource({"MARIADB, 1", "MARIADB, 0", "MARIADB_WITHOUT_LOG, 1", "MYSQL_8, 1", "MYSQL_9, 1"})
  void keysThatChangeAllTheTimeAreReadOnce(MySqlFamily server, int logsWrites) {
    fill(server, "");
    AtomicBoolean writing = new AtomicBoolean(true);
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(() -> flipKeys(logsWrites, writing));
    try {
      inLanes(4, 16).load();
      assertEachRowOnce();
    } finally {
      writing.set(false);
      writer.join();
    }
  }

  private void flipKeys(int logsWrites, AtomicBoolean writing) {
    try (Connection connection = source.connect()) {
      Queries.execute(connection, "SET sql_log_bin = " + logsWrites);
      for (int i = 0; writing.get(); i++) {
        int k = 1 + i * 7 % ROWS;
        Queries.execute(connection, "UPDATE t SET id = -id WHERE id IN (" + k + ", " + -k + ")");
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCommitBetweenTwoSnapshotsSpoilsTheirProof(MySqlFamily server) throws SQLException {
    fill(server, "");
    try (Connection reader = source.connect();
        Connection writer =
            source.begin("SET sql_log_bin = 0", "UPDATE t SET k = 0 WHERE id = 1")) {
      CommitDetector commits = new CommitDetector(reader);
      CommitDetector.Counters mark = quietMark(commits, reader);
      writer.commit();
      assertThat(commits.isUnchangedSince(reader, mark)).isFalse();
    }
  }

  /** Waits for the server to finish what filling the table has left it to do. */
  private static CommitDetector.Counters quietMark(CommitDetector commits, Connection connection) {
    AtomicReference<CommitDetector.Counters> quiet = new AtomicReference<>();
    AtomicInteger stillLooks = new AtomicInteger();
    Programs.await(
        "the server to be quiet",
        () -> {
          try {
            if (quiet.get() == null || !commits.isUnchangedSince(connection, quiet.get())) {
              quiet.set(commits.quietCounters(connection).orElse(null));
              stillLooks.set(0);
            }
            return stillLooks.incrementAndGet() > 30;
          } catch (SQLException e) {
            throw new IllegalStateException(e);
          }
        });
    return quiet.get();
  }

  /** Each chunk waits for a lock that the test holds, so all must be running at once. */
  @ParameterizedTest
  @EnumSource
  void aQuietServerIsReadByAllLanesAtOnce(MySqlFamily server) throws SQLException, IOException {
    fill(server, "");
    String gate = "'" + source.rows("SELECT DATABASE()").get(0) + "'";
    try (Relay relay = new Relay(source);
        Connection holder = source.connect()) {
      project.reading(
          relay.database().keys() + ", max_parallel: 3",
          "{from: t, chunks: {by: hash, count: 3}, where: \"id > 9 OR GET_LOCK(%1$s, 60) + RELEASE_LOCK(%1$s)\"}"
              .formatted(gate));
      Queries.rows(holder, "SELECT GET_LOCK(" + gate + ", 0)");
      quietMark(new CommitDetector(holder), holder);
      CompletableFuture<?> run = CompletableFuture.supplyAsync(project::load);
      Programs.await(
          "three lanes to wait at once", () -> sessionsOfLoader("state = 'User lock'").size() == 3);
      Queries.rows(holder, "SELECT RELEASE_LOCK(" + gate + ")");
      run.join();
      assertThat(relay.mostOpenConnections()).as("three lanes and the watch").isEqualTo(4);
    }
    assertEachRowOnce();
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL_9"})
  void aLostConnectionMeansAnotherMomentForAllChunks(MySqlFamily server) {
    fill(server, "");
    faults.at(
        Faults.Step.BEFORE_RECEIPT,
        1,
        () -> {
          sessionsOfLoader("TRUE").forEach(id -> source.execute("KILL " + id));
          source.execute("UPDATE t SET id = 9000 WHERE id = 1");
        });
    inLanes(1, 3).load();
    assertEqualsSource();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "MARIADB_WITHOUT_LOG | RENAME TABLE t TO old, other TO t",
        "MYSQL_8 | RENAME TABLE t TO old, other TO t",
        "MYSQL_9 | TRUNCATE t; INSERT INTO t SELECT * FROM other"
      })
  void aTableThatIsReplacedBetweenChunksIsReadAgain(MySqlFamily server, String replacement) {
    fill(server, "");
    SourceClock.awaitNextSecond(source);
    source.execute("CREATE TABLE other LIKE t");
    afterFirstChunk(
        "SET lock_wait_timeout = 10", "INSERT INTO other SELECT id, -k FROM t", replacement);
    inLanes(1, 3).load();
    assertEqualsSource();
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB_WITHOUT_LOG", "MYSQL_9"})
  void aPartitionThatIsExchangedBetweenChunksIsReadAgain(MySqlFamily server) {
    fill(
        server,
        "PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (2000), PARTITION b VALUES LESS THAN MAXVALUE)");
    source.execute("CREATE TABLE other (id int PRIMARY KEY, k int)");
    afterFirstChunk(
        "INSERT INTO other VALUES (2500, 0)",
        "ALTER TABLE t EXCHANGE PARTITION b WITH TABLE other");
    inLanes(1, 3).load();
    assertEqualsSource();
  }

  /** With its binary log on, MariaDB keeps the locks of a snapshot's earlier chunks. */
  @Test
  void theSnapshotGivesWayToAStatementThatWaitsForIt() {
    fill(MySqlFamily.MARIADB, "");
    AtomicReference<CompletableFuture<?>> truncation = new AtomicReference<>();
    faults.at(
        Faults.Step.BEFORE_RECEIPT,
        1,
        () -> {
          truncation.set(CompletableFuture.runAsync(() -> source.execute("TRUNCATE t")));
          Programs.await(
              "TRUNCATE to wait",
              () ->
                  !source
                      .rows(
                          "SELECT 1 FROM information_schema.processlist WHERE state LIKE '%metadata lock'")
                      .isEmpty());
        });
    project
        .reading(source.keys() + ", max_parallel: 1, retries: 0", "{from: t, chunks: {count: 3}}")
        .load();
    truncation.get().join();
    assertThat(project.value("SELECT COUNT(*) FROM t")).isEqualTo("0");
  }

  @Test
  void aTableWithoutSnapshotsIsOneChunk() {
    source =
        MariaDb.newDatabase()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY) ENGINE MyISAM",
                "INSERT INTO t SELECT n FROM " + MySqlFamily.MARIADB.series(100_000));
    assertThat(project.reading(source, "t").load().chunks()).isOne();
    assertThat(inLanes(2, 4).load().chunks()).isEqualTo(4);
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL_8", "MYSQL_9"})
  void aLaterRunReusesTheChunksThatDidNotChange(MySqlFamily server) {
    fill(server, "");
    faults.fail(Faults.Step.BEFORE_COMMIT, 1);
    assertThat(Faults.unlessCrashed(inLanes(2, 5)::run)).isEmpty();
    source.execute(
        "CREATE TABLE other AS SELECT 1 AS id",
        "UPDATE t SET k = 3 - k WHERE id IN (1, 2)",
        "UPDATE t SET k = NULL WHERE id = 3000");
    assertThat(project.load().chunksReused()).isEqualTo(3);
    assertEqualsSource();
  }

  @Test
  void aMaskedStreamKeepsNoChecksumOfItsValues() {
    fill(MySqlFamily.MARIADB, "");
    faults.fail(Faults.Step.BEFORE_COMMIT, 1);
    project.with("mask_key: some-key").reading(source, "{from: t, mask: {k: hash}}");
    assertThat(Faults.unlessCrashed(project::run)).isEmpty();
    assertThat(project.load().chunksReused()).isZero();
  }
}
