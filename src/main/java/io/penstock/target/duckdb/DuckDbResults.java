package io.penstock.target.duckdb;

import io.penstock.schema.Column;
import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.target.Target;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a user's statement, and gives its result as DuckDB itself would print it. */
final class DuckDbResults {
  private DuckDbResults() {}

  static void stream(Connection connection, String sql, Target.Results out) throws SQLException {
    Queries.execute(connection, "SET preserve_insertion_order = true");
    try (Statement statement = Queries.statement(connection, sql)) {
      if (!statement.execute(sql)) {
        return;
      }
      try (ResultSet results = statement.getResultSet()) {
        ResultSetMetaData shape = results.getMetaData();
        List<Column> columns = new ArrayList<>();
        for (int i = 1; i <= shape.getColumnCount(); i++) {
          String declared = shape.getColumnTypeName(i);
          Type type =
              declared.matches("U?(HUGE|BIG|SMALL|TINY)?INT(EGER)?")
                  ? Type.BIGINT
                  : DuckDbDialect.typeNamed(declared);
          columns.add(new Column(shape.getColumnLabel(i), type));
        }
        out.columns(columns);
        while (results.next()) {
          List<@Nullable String> values = new ArrayList<>();
          for (int i = 0; i < columns.size(); i++) {
            values.add(text(results, i + 1, columns.get(i).type()));
          }
          out.row(new Row(values));
        }
      }
    }
  }

  /**
   * The driver's own text and conversions for times go through the JVM's zone and the Julian
   * calendar.
   */
  private static @Nullable String text(ResultSet results, int column, Type type)
      throws SQLException {
    try {
      if (results.getObject(column) == null) {
        return null;
      }
    } catch (DateTimeException e) {
      if (type.kind() != Type.Kind.TIME) {
        throw e;
      }
      // The one time that DuckDB has and its driver cannot give.
      return Temporals.timeText(Temporals.MICROS_PER_DAY);
    }
    return switch (type.kind()) {
      case DECIMAL -> results.getBigDecimal(column).toPlainString();
      case BYTES -> "\\x" + HexFormat.of().formatHex(results.getBytes(column));
      case DATE -> Temporals.dateText((int) ((LocalDate) results.getObject(column)).toEpochDay());
      case TIME -> Temporals.text((LocalTime) results.getObject(column));
      case TIMESTAMP, TIMESTAMPTZ ->
          Temporals.timestampText(results.getLong(column), type.equals(Type.TIMESTAMPTZ));
      default -> results.getString(column);
    };
  }
}
