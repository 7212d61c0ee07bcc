package io.penstock.source.jdbc;

import static java.util.Objects.requireNonNull;

import io.penstock.descriptor.SourceSpec;
import io.penstock.model.SourceColumn;
import io.penstock.model.SourceObject;
import io.penstock.schema.RowWriter;
import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import io.penstock.schema.ValueWriter;
import io.penstock.sql.DuckDbFailures;
import io.penstock.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A DuckDB file, opened read-only, or with no path an engine for queries over files. */
final class DuckDbSourceDialect extends JdbcDialect {
  private static final String PREFIX = "jdbc:duckdb:";

  @Override
  String bundledDriver() {
    return "org.duckdb.DuckDBDriver";
  }

  @Override
  String url(String typed, SourceSpec source) {
    String path = typed.substring(PREFIX.length());
    return path.isEmpty() || path.equals(":memory:")
        ? PREFIX
        : PREFIX + SqliteDialect.existingFile(path, source);
  }

  @Override
  Map<String, String> properties(String url, Duration timeout) {
    return Map.of(
        "autoinstall_known_extensions",
        "false",
        "jdbc_stream_results",
        "true",
        "duckdb.read_only",
        Boolean.toString(!url.equals(PREFIX)));
  }

  @Override
  void prepare(Connection connection, SourceSpec source) throws SQLException {
    Queries.execute(
        connection, "SET TimeZone = 'UTC'; SET file_search_path = " + string(source.folder()));
  }

  @Override
  Optional<Statistics> statistics(Connection connection, SourceObject table) throws SQLException {
    String query =
        "SELECT estimated_size FROM duckdb_tables() WHERE database_name = current_database() AND schema_name = "
            + string(requireNonNull(table.schema()))
            + " AND table_name = "
            + string(table.name());
    return Queries.rows(connection, query).stream()
        .findAny()
        .map(row -> Statistics.ofRows(row.number(0)));
  }

  @Override
  SourceColumn column(Declared column) {
    String name = column.typeName();
    return column.as(
        switch (name) {
          case "tinyint", "smallint", "utinyint", "usmallint" -> Type.INT;
          case "uinteger" -> Type.BIGINT;
          case "ubigint" -> Type.decimal(20, 0);
          case "hugeint", "uhugeint", "bignum" -> Type.UNBOUNDED_DECIMAL;
          case "decimal" -> Type.decimal(column.precision(), column.scale());
          case "timestamp_s", "timestamp_ms" -> Type.TIMESTAMP;
          case "timestamp_ns" -> Type.TIMESTAMP.withFractionDigits(9);
          default ->
              name.matches("(?s)(struct|map)\\(.*|.*]")
                  ? Type.JSON
                  : Type.named(name).orElse(Type.TEXT);
        });
  }

  @Override
  String readable(String value, SourceColumn column) {
    Type type = column.type();
    if (type.equals(Type.JSON)) {
      // Parsing what is JSON already would round its numbers.
      return "CAST("
          + (column.declared().equals("json") ? value : "to_json(" + value + ")")
          + " AS VARCHAR)";
    }
    if (isReadAsNumber(type)) {
      return type.equals(Type.DATE)
          ? withInfinities(value, value + " - DATE '1970-01-01'", Temporals.INFINITE_DAYS)
          : withInfinities(value, "epoch_us(" + value + ")", Temporals.INFINITE_MICROS);
    }
    return type.isInteger()
            || type.isFloatingPoint()
            || isBoundedDecimal(type)
            || Set.of(Type.BOOLEAN, Type.BYTES).contains(type)
        ? value
        : "CAST(" + value + " AS VARCHAR)";
  }

  /** The driver takes far longer over a text than over a number. */
  private static boolean isReadAsNumber(Type type) {
    return Set.of(Type.DATE, Type.TIMESTAMP, Type.TIMESTAMPTZ).contains(type);
  }

  private static boolean isBoundedDecimal(Type type) {
    return type.kind() == Type.Kind.DECIMAL && !type.equals(Type.UNBOUNDED_DECIMAL);
  }

  private static String withInfinities(String time, String number, long infinity) {
    return "CASE WHEN isfinite(%1$s) THEN %2$s WHEN %1$s = 'infinity' THEN %3$s WHEN %1$s = '-infinity' THEN -%3$s END"
        .formatted(time, number, infinity);
  }

  @Override
  ColumnReader reader(SourceColumn column) {
    Type type = column.type();
    if (isReadAsNumber(type)) {
      return ColumnReader.ofLongs(
          switch (type.kind()) {
            case DATE -> (out, days) -> out.writeDate((int) days);
            case TIMESTAMP -> ValueWriter::writeTimestamp;
            default -> ValueWriter::writeInstant;
          });
    }
    return type.isPointInTime() || type.equals(Type.UNBOUNDED_DECIMAL)
        ? ColumnReader.TEXTS
        : super.reader(column);
  }

  @Override
  long read(
      Connection connection,
      String query,
      List<SourceColumn> columns,
      @Nullable Long limit,
      RowWriter out)
      throws SQLException {
    try {
      return super.read(connection, query, columns, limit, out);
    } catch (SQLException e) {
      throw DuckDbFailures.withReason(e, connection, this, query);
    }
  }

  @Override
  String literal(String text, SourceColumn column) {
    return column.type().equals(Type.BYTES)
        ? "unhex(" + string(hex(text)) + ")"
        : column.type().isInteger() ? super.literal(text, column) : string(text);
  }

  @Override
  String limited(String query, long rows) {
    return query + " LIMIT " + rows;
  }

  @Override
  Relation sampled(Relation rows, double share, boolean isTable) {
    return rows.where("random() < " + share);
  }

  @Override
  String bucket(List<SourceColumn> columns, int count) {
    return "hash(" + quoted(columns, "", "", ", ") + ") % " + count;
  }

  /** No process can write the file while it is open for reading. */
  @Override
  OpenTransactions openTransactions(Connection connection) {
    return OpenTransactions.NONE;
  }
}
