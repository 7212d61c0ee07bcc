import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Reads changes with Debezium's embedded engine, and neither converts nor keeps them. Arguments:
 * the port, a slot, how many changes there are, and `tuned` or `default`.
 */
public final class DebeziumDrain {
  public static void main(String[] arguments) {
    Properties settings = new Properties();
    settings.put("name", "peer");
    settings.put("topic.prefix", "peer");
    settings.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
    settings.put("offset.storage", "org.apache.kafka.connect.storage.MemoryOffsetBackingStore");
    settings.put("database.hostname", "127.0.0.1");
    settings.put("database.port", arguments[0]);
    settings.put("database.user", "postgres");
    settings.put("database.password", "");
    settings.put("database.dbname", "postgres");
    settings.put("plugin.name", "pgoutput");
    settings.put("slot.name", arguments[1]);
    settings.put("publication.name", "peer");
    settings.put("snapshot.mode", "no_data");
    settings.put("tombstones.on.delete", "false");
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
}
