package io.penstock.connector.mysql.log;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import io.penstock.PenstockException;
import io.penstock.connector.mysql.log.statement.ForeignKeyRule;
import io.penstock.connector.mysql.log.statement.TableName;
import io.penstock.connector.mysql.log.value.CatalogColumn;
import io.penstock.connector.mysql.read.MySqlTypes;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a {@link LoggedTable} from the catalog, and refuses a table that the log does not cover.
 */
record LayoutReader(SqlSyntax sql, Connection connection) {
  private static final int ACCESS_DENIED = 1142;
  private static final int NO_SUCH_TABLE = 1146;

  private static final String COLUMNS =
      "SELECT column_name, column_type, character_set_name, is_nullable = 'YES' FROM information_schema.columns%s ORDER BY ordinal_position";

  private static final String TABLE =
      "SELECT table_type, engine, CAST(create_time AS CHAR) FROM information_schema.tables";

  /** A change of a table that reaches the stream's table: a delete, or an update of a column. */
  private record Trigger(TableName table, @Nullable String column) {}

  /** Returns when the table was created. Fails unless it can be copied and followed. */
  String checkKind(TableName table) throws SQLException {
    List<Row> found = Queries.rows(connection, TABLE + isAbout(table));
    refuseIf(found.isEmpty(), "its table was dropped or renamed during the run. Run again.");
    Row facts = found.get(0);
    refuseIf(
        !facts.text(0).equals("BASE TABLE"),
        "it is a view or has system versioning, so the log does not have its rows as a query shows them. Give it `mode: replace`.");
    refuseIf(
        !"InnoDB".equals(facts.orNull(1)),
        "it is not an InnoDB table, so it cannot be copied at a known place in the log. Run `ALTER TABLE %s ENGINE = InnoDB`, or give it `mode: replace`."
            .formatted(quoted(table)));
    return String.valueOf(facts.orNull(2));
  }

  LoggedTable read(TableName table) throws SQLException {
    String created = checkKind(table);
    List<CatalogColumn> columns = columns(table);
    refuseIf(
        columns.stream()
            .anyMatch(
                column ->
                    column
                        .type()
                        .matches("\\w+(\\(\\d\\))? /\\* (mariadb-5.3|5.5 binary format) \\*/")),
        "it stores times in an old format that the log does not describe. Run `ALTER TABLE %s FORCE`, or give it `mode: replace`."
            .formatted(quoted(table)));
    return new LoggedTable(columns, created, cascades(table, columns));
  }

  private List<CatalogColumn> columns(TableName table) throws SQLException {
    return Queries.rows(connection, COLUMNS.formatted(isAbout(table))).stream()
        .map(
            row ->
                new CatalogColumn(
                    row.text(0),
                    MySqlTypes.withoutDisplayWidth(row.text(1)),
                    Strings.nullToEmpty(row.orNull(2)).replace("utf8mb3", "utf8"),
                    row.flag(3)))
        .toList();
  }

  /** Follows the foreign keys upwards, for as long as they pass changes on. */
  private List<LoggedTable.Cascade> cascades(TableName table, List<CatalogColumn> columns)
      throws SQLException {
    Deque<Trigger> waiting = new ArrayDeque<>(List.of(new Trigger(table, null)));
    columns.forEach(column -> waiting.add(new Trigger(table, column.name())));
    Map<TableName, List<ForeignKeyRule>> rules = new HashMap<>();
    Set<Trigger> found = new LinkedHashSet<>();
    while (!waiting.isEmpty()) {
      Trigger change = waiting.remove();
      if (!rules.containsKey(change.table())) {
        rules.put(change.table(), foreignKeys(change.table()));
      }
      requireNonNull(rules.get(change.table())).stream()
          .flatMap(rule -> causesOf(change, rule))
          .filter(found::add)
          .forEach(waiting::add);
    }
    List<LoggedTable.Cascade> cascades = new ArrayList<>();
    for (TableName parent : found.stream().map(Trigger::table).distinct().toList()) {
      List<CatalogColumn> own = columns(parent);
      List<Integer> updated =
          found.stream()
              .filter(change -> change.table().equals(parent))
              .map(Trigger::column)
              .filter(Objects::nonNull)
              .map(name -> LoggedTable.indexOf(own, name))
              .filter(index -> index >= 0)
              .toList();
      cascades.add(
          new LoggedTable.Cascade(parent, found.contains(new Trigger(parent, null)), updated));
    }
    return cascades;
  }

  private static Stream<Trigger> causesOf(Trigger change, ForeignKeyRule rule) {
    String column = change.column();
    boolean isInKey = column != null && rule.columns().stream().anyMatch(column::equalsIgnoreCase);
    boolean byDelete = column == null ? rule.deletesOnDelete() : isInKey && rule.updatesOnDelete();
    return Stream.concat(
        Stream.of(new Trigger(rule.parent(), null)).filter(unused -> byDelete),
        rule.parentColumns().stream()
            .filter(unused -> isInKey && rule.updatesOnUpdate())
            .map(name -> new Trigger(rule.parent(), name)));
  }

  /** This also proves that the login sees all of the table's columns. */
  private List<ForeignKeyRule> foreignKeys(TableName table) throws SQLException {
    try {
      return ForeignKeyRule.in(
          Queries.row(connection, "SHOW CREATE TABLE " + quoted(table)).text(1), table.schema());
    } catch (SQLException e) {
      if (e.getErrorCode() == NO_SUCH_TABLE) {
        return List.of();
      }
      refuseIf(
          e.getErrorCode() == ACCESS_DENIED,
          "the log can be read only with the whole definition of its table, and of those whose foreign keys cascade to it. Run `GRANT SELECT ON %s TO %s`."
              .formatted(quoted(table), BinlogRequirements.account(sql, connection)));
      throw e;
    }
  }

  private String quoted(TableName table) {
    return sql.quote(table.schema(), table.table());
  }

  private String isAbout(TableName table) {
    return " WHERE table_schema = "
        + sql.string(table.schema())
        + " AND table_name = "
        + sql.string(table.table());
  }

  private static void refuseIf(boolean wrong, String problem) {
    if (wrong) {
      throw new PenstockException(problem);
    }
  }
}
