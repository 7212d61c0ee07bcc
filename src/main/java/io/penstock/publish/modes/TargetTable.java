package io.penstock.publish.modes;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.penstock.model.Field;
import io.penstock.model.StreamDefinition;
import io.penstock.model.StreamId;
import io.penstock.model.result.RowCounts;
import io.penstock.publish.columns.ColumnChanges;
import io.penstock.publish.columns.TableColumns;
import io.penstock.publish.engine.CountedStatement;
import io.penstock.publish.engine.PartitionFilters;
import io.penstock.publish.engine.TableChange;
import io.penstock.publish.engine.Upsert;
import io.penstock.publish.engine.Warehouse;
import io.penstock.publish.engine.WarehouseDialect;
import io.penstock.schema.Column;
import io.penstock.schema.Names;
import io.penstock.schema.Type;
import io.penstock.spi.TableColumn;
import io.penstock.sql.SqlSyntax;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * One stream's rows in a target table. Queries see the table as if its columns had already been
 * changed. Statements are queued for the commit. In conditions, {@code t} is the table and {@code
 * s} is the source of a change.
 */
public final class TargetTable {

  private final Warehouse warehouse;
  private final WarehouseDialect sql;
  private final StreamDefinition stream;
  private final StreamId id;
  private final String name;
  private final TableColumns layout;
  private final List<Column> columns;
  private final List<String> timeColumns;
  private final boolean softDeletes;

  private final Consumer<CountedStatement> statements;
  private final boolean mayHaveRows;
  private final boolean empty;
  private final LiveRowChanges liveChanges = new LiveRowChanges();
  private String partitions;

  /**
   * Looks up the table, and queues the copy of any renamed columns.
   *
   * @param startsEmpty whether the load clears the stream's rows first
   */
  TargetTable(
      Warehouse warehouse,
      StreamDefinition stream,
      StreamId id,
      List<Field> fields,
      List<String> timeColumns,
      boolean startsEmpty,
      ColumnChanges columnChanges,
      Consumer<CountedStatement> changes) {

    this.warehouse = warehouse;
    this.stream = stream;
    this.id = id;
    this.statements = changes;
    sql = warehouse.dialect();
    name = warehouse.qualified(id.table());
    layout =
        new TableColumns(
            warehouse,
            stream,
            id,
            fields,
            timeColumns,
            !startsEmpty || !id.scope().isEmpty(),
            columnChanges);
    columns = layout.loaded();
    this.timeColumns = layout.times();
    List<TableColumn> existing = layout.existing().orElse(null);
    partitions = warehouse.partitions().all(id.table());
    // If the rows will be cleared, they are counted then, so there is no need to look now.
    mayHaveRows =
        existing != null
            && (startsEmpty ? hasScope(id, existing) : hasRows(warehouse, id, existing));
    empty = startsEmpty || !mayHaveRows;
    if (!empty || !id.scope().isEmpty()) {
      layout.checkConversions(stream);
    }
    softDeletes = timeColumns.contains(Names.DELETED_AT);
    copyRenamedColumns();
  }

  /**
   * Copies inside the table, so that closed versions and deleted rows get their values too. The
   * source no longer has those rows.
   */
  private void copyRenamedColumns() {
    Map<String, String> values = layout.renamedValues();
    if (!empty && !values.isEmpty()) {
      queue(sql.updateWhere(name, values, scoped("TRUE")), count());
    }
  }

  private static boolean hasScope(StreamId id, List<TableColumn> columns) {
    return id.scope().keySet().stream()
        .allMatch(column -> TableColumn.find(columns, column).isPresent());
  }

  public static boolean hasRows(Warehouse warehouse, StreamId id, List<TableColumn> columns) {
    return hasRows(warehouse, id, columns, "");
  }

  /** Whether the stream has a row {@code t} that meets a condition. */
  public static boolean hasRows(
      Warehouse warehouse, StreamId id, List<TableColumn> columns, String condition) {
    if (!hasScope(id, columns)) {
      return false;
    }
    OptionalLong known = warehouse.catalog().knownRows(id.table());
    if (known.isPresent()
        && (known.getAsLong() == 0 || (condition.isEmpty() && id.scope().isEmpty()))) {
      return known.getAsLong() > 0;
    }
    String rows =
        warehouse.qualified(id.table())
            + " AS t"
            + SqlSyntax.where(
                condition,
                inScope(warehouse.dialect(), id),
                warehouse.partitions().all(id.table()));
    return !warehouse.rows("SELECT 1 FROM " + rows + " LIMIT 1").isEmpty();
  }

  public static String inScope(WarehouseDialect sql, StreamId id) {
    return id.scope().entrySet().stream()
        .map(column -> "t." + sql.quote(column.getKey()) + " = " + sql.string(column.getValue()))
        .collect(joining(" AND "));
  }

  /** The loaded columns, with the types that they have after the load. */
  public List<Column> columns() {
    return columns;
  }

  /** The quoted columns that the table has and this load does not write. */
  public List<String> otherColumns() {
    return layout.others();
  }

  public TableColumns layout() {
    return layout;
  }

  public TableChange tableChange() {
    return layout.change();
  }

  /** Whether the stream has no rows in the table when the load's rows are inserted. */
  public boolean isEmpty() {
    return empty;
  }

  public boolean willHaveRows(RowCounts counts) {
    long gone = counts.deleted() + counts.replaced();
    return counts.inserted() > 0
        || (!empty
            && (gone == 0
                || softDeletes
                || timeColumns.contains(Names.VALID_TO)
                || count() > gone));
  }

  public long count() {
    return warehouse.count(name + " AS t" + SqlSyntax.where(scoped("")));
  }

  /**
   * The stream's rows, with a column {@link StreamExpressions#FOUND} that is NULL only if an outer
   * join found no match.
   */
  public String rows() {
    List<String> values = new ArrayList<>(List.of("TRUE AS " + StreamExpressions.FOUND));
    columns.forEach(column -> values.add(selectOldValue(column)));
    timeColumns.forEach(column -> values.add(selectOldValue(new Column(column, Type.TIMESTAMPTZ))));
    if (!empty) {
      otherColumns().forEach(column -> values.add("t." + column));
    }
    String from =
        empty ? "(SELECT 1 AS one) AS t WHERE FALSE" : name + " AS t" + SqlSyntax.where(scoped(""));
    return "(SELECT " + String.join(", ", values) + " FROM " + from + ")";
  }

  private String selectOldValue(Column column) {
    return (empty ? sql.cast("NULL", column.type()) : layout.oldValue(column))
        + " AS "
        + sql.quote(column.name());
  }

  /** The stream's rows without closed versions and soft-deleted rows. */
  public String liveRows() {
    return "(SELECT * FROM " + rows() + " AS t" + SqlSyntax.where(isLive()) + ")";
  }

  /** The live rows, for a statement that runs after the load's changes. */
  public String liveRowsAfterLoad() {
    return "(SELECT * FROM " + name + " AS t" + SqlSyntax.where(scoped(isLive())) + ")";
  }

  /** All of the table's rows, including those of other {@code each} values. */
  public String allStreamsRows() {
    return "(SELECT * FROM " + name + " AS t" + SqlSyntax.where(partitions) + ")";
  }

  /** A condition that is true if row {@code t} is live. Empty if all rows are. */
  String isLive() {
    return timeColumns.isEmpty() ? "" : "t." + timeColumns.get(timeColumns.size() - 1) + " IS NULL";
  }

  /** The values of a new row, taken from the same columns of {@code s}. */
  Map<String, String> newRow() {
    Map<String, String> values = new LinkedHashMap<>();
    columns.forEach(
        column -> values.put(sql.quote(column.name()), "s." + sql.quote(column.name())));
    id.scope().forEach((column, value) -> values.put(sql.quote(column), sql.string(value)));
    timeColumns.forEach(column -> values.put(column, sql.cast("NULL", Type.TIMESTAMPTZ)));
    return values;
  }

  /** Deletes all of the stream's rows, and returns their number. */
  public long clear() {
    long rows = mayHaveRows ? count() : 0;
    checkRewritable(rows);
    String old = "(SELECT * FROM " + name + " AS t" + SqlSyntax.where(scoped("")) + ")";
    queueInSlices(old, rows, slice -> sql.deleteWhere(name, scoped(SqlSyntax.and("TRUE", slice))));
    return rows;
  }

  public void insert(String source, long rows) {
    insert(source, Map.of(), rows);
  }

  /** Inserts rows. {@code further} gives extra values by quoted column. */
  public void insert(String source, Map<String, String> further, long rows) {
    Map<String, String> values = newRow();
    values.putAll(further);
    String end = further.get(Names.VALID_TO);
    if (rows > 0) {
      liveChanges.write(
          end == null ? source : "(SELECT * FROM %s AS s WHERE %s IS NULL)".formatted(source, end));
    }
    UnaryOperator<String> part =
        slice ->
            slice.isEmpty() ? source : "(SELECT * FROM %s AS t WHERE %s)".formatted(source, slice);
    queueInSlices(source, rows, slice -> sql.insert(name, values, part.apply(slice)));
  }

  /** Inserts rows that also have values for the {@link #otherColumns}. */
  public void insertWithOtherColumns(String source, long rows) {
    insert(
        source,
        otherColumns().stream().collect(toMap(column -> column, column -> "s." + column)),
        rows);
  }

  /** Upserts rows with distinct keys, after counting how many of them exist. */
  void upsert(String source, String on) {
    long known = warehouse.count(rows() + " AS t WHERE " + WarehouseDialect.exists(source, on));
    upsert(source, on, warehouse.count(source + " AS s") - known, known);
  }

  void upsert(String source, String on, long inserts, long updates) {
    if (updates == 0) {
      insert(source, inserts);
    } else if (warehouse.partitions().needsSlices()) {
      // An update can move a row to any partition, but a delete and an insert can each be sliced.
      List<String> values = new ArrayList<>();
      columns.forEach(column -> values.add("s." + sql.quote(column.name())));
      otherColumns().forEach(column -> values.add("t." + column));
      String query =
          "SELECT %s FROM %s AS s LEFT JOIN %s AS t ON %s"
              .formatted(String.join(", ", values), source, rows(), on);
      String rewritten = warehouse.scratch(query);
      delete(source, on, updates);
      insertWithOtherColumns(rewritten, inserts + updates);
    } else {
      recordRemoval(source, on, updates);
      liveChanges.write(source);
      sql.upsert(
              new Upsert(
                  name, source, scoped(on), newRow(), otherColumns().isEmpty(), inserts, updates))
          .forEach(statements);
    }
  }

  /** Inserts the rows with new keys. Updates the others if {@code differs} is given and true. */
  void merge(String source, String on, String differs) {
    statements.accept(
        CountedStatement.uncounted(sql.merge(name, source, scoped(on), differs, newRow())));
  }

  /**
   * Updates some columns of live rows. The source has all of their columns, as they are afterwards.
   */
  void updateLive(Map<String, String> values, String source, String on, long rows) {
    recordRemoval(source, on, rows);
    if (rows > 0) {
      liveChanges.write(source);
    }
    update(values, source, on, rows);
  }

  private void update(Map<String, String> values, String source, String on, long rows) {
    String isUpdated = SqlSyntax.and(on, isLive());
    queueInSlices(
        matching(source, isUpdated),
        rows,
        slice -> sql.update(name, values, source, SqlSyntax.and(scoped(on), isLive(), slice)));
  }

  void delete(String source, String on, long rows) {
    recordRemoval(source, on, rows);
    deleteRows(source, on, rows);
  }

  private void recordRemoval(String source, String on, long rows) {
    if (rows > 0) {
      liveChanges.remove(matching(source, on), WarehouseDialect.exists(source, on));
    }
  }

  public LiveRowChanges liveChanges() {
    return liveChanges;
  }

  private void deleteRows(String source, String on, long rows) {
    String statement = sql.delete(name, source, SqlSyntax.and(on, inScope(sql, id)));
    queueInSlices(matching(source, on), rows, slice -> SqlSyntax.and(statement, partitions, slice));
  }

  /** Deletes rows whose new versions the load then inserts. */
  public void deleteForRewrite(String source, String on, long rows) {
    checkRewritable(rows);
    delete(source, on, rows);
  }

  private void checkRewritable(long rows) {
    if (rows > 0) {
      warehouse.rights().checkRewritable(id.table());
    }
  }

  /**
   * Removes live rows in the way that the mode requires: by closing, soft-deleting or deleting
   * them.
   */
  public void removeLive(String source, String on, String time, long rows) {
    recordRemoval(source, on, rows);
    if (softDeletes || timeColumns.contains(Names.VALID_TO)) {
      update(Map.of(softDeletes ? Names.DELETED_AT : Names.VALID_TO, time), source, on, rows);
    } else {
      deleteRows(source, SqlSyntax.and(on, isLive()), rows);
    }
  }

  private String scoped(String condition) {
    return SqlSyntax.and(condition, inScope(sql, id), partitions);
  }

  /**
   * Runs work that needs only the rows that match {@code source}, restricted to the partitions that
   * hold them.
   */
  RowCounts withinPartitionsOf(String source, String on, String bounds, Supplier<RowCounts> work) {
    String all = partitions;
    if (!empty) {
      partitions = SqlSyntax.and(all, bounds);

      partitions =
          SqlSyntax.and(warehouse.partitions().holding(id.table(), matching(source, on)), bounds);
    }
    RowCounts counts = work.get();
    partitions = all;
    return counts;
  }

  /** Runs work that needs only the table's rows within these bounds. */
  void within(String bounds, Runnable work) {
    String all = partitions;
    partitions = SqlSyntax.and(all, bounds);
    work.run();
    partitions = all;
  }

  private String matching(String source, String on) {
    return "(SELECT * FROM %s AS t WHERE %s)"
        .formatted(rows(), WarehouseDialect.exists(source, on));
  }

  /**
   * Queues a statement for each slice of the rows that it changes. The slices are counted before
   * the load, so they are not used if an earlier statement adds to those rows.
   */
  private void queueInSlices(String changed, long rows, UnaryOperator<String> statement) {
    List<PartitionFilters.Slice> slices =
        warehouse.partitions().slices(stream, id.table(), changed, rows);
    if (slices.size() > 1
        && slices.stream().mapToLong(PartitionFilters.Slice::rows).sum() == rows) {
      slices.forEach(slice -> queue(statement.apply(slice.condition()), slice.rows()));
    } else {
      queue(statement.apply(""), rows);
    }
  }

  private void queue(String statement, long rows) {
    if (rows > 0) {
      statements.accept(CountedStatement.of(statement, rows));
    }
  }
}
