package io.penstock.connector.lake;

import static io.penstock.connector.lake.LakeEngine.SQL;

import io.penstock.schema.Type;
import io.penstock.sql.SqlSyntax;
import io.penstock.staging.parquet.NumberedField;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;

/** Writes a working table's differences as files, and commits them. */
record TableCommit(LakeEngine engine, WorkingTable table) {
  /** The columns of a position delete file, with the ids that Iceberg reserves for them. */
  private static final List<NumberedField> DELETE_COLUMNS =
      List.of(
          new NumberedField(Integer.MAX_VALUE - 101, "file_path", Type.TEXT, List.of()),
          new NumberedField(Integer.MAX_VALUE - 102, "pos", Type.BIGINT, List.of()));

  /** Commits a state that changes no row. */
  static void ofState(LakeEngine engine, String name, LakeTable base, LakeState state) {
    try (WorkingTable table = new WorkingTable(engine, name, base, TableShape.of(base))) {
      new TableCommit(engine, table).commit(state, null, false);
    }
  }

  /** If it {@code erases}, no file keeps a row that was ever deleted. */
  void commit(LakeState state, @Nullable String journal, boolean erases) {
    Map<Integer, Long> counts = table.removedByFile();
    boolean purges = erases && table.base() != null;
    List<LakeFile> removed = new ArrayList<>();
    List<LakeFile> rewritten = new ArrayList<>();
    List<TableDraft.NewDeletes> deletes = new ArrayList<>();
    if (table.isCleared() && table.base() != null) {
      removed.addAll(table.base().files());
    }
    for (LakeFile file : table.files()) {
      long gone = counts.getOrDefault(engine.numberOf(file.location()), 0L);
      if (gone > 0 && gone + Math.max(0, file.deletedRows()) == file.rows()) {
        removed.add(file);
      } else if (!table.draft().keepsFiles()
          || (gone > 0 && (purges || !engine.lake().hasDeleteFiles()))
          || (purges && !file.deleteFiles().isEmpty())) {
        rewritten.add(file);
      } else if (gone > 0) {
        deletes.add(writeDeletes(file));
      }
    }
    removed.addAll(rewritten);
    List<TableDraft.NewFile> added = new ArrayList<>(table.adopted());
    added.addAll(writeRows(rewritten));
    TableDraft draft = table.draft();
    draft.commit(
        new TableDraft.Edits(added, removed, deletes),
        state.committedAs(draft.id(), journal),
        purges ? TableDraft.Purpose.ERASES_ROWS : TableDraft.Purpose.CHANGES_ROWS);
  }

  /** Replaces these files with new ones that have the same rows. */
  void compact(List<LakeFile> files) {
    TableDraft draft = table.draft();
    draft.commit(
        new TableDraft.Edits(writeRows(files), files, List.of()),
        table.state().committedAs(draft.id(), null),
        TableDraft.Purpose.COMPACTS);
  }

  private List<TableDraft.NewFile> writeRows(List<LakeFile> rewritten) {
    if (rewritten.isEmpty()
        && engine.rows("SELECT 1 FROM " + table.addedRows() + " LIMIT 1").isEmpty()) {
      return List.of();
    }
    TableDraft draft = table.draft();
    return new ParquetExport(engine)
        .write(
            table.addedRowsAndThoseOf(rewritten),
            draft.fields(),
            table.shape().partitions(),
            draft::newFile);
  }

  /** It includes the earlier deletes, so that a reader opens one delete file for each data file. */
  private TableDraft.NewDeletes writeDeletes(LakeFile file) {
    String earlier =
        new TableScan(engine, DELETE_COLUMNS)
            .deleted(List.of(file))
            .map(dead -> " UNION SELECT " + TableScan.POSITION + " FROM " + dead)
            .orElse("");
    String positions =
        "SELECT %s AS pos FROM %s WHERE %s = %s%s"
            .formatted(
                TableScan.POSITION,
                table.removedPositions(),
                TableScan.FILE,
                engine.numberOf(file.location()),
                earlier);
    Path local = engine.temporaryPath();
    try {
      long rows =
          engine.execute(
              "COPY (SELECT %s AS file_path, pos FROM (%s) ORDER BY pos) TO %s (FORMAT parquet, FIELD_IDS {%s})"
                  .formatted(
                      SQL.string(file.location()),
                      positions,
                      SQL.string(local.toString()),
                      SqlSyntax.list(
                          DELETE_COLUMNS, column -> column.name() + ": " + column.id())));
      String location = table.draft().newFile(null);
      LakeStores.Place written = engine.lake().stores().at(local.toString());
      new ParquetExport(engine).place(written.storage(), written.name(), location);
      return new TableDraft.NewDeletes(location, rows, local.toFile().length(), file);
    } finally {
      FileUtils.deleteQuietly(local.toFile());
    }
  }
}
