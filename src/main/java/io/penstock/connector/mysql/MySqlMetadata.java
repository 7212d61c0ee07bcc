package io.penstock.connector.mysql;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.penstock.PenstockException;
import io.penstock.connector.jdbc.dialect.JdbcColumn;
import io.penstock.connector.jdbc.dialect.JdbcDialect;
import io.penstock.connector.jdbc.dialect.JdbcMetadata;
import io.penstock.connector.jdbc.dialect.PlanQueries;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.connector.jdbc.dialect.TableStats;
import io.penstock.connector.mysql.read.MySqlTypes;
import io.penstock.model.SourceColumn;
import io.penstock.model.SourceObject;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

final class MySqlMetadata extends JdbcMetadata
    implements JdbcMetadata.EstimatesKeyBounds, JdbcMetadata.SeesUncommittedRows {

  /** Enough that an uncommitted row and a removed row rarely cancel out in one bucket. */
  private static final int BUCKETS = 4096;

  MySqlMetadata(JdbcDialect sql, Connection connection) {
    super(sql, connection);
  }

  @Override
  public @Nullable String currentSchema() throws SQLException {
    return Queries.row(connection, "SELECT DATABASE()").orNull(0);
  }

  @Override
  public boolean schemasAreDatabases() {
    return true;
  }

  @Override
  public List<Entry> entries() throws SQLException {
    return entries(
        """
        SELECT table_schema, table_name, table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') FROM information_schema.tables
        WHERE table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys') ORDER BY 1, 2""");
  }

  @Override
  public List<String> uniqueKey(SourceObject table) throws SQLException {
    String query =
        "SELECT column_name FROM information_schema.statistics%s AND index_name = 'PRIMARY' ORDER BY seq_in_index";
    return Lists.transform(
        Queries.rows(connection, query.formatted(isAbout(table))), row -> row.text(0));
  }

  /** A freshly filled table can have stale statistics. The optimizer's estimate is then better. */
  @Override
  public Optional<TableStats> statistics(SourceObject table) throws SQLException {
    String query = "SELECT table_rows, data_length FROM information_schema.tables" + isAbout(table);
    Optional<TableStats> stored = statistics(query + " AND table_type <> 'VIEW'");
    if (stored.isEmpty()) {
      return stored;
    }
    String name = sql.quote(table.schema(), table.name());
    long rows = IntegerKeySplitter.estimate(connection, "SELECT 1 FROM " + name);
    return Optional.of(rows > 2 * stored.get().rows() ? TableStats.ofRows(rows) : stored.get());
  }

  private String isAbout(SourceObject table) {
    return " WHERE " + names(table, "table_schema", "table_name");
  }

  @Override
  public List<String> estimatedBounds(SqlRelation table, SourceColumn key, int chunks)
      throws SQLException {
    boolean isWhole =
        key.type().isNumber() && !key.type().isFloatingPoint() && key.type().scale() == 0;
    if (isWhole) {
      return new IntegerKeySplitter(connection, table, sql.quote(key.name())).boundaries(chunks);
    }
    return JdbcColumn.typeName(key).matches("uuid|(var)?(char|binary)")
        ? new HexKeySplitter(new PlanQueries(sql, connection), table, key).boundaries(chunks)
        : List.of();
  }

  /**
   * Compares a committed read with a dirty read, since listing transactions needs a privilege. The
   * dirty read comes second, so that rows which only leave the range in between are ignored.
   */
  @Override
  public boolean hasUncommitted(SqlRelation rows, List<SourceColumn> identity, String cursor)
      throws SQLException {
    String sums =
        rows.select(sql.bucket(identity, BUCKETS) + ", COUNT(*), SUM(CRC32(" + cursor + "))")
            + " GROUP BY 1";
    Queries.execute(connection, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
    Map<Long, Row> committed =
        Maps.uniqueIndex(Queries.rows(connection, sums), row -> row.number(0));
    Queries.execute(connection, "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
    return Queries.rows(connection, sums).stream()
        .anyMatch(
            dirty -> {
              Row clean = committed.get(dirty.number(0));
              return clean == null || (dirty.number(1) >= clean.number(1) && !dirty.equals(clean));
            });
  }

  boolean isInnoDb(SourceObject table) throws SQLException {
    String query = "SELECT 1 FROM information_schema.tables" + isAbout(table);
    return !Queries.rows(connection, query + " AND engine = 'InnoDB'").isEmpty();
  }

  /** Selects columns by name: {@code *} omits invisible ones, and the driver fails on a VECTOR. */
  @Override
  public List<SourceColumn> columnsOf(SqlRelation rows) throws SQLException {
    if (rows.object() == null) {
      return columnsOfQuery(rows);
    }
    List<Row> listed = listed(rows);
    List<SourceColumn> described =
        columns(rows.where(SqlRelation.NO_ROWS).select(selectList(listed)));
    IntFunction<SourceColumn> corrected =
        i ->
            isVector(listed.get(i)) ? MySqlTypes.vector(described.get(i).name()) : described.get(i);
    return IntStream.range(0, listed.size()).mapToObj(corrected).toList();
  }

  @Override
  public String everyColumn(SqlRelation rows) throws SQLException {
    return selectList(listed(rows));
  }

  private String selectList(List<Row> listed) {
    return SqlSyntax.list(
        listed, column -> (isVector(column) ? "NULL AS " : "") + sql.quote(column.text(0)));
  }

  private List<Row> listed(SqlRelation rows) throws SQLException {
    return Queries.rows(connection, "SHOW COLUMNS FROM " + rows.from());
  }

  private static boolean isVector(Row column) {
    return column.text(1).startsWith("vector");
  }

  private List<SourceColumn> columnsOfQuery(SqlRelation rows) throws SQLException {
    try {
      return columns(rows.where(SqlRelation.NO_ROWS).select("*"));
    } catch (NullPointerException e) {
      // The driver throws this for a type that it does not know.
      throw new PenstockException(
          "the driver cannot read a type in the result of its `query`, such as VECTOR. Select VECTOR_TO_STRING(column) in its place, or read the table with `from`.",
          e);
    }
  }
}
