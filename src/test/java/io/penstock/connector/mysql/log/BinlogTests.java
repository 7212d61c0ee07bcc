package io.penstock.connector.mysql.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.testing.Faults;
import io.penstock.testing.MySqlFamily;
import io.penstock.testing.Project;
import io.penstock.testing.Ran;
import io.penstock.testing.TestDatabase;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A database on one of the servers, and a login that may read its log and nothing more. */
abstract class BinlogTests {
  /** Runs a test on each server that has a binary log. */
  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL_8", "MYSQL_9"})
  @interface OnEachServer {}

  final Faults faults = new Faults();
  TestDatabase database;
  Project project;

  @BeforeEach
  void createProject(@TempDir Path folder) {
    project = new Project(folder).with(Faults.descriptorLines(folder));
  }

  @AfterEach
  void removeFaults() {
    faults.close();
  }

  final String keys() {
    return MySqlFamily.keysForLog(database) + ", defaults: {changes: log, max_deletes: 100%}";
  }

  /** Makes the first copy. */
  final void start(String... streams) {
    project.reading(keys(), streams).run().succeeded();
  }

  /** Loads what the statements did to {@code t} from the log alone. */
  @CanIgnoreReturnValue
  final Ran follows(String... statements) {
    Ran ran = loadAfter(statements);
    assertThat(ran.stream("t").notices())
        .as("after %s", List.of(statements))
        .noneMatch(notice -> notice.code().equals("reconciled"));
    return ran;
  }

  /** Notices that the log does not show all that the statements did to {@code t}. */
  final void reconciles(String cause, String... statements) {
    loadAfter(statements).noticed("t", "reconciled", cause);
  }

  private Ran loadAfter(String... statements) {
    database.execute(statements);
    Ran ran = project.run().succeeded();
    assertEqualsSource("t");
    return ran;
  }

  final void assertEqualsSource(String table) {
    List<String> columns =
        Lists.transform(
            database.rows("SHOW COLUMNS FROM " + table),
            row -> StringUtils.substringBefore(row, '|'));
    String query = "SELECT " + String.join(", ", columns) + " FROM " + table;
    assertThat(project.rows(query))
        .as(query)
        .containsExactlyInAnyOrderElementsOf(database.rows(query));
  }
}
