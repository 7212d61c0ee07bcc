package io.penstock.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.model.result.StreamResult;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Finding deletes and differences by the sums of key ranges, on a target that runs SQL. */
public abstract class KeyRangesContract extends WarehouseTests {
  private static final int ROWS = 3000;

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "a bigint; (n - 1500) * 3000000000000000; mode: merge",
        "a int, b int; n / 3, n % 3; cursor: n",
        "a uuid; md5(n::text)::uuid; mode: history",
        "a text, b date; 'é\"' || n % 100, DATE '2024-01-01' + n / 100; cursor: n"
      })
  void readsKeysOnlyWhereARangeDiffers(String key, String values, String options) {
    stream(options + ", deletes: hard, chunks: {count: 2}");
    String insert = "INSERT INTO t SELECT " + values + ", n FROM generate_series(%s, %s) n";
    after(
        "CREATE TABLE t (%s, n int, PRIMARY KEY (%s))"
            .formatted(key, key.contains(",") ? "a, b" : "a"),
        insert.replace("%s, %s", "1, " + ROWS));

    StreamResult grown = after(insert.replace("%s, %s", "3001, 3010"));
    assertCounts(grown, 10, 0, 0);
    assertThat(keysRead()).isZero();

    StreamResult shrunk =
        after("DELETE FROM t WHERE n IN (1, 1500, 2999)", insert.replace("%s, %s", "3011, 3011"));
    assertCounts(shrunk, 1, 0, 3);
    assertThat(keysRead()).isBetween(1L, ROWS / 10L);
    assertThat(
            project.rows(
                "SELECT n FROM t"
                    + (options.contains("history") ? " WHERE _penstock_valid_to IS NULL" : "")))
        .containsExactlyInAnyOrderElementsOf(source.rows("SELECT n FROM t"));
  }

  /** In all loads so far. */
  private long keysRead() {
    return Long.parseLong(
        project.value(
            "SELECT COALESCE(SUM(rows_read), 0) FROM _penstock_chunks WHERE role = 'keys'"));
  }

  @Test
  void rowsThatTheTableLacksHideNoDeletes() {
    stream("cursor: id, deletes: hard, chunks: {count: 2}");
    after("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t SELECT generate_series(1, 3000)");
    project.rows("DELETE FROM t WHERE id IN (2, 3)");

    assertCounts(after("DELETE FROM t WHERE id IN (1, 4)"), 0, 0, 2);
  }

  @ParameterizedTest
  @CsvSource({"merge, 3000, 2", "history, 40, 1"})
  void withNoCursorRowsDeletedFromTheTableComeBack(String mode, int rows, int chunks) {
    stream("mode: " + mode + ", deletes: hard, chunks: {count: " + chunks + "}");
    after(
        "CREATE TABLE t (id int PRIMARY KEY, n int)",
        "INSERT INTO t SELECT generate_series(1, " + rows + ")");
    project.rows("DELETE FROM t WHERE id IN (2, 3, 30)");

    assertCounts(after("DELETE FROM t WHERE id = 1", "UPDATE t SET n = 1 WHERE id = 4"), 3, 1, 1);
    assertCounts(after(), 0, 0, 0);
  }

  @Test
  void aLoadOfEveryRowNeedsNoScanOfTheKeys() {
    stream("mode: merge, deletes: hard, chunks: {count: 2}");
    after("CREATE TABLE t (id text PRIMARY KEY)", "INSERT INTO t SELECT generate_series(1, 3000)");

    assertCounts(
        after(
            "DELETE FROM t WHERE id IN ('1', '2000')",
            "ALTER TABLE t ADD n int DEFAULT 1",
            "ANALYZE t"),
        0,
        2998,
        2);
    assertThat(keysRead()).isZero();
  }

  @Test
  void verifyReadsOnlyTheRangesThatDiffer() {
    stream("mode: merge, deletes: hard, chunks: {count: 2}");
    after(
        "CREATE TABLE t (id int PRIMARY KEY, a text, b char(3), amount numeric(9,2), ok boolean, day date, at timestamptz, local timestamp, u uuid)",
        "INSERT INTO t SELECT n, CASE WHEN n % 5 > 0 THEN 'é|\"' || n END, 'x', n / 4.0 - 1, n % 2 = 0, DATE '2024-01-01' + n, to_timestamp(n * 1000.25), to_timestamp(n), md5(n::text)::uuid FROM generate_series(1, 3000) n");
    StreamResult equal = project.command("verify").succeeded().stream();
    assertThat(equal.rowsRead()).isZero();
    assertThat(List.of(equal.comparison().sourceRows(), equal.comparison().targetRows()))
        .containsOnly((long) ROWS);

    project.rows("UPDATE t SET a = '' WHERE id = 5");
    project.rows("UPDATE t SET amount = amount + 0.01 WHERE id = 1500");
    project.rows("DELETE FROM t WHERE id = 2000");
    source.execute("DELETE FROM t WHERE id = 2999");
    StreamResult wrong = project.command("verify").failed().stream();
    assertThat(wrong.rowsRead()).isBetween(1L, ROWS / 10L);
    assertThat(wrong.comparison().sourceRows()).isEqualTo(ROWS - 1);

    assertCounts(project.command("verify", "--repair").succeeded().stream(), 3, 0, 1);
    assertThat(project.command("verify").succeeded().stream().rowsRead()).isZero();
  }
}
