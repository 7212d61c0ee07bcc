package io.penstock.contract;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.penstock.testing.Project;
import io.penstock.testing.Ran;
import io.penstock.testing.TestDatabase;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What {@code changes: log} promises on every database. {@link ChangeLogContract} checks the same
 * cases on every target, from a scripted log.
 */
public abstract class SourceLogContract {
  private static final String COLUMNS = "id, v, big";
  private static final String OPEN = "versions WHERE _penstock_valid_to IS NULL";
  private static final String LIVE = "marked WHERE _penstock_deleted_at IS NULL";

  private TestDatabase database;
  private Project project;

  protected abstract TestDatabase newDatabase();

  /** The keys of a source that may read the database's log. */
  protected abstract String keysFor(TestDatabase database);

  @BeforeEach
  final void createTable(@TempDir Path folder) {
    project = new Project(folder).with("mask_key: some-long-key");
    database =
        newDatabase().execute("CREATE TABLE t (id int PRIMARY KEY, v varchar(20), big text)");
  }

  @AfterEach
  final void releaseLog() {
    project.command("drop-slot").succeeded();
  }

  private void start(String... more) {
    List<String> streams =
        new ArrayList<>(
            List.of(
                "t",
                "{from: t, to: versions, mode: history}",
                "{from: t, to: marked, deletes: soft}",
                "{from: t, to: raw, mode: append}"));
    streams.addAll(List.of(more));
    project
        .reading(keysFor(database) + ", defaults: {changes: log}", streams.toArray(String[]::new))
        .run()
        .succeeded();
  }

  private void loadAfter(String... statements) {
    database.execute(statements);
    Ran ran = project.run().succeeded();
    assertThat(ran.out()).doesNotContain("reconciled");
    List<String> expected = database.rows("SELECT " + COLUMNS + " FROM t");
    for (String table : List.of("t", OPEN, LIVE)) {
      assertThat(project.rows("SELECT " + COLUMNS + " FROM " + table))
          .as(table)
          .containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  @Test
  final void appliesEachKindOfChangeInEveryMode() {
    database.execute("INSERT INTO t VALUES (1, 'a', 'one'), (2, 'a', 'two')");
    start(
        "{from: t, to: kept, deletes: keep}",
        "{from: t, to: masked, mask: {id: hash, big: erase}, compute: {size: LENGTH(v)}}");
    loadAfter(
        "UPDATE t SET v = 'b' WHERE id = 1",
        "BEGIN; UPDATE t SET id = 3 WHERE id = 1; UPDATE t SET v = 'last' WHERE id = 2; DELETE FROM t WHERE id = 2; COMMIT",
        "BEGIN; DELETE FROM t; ROLLBACK",
        "BEGIN; INSERT INTO t VALUES (4, 'a', NULL); SAVEPOINT s; DELETE FROM t; ROLLBACK TO SAVEPOINT s; COMMIT");
    assertThat(project.rows("SELECT length(id) > 9, v, big, size FROM masked"))
        .containsExactlyInAnyOrder("true|b|NULL|1", "true|a|NULL|1");
    loadAfter(
        "INSERT INTO t VALUES (5, 'a', NULL)",
        "TRUNCATE t",
        "INSERT INTO t VALUES (3, 'back', 'three')");

    assertThat(
            project.rows(
                "SELECT _penstock_op, id FROM raw WHERE _penstock_op <> 'snapshot' ORDER BY _penstock_sequence"))
        .containsExactly(
            "update|1",
            "delete|1",
            "insert|3",
            "update|2",
            "delete|2",
            "insert|4",
            "insert|5",
            "truncate|NULL",
            "insert|3");
    assertThat(
            project.rows(
                "SELECT id, v FROM versions WHERE _penstock_valid_from <= _penstock_valid_to"))
        .containsExactlyInAnyOrder("1|a", "1|b", "2|a", "2|last", "3|b", "4|a", "5|a");
    assertThat(project.rows("SELECT id, v FROM marked WHERE _penstock_deleted_at IS NOT NULL"))
        .contains("1|b", "2|last", "4|a");
    assertThat(project.rows("SELECT id, v FROM kept"))
        .containsExactlyInAnyOrder("1|b", "2|last", "3|back", "4|a", "5|a");
    assertThat(project.run().succeeded().report().rowsRead()).isZero();
    project.command("verify", "--select", "t").succeeded();
    project.run("--full-refresh", "--select", "raw").failed("--allow-loss");
  }

  @Test
  final void aLateCommitArrivesAndATableAddedLaterJoins() throws SQLException {
    start();
    try (Connection slow = database.begin("INSERT INTO t VALUES (1, 'slow', NULL)")) {
      loadAfter("INSERT INTO t VALUES (2, 'quick', NULL)");
      slow.commit();
    }
    database.execute(
        "CREATE TABLE later (id int PRIMARY KEY)", "INSERT INTO later VALUES (1), (2)");
    start("later");
    loadAfter("DELETE FROM later WHERE id = 1", "UPDATE t SET v = 'b'");
    assertThat(project.rows("FROM later")).containsExactly("2");
  }

  @Test
  final void endsEqualToItsSourceWhereverARandomLogIsCut() {
    start();
    Random random = new Random(1);
    Set<Integer> ids = new HashSet<>();
    List<String> statements = new ArrayList<>();
    for (int at = 1; at < 300; at++) {
      int id = random.nextInt(20);
      int other = random.nextInt(20);
      if (random.nextInt(100) == 0) {
        statements.add("TRUNCATE t");
        ids.clear();
      } else if (ids.add(id)) {
        statements.add("INSERT INTO t VALUES (%s, 'v%s', 'big%2$s')".formatted(id, at));
      } else if (random.nextInt(3) == 0 && ids.remove(id)) {
        statements.add(
            (ids.add(other) ? "UPDATE t SET id = " + other : "DELETE FROM t")
                + " WHERE id = "
                + id);
      } else {
        statements.add("UPDATE t SET v = 'v%s' WHERE id = %s".formatted(at, id));
      }
    }
    Lists.partition(statements, 110).forEach(some -> loadAfter(some.toArray(String[]::new)));
    assertThat(project.rows("SELECT id, v FROM versions"))
        .containsAll(
            project.rows("SELECT id, v FROM raw WHERE _penstock_op IN ('insert', 'update')"));
  }
}
