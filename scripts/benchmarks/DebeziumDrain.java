import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Reads changes with Debezium's embedded engine, and neither converts nor keeps them. Arguments:
 * the port, where to start, how many changes there are, and `tuned`, `default` or `prepare`.
 *
 * <p>PostgreSQL starts at a slot. MariaDB starts at a folder, in which `prepare` has saved the
 * offset and the schema after a snapshot.
 */
public final class DebeziumDrain {
  public static void main(String[] arguments) {
    Properties settings = new Properties();
    settings.put("name", "peer");
    settings.put("topic.prefix", "peer");
    settings.put("database.hostname", "127.0.0.1");
    settings.put("database.port", arguments[0]);
    settings.put("database.password", "");
    settings.put("tombstones.on.delete", "false");
    if (Files.isDirectory(Path.of(arguments[1]))) {
      readMariaDb(settings, arguments[1]);
    } else {
      readPostgres(settings, arguments[1]);
    }
    boolean prepares = arguments[3].equals("prepare");
    if (prepares) {
      settings.put("offset.flush.interval.ms", "0");
    }
    if (arguments[3].equals("tuned")) {
      settings.put("poll.interval.ms", "10");
      settings.put("max.batch.size", "8192");
      settings.put("max.queue.size", "32768");
    }
    AtomicLong left = new AtomicLong(Long.parseLong(arguments[2]));
    DebeziumEngine.create(Connect.class)
        .using(settings)
        .notifying(
            (changes, committer) -> {
              if (prepares) {
                committer.markProcessed(changes.get(changes.size() - 1));
                committer.markBatchFinished();
              }
              if (left.addAndGet(-changes.size()) <= 0) {
                Runtime.getRuntime().halt(left.get() == 0 ? 0 : 1);
              }
            })
        .using(
            (success, message, error) -> {
              System.err.println(message + " " + error);
              Runtime.getRuntime().halt(1);
            })
        .build()
        .run();
  }

  private static void readPostgres(Properties settings, String slot) {
    settings.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
    settings.put("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore");
    settings.put("database.user", "postgres");
    settings.put("database.dbname", "postgres");
    settings.put("plugin.name", "pgoutput");
    settings.put("slot.name", slot);
    settings.put("publication.name", "peer");
    settings.put("snapshot.mode", "no_data");
  }

  private static void readMariaDb(Properties settings, String folder) {
    settings.put("connector.class", "io.debezium.connector.mariadb.MariaDbConnector");
    settings.put("offset.storage", "org.apache.kafka.connect.storage.FileOffsetBackingStore");
    settings.put("offset.storage.file.filename", folder + "/offsets");
    settings.put("schema.history.internal", "io.debezium.storage.file.history.FileSchemaHistory");
    settings.put("schema.history.internal.file.filename", folder + "/schemas");
    settings.put("schema.history.internal.store.only.captured.tables.ddl", "true");
    settings.put("include.schema.changes", "false");
    settings.put("database.user", "root");
    settings.put("database.server.id", "99");
    settings.put("table.include.list", "bench.items");
  }
}
