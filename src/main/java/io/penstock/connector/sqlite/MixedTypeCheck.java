package io.penstock.connector.sqlite;

import io.penstock.PenstockException;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.model.Field;
import io.penstock.model.SourceColumn;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.Type;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * Rejects a cursor or key with values of mixed types. Such a column is loaded as text, but SQLite
 * compares each value by its own type, so source and target would disagree.
 */
record MixedTypeCheck(SqlSyntax sql, Connection connection, SqlRelation rows) {
  /** Sorts after every time format. */
  private static final String NO_TIME = "~";

  /** Times sort correctly as text only if all use the same separator and the same offset. */
  private static final String TIME_FORMAT =
      """
      CASE WHEN @ GLOB '[0-9][0-9][0-9][0-9]-*' AND julianday(@) IS NOT NULL
        THEN substr(@ || ' ', 11, 1) || iif(substr(@, 11) GLOB '*[+-]*', substr(@, -6), '')
        ELSE '%s' END"""
          .formatted(NO_TIME);

  void check(StreamDefinition stream) throws SQLException {
    for (SourceColumn cursor : Field.sources(stream.cursor())) {
      if (mayBeMixed(cursor)) {
        checkOrder(cursor);
      }
    }
    List<SourceColumn> key = Field.sources(stream.key());
    if (stream.isKeyed() && key.stream().anyMatch(MixedTypeCheck::mayBeMixed)) {
      checkDistinctAsText(key);
    }
  }

  private static boolean mayBeMixed(SourceColumn column) {
    return column.type().equals(Type.BYTES)
        || (column.type().equals(Type.TEXT) && !SqliteTypes.storesOnlyText(column));
  }

  /** Numbers sort below text, so one stray text as the watermark would hide every number. */
  private void checkOrder(SourceColumn cursor) throws SQLException {
    String spelling = SqliteTypes.isTime(cursor.declared()) ? TIME_FORMAT : "typeof(@)";
    Row first = example(cursor, "min(" + spelling + ")");
    Row last = example(cursor, "max(" + spelling + ")");
    if (last.orNull(0) == null) {
      return;
    }
    boolean isMixed = !first.text(0).equals(last.text(0));
    if (isMixed || last.text(0).equals(NO_TIME)) {
      throw new PenstockException(
          "the cursor %s holds %s%s, so its order does not tell which rows are new. Set such values to NULL or give all one format (times as 2024-01-31 10:00:00), or choose another `cursor`."
              .formatted(cursor.name(), last.text(1), isMixed ? " beside " + first.text(1) : ""));
    }
  }

  /** With min() or max(), SQLite takes the other selected values from the same row. */
  private Row example(SourceColumn column, String extreme) throws SQLException {
    String name = sql.quote(column.name());
    String shown = (extreme + ", substr(quote(@), 1, 60)").replace("@", name);
    return Queries.row(connection, rows.where(name + " IS NOT NULL").select(shown));
  }

  private void checkDistinctAsText(List<SourceColumn> key) throws SQLException {
    String query =
        "%s GROUP BY %s HAVING count(DISTINCT concat(%s)) > 1 LIMIT 1"
            .formatted(
                rows.select("1"),
                SqlSyntax.list(key, column -> "CAST(" + sql.quote(column.name()) + " AS BLOB)"),
                SqlSyntax.list(key, column -> "typeof(" + sql.quote(column.name()) + ")"));
    if (!Queries.rows(connection, query).isEmpty()) {
      throw new PenstockException(
          "two rows have keys that differ only in type, like 1 and '1', and the target would treat them as one. Give one of them another %s, or use `mode: replace`."
              .formatted(SqlSyntax.list(key, SourceColumn::name)));
    }
  }
}
