package io.penstock.connector.lake;

import static io.penstock.connector.lake.LakeEngine.SQL;
import static io.penstock.connector.lake.TableScan.FILE;
import static io.penstock.connector.lake.TableScan.POSITION;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.Digests;
import io.penstock.model.Shard;
import io.penstock.schema.Column;
import io.penstock.schema.Names;
import io.penstock.sql.SqlSyntax;
import io.penstock.staging.ShardReader;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.ParquetFooter;
import io.penstock.staging.parquet.ParquetLayout;
import io.penstock.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A table during a transaction: the files of one version, less the rows that were removed, plus
 * those that were added. Only the differences are held in DuckDB.
 */
final class WorkingTable implements AutoCloseable {
  private final LakeEngine engine;
  private final String name;
  private final @Nullable LakeTable base;
  private final TableShape shape;
  private final TableDraft draft;
  private final String id = Digests.random(12);
  private final String added = "temp.main." + Names.RESERVED_PREFIX + "added_" + id;
  private final String removed = "temp.main." + Names.RESERVED_PREFIX + "removed_" + id;
  private final List<TableDraft.NewFile> adopted = new ArrayList<>();
  private boolean isCleared;

  WorkingTable(LakeEngine engine, String name, @Nullable LakeTable base, TableShape shape) {
    LakeTargetType.checkName(name);
    this.engine = engine;
    this.name = name;
    this.base = base;
    this.shape = shape;
    draft = engine.lake().draft(name, base, shape.columns(), shape.partitions());
    engine.execute(
        "CREATE TEMPORARY TABLE %s %s; CREATE TEMPORARY TABLE %s (%s INTEGER, %s BIGINT)"
            .formatted(added, SQL.definitions(shape.columns()), removed, FILE, POSITION));
  }

  String name() {
    return name;
  }

  @Nullable LakeTable base() {
    return base;
  }

  LakeState state() {
    return base == null ? LakeState.NONE : base.state();
  }

  TableShape shape() {
    return shape;
  }

  TableDraft draft() {
    return draft;
  }

  boolean isCleared() {
    return isCleared;
  }

  /** The base version's files that still count. */
  List<LakeFile> files() {
    return base == null || isCleared ? List.of() : base.files();
  }

  List<TableDraft.NewFile> adopted() {
    return adopted;
  }

  String addedRows() {
    return added;
  }

  /** A table with the file and the position of each removed row. */
  String removedPositions() {
    return removed;
  }

  /** The removed rows themselves. It reads only the files that have some. */
  String removedRows() {
    Map<Integer, Long> counts = removedByFile();
    List<LakeFile> touched =
        files().stream()
            .filter(file -> counts.containsKey(engine.numberOf(file.location())))
            .toList();
    return "(SELECT * FROM %s AS t WHERE NOT %s)"
        .formatted(baseRows(touched), TableScan.isNotIn(removed));
  }

  Map<Integer, Long> removedByFile() {
    return engine.rows("SELECT %s, COUNT(*) FROM %s GROUP BY 1".formatted(FILE, removed)).stream()
        .collect(toMap(row -> (int) row.number(0), row -> row.number(1)));
  }

  /** The base version's rows in these files, with the new columns and types. */
  private String baseRows(List<LakeFile> files) {
    List<NumberedField> before = base == null ? draft.fields() : base.fields();
    Function<Column, String> value =
        column ->
            NumberedField.named(before, column.name())
                    .filter(old -> shape.keepsValues() || old.type().equals(column.type()))
                    .map(old -> SQL.convert(SQL.quote(old.name()), old.type(), column.type()))
                    .orElse(SQL.cast("NULL", column.type()))
                + " AS "
                + SQL.quote(column.name());
    return "(SELECT %s, %s, %s FROM %s AS t)"
        .formatted(
            SqlSyntax.list(shape.columns(), value),
            FILE,
            POSITION,
            new TableScan(engine, before).liveRows(files));
  }

  private String remaining(List<LakeFile> files) {
    return "(SELECT * FROM %s AS t WHERE %s)"
        .formatted(baseRows(files), TableScan.isNotIn(removed));
  }

  private String columnsOf(String rows) {
    return "SELECT %s FROM %s AS t"
        .formatted(SqlSyntax.list(shape.columns(), column -> SQL.quote(column.name())), rows);
  }

  /** A subquery with the added rows, and those that remain in these files. */
  String addedRowsAndThoseOf(List<LakeFile> files) {
    return "(%s UNION ALL %s)".formatted(columnsOf(remaining(files)), columnsOf(added));
  }

  /** A query of the rows as they are now, without those in the files that fail the test. */
  String query(Predicate<LakeFile> isRead) {
    String ofAdopted =
        new TableScan(engine, draft.fields())
            .allRows(Lists.transform(adopted, TableDraft.NewFile::location));
    return columnsOf(addedRowsAndThoseOf(files().stream().filter(isRead).toList()))
        + " UNION ALL "
        + columnsOf(ofAdopted);
  }

  /** Runs a statement, and returns the number of rows that it changed. */
  @CanIgnoreReturnValue
  long run(RowEdit edit, Predicate<LakeFile> isRead) {
    String onAdded = edit.verb().words + " " + added + edit.rest();
    if (edit.verb() == RowEdit.Verb.INSERT) {
      return engine.execute(onAdded);
    }
    takeBackAdopted();
    boolean deletes = edit.verb() == RowEdit.Verb.DELETE;
    List<LakeFile> files = files().stream().filter(isRead).toList();
    String found = "temp.main." + Names.RESERVED_PREFIX + "found";
    engine.execute(
        "CREATE OR REPLACE TEMPORARY TABLE %s AS SELECT %s FROM %s AS t WHERE %s"
            .formatted(
                found, deletes ? FILE + ", " + POSITION : "*", remaining(files), edit.touched()));
    String remove =
        "INSERT INTO %s SELECT %s, %s FROM %s".formatted(removed, FILE, POSITION, found);
    // The statement may also read the table, so it runs while that still has the same rows.
    if (deletes) {
      return engine.execute(onAdded) + engine.execute(remove);
    }
    engine.execute(remove);
    insert(found);
    return engine.execute(onAdded);
  }

  /** Turns adopted files into added rows, which can be changed. */
  private void takeBackAdopted() {
    if (!adopted.isEmpty()) {
      List<String> locations = adopted.stream().map(TableDraft.NewFile::location).toList();
      insert(new TableScan(engine, draft.fields()).allRows(locations));
      adopted.clear();
      engine.lake().stores().deleteOrWarn(locations);
    }
  }

  /** Adds the rows of a subquery that has at least the table's columns. */
  void insert(String rows) {
    engine.execute("INSERT INTO " + added + " " + columnsOf(rows));
  }

  /** Removes every row without reading any. Empty if their number is not known. */
  @CanIgnoreReturnValue
  OptionalLong clear() {
    OptionalLong before = base == null || isCleared ? OptionalLong.of(0) : base.rows();
    takeBackAdopted();
    long difference =
        engine.execute("DELETE FROM " + added) - engine.execute("DELETE FROM " + removed);
    isCleared = true;
    return before.isPresent() ? OptionalLong.of(before.getAsLong() + difference) : before;
  }

  /** Adds shards as they are. Returns false unless they are files that the table could have. */
  boolean adopt(Storage staging, List<Shard> shards) {
    Map<Shard, ParquetFooter> footers = new LinkedHashMap<>();
    for (Shard shard : shards) {
      if (!shard.name().endsWith(ParquetLayout.EXTENSION)) {
        return false;
      }
      ParquetFooter footer = footerOf(staging, shard);
      if (!footer.isWithin(draft.fields())
          || footer.columnCount() != draft.fields().size()
          || !Objects.equals(
              footer.partition().map(ParquetFooter.Partition::by).orElse(null),
              shape.partitions())) {
        return false;
      }
      footers.put(shard, footer);
    }
    footers.forEach(
        (shard, footer) -> {
          Integer partition = footer.partition().map(ParquetFooter.Partition::number).orElse(null);
          String location = draft.newFile(partition);
          new ParquetExport(engine).place(staging, shard.name(), location);
          adopted.add(
              new TableDraft.NewFile(location, shard.rows(), shard.bytes(), partition, footer));
        });
    return true;
  }

  static ParquetFooter footerOf(Storage staging, Shard shard) {
    try {
      ParquetFooter footer = ParquetFooter.read(staging, shard.name());
      Shard.checkLoaded(List.of(shard), footer.rows());
      if (!staging.size(shard.name()).equals(Optional.of(shard.bytes()))) {
        throw new IOException("its size has changed");
      }
      return footer;
    } catch (IOException e) {
      throw ShardReader.damaged(staging, shard, e);
    }
  }

  @Override
  public void close() {
    draft.discard();
    engine.execute("DROP TABLE IF EXISTS %s; DROP TABLE IF EXISTS %s".formatted(added, removed));
  }
}
