package io.penstock.testing;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Suppliers;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.model.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/**
 * A real connector in a private Kafka Connect, which writes a database's changes to {@link Kafka}.
 */
public final class Debezium implements AutoCloseable {
  private static final int PORT = Programs.freePort();
  private static final Supplier<Path> WORKER = Suppliers.memoize(Debezium::startWorker);
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  private final TestDatabase database;
  private final String prefix = Kafka.newPrefix();
  private final String name;
  private final boolean isPostgres;
  private int marks;

  /** Nothing is captured until {@link #start}. */
  public Debezium(TestDatabase database) {
    this.database = database;
    name = database.url().replaceFirst(".*/", "");
    isPostgres = database.url().contains("postgresql");
    database.execute("CREATE TABLE marks (id int PRIMARY KEY)", "INSERT INTO marks VALUES (0)");
    Kafka.broker().create(topic("marks"), 1, Map.of());
  }

  public String topic(String table) {
    return prefix + "." + (isPostgres ? "public" : name) + "." + table;
  }

  /**
   * Starts with the settings that the manual asks for, and these. Returns once the snapshot has
   * begun.
   */
  @CanIgnoreReturnValue
  public Debezium start(Map<String, String> settings) {
    Map<String, String> all = new HashMap<>();
    all.put(
        "connector.class",
        "io.debezium.connector."
            + (isPostgres ? "postgresql.Postgres" : "mariadb.MariaDb")
            + "Connector");
    all.put("topic.prefix", prefix);
    all.put("database.hostname", "127.0.0.1");
    all.put("database.port", database.url().replaceFirst(".*:(\\d+)/.*", "$1"));
    all.put("database.user", database.owner());
    all.put("database.password", "");
    all.put("poll.interval.ms", "20");
    all.put("skipped.operations", "none");
    all.put("value.converter", "org.apache.kafka.connect.json.JsonConverter");
    all.put("value.converter.replace.null.with.default", "false");
    all.putAll(
        isPostgres
            ? Map.of(
                "database.dbname",
                name,
                "plugin.name",
                "pgoutput",
                "slot.name",
                prefix,
                "slot.drop.on.stop",
                "true")
            : Map.of(
                "database.include.list",
                name,
                // Other tests' databases share the server, and some have DDL that Debezium cannot
                // parse.
                "schema.history.internal.store.only.captured.databases.ddl",
                "true",
                "schema.history.internal.skip.unparseable.ddl",
                "true",
                "database.server.id",
                prefix.replace("test", "100"),
                "schema.history.internal",
                "io.debezium.storage.file.history.FileSchemaHistory",
                "schema.history.internal.file.filename",
                WORKER.get().resolve(prefix).toString()));
    all.putAll(settings);
    HttpResponse<String> answer = call("PUT", "/connectors/" + prefix + "/config", Json.write(all));
    checkState(answer.statusCode() == 201, answer.body());
    awaitMark();
    return this;
  }

  /** Changes the database, and waits until the changes are in their topics. */
  public void execute(String... statements) {
    database.execute(statements);
    database.execute("INSERT INTO marks VALUES (" + ++marks + ")");
    awaitMark();
  }

  /**
   * The worker has one request in flight, so what came before a mark is written with it or sooner.
   */
  private void awaitMark() {
    Programs.await(
        "Debezium to catch up", () -> Kafka.broker().end(topic("marks"), 0) > marks || hasFailed());
  }

  private boolean hasFailed() {
    String status = call("GET", "/connectors/" + prefix + "/status", "").body();
    checkState(!status.contains("FAILED"), status);
    return false;
  }

  @Override
  public void close() {
    call("DELETE", "/connectors/" + prefix, "");
  }

  @CanIgnoreReturnValue
  private static HttpResponse<String> call(String method, String path, String body) {
    Path unused = WORKER.get();
    return send(method, path, body);
  }

  private static HttpResponse<String> send(String method, String path, String body) {
    try {
      return HTTP.send(
          HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + PORT + path))
              .header("Content-Type", "application/json")
              .method(method, HttpRequest.BodyPublishers.ofString(body))
              .build(),
          HttpResponse.BodyHandlers.ofString());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Path startWorker() {
    AtomicReference<Process> running = new AtomicReference<>();
    Path folder = Servers.folder("connect", running);
    try {
      Files.writeString(
          folder.resolve("worker.properties"),
          """
          bootstrap.servers=%s
          listeners=http://127.0.0.1:%d
          plugin.discovery=service_load
          key.converter=org.apache.kafka.connect.json.JsonConverter
          value.converter=org.apache.kafka.connect.json.JsonConverter
          offset.storage.file.filename=offsets
          producer.batch.size=1000000
          producer.max.request.size=100000000
          """
              .formatted(Kafka.broker().address(), PORT));
      Servers.start(
          folder,
          Servers.command(
              "debezium", "org.apache.kafka.connect.cli.ConnectStandalone", "worker.properties"),
          PORT,
          running);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Programs.await("Kafka Connect to start", () -> send("GET", "/health", "").statusCode() == 200);
    return folder;
  }
}
