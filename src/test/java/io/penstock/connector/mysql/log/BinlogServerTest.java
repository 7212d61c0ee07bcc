package io.penstock.connector.mysql.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.ObjectArrays;
import io.penstock.testing.MySql;
import io.penstock.testing.MySqlFamily;
import io.penstock.testing.OwnServer;
import io.penstock.testing.Programs;
import io.penstock.testing.Project;
import io.penstock.testing.Ran;
import io.penstock.testing.TestDatabase;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the server must offer, and what happens when it loses its log or is replaced. */
class BinlogServerTest extends BinlogTests {
  private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY, v int)";

  @OnEachServer
  void checkNamesEachMissingSettingAndGrant(MySqlFamily server) {
    database =
        server
            .newDatabase()
            .execute(
                TABLE,
                "CREATE VIEW v AS SELECT * FROM t",
                "CREATE TABLE plain (id int PRIMARY KEY) ENGINE = MyISAM");
    boolean isMariaDb = server == MySqlFamily.MARIADB;
    String set = isMariaDb ? "SET GLOBAL " : "SET PERSIST ";
    try {
      database.execute("SET GLOBAL binlog_format = MIXED, GLOBAL binlog_row_image = MINIMAL");
      assertCheckSays(
          database.keys(),
          "t",
          set + "binlog_format = ROW",
          set + "binlog_row_image = FULL",
          "GRANT REPLICATION SLAVE, "
              + (isMariaDb ? "BINLOG MONITOR" : "REPLICATION CLIENT")
              + " ON *.* TO 'loader'@'%'");
    } finally {
      database.execute("SET GLOBAL binlog_format = ROW, GLOBAL binlog_row_image = FULL");
    }
    assertCheckSays(
        MySqlFamily.keysForLog(database), "v, plain", "it is a view", "ENGINE = InnoDB");
    assertThat(project.reading(keys(), "t").command("check").succeeded().out())
        .contains(isMariaDb ? "does not purge" : "30 days");
    assertThat(project.command("plan").succeeded().out()).contains("binary log");
  }

  private void assertCheckSays(String keys, String streams, String... parts) {
    Ran ran = project.reading(keys + ", defaults: {changes: log}", streams).command("check");
    assertThat(ran.status()).isOne();
    assertThat(ran.out() + ran.err()).contains(parts);
  }

  @Test
  void checkSaysHowToTurnTheLogOn() {
    assertCheckSays(
        MySqlFamily.MARIADB_WITHOUT_LOG.newDatabase().execute(TABLE).keys(),
        "t",
        "log_bin = binlog");
  }

  @ParameterizedTest
  @EnumSource
  void theLogIsReadWithTheLoginAndTlsOfTheSource(MySql server) {
    database =
        server
            .newDatabase()
            .execute(
                TABLE,
                "CREATE USER secured IDENTIFIED BY '" + TestDatabase.PASSWORD + "' REQUIRE SSL",
                "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO secured");
    String keys = keys().replace("follower", "secured");
    project.reading(keys, "t").load();
    follows("INSERT INTO t VALUES (1, 1)");
    project.reading(keys + ", properties: {sslMode: verify-full}, retries: 0", "t").run().failed();
  }

  @OnEachServer
  void statusShowsTheLagAndAPurgedLogIsReconciled(MySqlFamily server) {
    database = server.newDatabase().execute(TABLE);
    start("t");
    database.execute(
        "SET timestamp = UNIX_TIMESTAMP() - 600",
        "INSERT INTO t VALUES (1, 1)",
        "SET timestamp = DEFAULT",
        "FLUSH BINARY LOGS");
    JsonNode usage = project.command("status").succeeded().json().at("/slots/0");
    assertThat(usage.get("bytes").asLong()).isPositive();
    if (server == MySqlFamily.MARIADB) {
      assertThat(usage.get("lag_seconds").asLong()).isBetween(600L, 900L);
    } else {
      assertThat(Duration.ofSeconds(usage.get("purged_in_seconds").asLong()))
          .isBetween(Duration.ofDays(29), Duration.ofDays(30));
    }
    purgeAllButLastFile();
    assertThat(Project.penstock("status", project.file().toString()).out())
        .contains("has a gap", "purged");
    reconciles("purged its log", "INSERT INTO t VALUES (2, 2)");
    follows("UPDATE t SET v = 3");
  }

  /** MariaDB keeps a file until its transactions are on disk. */
  private void purgeAllButLastFile() {
    String last =
        StringUtils.substringBefore(Iterables.getLast(database.rows("SHOW BINARY LOGS")), '|');
    Programs.await(
        "the purge",
        () ->
            database.execute("PURGE BINARY LOGS TO '" + last + "'").rows("SHOW BINARY LOGS").size()
                == 1);
  }

  @Test
  void aLogThatWasResetOrFilteredIsNeverTrusted() {
    try (OwnServer server = MySqlFamily.MARIADB.startServer("--binlog-ignore-db=unlogged")) {
      database =
          server
              .newDatabase()
              .execute(
                  TABLE,
                  "INSERT INTO t VALUES (1, 1), (2, 2)",
                  "CREATE DATABASE unlogged",
                  "CREATE TABLE unlogged.t (id int PRIMARY KEY)");
      assertCheckSays(
          MySqlFamily.keysForLog(database), "unlogged.t", "binlog_ignore_db = unlogged");
      start("t");
      reconciles("reset or restored", "UPDATE t SET v = 5", "RESET MASTER");
      follows("UPDATE t SET v = 6");
      // The new file grows past the saved position.
      reconciles(
          "reset or restored",
          "DELETE FROM t WHERE id = 1",
          "DO SLEEP(1)",
          "RESET MASTER",
          "UPDATE t SET v = 7",
          "UPDATE t SET v = 8",
          "UPDATE t SET v = 9");
      // Nothing was written in the purged file after the position, as the GTIDs show.
      database.execute("FLUSH BINARY LOGS");
      purgeAllButLastFile();
      follows("UPDATE t SET v = 10");
    }
  }

  @OnEachServer
  void goesOnFromAReplicaAfterAFailover(MySqlFamily server) {
    boolean isMariaDb = server == MySqlFamily.MARIADB;
    String[] options =
        isMariaDb
            ? new String[] {"--log-slave-updates"}
            : new String[] {"--gtid-mode=ON", "--enforce-gtid-consistency"};
    CompletableFuture<OwnServer> starting =
        CompletableFuture.supplyAsync(
            () -> server.startServer(ObjectArrays.concat(options, "--server-id=2")));
    try (OwnServer primary = server.startServer(options);
        OwnServer replica = starting.join()) {
      String word = server == MySqlFamily.MYSQL_9 ? "REPLICA" : "SLAVE";
      String reset = server == MySqlFamily.MYSQL_9 ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER";
      // The primary's places are higher than any that the replica will have.
      primary.root().execute(reset, "FLUSH BINARY LOGS", "FLUSH BINARY LOGS");
      replica.root().execute(reset, followStatement(server, primary), "START " + word);
      database = primary.newDatabase().execute(TABLE, "INSERT INTO t VALUES (1, 1), (2, 2)");
      String[] streams = {
        "t", "{from: t, to: raw, mode: append}", "{from: t, to: versions, mode: history}"
      };
      start(streams);
      String otherOrigin =
          isMariaDb
              ? "SET gtid_domain_id = 7"
              : server == MySqlFamily.MYSQL_9 ? "SET gtid_next = 'AUTOMATIC:batch'" : "DO 0";
      follows("UPDATE t SET v = 3 WHERE id = 1", otherOrigin, "UPDATE t SET v = 4 WHERE id = 1");
      database.execute(
          "UPDATE t SET v = 5 WHERE id = 1", otherOrigin, "INSERT INTO t VALUES (3, 6)");
      TestDatabase promoted = replica.twinOf(database);
      String committed = "SELECT @@global." + (isMariaDb ? "gtid_binlog_pos" : "gtid_executed");
      Programs.await(
          "the replica", () -> replica.root().rows(committed).equals(database.rows(committed)));
      TestDatabase former = database;

      database = promoted.execute("STOP " + word);
      project.reading(keys(), streams);
      follows("UPDATE t SET v = 7 WHERE id = 1");
      follows("DELETE FROM t WHERE id = 2");
      assertThat(
              project.rows(
                  "SELECT id, v FROM raw WHERE _penstock_op <> 'snapshot' ORDER BY _penstock_sequence"))
          .containsExactly("1|3", "1|4", "1|5", "3|6", "1|7", "2|2");
      project.run("--full-refresh", "--select", "versions").succeeded();
      follows("UPDATE t SET v = 8 WHERE id = 1");
      assertThat(project.rows("SELECT v FROM versions WHERE id = 1"))
          .containsExactlyInAnyOrder("1", "3", "4", "5", "7", "8");

      // The former primary lacks what its replica has written since.
      replica.kill();
      database = former;
      project.reading(keys(), "t");
      reconciles("lacks transactions", "INSERT INTO t VALUES (4, 9)");
      follows("UPDATE t SET v = 10");
    }
  }

  private static String followStatement(MySqlFamily server, OwnServer primary) {
    String statement =
        "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_USER = 'root', MASTER_PORT = "
            + primary.port();
    return switch (server) {
      case MARIADB, MARIADB_WITHOUT_LOG -> statement + ", MASTER_USE_GTID = slave_pos";
      case MYSQL_8 -> statement + ", MASTER_AUTO_POSITION = 1";
      case MYSQL_9 ->
          statement
                  .replace("CHANGE MASTER", "CHANGE REPLICATION SOURCE")
                  .replace("MASTER", "SOURCE")
              + ", SOURCE_AUTO_POSITION = 1";
    };
  }
}
