package io.penstock.connector.mysql.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.penstock.sql.Queries;
import io.penstock.testing.Faults;
import io.penstock.testing.MySqlFamily;
import io.penstock.testing.OwnServer;
import io.penstock.testing.Programs;
import io.penstock.testing.Ran;
import io.penstock.testing.Relay;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The shapes that transactions take in the log. */
class BinlogEventsTest extends BinlogTests {
  private static final String RAW = "{from: t, to: raw, mode: append}";

  private void create(MySqlFamily server) {
    database =
        server
            .newDatabase()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY, v mediumtext)",
                "INSERT INTO t VALUES (1, 'a')");
  }

  private List<String> events() {
    return project.rows(
        "SELECT _penstock_op, id FROM raw WHERE _penstock_op <> 'snapshot' ORDER BY _penstock_sequence");
  }

  private void prepare(String id, String statement) {
    database.execute(
        "XA START '" + id + "'", statement, "XA END '" + id + "'", "XA PREPARE '" + id + "'");
  }

  /** MySQL 8.0 lets go of a prepared transaction only after its connection has ended. */
  private void end(String statement) {
    Programs.await(
        statement,
        () -> {
          try (Connection connection = database.connect()) {
            Queries.execute(connection, statement);
            return true;
          } catch (SQLException e) {
            return false;
          }
        });
  }

  @OnEachServer
  void anXaTransactionCountsFromItsCommitWhereverItWasPrepared(MySqlFamily server) {
    create(server);
    prepare("before the copy", "INSERT INTO t VALUES (2, 'b')");
    database.execute("FLUSH BINARY LOGS");
    start("t", RAW);
    prepare("open", "INSERT INTO t VALUES (3, 'c')");
    prepare("undone", "INSERT INTO t VALUES (4, 'd')");
    prepare("quick", "INSERT INTO t VALUES (5, 'e')");
    database.execute("INSERT INTO t VALUES (6, 'f')");
    end("XA COMMIT 'quick'");
    follows(
        "XA START 'one'",
        "INSERT INTO t VALUES (7, 'g')",
        "XA END 'one'",
        "XA COMMIT 'one' ONE PHASE");
    end("XA ROLLBACK 'undone'");
    end("XA COMMIT 'open'");
    end("XA COMMIT 'before the copy'");
    follows("UPDATE t SET v = 'later' WHERE id = 2");
    assertThat(events())
        .containsExactly("insert|6", "insert|5", "insert|7", "insert|3", "insert|2", "update|2");
  }

  /** MySQL 9.6 has GTIDs by default, and then refuses such transactions. */
  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL_8"})
  void rowsThatWereLoggedAndThenRolledBackNeverArrive(MySqlFamily server) {
    create(server);
    database.execute("CREATE TABLE plain (n int) ENGINE = MyISAM");
    start("t", RAW);
    follows(
        "BEGIN",
        "INSERT INTO t VALUES (2, 'b')",
        "SAVEPOINT `First`",
        "INSERT INTO t VALUES (3, 'c')",
        "SAVEPOINT second",
        "INSERT INTO plain VALUES (1)",
        "DELETE FROM t",
        "ROLLBACK TO second",
        "INSERT INTO t VALUES (4, 'd')",
        "ROLLBACK TO `first`",
        "INSERT INTO t VALUES (5, 'e')",
        "COMMIT",
        "BEGIN",
        "INSERT INTO t VALUES (6, 'f')",
        "INSERT INTO plain VALUES (2)",
        "CREATE TEMPORARY TABLE scratch (n int)",
        "ROLLBACK");
    assertThat(events()).containsExactly("insert|2", "insert|5");
  }

  @OnEachServer
  void readsCompressedEventsAcrossFilesWithAndWithoutChecksums(MySqlFamily server) {
    create(server);
    start("t", RAW);
    boolean isMariaDb = server == MySqlFamily.MARIADB;
    try {
      follows(
          isMariaDb
              ? "SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10"
              : "SET binlog_transaction_compression = ON",
          "TRUNCATE /* long enough to be compressed */ TABLE t",
          "INSERT INTO t SELECT n, REPEAT('x', 5000) FROM " + server.series(3),
          "SET GLOBAL binlog_checksum = NONE",
          "UPDATE t SET v = REPEAT('y', 5000) WHERE id = 2",
          "FLUSH BINARY LOGS",
          "DELETE FROM t WHERE id = 3");
    } finally {
      database.execute(
          "SET GLOBAL binlog_checksum = CRC32"
              + (isMariaDb ? ", GLOBAL log_bin_compress = OFF" : ""));
    }
    follows("INSERT INTO t VALUES (4, 'd')");
    assertThat(events())
        .containsExactly(
            "truncate|NULL",
            "insert|1",
            "insert|2",
            "insert|3",
            "update|2",
            "delete|3",
            "insert|4");
  }

  /** No server writes such an event, so the test alters one in the server's file. */
  @Test
  void anEventThatIsUnknownOrDamagedIsNeverSkipped() throws IOException {
    try (OwnServer server = MySqlFamily.MARIADB.startServer()) {
      database = server.newDatabase().execute("CREATE TABLE t (id int PRIMARY KEY)");
      start("t");
      database.execute("INSERT INTO t VALUES (1)");
      setTypeOfLastRows(25);
      reconciles("its log is damaged");
      database.execute("SET GLOBAL binlog_checksum = NONE", "INSERT INTO t VALUES (2)");
      setTypeOfLastRows(99);
      reconciles("unknown type 99");
      follows("INSERT INTO t VALUES (3)");
    }
  }

  private void setTypeOfLastRows(int type) throws IOException {
    String file = StringUtils.substringBefore(database.rows("SHOW MASTER STATUS").get(0), '|');
    String event =
        Iterables.getLast(
            Iterables.filter(
                database.rows("SHOW BINLOG EVENTS IN '" + file + "'"),
                row -> row.contains("Write_rows")));
    Path path = Path.of(database.rows("SELECT @@datadir").get(0), file);
    try (RandomAccessFile log = new RandomAccessFile(path.toFile(), "rw")) {
      log.seek(Long.parseLong(StringUtils.substringBetween(event, "|")) + 4);
      log.write(type);
    }
  }

  @Test
  void aLongLogIsCutIntoChunksThatOnePassReads() {
    create(MySqlFamily.MARIADB);
    database.execute("CREATE TABLE other (v longtext)");
    start("t");
    for (int id = 2; id <= 4; id++) {
      database.execute(
          "INSERT INTO t (id, v) VALUES (" + id + ", REPEAT('x', 9000000))",
          "UPDATE t SET v = REVERSE(CONCAT(v, 'y')) WHERE id = " + id,
          "FLUSH BINARY LOGS",
          "ALTER TABLE t ADD c" + id + " int FIRST");
    }
    Ran ran = project.run("--verbose").succeeded();
    assertThat(ran.err()).containsOnlyOnce("Reading the binary log");
    assertThat(ran.stream().chunks()).isGreaterThan(2);
    assertThat(ran.stream().rowsRead()).isEqualTo(6);
    String sums = "SELECT id, md5(v) FROM t";
    assertThat(project.rows(sums)).containsExactlyInAnyOrderElementsOf(database.rows(sums));
  }

  @Test
  void tenantsAreFollowedApartAndNamesAreReadInTheClientsCharacterSet() {
    database = MySqlFamily.MARIADB.newDatabase();
    for (String tenant : List.of("x", "y")) {
      database.execute(
          "CREATE TABLE é_" + tenant + " (id int PRIMARY KEY)",
          "INSERT INTO é_" + tenant + " VALUES (1)");
    }
    project
        .reading(keys() + ", each: {tenant: [x, y]}", "{from: 'é_{tenant}', to: t}")
        .run()
        .succeeded();
    database.execute(
        "INSERT INTO é_y VALUES (2)",
        "SET @truncate = 'TRUNCATE é_x'",
        "SET session_track_system_variables = ''",
        "SET NAMES latin1",
        "PREPARE latin FROM @truncate",
        "EXECUTE latin");
    assertThat(project.run().succeeded().out()).doesNotContain("reconciled");
    assertThat(project.rows("SELECT tenant, id FROM t")).containsExactlyInAnyOrder("y|1", "y|2");
  }

  @Test
  void anInterruptedCopyKeepsOnlyTheChunksThatAreStillTrue() {
    create(MySqlFamily.MARIADB);
    database.execute("INSERT INTO t SELECT seq, 'a' FROM seq_2_to_3000");
    project.reading(keys() + ", max_parallel: 1", "{from: t, chunks: {count: 3}}");
    faults.fail(Faults.Step.BEFORE_RECEIPT, 3);
    project.run().failed("No space left");
    assertThat(follows("DELETE FROM t WHERE id = 1").stream().chunksReused()).isEqualTo(1);
    assertThat(follows("UPDATE t SET v = 'b' WHERE id IN (2, 1500)").stream().rowsRead())
        .isEqualTo(2);
  }

  @Test
  void aConnectionThatBreaksInTheLogIsRetried() throws IOException {
    create(MySqlFamily.MARIADB);
    try (Relay relay = new Relay(database)) {
      project.reading(keys().replace(database.url(), relay.database().url()), "t").load();
      database.execute("INSERT INTO t SELECT seq, REPEAT('x', 1000) FROM seq_2_to_900");
      relay.fault(20, 500_000, false);
      project.run().failed("broke off the connection");
      relay.fault(0, 0, false);
      assertThat(follows().stream().rowsRead()).isEqualTo(899);
    }
  }
}
