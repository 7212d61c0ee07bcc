package io.penstock.connector.lake;

import static io.penstock.connector.lake.LakeEngine.SQL;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.penstock.FileLocks;
import io.penstock.PenstockException;
import io.penstock.model.Json;
import io.penstock.publish.engine.ConflictException;
import io.penstock.publish.engine.SchemaEvolution;
import io.penstock.schema.Column;
import io.penstock.schema.Type;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.ParquetLayout;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a transaction changes in tables other than its own, such as child tables and the ledger.
 *
 * <p>A lake commits one table at a time. So these changes are first written to files, and the
 * commit of the transaction's own table names them. That commit decides the whole transaction:
 * whoever opens the table next applies what is left. Rows are named by their values, so that an
 * entry still applies after its table has been compacted.
 *
 * @param owner the transaction's own table
 */
record Journal(String owner, String id, List<Entry> entries) {
  /** A column with its type as text. */
  record StoredColumn(String name, String type) {}

  /**
   * The change to one table.
   *
   * @param removed files with the rows to remove
   * @param erases whether earlier versions of the table must go too
   * @param heads null if they stay as they are
   */
  record Entry(
      String table,
      List<StoredColumn> columns,
      boolean keepsValues,
      boolean clears,
      boolean erases,
      List<String> removed,
      List<String> added,
      @Nullable List<List<@Nullable String>> heads) {
    List<Column> typedColumns() {
      return columns.stream()
          .map(column -> new Column(column.name(), Type.named(column.type()).orElseThrow()))
          .toList();
    }
  }

  private static final int MAX_CONFLICTS = 40;

  /** Stores a table's differences beside the owner's files. */
  static Entry entry(
      LakeEngine engine,
      TableDraft owner,
      WorkingTable table,
      boolean erases,
      @Nullable List<List<@Nullable String>> heads) {
    List<Column> columns = table.shape().columns();
    Function<String, List<String>> store =
        rows ->
            new ParquetExport(engine)
                    .write(
                        rows,
                        NumberedField.number(columns),
                        null,
                        unused -> owner.newHiddenFile(ParquetLayout.EXTENSION))
                    .stream()
                    .map(TableDraft.NewFile::location)
                    .toList();
    return new Entry(
        table.name(),
        columns.stream()
            .map(column -> new StoredColumn(column.name(), column.type().toString()))
            .toList(),
        table.shape().keepsValues(),
        table.isCleared(),
        erases,
        table.removedByFile().isEmpty() ? List.of() : store.apply(table.removedRows()),
        store.apply(table.addedRows()),
        heads);
  }

  /** Returns the journal's location. */
  String write(LakeEngine engine, TableDraft owner) {
    String location = owner.newHiddenFile(".json");
    LakeStores.Place file = engine.lake().stores().at(location);
    file.storage().write(file.name(), Json.write(this));
    file.storage().sync(file.name());
    return location;
  }

  /** Applies what is left of a journal, and deletes it. Returns false if that had been done. */
  @CanIgnoreReturnValue
  static boolean finish(LakeEngine engine, @Nullable String location) {
    if (location == null) {
      return false;
    }
    LakeStores.Place file = engine.lake().stores().at(location);
    Journal journal =
        file.storage().read(file.name()).map(json -> Json.read(json, Journal.class)).orElse(null);
    if (journal == null) {
      return false;
    }
    RetryPolicy<Object> onConflict =
        RetryPolicy.builder()
            .handle(ConflictException.class)
            .withBackoff(Duration.ofMillis(20), Duration.ofSeconds(2))
            .withJitter(0.5)
            .withMaxRetries(MAX_CONFLICTS)
            .build();
    for (Entry entry : journal.entries()) {
      // The lanes of a run take turns at the ledger, rather than conflict.
      synchronized (FileLocks.monitorOf(engine.lake().identity() + " " + entry.table())) {
        Failsafe.with(onConflict).run(() -> journal.apply(engine, entry, file));
      }
    }
    file.delete();
    journal
        .entries()
        .forEach(
            entry ->
                engine
                    .lake()
                    .stores()
                    .deleteOrWarn(
                        ImmutableList.copyOf(Iterables.concat(entry.removed(), entry.added()))));
    return true;
  }

  /**
   * The owner's next transaction starts only when this journal's file is gone. So if the file is
   * still there after the table was read, no later journal has replaced this one's mark.
   */
  private void apply(LakeEngine engine, Entry entry, LakeStores.Place file) {
    LakeTable base = engine.lake().load(entry.table()).orElse(null);
    if (!file.exists() || (base != null && id.equals(base.state().applied().get(owner)))) {
      return;
    }
    if (base != null) {
      // The commit below would forget a transaction of the table's own.
      finish(engine, base.state().journal());
    }
    List<Column> columns = entry.typedColumns();
    TableShape before = base == null ? TableShape.of(List.of()) : TableShape.of(base);
    TableShape shape =
        before.after(
            SchemaEvolution.changeTo(
                entry.table(), before.tableColumns(), columns, entry.keepsValues()));
    TableScan scan = new TableScan(engine, NumberedField.number(columns));
    try (WorkingTable table = new WorkingTable(engine, entry.table(), base, shape)) {
      if (entry.clears()) {
        table.clear();
      } else if (base != null && !entry.removed().isEmpty()) {
        remove(engine, table, base, scan.allRows(entry.removed()), columns);
      }
      engine.execute(
          "INSERT INTO %s BY NAME SELECT * EXCLUDE (%s, %s) FROM %s"
              .formatted(
                  table.addedRows(),
                  TableScan.FILE,
                  TableScan.POSITION,
                  scan.allRows(entry.added())));
      LakeState state = table.state().withApplied(owner, id);
      new TableCommit(engine, table)
          .commit(
              entry.heads() == null ? state : state.withHeads(entry.heads()), null, entry.erases());
      new Compactor(engine).compactAfter(table);
    } catch (PenstockException e) {
      // Another run may have finished the journal, or replaced the files that were being read.
      if (file.exists() && !LakeSession.hasMoved(engine.lake(), entry.table(), base)) {
        throw e;
      }
      throw new ConflictException("another run changed " + entry.table(), e);
    }
  }

  private static void remove(
      LakeEngine engine, WorkingTable table, LakeTable base, String rows, List<Column> columns) {
    String isSame =
        columns.stream()
            .map(
                column ->
                    SQL.same(
                        "s." + SQL.quote(column.name()),
                        "t." + SQL.quote(column.name()),
                        column.type()))
            .collect(joining(" AND "));
    table.run(
        RowEdit.parse(SQL.delete(LakeSession.qualified(table.name()), rows, isSame)),
        KeyPruning.filesFor(engine, base, columns, rows));
  }
}
