package io.penstock.connector.mysql.log.statement;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a logged statement did to a table. */
public record TableEffect(TableName table, Kind kind, List<ColumnEdit> edits) {
  /** What became of the table's rows, apart from the edits of its columns. */
  public enum Kind {
    KEEPS_ROWS,
    TRUNCATES,
    /** Rows may have come, gone or changed, as when a partition is dropped. */
    CHANGES_ROWS,
    /** The name may now belong to another table, with other columns. */
    REPLACES,
    /** It wrote rows, and was logged as a statement. */
    WRITES
  }

  /**
   * A column that was added, dropped, renamed or redefined.
   *
   * @param from null if it was added
   * @param to null if it was dropped
   * @param after the column that it was put after; empty for the first place; null if not given
   */
  public record ColumnEdit(@Nullable String from, @Nullable String to, @Nullable String after) {}

  TableEffect(TableName table, Kind kind) {
    this(table, kind, List.of());
  }
}
