package io.penstock.runners;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.cli.Main;
import io.penstock.google.FakeBigQuery;
import io.penstock.google.FakeGcs;
import io.penstock.testing.AvroTables;
import io.penstock.testing.Debezium;
import io.penstock.testing.Engine;
import io.penstock.testing.Kafka;
import io.penstock.testing.ParquetGlob;
import io.penstock.testing.Postgres;
import io.penstock.testing.Project;
import io.penstock.testing.Ran;
import io.penstock.testing.TestDatabase;
import io.penstock.testing.WriteLoad;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.Driver;

/** The graph on a real Flink cluster, from a real PostgreSQL. */
class FlinkClusterTest {
  private static final int ROWS = 24_000;
  private static final int MAX_PARALLEL = 3;

  @TempDir static Path clusterFolder;
  @AutoClose private static Jvms jvms;
  private static FlinkCluster cluster;
  private static TestDatabase source;
  private static final Map<String, Jvms.Program> TASK_MANAGERS = new HashMap<>();

  /** Reading one row in the middle of {@code gated} waits for a lock that a test may hold. */
  @BeforeAll
  static void startCluster() throws Exception {
    source =
        Postgres.newDatabase()
            .execute(
                "CREATE TABLE items (id int PRIMARY KEY, name text, price decimal(12,2), seen timestamptz)",
                "INSERT INTO items SELECT n, md5(n::text), n / 8.0, timestamptz '2024-01-01Z' + n * interval '1 s' FROM generate_series(1, "
                    + ROWS
                    + ") n",
                "CREATE FUNCTION gate(id int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN IF id = 15500 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN id; END'",
                "CREATE VIEW gated AS SELECT id, repeat(name, 10) AS name, gate(id) AS passed FROM items",
                "ANALYZE");
    jvms = new Jvms("flink");
    cluster = new FlinkCluster(jvms, clusterFolder);
    addTaskManager("token=first");
    addTaskManager("token=second");
    cluster.awaitTaskManagers(2);
  }

  private static void addTaskManager(String name) throws IOException {
    TASK_MANAGERS.put(name, cluster.addTaskManager(environment(name)));
  }

  /** Each JVM resolves what looks like a secret itself, so the server can tell the JVMs apart. */
  private static Map<String, String> environment(String name) {
    return Map.of("SHOP_PASSWORD", TestDatabase.PASSWORD, "JVM_NAME", name);
  }

  private static Jvms.Program launch(Project project, List<String> options, String... streams)
      throws IOException {
    project.reading(
        source.keys().replace(TestDatabase.PASSWORD, "\"${env:SHOP_PASSWORD}\"")
            + ", properties: {ApplicationName: \"${env:JVM_NAME}\"}, driver: "
            + driver()
            + ", max_parallel: "
            + MAX_PARALLEL,
        streams);
    List<String> arguments =
        new ArrayList<>(
            List.of(Main.class.getName(), "run", project.file().toString(), "--json", "--"));
    arguments.addAll(cluster.beamOptions(4));
    arguments.addAll(options);
    Map<String, String> environment = new HashMap<>(environment("token=launcher"));
    environment.put("LAUNCHER_ONLY", "not on the workers");
    return jvms.java(environment, arguments);
  }

  /** The bundled driver, named as a user's own would be. */
  private static String driver() {
    return Driver.class.getProtectionDomain().getCodeSource().getLocation().getPath();
  }

  private static Ran finish(Jvms.Program program) throws Exception {
    return new Ran(program.await(), Files.readString(program.out()), program.errors());
  }

  @Test
  void givesTheLocalResultAndFailsOnlyTheStreamThatFails(@TempDir Path folder) throws Exception {
    String items = "{from: items, chunks: {count: 12}}";
    new Project(folder).with("target: {type: avro, path: local}").reading(source, items).load();
    Project project =
        new Project(folder)
            .with("target: {type: avro, path: \"file://" + folder + "/flink\"}")
            .with("staging: file://" + folder + "/shared");

    Ran ran = finish(launch(project, List.of(), items, "missing")).failed("Cannot load missing");

    assertThat(ran.stream("items").rowsInserted()).isEqualTo(ROWS);
    assertThat(sorted(folder.resolve("flink/items")))
        .hasSize(ROWS)
        .isEqualTo(sorted(folder.resolve("local/items")));
    assertThat(folder.resolve("shared").toFile().list())
        .singleElement()
        .asString()
        .startsWith("penstock.failures.");
  }

  /**
   * The gate holds the first chunk of each lane, so that the later ones are read after the update.
   */
  @Test
  void workersInSeparateJvmsWriteOneSnapshotAsIcebergFiles(@TempDir Path folder) throws Exception {
    source.execute(
        "CREATE TABLE stock AS SELECT n AS id, 'before' AS state FROM generate_series(1, 1200) n",
        "CREATE FUNCTION slow_gate(id int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN IF id % 100 = 50 THEN PERFORM pg_advisory_xact_lock_shared(2); END IF; RETURN id; END'",
        "CREATE VIEW gated_stock AS SELECT id, state, slow_gate(id) AS passed FROM stock");
    Project project =
        new Project(folder)
            .with("target: {type: iceberg, path: \"file://" + folder + "/lake\"}")
            .with("staging: file://" + folder + "/shared");
    String waitingJvms =
        "SELECT DISTINCT application_name FROM pg_stat_activity WHERE wait_event = 'advisory' AND application_name LIKE 'token=%' AND query LIKE '%gated_stock%'";
    Jvms.Program run;
    try (Connection gate = source.begin("SELECT pg_advisory_xact_lock(2)")) {
      run =
          launch(
              project,
              List.of(),
              "{from: gated_stock, chunks: {by: range, column: id, count: 12}}");
      FlinkCluster.await(() -> !run.process().isAlive() || source.rows(waitingJvms).size() > 1);
      assertThat(run.process().isAlive()).as(run.errors()).isTrue();
      source.execute("UPDATE stock SET state = 'after'");
    }
    finish(run).succeeded();

    Path data = folder.resolve("lake/default/gated_stock/data");
    assertThat(ParquetGlob.rows(data, "SELECT created_by[:8] FROM parquet_file_metadata(FILES)"))
        .hasSize(12)
        .containsOnly("penstock");
    assertThat(
            ParquetGlob.rows(
                data, "SELECT state, COUNT(*), COUNT(DISTINCT id) FROM FILES GROUP BY state"))
        .containsExactly("before|1200|1200");
    String holders =
        "SELECT pid FROM pg_stat_activity WHERE application_name LIKE 'penstock % %' AND datname = current_database()";
    FlinkCluster.await(() -> source.rows(holders).isEmpty());
  }

  @Test
  void refusesASecretThatTheWorkersLack(@TempDir Path folder) throws Exception {
    Project project =
        new Project(folder)
            .with("target: {type: avro, path: \"file://" + folder + "/flink\"}")
            .with("staging: file://" + folder + "/shared")
            .with("mask_key: ${env:LAUNCHER_ONLY}");

    finish(launch(project, List.of(), "items")).refused("`mask_key` on line 3", "a worker lacks");

    assertThat(folder.resolve("shared")).isEmptyDirectory();
    assertThat(folder.resolve("flink")).doesNotExist();
  }

  private static List<String> sorted(Path table) {
    return AvroTables.records(table).stream().map(Object::toString).sorted().toList();
  }

  @Test
  void losesAndDoublesNoRowWhenATaskManagerIsKilled(@TempDir Path folder) throws Exception {
    try (FakeGcs gcs = new FakeGcs();
        FakeBigQuery bigQuery = new FakeBigQuery(gcs)) {
      String staging = gcs.newBucket() + "/staging";
      Project project =
          new Project(folder)
              .with(bigQuery.target("flink", ""))
              .with("staging: " + staging)
              .with("transforms: {total: \"SELECT COUNT(*) AS n FROM {gated}\"}");
      String waiting =
          "SELECT application_name FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()";
      Jvms.Program run;
      long killedAt;
      try (Connection gate = source.begin("SELECT pg_advisory_xact_lock(1)")) {
        run =
            launch(
                project,
                gcs.beamOptions(),
                "{from: gated, mode: append, cursor: id, chunks: {by: range, column: id, count: 12}}");
        FlinkCluster.await(() -> !run.process().isAlive() || !source.rows(waiting).isEmpty());
        assertThat(run.process().isAlive()).as(run.errors()).isTrue();
        TASK_MANAGERS.remove(source.rows(waiting).get(0)).process().destroyForcibly().waitFor();
        killedAt = System.currentTimeMillis();
        addTaskManager("token=third");
      }

      finish(run).succeeded();

      project.reading(source, "gated");
      assertThat(project.rows("SELECT * FROM gated ORDER BY id"))
          .isEqualTo(source.rows("SELECT * FROM gated ORDER BY id"));
      assertThat(project.rows("SELECT rows_inserted FROM _penstock_loads"))
          .containsExactlyInAnyOrder("" + ROWS, "1");
      assertThat(project.rows("SELECT n FROM total")).containsExactly("" + ROWS);
      assertThat(
              project.rows(
                  "SELECT DISTINCT finished_at < CAST('"
                      + Instant.ofEpochMilli(killedAt)
                      + "' AS TIMESTAMP) FROM _penstock_chunks"))
          .as("chunks from before the kill, and from after it")
          .containsExactlyInAnyOrder("true", "false");
      assertThat(
              project.rows(
                  "SELECT COUNT(*) FROM _penstock_chunks AS a JOIN _penstock_chunks AS b ON b.started_at <= a.started_at AND a.started_at < b.finished_at GROUP BY a.chunk"))
          .as("chunks that were being read at once")
          .map(Integer::valueOf)
          .isNotEmpty()
          .allMatch(count -> count <= MAX_PARALLEL);
      assertThat(gcs.objects(staging)).isEmpty();
    }
  }

  @Test
  void followsDebeziumThroughKafkaIoAndAKilledTaskManager(@TempDir Path folder) throws Exception {
    TestDatabase database = Postgres.newDatabase();
    try (FakeGcs gcs = new FakeGcs();
        FakeBigQuery bigQuery = new FakeBigQuery(gcs);
        WriteLoad writes = new WriteLoad(database, Engine.POSTGRES);
        Debezium debezium = new Debezium(database)) {
      String topic = Kafka.broker().create(debezium.topic("t"), 1, Map.of());
      Project project =
          new Project(folder)
              .with(bigQuery.target("followed", ""))
              .with("staging: " + gcs.newBucket() + "/staging")
              .with("transforms: {total: 'SELECT SUM(n) AS n FROM {t}'}")
              .reading(Kafka.broker().keys(), "{from: " + topic + ", changes: debezium}");
      List<String> arguments =
          new ArrayList<>(
              List.of(
                  Main.class.getName(), "run", project.file().toString(), "--every", "2s", "--"));
      arguments.addAll(cluster.beamOptions(1));
      arguments.addAll(gcs.beamOptions());
      Jvms.Program launcher = jvms.java(Map.of(), arguments);
      debezium.start(Map.of());
      finish(launcher).succeeded();
      try {
        TASK_MANAGERS.remove(awaitFedLoad()).process().destroyForcibly().waitFor();
        addTaskManager("token=spare");
        awaitFedLoad();
        writes.stop();
        debezium.execute();
        String total = "SELECT SUM(n) FROM ";
        FlinkCluster.await(() -> project.rows(total + "total").equals(database.rows(total + "t")));
        String rows = "SELECT id, n, big FROM t ORDER BY id";
        FlinkCluster.await(() -> project.rows(rows).equals(database.rows(rows)));
      } finally {
        cluster.cancelJobs();
      }
    }
  }

  /** Names a living TaskManager that has loaded messages which KafkaIO gave it. */
  @CanIgnoreReturnValue
  private static String awaitFedLoad() {
    Pattern fed = Pattern.compile(" [1-9]\\d* from the feed");
    List<String> names = new ArrayList<>();
    FlinkCluster.await(
        () -> {
          for (Map.Entry<String, Jvms.Program> manager : TASK_MANAGERS.entrySet()) {
            if (fed.matcher(manager.getValue().errors()).find()) {
              names.add(manager.getKey());
            }
          }
          return !names.isEmpty();
        });
    return names.get(0);
  }
}
