package io.penstock.format;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.google.common.primitives.Longs;
import io.penstock.schema.Numbers;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where and when an event happened, from the {@code source} block of its envelope.
 *
 * @param log tells apart the logs whose positions cannot be compared
 * @param position sorts as the log does, and is empty where that is not known
 * @param micros since 1970, by the database's clock; 0 if the event has no time
 * @param change the same in both halves of a change of key, and in no other event; null where the
 *     database leaves no value out
 */
public record DebeziumSource(String log, String position, long micros, @Nullable String change) {
  static final DebeziumSource UNKNOWN = new DebeziumSource("", "", 0, null);

  private static final Pattern NUMBERS = Pattern.compile("\\d{1,18}|null");

  /** Reads the object at the parser's token. */
  static DebeziumSource read(JsonParser parser) throws IOException {
    Map<String, String> fields = new HashMap<>();
    for (String name; (name = parser.nextFieldName()) != null; ) {
      if (parser.nextToken().isScalarValue() && parser.currentToken() != JsonToken.VALUE_NULL) {
        fields.put(name, parser.getText());
      }
      parser.skipChildren();
    }
    Function<String, String> text = name -> fields.getOrDefault(name, "");
    String connector = text.apply("connector");
    String position =
        switch (connector) {
          // The commit before the event's own, and then the event: LSNs alone are not in commit
          // order.
          case "postgresql" ->
              NUMBERS
                  .matcher(text.apply("sequence"))
                  .results()
                  .map(part -> sortable(part.group()))
                  .collect(joining());
          case "mysql", "mariadb" ->
              sortable(text.apply("file").substring(text.apply("file").lastIndexOf('.') + 1))
                  + sortable(text.apply("pos"));
          case "sqlserver" -> text.apply("commit_lsn") + text.apply("change_lsn");
          // Its SCNs need not grow from event to event, so only those of commits count.
          case "oracle" -> sortable(text.apply("commit_scn"));
          default -> "";
        };
    return new DebeziumSource(
        connector + " " + text.apply("name") + " " + text.apply("server_id"),
        position,
        fields.containsKey("ts_us")
            ? number(text.apply("ts_us"))
            : number(text.apply("ts_ms")) * 1000,
        connector.equals("postgresql") ? fields.get("lsn") : null);
  }

  private static long number(String text) {
    return requireNonNullElse(Longs.tryParse(text), 0L);
  }

  private static String sortable(String number) {
    return Numbers.sortable(number(number));
  }

  /**
   * Whether both the log and the clock put this event before the other. After a failover only the
   * log does.
   */
  public boolean precedes(DebeziumSource other) {
    return log.equals(other.log)
        && !position.isEmpty()
        && position.compareTo(other.position) < 0
        && micros < other.micros;
  }

  boolean isMySql() {
    return log.startsWith("mysql ") || log.startsWith("mariadb ");
  }
}
