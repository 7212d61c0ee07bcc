package io.penstock.target;

import io.penstock.model.RowCounts;
import io.penstock.sql.Row;
import java.util.EnumMap;
import java.util.Map;

/** How many rows of a work table have each action. */
final class Tally {
  private final Map<Action, Long> rows = new EnumMap<>(Action.class);
  private long copies;

  Tally(Workspace warehouse, String work) {
    String query =
        "SELECT "
            + Action.COLUMN
            + ", COUNT(*), SUM("
            + Staged.COPIES
            + " - 1) FROM "
            + work
            + " GROUP BY "
            + Action.COLUMN;
    for (Row row : warehouse.rows(query)) {
      rows.put(Action.valueOf(row.text(0)), row.number(1));
      copies += row.number(2);
    }
  }

  long of(Action action) {
    return rows.getOrDefault(action, 0L);
  }

  RowCounts counts() {
    return new RowCounts(
        of(Action.INSERT),
        of(Action.UPDATE),
        of(Action.DELETE),
        of(Action.UNCHANGED) + of(Action.TOUCH),
        of(Action.SUPERSEDED) + copies,
        0);
  }
}
