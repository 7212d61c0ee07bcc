package io.penstock.connector.mysql.log;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.penstock.sql.SqlSyntax;
import io.penstock.testing.MySqlFamily;
import io.penstock.testing.Ran;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every value from the log equals the same value read by a query. */
class BinlogValuesTest extends BinlogTests {
  private static final long SEED = Long.getLong("penstock.seed", 2);
  private static final int ROWS = 60;

  @OnEachServer
  void ofEveryType(MySqlFamily server) {
    database = server.newDatabase();
    compare(new RandomValues(SEED).samples(server), "");
  }

  /** Bytes that are no text in their character set are rejected on both paths. */
  @OnEachServer
  void inEveryCharacterSet(MySqlFamily server) {
    database = server.newDatabase();
    List<String> charsets =
        database.rows(
            "SELECT character_set_name FROM information_schema.character_sets ORDER BY 1");
    assertThat(charsets).hasSizeGreaterThan(35);
    compare(new RandomValues(SEED).inEachOf(charsets), ", max_rejects: 50%");
  }

  private void compare(List<RandomValues.Sample> samples, String options) {
    List<Integer> numbers = IntStream.range(0, samples.size()).boxed().toList();
    database.execute(
        "SET sql_mode = ''",
        "CREATE TABLE t (id int PRIMARY KEY, "
            + SqlSyntax.list(numbers, i -> "c" + i + " " + samples.get(i).type())
            + ", stored_id int AS (id + 1) STORED, virtual_id int AS (id * 2) VIRTUAL)");
    String types =
        ", types: {"
            + SqlSyntax.list(
                numbers.stream().filter(i -> samples.get(i).asText()).toList(),
                i -> "c" + i + ": text")
            + "}";
    start(
        "{from: t" + types + options + "}",
        "{from: t, to: direct, mode: replace" + types + options + "}");

    Random random = new Random(SEED);
    Function<Integer, String> value =
        i -> "c" + i + " = " + (random.nextInt(12) == 0 ? "NULL" : samples.get(i).literals().get());
    List<String> statements = new ArrayList<>(List.of("SET sql_mode = 'ALLOW_INVALID_DATES'"));
    for (int id = 0; id < ROWS; id++) {
      statements.add("SET time_zone = '" + List.of("+00:00", "-08:00", "+05:45").get(id % 3) + "'");
      statements.add("INSERT IGNORE INTO t SET id = " + id + ", " + SqlSyntax.list(numbers, value));
    }
    statements.add("UPDATE t SET id = id + 1000 WHERE id % 4 = 0");
    database.execute(statements.toArray(String[]::new));
    Ran ran = project.run().succeeded();

    assertThat(ran.out()).doesNotContain("reconciled");
    assertThat(Integer.parseInt(project.value("SELECT COUNT(*) FROM t"))).isGreaterThan(ROWS / 2);
    assertThat(project.columns("t")).isEqualTo(project.columns("direct"));
    List<String> names =
        Lists.transform(project.columns("t"), column -> StringUtils.substringBefore(column, ' '));
    String differences =
        names.stream()
            .map(
                name ->
                    "SELECT '%1$s', left(t.%1$s::text, 300), left(d.%1$s::text, 300) FROM t FULL JOIN direct d USING (id) WHERE t.%1$s::text IS DISTINCT FROM d.%1$s::text"
                        .formatted(name))
            .collect(joining(" UNION ALL "));
    assertThat(project.rows(differences))
        .as("the column, its value from the log, and from a query")
        .isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL_8", "MYSQL_9"})
  void ofPartialJsonUpdates(MySqlFamily server) {
    database =
        server
            .newDatabase()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY, other json, doc json, KEY ((CAST(other AS UNSIGNED ARRAY))), KEY ((id + 1)))",
                "INSERT INTO t SELECT n, '[1, 2]', JSON_OBJECT('pad', REPEAT('x', 500), 'a', JSON_ARRAY(1, 'two', JSON_OBJECT('k', 'long enough')), 'é \"b\"', 'text', 'z', 5) FROM "
                    + server.series(7));
    start("t");
    String update = "UPDATE t SET doc = %s WHERE id >= %s";
    follows(
        "SET binlog_row_value_options = PARTIAL_JSON",
        update.formatted("JSON_SET(doc, '$.z', 6, '$.a[2].k', 'short')", 1),
        update.formatted("JSON_REPLACE(doc, '$.\"é \\\\\"b\\\\\"\"', 'new')", 2),
        update.formatted("JSON_SET(doc, '$.a[last-1]', TRUE)", 3),
        update.formatted("JSON_REMOVE(doc, '$.a[0]', '$.z')", 4),
        update.formatted("JSON_SET(doc, '$.y', 1, '$.a[9]', 3)", 5),
        update.formatted("JSON_REMOVE(doc, '$.a[last]'), other = '[3]'", 6),
        update.formatted("JSON_SET(doc, '$.y', 2), id = 70", 7));
    assertThat(
            database.rows(
                "SHOW BINLOG EVENTS IN '"
                    + StringUtils.substringBefore(
                        Iterables.getLast(database.rows("SHOW BINARY LOGS")), '|')
                    + "'"))
        .anyMatch(event -> event.contains("Update_rows_partial"));
  }
}
