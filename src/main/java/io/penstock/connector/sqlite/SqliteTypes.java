package io.penstock.connector.sqlite;

import com.google.common.collect.Lists;
import io.penstock.connector.jdbc.dialect.ColumnReader;
import io.penstock.connector.jdbc.dialect.JdbcColumn;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.connector.jdbc.dialect.TypeMapper;
import io.penstock.model.SourceColumn;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.Type;
import io.penstock.schema.ValueWriter;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.sqlite.core.CoreStatement;

/** A SQLite column can hold any value, so its declared type is used only if all values fit. */
final class SqliteTypes extends TypeMapper implements TypeMapper.DynamicallyTyped {
  /** SQLite allows 2,000 columns in a result. */
  private static final int COLUMNS_PER_SCAN = 1000;

  /** The most decimal digits that always survive a round trip through a double. */
  static final int DOUBLE_DIGITS = 15;

  private static final long MAX_EXACT_DOUBLE = 1L << 53;

  private final boolean storesUtf8;

  SqliteTypes(boolean storesUtf8) {
    this.storesUtf8 = storesUtf8;
  }

  @Override
  public ColumnReader reader(SourceColumn column) {
    return new SqliteColumnReader(column, storesUtf8);
  }

  /** Takes the driver's lock once for the row. */
  @Override
  protected void readRow(ResultSet results, ColumnReader[] readers, ValueWriter[] writers)
      throws SQLException {
    ((CoreStatement) results.getStatement())
        .pointer.safeRunConsume(
            (session, statement) -> {
              for (int i = 0; i < readers.length; i++) {
                ((SqliteColumnReader) readers[i]).read(session, statement, i, writers[i]);
              }
            });
  }

  @Override
  public void checkComparable(SqlSyntax sql, Connection connection, StreamDefinition stream)
      throws SQLException {
    new MixedTypeCheck(sql, connection, SqlRelation.of(sql, stream)).check(stream);
  }

  /** Follows SQLite's affinity rules, plus the usual names for booleans, dates and decimals. */
  @Override
  public Type type(JdbcColumn column) {
    String name = column.typeName();
    if (name.contains("int")) {
      return Type.BIGINT;
    }
    if (name.matches(".*(char|clob|text|string|json|uuid).*") || name.equals("time")) {
      return Type.TEXT;
    }
    if (name.contains("blob")) {
      return Type.BYTES;
    }
    if (name.matches(".*(real|floa|doub).*")) {
      return Type.DOUBLE;
    }
    if (name.startsWith("bool")) {
      return Type.BOOLEAN;
    }
    if (isTime(name)) {
      return name.equals("date") ? Type.DATE : Type.TIMESTAMP;
    }
    return column.precision() > 0 ? Type.decimal(column.precision(), column.scale()) : Type.BIGINT;
  }

  /** A column with TEXT affinity converts numbers to text. */
  static boolean storesOnlyText(SourceColumn column) {
    return column.type().equals(Type.TEXT)
        && column.declared().matches("(?!.*int).*(char|clob|text).*");
  }

  static boolean isTime(String declared) {
    return declared.startsWith("date") || declared.startsWith("timestamp");
  }

  /** Takes one scan if all values fit, and another for each widening step. */
  @Override
  public List<SourceColumn> widenedToValues(
      SqlSyntax sql, Aggregates aggregates, List<SourceColumn> declared) throws SQLException {
    List<SourceColumn> columns = new ArrayList<>(declared);
    List<Integer> doubtful = IntStream.range(0, columns.size()).boxed().toList();
    while (!doubtful.isEmpty()) {
      List<Integer> misfits = new ArrayList<>();
      for (List<Integer> some : Lists.partition(doubtful, COLUMNS_PER_SCAN)) {
        List<Boolean> fit =
            aggregates.hold(
                some.stream()
                    .map(i -> allFit(sql.quote(columns.get(i).name()), columns.get(i)))
                    .toList());
        IntStream.range(0, some.size())
            .filter(i -> !fit.get(i))
            .mapToObj(some::get)
            .forEach(misfits::add);
      }
      misfits.forEach(i -> columns.set(i, columns.get(i).as(wider(columns.get(i).type()))));
      doubtful = misfits.stream().filter(i -> !columns.get(i).type().equals(Type.BYTES)).toList();
    }
    return columns;
  }

  private static Type wider(Type type) {
    return switch (type.kind()) {
      case DATE -> Type.TIMESTAMP;
      case TIMESTAMP -> Type.TIMESTAMPTZ;
      case BOOLEAN, TIMESTAMPTZ -> Type.BIGINT;
      case BIGINT, DECIMAL -> Type.DOUBLE;
      case TEXT -> Type.BYTES;
      default -> Type.TEXT;
    };
  }

  /** A unary plus stops SQLite from converting the other operand to a number. */
  private static String allFit(String value, SourceColumn column) {
    Type type = column.type();
    // SQLite accepts more time formats than Penstock does. Its substr stops at a NUL.
    String isTime =
        "typeof(@) = 'text' AND substr(@, 1) = +@ AND date(substr(@, 1, 10)) = substr(@, 1, 10) AND (length(@) = 10 OR substr(@, 11) GLOB '[ T][0-9]*') AND @ NOT GLOB '*[^0-9 T:.Z+-]*' AND @ NOT GLOB '*  *' AND julianday(@) IS NOT NULL AND @ NOT GLOB '*.[0-9][0-9][0-9][0-9][0-9][0-9][0-9]*' AND substr(@, 12, 2) <> '24' AND ";
    String fits =
        switch (type.kind()) {
          case BOOLEAN -> "typeof(@) = 'integer' AND @ IN (0, 1)";
          case BIGINT -> "typeof(@) = 'integer'";
          case DOUBLE ->
              "typeof(@) = 'real' OR typeof(@) = 'integer' AND @ BETWEEN %s AND %s"
                  .formatted(-MAX_EXACT_DOUBLE, MAX_EXACT_DOUBLE);
          case DECIMAL ->
              isShortOr(type)
                  + "(typeof(@) = 'integer' OR typeof(@) = 'real' AND round(@, %s) = @) AND abs(@ + 0.0) < 1e%s"
                      .formatted(type.scale(), type.precision() - type.scale());
          case DATE -> "length(@) = 10 AND date(@) = +@";
          // The first test is for SQLite's own format, which is the most common and the fastest.
          case TIMESTAMP ->
              "length(@) = 19 AND datetime(@, '+0 days') = +@ OR %ssubstr(@, 11) NOT GLOB '*[Zz+-]*'"
                  .formatted(isTime);
          case TIMESTAMPTZ -> isTime + "substr(@, 11) GLOB '*[Z+-]*'";
          case BYTES -> "typeof(@) = 'blob'";
          // Every other type sorts before a blob.
          default -> "+@ < x''";
        };
    return ("count(*) FILTER (WHERE (@ IS NULL OR " + fits + ") IS NOT TRUE) = 0")
        .replace("@", value);
  }

  /** Whether a double can hold all the fractional digits. */
  static boolean isShortDecimal(Type type) {
    return type.kind() == Type.Kind.DECIMAL && type.scale() <= DOUBLE_DIGITS;
  }

  /** A fast arithmetic test to try first, because round(x, n) converts through text. */
  private static String isShortOr(Type type) {
    return isShortDecimal(type)
        ? "+@ > -1e%1$s AND +@ < 1e%1$s AND round(@ * 1e%2$s) / 1e%2$s = @ OR "
            .formatted(Math.min(type.precision(), DOUBLE_DIGITS) - type.scale(), type.scale())
        : "";
  }
}
