package io.penstock.descriptor;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/** What a table's rows must meet before they become visible. */
public sealed interface Check extends Serializable {
  Option<List<Check>> OPTION =
      Option.of("checks", Check::parse, "What the rows must meet before they become visible.");

  /** No row has NULL in the column. */
  record NotNull(String column) implements Check {
    @Override
    public List<String> columns() {
      return List.of(column);
    }
  }

  /** No two rows share their values in these columns. */
  record Unique(List<String> columns) implements Check {}

  /** There are at least so many rows. */
  record MinRows(long rows) implements Check {}

  /** A condition that each row meets, or a query of the rows that offend. */
  record Sql(String text) implements Check {
    /** Whether a reference stands for the rows under check. */
    public static boolean meansItself(String reference, String table) {
      return reference.equals("this") || reference.equalsIgnoreCase(table);
    }
  }

  /** The columns that it is known to name. */
  default List<String> columns() {
    return List.of();
  }

  /** Reads a map of checks, or a list of such maps. */
  private static List<Check> parse(Node node) {
    List<Check> checks = new ArrayList<>();
    for (Node item : node.items()) {
      item.entries().forEach((kind, value) -> checks.addAll(parse(kind, value)));
    }
    return List.copyOf(checks);
  }

  private static List<? extends Check> parse(String kind, Node value) {
    if (value.isNull() || value.items().isEmpty()) {
      throw value.error("`" + kind + "` has no value. Give one, or remove the line.");
    }
    return switch (kind) {
      case "not_null" -> value.texts().stream().map(NotNull::new).toList();
      case "unique" -> List.of(new Unique(value.texts()));
      case "min_rows" -> List.of(new MinRows(value.number(0, Long.MAX_VALUE)));
      case "sql" -> value.texts().stream().map(Sql::new).toList();
      default ->
          throw value.error(
              "unknown check `"
                  + kind
                  + "`. "
                  + Suggestions.forName(kind, List.of("not_null", "unique", "min_rows", "sql")));
    };
  }
}
