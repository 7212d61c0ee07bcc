package io.penstock.source.jdbc;

import com.google.common.collect.Maps;
import io.penstock.Digests;
import io.penstock.PenstockException;
import io.penstock.model.Field;
import io.penstock.model.Json;
import io.penstock.model.SourceColumn;
import io.penstock.model.SourceObject;
import io.penstock.model.StreamDefinition;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** What the catalog says of a table whose changes are read from the log. */
final class LogTable {
  /**
   * What shows that rows may have changed with no trace in the log, as they do in ALTER TABLE.
   *
   * @param columns the number and type of each loaded column; empty for one that is loaded no more
   * @param lastNumber the highest number of any column
   * @param edits changes whenever a column's definition is touched
   * @param files changes whenever the table is rewritten
   */
  record Layout(Map<String, String> columns, int lastNumber, String edits, String files) {
    /** The target keeps a dropped column's values, which a later one of its name must overwrite. */
    Layout after(Layout before) {
      Map<String, String> all = new TreeMap<>(Maps.transformValues(before.columns(), gone -> ""));
      all.putAll(columns);
      return new Layout(all, lastNumber, edits, files);
    }
  }

  private record Attribute(
      int number,
      String type,
      boolean isGenerated,
      boolean startsNull,
      String edit,
      boolean cannotBeSent) {}

  /** The table, and then its partitions that hold rows. */
  private static final String RELATIONS =
      """
      SELECT c.oid, c.oid::regclass, c.relkind, c.relpersistence, c.relispartition,
        c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
        pg_has_role(c.relowner, 'USAGE'), c.relfilenode, c.relreplident = 'f',
        EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND NOT indimmediate),
        (SELECT json_agg(a.attname ORDER BY array_position(i.indkey::int2[], a.attnum))
         FROM pg_index i JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])
         WHERE i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
           AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END)
      FROM pg_class c
      WHERE c.oid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(%1$s) WHERE isleaf) || %1$s::oid)
      ORDER BY c.oid <> %1$s, c.oid""";

  private static final String ATTRIBUTES =
      """
      SELECT attname, attnum, format_type(atttypid, atttypmod), attgenerated <> '',
        NOT (atthasdef OR atthasmissing OR attnotnull), xmin,
        EXISTS (SELECT FROM pg_type t JOIN pg_type e ON e.oid = t.typelem WHERE t.oid = atttypid AND e.typsend = 0)
      FROM pg_attribute WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped""";

  private final List<Row> relations;
  private final Row table;
  private final Map<String, Attribute> attributes = new TreeMap<>();
  private final String name;

  LogTable(JdbcDialect sql, Connection connection, SourceObject object) throws SQLException {
    name = sql.quote(object.schema(), object.name());
    relations = Queries.rows(connection, RELATIONS.formatted(sql.string(name) + "::regclass"));
    table = relations.get(0);
    for (Row row : Queries.rows(connection, ATTRIBUTES.formatted(oid()))) {
      attributes.put(
          row.text(0),
          new Attribute(
              (int) row.number(1),
              row.text(2),
              row.flag(3),
              row.flag(4),
              row.text(5),
              row.flag(6)));
    }
  }

  long oid() {
    return table.number(0);
  }

  String name() {
    return name;
  }

  boolean isPartitioned() {
    return table.text(2).equals("p");
  }

  boolean isOwned() {
    return table.flag(6);
  }

  /** The index by which the log names a changed row; empty if it has the whole row, or nothing. */
  List<String> identity() {
    return identity(table);
  }

  private static List<String> identity(Row relation) {
    return relation.orNull(10) == null
        ? List.of()
        : List.of(Json.read(relation.text(10), String[].class));
  }

  /**
   * Fails unless the log has the table's changes, and publishing them leaves its writers unharmed.
   */
  void checkPublishable() {
    refuseIf(
        !isPartitioned() && !table.text(2).equals("r"),
        "it is no table, so the log does not have its rows. Load its tables, or give it `mode: replace`.");
    refuseIf(
        table.flag(4),
        "it is a partition, whose changes the log gives under the name of its root. Load that table.");
    refuseIf(
        table.flag(5),
        "other tables inherit from it, whose changes the log keeps apart. Give it `mode: replace`.");
    attributes.forEach(
        (column, attribute) ->
            refuseIf(
                attribute.cannotBeSent(),
                "the server cannot send the "
                    + attribute.type()
                    + " of column "
                    + column
                    + " in its log. Give the stream `mode: replace`."));
    for (Row relation : relations) {
      refuseIf(
          !relation.text(3).equals("p"),
          relation.text(1)
              + " is unlogged. Run `ALTER TABLE "
              + relation.text(1)
              + " SET LOGGED`, or give the stream `mode: replace`.");
      refuseIf(
          !relation.text(2).equals("p") && !relation.flag(8) && identity(relation).isEmpty(),
          relation.text(1)
              + " has no replica identity, so its updates and deletes would fail once it was published. Give it a primary key, run `"
              + loggingWholeRows(relation)
              + "`, or give the stream `mode: replace`.");
    }
  }

  /** Fails unless the log has all that the stream needs of each change. */
  void checkServes(StreamDefinition stream) {
    for (String column : loaded(stream)) {
      refuseIf(
          attribute(column).isGenerated(),
          "column "
              + column
              + " is generated, and the log leaves it out. Add it to `omit`, and let `compute` make it in the target.");
    }
    if (!stream.appliesLog()) {
      return;
    }
    List<String> key = Field.sources(stream.key()).stream().map(SourceColumn::name).toList();
    for (Row relation : relations) {
      refuseIf(
          relation.flag(9),
          "its primary key is deferrable, so the log may show two rows with one key. Make it immediate, or use `mode: append`.");
      refuseIf(
          !relation.text(2).equals("p")
              && !relation.flag(8)
              && !identity(relation).containsAll(key),
          "the log names a deleted row by "
              + identity(relation)
              + ", and its key is "
              + key
              + ". Remove `key`, or run `"
              + loggingWholeRows(relation)
              + "`.");
    }
  }

  private static String loggingWholeRows(Row relation) {
    return "ALTER TABLE " + relation.text(1) + " REPLICA IDENTITY FULL";
  }

  private static List<String> loaded(StreamDefinition stream) {
    return Field.sources(stream.fields()).stream()
        .filter(column -> !column.isAdded())
        .map(SourceColumn::name)
        .toList();
  }

  private Attribute attribute(String column) {
    Attribute attribute = attributes.get(column);
    if (attribute == null) {
      throw new PenstockException(
          "column " + column + " was dropped in the source during the run. Run again.");
    }
    return attribute;
  }

  /** A column that came after the stream was described is still news to the next run. */
  Layout layout(StreamDefinition stream) {
    Map<String, String> columns = new TreeMap<>();
    loaded(stream)
        .forEach(
            column ->
                columns.put(column, attribute(column).number() + " " + attribute(column).type()));
    int lastNumber =
        stream.shape().columns().stream()
            .map(column -> attributes.get(column.name()))
            .filter(Objects::nonNull)
            .mapToInt(Attribute::number)
            .max()
            .orElse(0);
    return new Layout(
        columns,
        lastNumber,
        Digests.of(12, attributes.values().stream().map(Attribute::edit).toList()),
        Digests.of(12, relations.stream().map(relation -> relation.text(7)).toList()));
  }

  /** Whether rows that no event touches may have values that earlier loads have not seen. */
  boolean hasUnloggedValues(StreamDefinition stream, Layout before) {
    Layout now = layout(stream);
    return (!now.edits().equals(before.edits()) && !now.files().equals(before.files()))
        || now.columns().entrySet().stream()
            .anyMatch(
                column ->
                    !column.getValue().equals(before.columns().get(column.getKey()))
                        && !isNewAndEmpty(column.getKey(), before));
  }

  /** A partitioned table does not record the value that its partitions' old rows were given. */
  private boolean isNewAndEmpty(String column, Layout before) {
    return !before.columns().containsKey(column)
        && attribute(column).number() > before.lastNumber()
        && attribute(column).startsNull()
        && !isPartitioned();
  }

  private static void refuseIf(boolean wrong, String problem) {
    if (wrong) {
      throw new PenstockException(problem);
    }
  }
}
