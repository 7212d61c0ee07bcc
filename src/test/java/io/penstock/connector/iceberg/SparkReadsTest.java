package io.penstock.connector.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.contract.WarehouseTests;
import io.penstock.google.LoopbackApi;
import io.penstock.model.result.StreamResult;
import io.penstock.storage.Storage;
import io.penstock.testing.ParquetGlob;
import io.penstock.testing.Project;
import io.penstock.testing.Spark;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Spark reads and maintains what Penstock has written. */
class SparkReadsTest extends WarehouseTests {
  private String catalog;

  @Override
  protected String descriptorLines() {
    return "target: {type: iceberg, path: lake, keep_snapshots: 5}";
  }

  @BeforeEach
  void createTable() {
    catalog =
        Spark.catalog(
            Map.of("type", "hadoop", "warehouse", project.folder().resolve("lake").toString()));
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n serial, name text, amount numeric(9,2), day date)",
        "INSERT INTO t (id, name, amount, day) SELECT i, 'row ' || i, i / 4.0, date '2024-01-30' + i % 4 FROM generate_series(1, 100) i");
  }

  /** In the statement, {@code @} stands for the catalog. */
  @CanIgnoreReturnValue
  private List<String> spark(String sql) {
    return Spark.rows(sql.replace("@", catalog));
  }

  private void assertSparkSeesTheSource(String columns, String filter) {
    assertThat(spark("SELECT " + columns + " FROM @.default.t " + filter))
        .containsExactlyInAnyOrderElementsOf(
            source.rows("SELECT " + columns + " FROM t " + filter));
  }

  private List<String> files(String glob) {
    return Lists.transform(
        new Storage(project.folder().resolve("lake/default/t").toString()).list(glob),
        Storage.Entry::name);
  }

  @Test
  void readsEveryTypeFromWorkersAndFromMerges() {
    source.execute(
        "CREATE TYPE pair AS (a int, b text[])",
        "ALTER TABLE t ADD big numeric(25,3) DEFAULT -1234567890123456789.125, ADD flag bool DEFAULT true, ADD ratio float8 DEFAULT 0.5, ADD code uuid DEFAULT 'f0000000-0000-0000-0000-00000000000a',"
            + " ADD raw bytea DEFAULT '\\x00ff', ADD wall timestamp DEFAULT '1969-12-31 23:59:59.999999', ADD moment timestamptz DEFAULT '2024-01-01 01:00+01', ADD doc jsonb DEFAULT '[1]',"
            + " ADD pairs pair[] DEFAULT ARRAY[(1, '{x,NULL}')::pair, NULL, (NULL, '{}')::pair], ADD span interval DEFAULT '1 day'",
        "COMMENT ON COLUMN t.name IS 'Who it is'");
    stream("cursor: n").load();
    after("UPDATE t SET n = DEFAULT WHERE id <= 2");
    assertThat(
            spark(
                "SELECT big, flag, ratio, code, hex(raw), string(wall), string(moment), doc, to_json(pairs), span, COUNT(*) FROM @.default.t GROUP BY ALL"))
        .containsExactly(
            "-1234567890123456789.125|true|0.5|f0000000-0000-0000-0000-00000000000a|00FF|1969-12-31 23:59:59.999999|2024-01-01 00:00:00|[1]|[{\"a\":1,\"b\":[\"x\",null]},null,{\"b\":[]}]|1 day|100");
    assertThat(spark("DESCRIBE @.default.t")).contains("name|string|Who it is");
    assertThat(spark("SELECT COUNT(*) FROM @.default.t WHERE big < 0 AND name >= 'row 99'"))
        .containsExactly("1");
  }

  @Test
  void readsMergesDeletesAndChangesOfColumnsAndPartitions() {
    stream("cursor: n, deletes: hard, partition_by: day").load();
    after(
        "UPDATE t SET n = DEFAULT, day = day + 40 WHERE id IN (1, 2)",
        "DELETE FROM t WHERE id = 3");
    after("UPDATE t SET n = DEFAULT, day = NULL WHERE id = 5", "DELETE FROM t WHERE id = 7");
    assertSparkSeesTheSource("*", "");
    assertSparkSeesTheSource("*", "WHERE day = DATE '2024-01-31'");
    assertThat(spark("SELECT DISTINCT content FROM @.default.t.files")).containsOnly("0", "1");

    List<String> before = files("data/**");
    stream("cursor: n, deletes: hard, partition_by: {column: day, every: 1mo}");
    after(
        "ALTER TABLE t ADD extra text, ALTER id TYPE bigint, ALTER amount TYPE numeric(20,2)",
        "INSERT INTO t (id, extra, day) VALUES (5000000000, 'new', '2024-02-01')");
    assertSparkSeesTheSource("*", "");
    assertSparkSeesTheSource("*", "WHERE day >= DATE '2024-02-01'");
    assertThat(spark("SELECT file_path FROM @.default.t.data_files"))
        .anyMatch(file -> before.stream().anyMatch(file::endsWith));

    after(
        "ALTER TABLE t ALTER amount TYPE numeric(22,4), ALTER day TYPE timestamp",
        "UPDATE t SET n = DEFAULT, amount = 0.0001 WHERE id = 9");
    assertSparkSeesTheSource("id, n, amount, extra", "WHERE day >= '2024-02-01'");
    assertThat(spark("SELECT COUNT(*) FROM @.default._penstock_loads")).containsExactly("5");

    source.execute("ALTER TABLE t DROP name, DROP day");
    stream("mode: replace").load("--full-refresh");
    assertSparkSeesTheSource("*", "");
  }

  @Test
  void staysSmallOverManyMergesAndErasesForGood() {
    stream("cursor: n").load();
    for (int i = 1; i <= 26; i++) {
      after("UPDATE t SET n = DEFAULT, name = name || '.' WHERE id IN (%s, 100)".formatted(i));
    }
    assertSparkSeesTheSource("*", "");
    assertThat(spark("SELECT file_path FROM @.default.t.files")).hasSizeLessThan(20);
    assertThat(spark("SELECT operation FROM @.default.t.snapshots")).hasSizeBetween(2, 7);
    assertThat(files("data/*"))
        .hasSameSizeAs(spark("SELECT DISTINCT file_path FROM @.default.t.all_files"));
    assertThat(files("metadata/v*.json")).hasSize(21);

    project.command("erase", "--select", "t", "--where", "id = 100", "--yes").succeeded();
    assertThat(
            ParquetGlob.rows(
                project.folder().resolve("lake/default/t/data"),
                "SELECT COUNT(*), MAX(id) FROM FILES"))
        .containsExactly("99|99");
    assertSparkSeesTheSource("*", "WHERE id < 100");
  }

  @Test
  void keepsThePositionAndOthersFilesWhenSparkMaintainsTheTable() {
    stream("cursor: n, chunks: {count: 3}").load();
    after("UPDATE t SET n = DEFAULT WHERE id = 1");
    spark(
        "CALL @.system.rewrite_data_files(table => 'default.t', options => map('rewrite-all', 'true'))");
    spark(
        "CALL @.system.expire_snapshots(table => 'default.t', older_than => TIMESTAMP '2999-01-01', retain_last => 1)");
    List<String> theirSnapshots =
        spark(
            "SELECT snapshot_id FROM @.default.t.snapshots WHERE summary['penstock.state'] IS NULL");
    assertThat(spark("SELECT snapshot_id FROM @.default.t.snapshots"))
        .hasSize(1)
        .isEqualTo(theirSnapshots);
    List<String> theirFiles =
        files("**").stream()
            .filter(file -> file.matches(".*(avro|parquet)") && !file.contains("/penstock-"))
            .toList();
    for (int i = 2; i <= 9; i++) {
      StreamResult merge = after("UPDATE t SET n = DEFAULT WHERE id = " + i);
      assertThat(merge.rowsRead()).isLessThan(100);
      assertCounts(merge, 0, 1, 0);
    }
    assertSparkSeesTheSource("*", "");
    project.load("--full-refresh");
    assertThat(spark("SELECT snapshot_id FROM @.default.t.snapshots")).containsAll(theirSnapshots);
    assertThat(files("**")).containsAll(theirFiles);
  }

  @Test
  void followsARollbackARenameAndAnotherEnginesDeletes() {
    stream("cursor: n").load();
    String first = spark("SELECT snapshot_id FROM @.default.t.snapshots").get(0);
    after("INSERT INTO t (id) VALUES (101)");
    spark("CALL @.system.rollback_to_snapshot('default.t', " + first + ")");
    assertCounts(project.load(), 1, 0, 0);

    spark("ALTER TABLE @.default.t SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')");
    spark("DELETE FROM @.default.t WHERE id IN (4, 6)");
    project.command("verify").failed();
    project.command("verify", "--repair").succeeded();
    after("UPDATE t SET n = DEFAULT WHERE id = 8");
    assertSparkSeesTheSource("*", "");

    spark("ALTER TABLE @.default.t RENAME COLUMN name TO label");
    spark("ALTER TABLE @.default.t ADD COLUMN name string");
    assertRows("MAX(label), MAX(name)", "row 99|NULL");
  }

  @Test
  void refusesToContinueChildTablesAfterARollback() {
    source.execute("ALTER TABLE t ADD tags int[] DEFAULT '{1}'");
    stream("cursor: n, unnest: tags").run().succeeded();
    String first = spark("SELECT snapshot_id FROM @.default.t.snapshots").get(0);
    source.execute("INSERT INTO t (id) VALUES (101)");
    project.run().succeeded();
    spark("CALL @.system.rollback_to_snapshot('default.t', " + first + ")");
    project.run().failed("rolled back", "--full-refresh");
    project.run("--full-refresh").succeeded();
    project.run().succeeded();
    assertThat(spark("SELECT COUNT(*) FROM @.default.t__tags")).containsExactly("101");
  }

  @Test
  void sharesAJdbcCatalog() {
    String uri = "jdbc:sqlite:" + project.folder().resolve("catalog.db");
    Path warehouse = project.folder().resolve("warehouse");
    project =
        new Project(project.folder())
            .with(
                "target: {type: iceberg, path: warehouse, catalog: {type: jdbc, uri: '%s'}}"
                    .formatted(uri));
    stream("mode: history, cursor: n").load();
    after("UPDATE t SET n = DEFAULT, name = 'new' WHERE id = 1");
    // A JDBC catalog stores each table under the catalog's name.
    Spark.catalog(
        "penstock", Map.of("type", "jdbc", "uri", uri, "warehouse", warehouse.toString()));
    assertThat(
            Spark.rows(
                "SELECT name, _penstock_valid_to IS NULL FROM penstock.default.t WHERE id = 1"))
        .containsExactlyInAnyOrder("row 1|false", "new|true");
  }

  @Test
  void survivesConflictsAndUnknownOutcomesInARestCatalog() {
    try (RestCatalogServer server = new RestCatalogServer(project.folder())) {
      catalog =
          Spark.catalog(
              Map.of(
                  "type",
                  "rest",
                  "uri",
                  server.url(),
                  "io-impl",
                  "org.apache.iceberg.hadoop.HadoopFileIO",
                  "rest-metrics-reporting-enabled",
                  "false"));
      project =
          new Project(project.folder())
              .with(
                  "target: {type: iceberg, keep_snapshots: 2, catalog: {type: rest, uri: '%s'}}"
                      .formatted(server.url()));
      Predicate<LoopbackApi.Request> commits =
          request ->
              request.method().equals("POST")
                  && request.uri().getPath().endsWith("/tables/t")
                  && request.text().contains("penstock.state");
      stream("cursor: n, partition_by: day").load();

      server.loseNextReply(commits);
      assertCounts(
          after("UPDATE t SET n = DEFAULT WHERE id = 1", "INSERT INTO t (id) VALUES (101)"),
          1,
          1,
          0);
      server.refuseNext(commits, new LoopbackApi.Refusal(500, "internal", "Nothing was stored."));
      assertCounts(
          after("ALTER TABLE t ADD extra int", "UPDATE t SET n = DEFAULT WHERE id = 2"), 0, 1, 0);
      assertThat(server.pendingFaults()).isZero();

      // The rival rewrites the file to which the merge's delete points.
      AtomicBoolean raced = new AtomicBoolean();
      server.refuseNext(
          request -> {
            if (commits.test(request) && !raced.getAndSet(true)) {
              spark(
                  "CALL @.system.rewrite_data_files(table => 'default.t', options => map('rewrite-all', 'true'))");
            }
            return false;
          },
          null);
      assertCounts(after("UPDATE t SET n = DEFAULT WHERE id = 3"), 0, 1, 0);
      assertThat(raced).isTrue();
      assertSparkSeesTheSource("*", "");
      assertThat(project.value("SELECT COUNT(*) FROM _penstock_loads")).isEqualTo("4");
    }
  }
}
