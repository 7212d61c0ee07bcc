package io.penstock.publish.columns;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.penstock.model.Field;
import io.penstock.model.StreamDefinition;
import io.penstock.model.StreamId;
import io.penstock.publish.engine.SchemaEvolution;
import io.penstock.publish.engine.TableChange;
import io.penstock.publish.engine.Warehouse;
import io.penstock.publish.engine.WarehouseDialect;
import io.penstock.schema.Column;
import io.penstock.schema.Names;
import io.penstock.schema.Type;
import io.penstock.spi.TableColumn;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The columns that a table has before a load, and those that it must have afterwards. */
public final class TableColumns {
  private final Warehouse warehouse;
  private final WarehouseDialect sql;
  private final StreamId id;
  private final List<Field> fields;
  private final ColumnChanges columnChanges;
  private final @Nullable List<TableColumn> existing;
  private final Map<String, TableColumn> before;
  private final List<Column> columns = new ArrayList<>();
  private final List<String> timeColumns;
  private final TableChange tableChange;

  /**
   * Reads the table's columns, and works out what they must become.
   *
   * @param timeColumns the columns that the stream's mode adds
   * @param keepsRows whether any of the table's rows outlast the load
   */
  public TableColumns(
      Warehouse warehouse,
      StreamDefinition stream,
      StreamId id,
      List<Field> fields,
      List<String> timeColumns,
      boolean keepsRows,
      ColumnChanges columnChanges) {
    this.warehouse = warehouse;
    this.id = id;
    this.fields = fields;
    this.columnChanges = columnChanges;
    sql = warehouse.dialect();
    existing =
        warehouse
            .catalog()
            .columns(id.table())
            .map(found -> spelledAs(fields, found, warehouse.dialect()))
            .orElse(null);
    before = TableColumn.index(requireNonNullElse(existing, List.of()));
    for (Field field : fields) {
      TableColumn column = keepsRows ? before.get(Names.foldCase(field.name())) : null;
      Type type =
          column == null || columnChanges.retyped().contains(field.name())
              ? field.target().type()
              : SchemaEvolution.typeFor(field, column, stream.settings(), warehouse.capabilities());
      columns.add(new Column(field.name(), type));
    }
    // Rows that were soft-deleted under an earlier setting still count as deleted.
    this.timeColumns =
        timeColumns.isEmpty()
                && keepsRows
                && before.containsKey(Names.DELETED_AT)
                && !stream.isTransform()
            ? List.of(Names.DELETED_AT)
            : timeColumns;
    List<Column> all = new ArrayList<>(columns);
    id.scope().keySet().forEach(column -> all.add(new Column(column, Type.TEXT)));
    this.timeColumns.forEach(column -> all.add(new Column(column, Type.TIMESTAMPTZ)));
    tableChange = SchemaEvolution.changeTo(id.table(), existing, all, keepsRows);
  }

  /** Uses the fields' spelling for columns whose names the engine has only changed in case. */
  private static List<TableColumn> spelledAs(
      List<Field> fields, List<TableColumn> columns, WarehouseDialect sql) {
    Map<String, String> names = new HashMap<>();
    fields.forEach(field -> names.put(sql.quote(field.name()), field.name()));
    return columns.stream()
        .map(
            column ->
                new TableColumn(
                    names.getOrDefault(sql.quote(column.name()), column.name()), column.type()))
        .toList();
  }

  /** Fails if a new type would alter the values that the table has. */
  public void checkConversions(StreamDefinition stream) {
    for (int i = 0; i < fields.size(); i++) {
      Field field = fields.get(i);
      TableColumn column = before.get(Names.foldCase(field.name()));
      if (column != null && !columnChanges.retyped().contains(field.name())) {
        ConversionCheck.run(warehouse, stream, id.table(), field, column, columns.get(i).type());
      }
    }
  }

  /** Empty if the table does not exist. */
  public Optional<List<TableColumn>> existing() {
    return Optional.ofNullable(existing);
  }

  /** The loaded columns, with the types that they have after the load. */
  public List<Column> loaded() {
    return columns;
  }

  /** The columns for history or soft deletes that the table has after the load. */
  public List<String> times() {
    return timeColumns;
  }

  public TableChange change() {
    return tableChange;
  }

  /** The quoted columns that the table has and this load does not write. */
  public List<String> others() {
    Set<String> names = new LinkedHashSet<>(before.keySet());
    Stream.of(
            columns.stream().map(Column::name).toList(),
            timeColumns,
            id.scope().keySet(),
            tableChange.dropped())
        .flatMap(Collection::stream)
        .forEach(column -> names.remove(Names.foldCase(column)));
    return names.stream()
        .map(column -> sql.quote(requireNonNull(before.get(column)).name()))
        .toList();
  }

  /**
   * The columns whose old values this load converts to text. The source may write the same values
   * differently.
   */
  public List<String> convertedToText() {
    return tableChange.retyped().stream()
        .map(TableChange.Retype::to)
        .filter(to -> to.type().equals(Type.TEXT) || to.type().kind() == Type.Kind.JSON)
        .map(Column::name)
        .toList();
  }

  /** Whether the table already has the field's column, with the type that the shards have. */
  public boolean storesAsIs(Field field) {
    TableColumn old = before.get(Names.foldCase(field.name()));
    return old != null
        && field.target().type().equals(old.type())
        && columns.contains(field.target())
        && columnChanges.holder(field.name()).equals(field.name());
  }

  /**
   * The value that a row {@code t} from before the load has in a column, with the column's new
   * type.
   */
  public String oldValue(Column column) {
    TableColumn old = before.get(Names.foldCase(columnChanges.holder(column.name())));
    return old == null
        ? sql.cast("NULL", column.type())
        : sql.convert("t." + sql.quote(old.name()), old.type(), column.type());
  }

  /** The {@link #oldValue} of each renamed column, by its quoted new name. */
  public Map<String, String> renamedValues() {
    Map<String, String> values = new LinkedHashMap<>();
    columns.stream()
        .filter(column -> columnChanges.formerColumns().containsKey(column.name()))
        .forEach(column -> values.put(sql.quote(column.name()), oldValue(column)));
    return values;
  }
}
