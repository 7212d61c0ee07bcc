package io.penstock.publish.ledger;

import static java.util.stream.Collectors.toMap;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.SetMultimap;
import io.penstock.model.Head;
import io.penstock.model.Json;
import io.penstock.model.LoadKind;
import io.penstock.model.Position;
import io.penstock.model.StreamId;
import io.penstock.model.Window;
import io.penstock.model.files.LoadedFile;
import io.penstock.model.result.Comparison;
import io.penstock.model.result.PublishResult;
import io.penstock.model.result.RowCounts;
import io.penstock.publish.engine.LedgerTable;
import io.penstock.publish.engine.Warehouse;
import io.penstock.publish.engine.WarehouseDialect;
import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import io.penstock.spi.LoadRecord;
import io.penstock.sql.Row;
import io.penstock.sql.SqlSyntax;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Reads the ledger's tables in a warehouse. */
public final class Ledger {
  private final Warehouse warehouse;
  private final WarehouseDialect sql;

  public Ledger(Warehouse warehouse) {
    this.warehouse = warehouse;
    sql = warehouse.dialect();
  }

  public LedgerStatements statements() {
    return new LedgerStatements(warehouse);
  }

  public boolean has(LedgerTable table) {
    return warehouse.catalog().exists(table.tableName());
  }

  public void createMissingTables() {
    createIfMissing(Stream.of(LedgerTable.values()).filter(LedgerTable::isNeededByLoads).toList());
  }

  public void createIfMissing(List<LedgerTable> tables) {
    List<LedgerTable> missing = tables.stream().filter(table -> !has(table)).toList();
    if (!missing.isEmpty()) {
      warehouse.ledger().create(missing);
    }
  }

  public List<Head> heads() {
    return heads(warehouse.ledger()::heads, "");
  }

  /** The heads of all streams that fill a table. */
  public List<Head> headsOf(String table) {
    return heads(() -> warehouse.ledger().headsOf(table), "table_name = " + sql.string(table));
  }

  private List<Head> heads(Supplier<String> from, String condition) {
    String columns =
        "format_version, table_name, scope, origin, load_id, base_load_id, position, position_state, memory, has_rows, "
            + warehouse.ledger().headVersion();
    return select(LedgerTable.HEADS, from, columns, SqlSyntax.where(condition)).stream()
        .map(Ledger::head)
        .toList();
  }

  private static Head head(Row row) {
    Head.checkFormat(row.number(0));
    String state = row.orNull(7);
    return new Head(
        StreamId.parse(row.text(1), row.text(2)),
        row.text(3),
        row.text(4),
        row.orNull(5),
        state == null ? null : new Position(row.orNull(6), state),
        Json.read(row.text(8), Head.State.class),
        row.flag(9),
        row.number(10));
  }

  public List<LoadRecord> loadsWith(String column, String value) {
    return loads(column + " = " + sql.string(value));
  }

  public List<LoadRecord> lastLoads() {
    return loads("load_id IN (SELECT load_id FROM " + warehouse.ledger().heads() + ")");
  }

  private List<LoadRecord> loads(String condition) {
    String columns =
        "load_id, table_name, scope, run_id, kind, window_start, window_end, rows_read, "
            + "rows_inserted, rows_updated, rows_deleted, rows_unchanged, rows_superseded, rows_replaced, "
            + "schema_changes, position, comparison, "
            + sql.toText("started_at", Type.TIMESTAMPTZ)
            + ", "
            + sql.toText("finished_at", Type.TIMESTAMPTZ);
    return select(LedgerTable.LOADS, columns, SqlSyntax.where(condition)).stream()
        .map(Ledger::load)
        .toList();
  }

  private static LoadRecord load(Row row) {
    String comparison = row.orNull(16);
    PublishResult outcome =
        new PublishResult(
            new RowCounts(
                row.number(8),
                row.number(9),
                row.number(10),
                row.number(11),
                row.number(12),
                row.number(13)),
            List.of(Json.read(row.text(14), String[].class)),
            row.orNull(15),
            comparison == null ? null : Json.read(comparison, Comparison.class),
            List.of());
    return new LoadRecord(
        row.text(0),
        StreamId.parse(row.text(1), row.text(2)),
        row.text(3),
        LoadKind.valueOf(row.text(4).toUpperCase(Locale.ROOT)),
        new Window(row.orNull(5), row.orNull(6)),
        row.number(7),
        outcome,
        Temporals.parse(row.text(17)).instant(ZoneOffset.UTC),
        Temporals.parse(row.text(18)).instant(ZoneOffset.UTC));
  }

  /** The files that the streams of these tables have loaded. */
  public ListMultimap<StreamId, LoadedFile> files(Collection<String> tables) {
    String columns =
        SqlSyntax.list(LedgerTable.FILES.columns(), column -> sql.quote(column.name()));
    ListMultimap<StreamId, LoadedFile> files = ArrayListMultimap.create();
    Map<List<String>, StreamId> ids = new HashMap<>();
    for (Row row :
        select(
            LedgerTable.FILES,
            columns,
            " WHERE table_name IN (" + SqlSyntax.list(List.copyOf(tables), sql::string) + ")")) {
      files.put(
          ids.computeIfAbsent(
              List.of(row.text(0), row.text(1)), id -> StreamId.parse(id.get(0), id.get(1))),
          new LoadedFile(
              row.text(2),
              row.orNull(3) == null ? null : row.number(3),
              row.text(4),
              row.orNull(5),
              row.orNull(6) == null ? null : row.number(6),
              row.orNull(7),
              row.flag(8)));
    }
    return files;
  }

  /** The names of the descriptors that made these runs, by run id. */
  public SetMultimap<String, String> descriptorsOf(Collection<String> runIds) {
    SetMultimap<String, String> names = HashMultimap.create();
    select(
            LedgerTable.RUNS,
            "DISTINCT run_id, descriptor",
            " WHERE run_id IN (" + SqlSyntax.list(runIds, sql::string) + ")")
        .forEach(row -> names.put(row.text(0), row.text(1)));
    return names;
  }

  public Map<StreamId, Long> rejects() {
    return select(LedgerTable.REJECTS, "table_name, scope, COUNT(*)", " GROUP BY table_name, scope")
        .stream()
        .collect(toMap(row -> StreamId.parse(row.text(0), row.text(1)), row -> row.number(2)));
  }

  List<Row> select(LedgerTable table, String columns, String rest) {
    return select(table, () -> warehouse.qualified(table.tableName()), columns, rest);
  }

  private List<Row> select(LedgerTable table, Supplier<String> from, String columns, String rest) {
    return has(table)
        ? warehouse.rows("SELECT " + columns + " FROM " + from.get() + rest).stream()
            .map(warehouse.ledger().longTexts()::restore)
            .toList()
        : List.of();
  }
}
