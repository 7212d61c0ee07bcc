package io.penstock.connector.mysql.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testing.Faults;
import io.penstock.testing.MySqlFamily;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Changes that the log has no rows for. */
class BinlogDriftTest extends BinlogTests {
  private static final String HISTORY = "{from: t, to: versions, mode: history}";
  private static final String RAW = "{from: t, to: raw, mode: append}";

  private void create(MySqlFamily server, String rest) {
    database =
        server
            .newDatabase()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY, v varchar(9), e enum('a', 'b')) " + rest,
                "INSERT INTO t VALUES (1, 'one', 'a'), (2, 'two', 'b'), (13, 'more', 'a')");
  }

  @OnEachServer
  void followsColumnsThroughSeveralStatements(MySqlFamily server) {
    create(server, "");
    start("t", RAW);
    follows(
        "UPDATE t SET v = 'first' WHERE id = 1",
        "ALTER TABLE t ADD n int unsigned AFTER id, ADD INDEX (v)",
        "CREATE TABLE IF NOT EXISTS t (id int)",
        "INSERT INTO t VALUES (3, NULL, 'three', 'b')",
        "ALTER TABLE t ADD brief int FIRST, MODIFY e enum('a', 'b', 'c'), MODIFY v varchar(300)",
        "INSERT INTO t VALUES (0, 4, NULL, 'four', 'c')",
        "/* a note */ ALTER TABLE `t` DROP COLUMN brief",
        "CREATE TABLE twin LIKE t",
        "OPTIMIZE TABLE t",
        "DELETE FROM t WHERE id = 2");
    assertThat(
            project.rows(
                "SELECT id, v, e FROM raw WHERE _penstock_op <> 'snapshot' ORDER BY _penstock_sequence"))
        .containsExactly("1|first|a", "3|three|b", "4|four|c", "2|two|b");
    reconciles(
        "column stock is new",
        "UPDATE t SET n = 4000000000",
        "ALTER TABLE t ADD stock int DEFAULT 7",
        "UPDATE t SET stock = NULL WHERE id = 1");
    reconciles("column stock was altered", "ALTER TABLE t DROP stock, ADD stock int DEFAULT 8");
    project.run().succeeded();
    reconciles(
        "column e is now",
        "UPDATE t SET e = 'c' WHERE id = 1",
        "ALTER TABLE t MODIFY e enum('c', 'b', 'a')",
        "UPDATE t SET e = 'a' WHERE id = 3");
    assertThat(project.rows("SELECT id, e FROM raw ORDER BY _penstock_sequence DESC LIMIT 2"))
        .containsExactly("3|a", "1|c");
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL_9"})
  void reconcilesAfterTheSwapOfAnOnlineSchemaChangeAndKeepsEveryVersion(MySqlFamily server) {
    create(server, "");
    start("t", HISTORY, RAW);
    // As gh-ost does it, with a unique key that drops a row.
    database.execute(
        "CREATE /* gh-ost */ TABLE _t_gho LIKE t",
        "ALTER /* gh-ost */ TABLE _t_gho ADD n int DEFAULT 5 AFTER id, ADD UNIQUE (e)",
        "UPDATE t SET v = 'brief' WHERE id = 1",
        "UPDATE t SET v = 'before' WHERE id = 1",
        "INSERT IGNORE INTO _t_gho (id, v, e) SELECT * FROM t ORDER BY id",
        "RENAME /* gh-ost */ TABLE t TO _t_del, _t_gho TO t",
        "UPDATE t SET v = 'after' WHERE id = 1",
        "DROP TABLE _t_del");
    project
        .run()
        .succeeded()
        .noticed("t", "reconciled", "its table was replaced")
        .noticed("raw", "unlogged_change", "its table was replaced");
    assertEqualsSource("t");
    assertThat(project.rows("SELECT v FROM versions WHERE id = 1"))
        .contains("one", "brief", "before", "after");
    // As pt-online-schema-change does it, with no change of columns.
    reconciles(
        "its table was replaced",
        "CREATE TABLE _t_new LIKE t",
        "CREATE TRIGGER pt_osc_ins AFTER INSERT ON t FOR EACH ROW REPLACE INTO _t_new VALUES (NEW.id, NEW.n, NEW.v, NEW.e)",
        "INSERT INTO t VALUES (7, 7, 'seven', NULL)",
        "INSERT IGNORE INTO _t_new SELECT * FROM t WHERE id <> 2",
        "RENAME TABLE t TO _t_old, _t_new TO t",
        "DROP TABLE _t_old");
    follows("DELETE FROM t WHERE id = 7");
  }

  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL_8"})
  void reconcilesAfterPartitionsMoveAndWritesThatLogNoRows(MySqlFamily server) {
    create(
        server,
        "PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (20))");
    start("t");
    follows(
        "ALTER TABLE t ADD PARTITION (PARTITION top VALUES LESS THAN (30))",
        "INSERT INTO t VALUES (25, 'top', 'a')");
    reconciles(
        "partitions", "INSERT INTO t VALUES (3, 'gone', 'a')", "ALTER TABLE t DROP PARTITION low");
    reconciles(
        "partitions",
        "CREATE TABLE other (id int PRIMARY KEY, v varchar(9), e enum('a', 'b'))",
        "INSERT INTO other VALUES (14, 'other', 'b')",
        "ALTER TABLE t EXCHANGE PARTITION high WITH TABLE other");
    reconciles(
        "logged as a statement",
        "CREATE VIEW through AS SELECT * FROM t",
        "SET binlog_format = STATEMENT",
        "UPDATE through SET v = 'said'");
    reconciles("binlog_row_image", "SET binlog_row_image = MINIMAL", "UPDATE t SET v = 'least'");
    reconciles(
        "does not show",
        "SET sql_log_bin = 0",
        "ALTER TABLE t DROP e",
        "DELETE FROM t WHERE id = 14");
    follows("INSERT INTO t VALUES (1, 'again')");
  }

  @OnEachServer
  void noticesWhatForeignKeysCascade(MySqlFamily server) {
    database =
        server
            .newDatabase()
            .execute(
                "CREATE TABLE top (id int PRIMARY KEY, note text)",
                "CREATE TABLE middle (note text, id int PRIMARY KEY, top int, FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE ON UPDATE CASCADE)",
                "CREATE TABLE t (id int PRIMARY KEY, middle int, FOREIGN KEY (middle) REFERENCES middle (id) ON DELETE SET NULL ON UPDATE CASCADE)",
                "INSERT INTO top VALUES (1, ''), (2, '')",
                "INSERT INTO middle VALUES ('', 1, 1), ('', 2, 2)",
                "INSERT INTO t VALUES (1, 1), (2, 2)");
    start("t");
    follows(
        "UPDATE middle SET note = 'x'",
        "UPDATE top SET id = 3 WHERE id = 2",
        "INSERT INTO top VALUES (4, '')");
    if (server == MySqlFamily.MYSQL_9) {
      follows("UPDATE middle SET id = 5 WHERE id = 2", "DELETE FROM top WHERE id = 1");
    } else {
      reconciles("foreign key", "UPDATE middle SET id = 5 WHERE id = 2");
      reconciles("foreign key", "DELETE FROM top WHERE id = 1");
    }
  }

  @Test
  void aTableThatWasRestoredWithoutLoggingIsReconciled() {
    create(MySqlFamily.MARIADB, "");
    start("t");
    // Creation times have whole seconds.
    reconciles(
        "without logging",
        "DO SLEEP(1)",
        "SET sql_log_bin = 0",
        "DROP TABLE t",
        "CREATE TABLE t (id int PRIMARY KEY, v varchar(9), e enum('a', 'b'))",
        "INSERT INTO t VALUES (9, 'old', 'a')");
    follows("UPDATE t SET v = 'new'");
  }

  @Test
  void aRawLogThatLacksWritesKeepsFailingUntilItBeginsAgain() {
    create(MySqlFamily.MARIADB, "");
    start(RAW);
    database.execute("SET binlog_format = STATEMENT", "DELETE FROM t WHERE id = 1");
    project.run().failed("logged as a statement", "--full-refresh --allow-loss");
    project.run().failed("logged as a statement");
    project.run("--full-refresh", "--allow-loss").succeeded();
    assertThat(project.rows("SELECT id FROM raw")).containsExactlyInAnyOrder("2", "13");
  }

  @Test
  void aCopyGivesWayToDdlSoThatWritersDoNotWaitBehindIt() {
    create(MySqlFamily.MARIADB, "");
    database.execute("INSERT INTO t (id) SELECT seq FROM seq_20_to_3000");
    project.reading(keys() + ", max_parallel: 1", "{from: t, chunks: {count: 3}}");
    faults.at(
        Faults.Step.BEFORE_RECEIPT,
        1,
        () ->
            database.execute(
                "SET lock_wait_timeout = 30", "TRUNCATE t", "INSERT INTO t (id) VALUES (2999)"));
    follows();
    assertThat(project.rows("SELECT id FROM t")).containsExactly("2999");
  }

  @Test
  void aChangeOfKeyOrOfTheTableDuringTheCopyIsFollowed() {
    create(MySqlFamily.MARIADB, "");
    project.reading(keys(), "t");
    faults.at(
        Faults.Step.FREEZE_PLAN,
        1,
        () -> database.execute("ALTER TABLE t ADD n int FIRST", "UPDATE t SET n = id * 2"));
    project.run().succeeded();
    reconciles("column n is new", "UPDATE t SET v = 'x' WHERE id = 1");
    reconciles(
        "its key is now",
        "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (n)",
        "UPDATE t SET id = 1");
    follows("DELETE FROM t WHERE n = 2");
  }
}
