package io.penstock.connector.mysql;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Strings;
import com.google.common.collect.Sets;
import io.penstock.Digests;
import io.penstock.connector.mysql.read.MySqlTypes;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One database's catalog, read at once for all the tables that a run needs. */
final class MySqlSchema {
  private static final String TABLES =
      """
      SELECT table_name, CAST(create_time AS CHAR), COALESCE(create_options, '') LIKE '%%partitioned%%',
        create_time BETWEEN NOW(6) - INTERVAL 1050000 MICROSECOND AND NOW()
      FROM information_schema.tables WHERE table_schema = %s AND engine IS NOT NULL""";

  private static final String COLUMNS =
      """
      SELECT table_name, column_name, column_type, generation_expression
      FROM information_schema.columns WHERE table_schema = %s AND table_name IN (%s)
      ORDER BY ordinal_position""";

  private static final String PARTITIONS =
      """
      SELECT DISTINCT table_name, partition_name, partition_method, partition_expression,
        partition_description, partition_ordinal_position
      FROM information_schema.partitions WHERE table_schema = %s AND table_name IN (%s)
      ORDER BY partition_ordinal_position""";

  private final Map<String, Row> tables = new HashMap<>();
  private final Map<String, Map<String, String>> types = new HashMap<>();
  private final Map<String, List<Row>> partitions;
  private final Map<List<String>, Long> lookalikes;
  private final Set<String> wanted;
  private final InnoDbIds ids;

  MySqlSchema(
      SqlSyntax sql, Connection connection, String name, Set<String> wanted, boolean isMariaDb)
      throws SQLException {
    String schema = sql.string(name);
    // Read creation times first, so that a change during these queries shows in the next run.
    // MariaDB opens each table that it lists and needs no lookalike check, so list only ours.
    String ours =
        isMariaDb ? " AND table_name IN (" + SqlSyntax.list(wanted, sql::string) + ")" : "";
    Queries.rows(connection, TABLES.formatted(schema) + ours)
        .forEach(row -> tables.put(row.text(0), row));
    Set<String> times = wanted.stream().map(this::created).collect(toSet());
    tables.keySet().removeIf(table -> !times.contains(created(table)));
    this.wanted = Set.copyOf(wanted);
    ids = new InnoDbIds(sql, connection, name, isMariaDb);
    String listed = SqlSyntax.list(Sets.union(wanted, tables.keySet()), sql::string);
    for (Row column : Queries.rows(connection, COLUMNS.formatted(schema, listed))) {
      types
          .computeIfAbsent(column.text(0), unused -> new LinkedHashMap<>())
          .put(column.text(1), type(column));
    }
    List<String> partitioned =
        tables.values().stream().filter(row -> row.flag(2)).map(row -> row.text(0)).toList();
    String query = PARTITIONS.formatted(schema, SqlSyntax.list(partitioned, sql::string));
    List<Row> parts = partitioned.isEmpty() ? List.of() : Queries.rows(connection, query);
    partitions =
        parts.stream().filter(row -> row.orNull(1) != null).collect(groupingBy(row -> row.text(0)));
    lookalikes = tables.keySet().stream().collect(groupingBy(this::signature, counting()));
  }

  private static String type(Row column) {
    String expression = Strings.nullToEmpty(column.orNull(3));
    return MySqlTypes.withoutDisplayWidth(column.text(2).replaceFirst("^year\\(2\\)", "year"))
        + (expression.isEmpty() ? "" : " as " + Digests.of(12, expression));
  }

  private List<String> signature(String table) {
    return List.of(created(table), Digests.of(12, types(table)));
  }

  private String created(String table) {
    return Optional.ofNullable(tables.get(table)).map(row -> row.orNull(1)).orElse("");
  }

  boolean covers(String table) {
    return wanted.contains(table);
  }

  /** Each column's full type, including enum labels. */
  Map<String, String> types(String table) {
    return types.getOrDefault(table, Map.of());
  }

  /** Creation times have whole seconds, so another change in this second would go unnoticed. */
  boolean wasJustAltered(String table) {
    Row row = tables.get(table);
    return row != null && row.orNull(3) != null && row.flag(3);
  }

  /** Empty for a view. */
  Optional<MySqlTable> table(String name) {
    if (!tables.containsKey(name)) {
      return Optional.empty();
    }
    List<MySqlTable.Part> parts = new ArrayList<>();
    List<Row> listed = partitions.getOrDefault(name, List.of());
    for (int i = 0; i < listed.size(); i++) {
      String partition = listed.get(i).text(1);
      parts.add(new MySqlTable.Part(partition, range(listed, i), ids.of(name, partition), null));
    }
    if (parts.isEmpty()) {
      parts.add(new MySqlTable.Part("", "", ids.of(name, ""), null));
    }
    boolean hasTwin = lookalikes.getOrDefault(signature(name), 0L) > 1;
    return Optional.of(
        new MySqlTable(created(name), hasTwin, List.copyOf(types(name).keySet()), parts));
  }

  /** The condition for a single-column RANGE partition, and otherwise empty. */
  private static String range(List<Row> partitions, int i) {
    Row partition = partitions.get(i);
    if (!partition.text(2).startsWith("RANGE") || partition.text(4).contains(",")) {
      return "";
    }
    String value = "(" + partition.text(3) + ")";
    String below = partition.text(4).equals("MAXVALUE") ? "" : value + " < " + partition.text(4);
    if (i == 0) {
      return below.isEmpty() ? "" : "(" + below + " OR " + value + " IS NULL)";
    }
    return SqlSyntax.and(value + " >= " + partitions.get(i - 1).text(4), below);
  }
}
