package io.penstock.connector.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.penstock.contract.TargetContract;
import io.penstock.storage.Storage;
import io.penstock.testing.ParquetGlob;
import io.penstock.testing.RandomNested;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParquetContractTest extends TargetContract {
  @Override
  protected String descriptorLines() {
    return "target: {type: parquet, path: out}";
  }

  @Override
  protected List<String> rows(String table, String... columns) {
    return glob(table, "SELECT " + String.join(", ", columns) + " FROM FILES");
  }

  private Path folder(String table) {
    return project.folder().resolve("out").resolve(table);
  }

  private List<String> glob(String table, String query) {
    return ParquetGlob.rows(folder(table), query);
  }

  private List<String> files(String table) {
    return Lists.transform(new Storage(folder(table).toString()).list("**"), Storage.Entry::name);
  }

  /** Enough rows for several pages, and for a dictionary to overflow after some of them. */
  @Test
  void workersWriteEveryTypeWithIdsAndTrueStatistics() {
    source.execute(
        """
        CREATE TABLE t AS SELECT n AS id, n * -3000000000 AS big, CASE WHEN n % 7 > 0 THEN n % 3 = 0 END AS flag, (n / 8.0)::real AS single,
          CASE WHEN n = 5 THEN 'NaN' ELSE n / -4.0 END::float8 AS twice, ((n - 30000) / 100.0)::numeric(9,2) AS small, (n * -1000000.01)::numeric(18,2) AS medium,
          CASE WHEN n % 5 > 0 THEN (n - 30000) * 12345678901234.123 END::numeric(25,3) AS large, CASE WHEN n < 45000 THEN repeat('é', n % 9) ELSE md5(n::text) END AS label,
          md5(n::text)::uuid AS code, int4send(-n) AS raw, date '1960-01-01' + n AS day, time '00:00' + n * interval '1 s' AS clock,
          timestamp '1969-12-31 23:00' + n * interval '1 s' AS wall, timestamptz '2024-03-10 06:00Z' + n * interval '1 s' AS moment, NULL::text AS nothing,
          CASE n % 4 WHEN 0 THEN NULL WHEN 1 THEN '{}' ELSE ARRAY[n, NULL, -n] END AS list
        FROM generate_series(1, 60000) n""");
    project.reading(source, "{from: t, chunks: {count: 1}}").load();
    String plain =
        "id, big, flag::text, small::text, medium::text, large::text, label, code::text, day::text, clock::text, wall::text, nothing";
    assertThat(
            glob(
                "t",
                "SELECT "
                    + plain
                    + ", (single * 8)::int, lower(hex(raw)), epoch(moment)::bigint, len(list), list[2], list[3] FROM FILES ORDER BY id"))
        .isEqualTo(
            source.rows(
                "SELECT "
                    + plain
                    + ", (single * 8)::int, encode(raw, 'hex'), extract(epoch FROM moment)::bigint, cardinality(list), list[2], list[3] FROM t ORDER BY id"));
    assertThat(
            glob(
                "t",
                "SELECT COUNT(*) FILTER (twice = id / -4), COUNT(*) FILTER (isnan(twice)) FROM FILES"))
        .containsExactly("59999|1");
    assertThat(glob("t", "SELECT created_by[:8] FROM parquet_file_metadata(FILES)"))
        .containsOnly("penstock");
    assertThat(glob("t", "SELECT name FROM parquet_schema(FILES) WHERE field_id IS NULL"))
        .containsOnly("table", "list");
    for (String column :
        List.of(
            "id", "big", "flag", "single", "small", "medium", "large", "label", "code", "day",
            "wall", "nothing")) {
      assertThat(
              glob(
                  "t",
                  "SELECT stats_min_value, stats_max_value, stats_null_count FROM parquet_metadata(FILES) WHERE path_in_schema = '"
                      + column
                      + "'"))
          .as(column)
          .isEqualTo(
              glob(
                  "t",
                  "SELECT MIN(%1$s)::text, MAX(%1$s)::text, COUNT(*) - COUNT(%1$s) FROM (SELECT * FROM FILES ORDER BY random())"
                      .formatted(column)));
    }
    project.command("verify").succeeded();
  }

  @Test
  void appendsWithoutTouchingEarlierFilesUntilAColumnIsAdded() {
    givenItems(3);
    project.reading(source, "{from: items, cursor: id, mode: append}").load();
    List<String> first = files("items");
    source.execute("INSERT INTO items VALUES (4, 'd')");
    project.load();
    assertThat(files("items")).hasSize(2).containsAll(first);
    source.execute("ALTER TABLE items ADD size int", "INSERT INTO items VALUES (5, 'e', 50)");
    project.load();
    assertThat(rows("items", "*"))
        .containsExactlyInAnyOrderElementsOf(source.rows("SELECT * FROM items"));
  }

  /** Only a shard that overlaps the table is matched against it, and so written by DuckDB. */
  @ParameterizedTest
  @ValueSource(strings = {"PRIMARY KEY", "NOT NULL"})
  void workersWriteAnAppendToATableThatHasRows(String constraint) {
    source.execute("CREATE TABLE t (id int " + constraint + ")", "INSERT INTO t VALUES (1), (2)");
    project.reading(source, "{from: t, mode: append, cursor: id, chunks: {count: 4}}").load();
    source.execute("INSERT INTO t SELECT generate_series(3, 4000)", "ANALYZE t");
    assertThat(project.load().rowsInserted()).isEqualTo(3998);
    assertThat(glob("t", "SELECT COUNT(*), COUNT(DISTINCT id) FROM FILES"))
        .containsExactly("4000|4000");
    assertThat(
            glob(
                "t",
                "SELECT SUM(num_rows) > 2500 FROM parquet_file_metadata(FILES) WHERE created_by LIKE 'penstock%'"))
        .containsExactly("true");
  }

  @ParameterizedTest
  @CsvSource({
    "1h, hour, YYYY-MM-DD-HH24",
    "1d, day, YYYY-MM-DD",
    "1mo, month, YYYY-MM",
    "1y, year, YYYY"
  })
  void putsEachRowInItsPartitionOnBothPaths(String every, String period, String format) {
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, tags text[], at timestamptz)",
        "INSERT INTO t VALUES (1, '{a}', '1969-12-31 23:59:59.9Z'), (2, NULL, '1970-01-01Z'), (3, '{}', NULL), (4, '{b,c}', '2024-02-29 23:30-02')");
    project
        .reading(
            source,
            "{from: t, cursor: id, mode: append, partition_by: {column: at, every: " + every + "}}")
        .load();
    source.execute("INSERT INTO t SELECT id + 4, tags, at FROM t");
    project.load();
    assertThat(
            glob(
                "t",
                "SELECT id, parse_filename(parse_dirpath(filename)) FROM read_parquet(FILES, filename = true)"))
        .containsExactlyInAnyOrderElementsOf(
            source.rows(
                "SELECT id, 'at_%s=' || COALESCE(to_char(at AT TIME ZONE 'UTC', '%s'), '__HIVE_DEFAULT_PARTITION__') FROM t"
                    .formatted(period, format)));
  }

  @Test
  void writesOneFileForEachPartitionOfRowsThatDoNotFitInMemory() {
    source.execute(
        "CREATE TABLE t AS SELECT n AS id, repeat('x', 1000) AS filler, date '2024-01-01' + n % 3 AS day FROM generate_series(1, 40000) n");
    project.reading(source, "{from: t, chunks: {count: 1}, partition_by: day}").load();
    assertThat(files("t")).hasSize(3);
    assertThat(glob("t", "SELECT COUNT(DISTINCT id), COUNT(*), bool_and(day = day_day) FROM FILES"))
        .containsExactly("40000|40000|true");
  }

  /**
   * A keyed append reads the workers' Parquet back, and a computed column makes them write Avro.
   */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void randomNestedValuesAreTheSameOnEveryPath(long seed) throws IOException {
    new RandomNested(seed).write(project.folder().resolve("t.avro"));
    project
        .reading(
            "type: files, url: .",
            "{from: t.avro, to: direct}",
            "{from: t.avro, to: reread, mode: append, key: id}",
            "{from: t.avro, to: computed, compute: {one: '1'}}")
        .run()
        .succeeded();
    String values = "SELECT CAST(COLUMNS('^(id|c[0-9]+)$') AS VARCHAR) FROM FILES ORDER BY id";
    assertThat(glob("direct", values))
        .isNotEmpty()
        .isEqualTo(glob("computed", values))
        .isEqualTo(glob("reread", values));
    String writer = "SELECT created_by[:6] FROM parquet_file_metadata(FILES)";
    assertThat(glob("direct", writer)).containsOnly("pensto");
    assertThat(glob("reread", writer)).containsOnly("DuckDB");
  }

  @Test
  void refusesWhatOnlyIcebergCanDo() {
    givenItems(1);
    for (String options : List.of("mode: merge", "mode: history", "partition_by: name")) {
      project
          .reading(source, "{from: items, " + options + "}")
          .run()
          .failed(options.startsWith("mode") ? "type: iceberg" : "takes a date or a timestamp");
    }
    project.write(
        "sources: {shop: {%s, streams: [items]}}\ntransforms: {x: {mode: merge, key: id, sql: 'SELECT id FROM {items}'}}"
            .formatted(source.keys()));
    project.run().failed("type: iceberg");
  }

  @Test
  void rejectsATimeThatParquetCannotHold() {
    source.execute("CREATE TABLE t AS SELECT timestamp 'infinity' AS ends");
    project.reading(source, "t").run().failed("column ends", "types: {ends: text}");
    project
        .reading(source, "{from: t, types: {ends: text}, compute: {again: 'ends::timestamp'}}")
        .run()
        .failed("column again", "infinity");
  }

  @Test
  void leavesOtherFilesAloneAndNoticesMissingOnes() throws IOException {
    givenItems(100);
    Path other =
        Files.writeString(Files.createDirectories(folder("items")).resolve("a.parquet"), "mine");
    project
        .reading(source, "{from: items, cursor: id, mode: append, chunks: {count: 2}}")
        .run()
        .failed("a.parquet");
    Path notes = Files.move(other, other.resolveSibling("notes.txt"));
    project.load();
    Files.delete(
        folder("items").resolve(Iterables.find(files("items"), name -> name.endsWith(".parquet"))));
    project.run().failed("is missing", "--full-refresh");
    project.load("--full-refresh");
    assertItemsEqualSource();
    assertThat(notes).exists();
    FileUtils.deleteDirectory(folder("items").toFile());
    project.load();
    assertItemsEqualSource();
  }

  @Test
  void runsChecksTransformsAndEveryCommand() {
    givenItems(10);
    project.write(
        "sources: {shop: {%s, streams: [{from: items, cursor: id, mode: append, checks: {not_null: name}}]}}\ntransforms: {total: 'SELECT SUM(id) AS n FROM {items}'}"
            .formatted(source.keys()));
    project.run().succeeded();
    assertThat(rows("total", "n")).containsExactly("55");
    project.command("verify", "--select", "items").succeeded();
    assertThat(project.command("status").succeeded().out()).contains("\"position\":\"10\"");
    assertThat(project.command("sql", "SELECT MAX(name) FROM items").succeeded().out())
        .contains("item 9");
    Path report = project.folder().resolve("report.html");
    project.command("report", "--out", report.toString()).succeeded();
    assertThat(report).content().contains("items", "total");
    source.execute("INSERT INTO items VALUES (11, NULL)");
    project.run().failed("not_null: name");
    project.command("erase", "--select", "items", "--where", "id > 2", "--yes").succeeded();
    assertThat(rows("items", "id")).containsExactlyInAnyOrder("1", "2");
    project.command("drop", "--select", "total", "--yes").succeeded();
    assertThat(folder("total")).doesNotExist();
  }
}
