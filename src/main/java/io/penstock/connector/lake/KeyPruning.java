package io.penstock.connector.lake;

import static io.penstock.connector.lake.LakeEngine.SQL;

import io.penstock.Digests;
import io.penstock.model.Field;
import io.penstock.model.Shard;
import io.penstock.publish.engine.PartitionFilters;
import io.penstock.publish.engine.ScratchSpace;
import io.penstock.publish.engine.StagedValues;
import io.penstock.schema.Column;
import io.penstock.sql.SqlSyntax;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.ParquetFooter;
import io.penstock.staging.parquet.ParquetLayout;
import io.penstock.storage.Storage;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/**
 * Finds the files that can hold a load's keys, from the bounds in the table's metadata. The
 * condition that it gives the load modes is always true, and only names that set of files.
 */
final class KeyPruning implements PartitionFilters {
  /** A set of a table's files, and the condition that stands for it. */
  private record Selection(String table, String condition, Predicate<LakeFile> files) {}

  private final LakeSession session;
  private final List<Selection> selections = new ArrayList<>();

  KeyPruning(LakeSession session) {
    this.session = session;
  }

  @Override
  public String all(String table) {
    return "";
  }

  @Override
  public String matching(String table, List<Column> columns, StagedValues staged) {
    LakeTable base = session.table(table).orElse(null);
    List<Column> stagedColumns = Field.targets(staged.fields());
    List<Column> keys = columns.stream().filter(stagedColumns::contains).toList();
    if (base == null || base.files().size() < 2 || keys.isEmpty()) {
      return "";
    }
    ScratchSpace scratch = session.engine().duckDb().scratchSpace();
    String rows =
        staged.load().stream().isTransform()
            ? staged.shards().get(0).name()
            : scratch.stage(staged.staging(), staged.shards(), stagedColumns);
    String values =
        scratch.store(
            "SELECT %s FROM %s AS s"
                .formatted(
                    SqlSyntax.list(
                        keys,
                        key ->
                            SQL.cast(SQL.quote(key.name()), key.type())
                                + " AS "
                                + SQL.quote(key.name())),
                    rows));
    String condition = "'files " + Digests.random(16) + "' <> ''";
    selections.add(new Selection(table, condition, filesFor(session.engine(), base, keys, values)));
    return condition;
  }

  /** The files that can have a row which equals one of these rows in these columns. */
  static Predicate<LakeFile> filesFor(
      LakeEngine engine, LakeTable table, List<Column> columns, String rows) {
    Set<Long> excluded = new HashSet<>();
    for (Column column : columns) {
      List<String> ranges = rangesOf(engine, table, column);
      if (!ranges.isEmpty()) {
        // Bounds say nothing of NULLs, so a NULL among the values excludes no file.
        engine
            .rows(
                "WITH s AS MATERIALIZED (SELECT DISTINCT %s AS v FROM %s AS s) SELECT f.number FROM (VALUES %s) AS f(number, low, high) WHERE NOT EXISTS (SELECT 1 FROM s WHERE s.v >= f.low AND s.v <= f.high) AND NOT EXISTS (SELECT 1 FROM s WHERE s.v IS NULL)"
                    .formatted(SQL.quote(column.name()), rows, String.join(", ", ranges)))
            .forEach(row -> excluded.add(row.number(0)));
      }
    }
    return file -> !excluded.contains((long) engine.numberOf(file.location()));
  }

  /** For each file that has bounds for the column, a SQL row of its number and its bounds. */
  private static List<String> rangesOf(LakeEngine engine, LakeTable table, Column column) {
    NumberedField field = NumberedField.named(table.fields(), column.name()).orElse(null);
    if (field == null || !field.type().equals(column.type())) {
      return List.of();
    }
    return table.files().stream()
        .flatMap(
            file ->
                table
                    .bounds(file, field)
                    .map(
                        bounds ->
                            "(%s, %s)"
                                .formatted(
                                    engine.numberOf(file.location()),
                                    bounds.literals(column.type())))
                    .stream())
        .toList();
  }

  /** The shards whose values in one of the columns lie outside the bounds of every file. */
  List<Shard> outside(String name, List<Column> columns, Storage staging, List<Shard> shards) {
    LakeTable table = session.table(name).orElseThrow();
    List<Shard> files =
        shards.stream().filter(shard -> shard.name().endsWith(ParquetLayout.EXTENSION)).toList();
    List<ParquetFooter> footers =
        files.stream().map(shard -> WorkingTable.footerOf(staging, shard)).toList();
    Set<Integer> found = new TreeSet<>();
    for (Column column : columns) {
      List<String> held = rangesOf(session.engine(), table, column);
      List<String> staged =
          IntStream.range(0, files.size())
              .boxed()
              .flatMap(
                  i ->
                      footers
                          .get(i)
                          .range(column)
                          .flatMap(range -> LakeTable.Bounds.of(range, column.type()))
                          .map(bounds -> "(%s, %s)".formatted(i, bounds.literals(column.type())))
                          .stream())
              .toList();
      if (!staged.isEmpty() && !held.isEmpty() && held.size() == table.files().size()) {
        session
            .engine()
            .rows(
                "SELECT s.number FROM (VALUES %s) AS s(number, low, high) WHERE NOT EXISTS (SELECT 1 FROM (VALUES %s) AS f(number, low, high) WHERE s.low <= f.high AND s.high >= f.low)"
                    .formatted(String.join(", ", staged), String.join(", ", held)))
            .forEach(row -> found.add((int) row.number(0)));
      }
    }
    return found.stream().map(files::get).toList();
  }

  /** A statement can skip files only if each of its uses of the table has the same condition. */
  Predicate<LakeFile> filesRead(String table, String sql, int uses) {
    return selections.stream()
        .filter(
            selection ->
                selection.table().equals(table)
                    && StringUtils.countMatches(sql, selection.condition()) == uses)
        .map(Selection::files)
        .findAny()
        .orElse(file -> true);
  }

  void forget() {
    selections.clear();
  }
}
