package io.penstock.connector.lake;

import java.util.ArrayList;
import io.penstock.schema.Column;
import io.penstock.Digests;
import io.penstock.model.Field;
import java.util.HashSet;
import java.util.List;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.publish.engine.PartitionFilters;
import java.util.function.Predicate;
import io.penstock.publish.engine.ScratchSpace;
import java.util.Set;
import io.penstock.sql.SqlSyntax;
import io.penstock.publish.engine.StagedValues;
import org.apache.commons.lang3.StringUtils;
import static java.util.Objects.requireNonNull;

import static io.penstock.connector.lake.LakeEngine.SQL;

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
        scratch.store("SELECT %s FROM %s AS s".formatted(SqlSyntax.list(keys, key -> SQL.cast(SQL.quote(key.name()), key.type()) + " AS " + SQL.quote(key.name())), rows));
    String condition = "'files " + Digests.random(16) + "' <> ''";
    selections.add(new Selection(table, condition, filesFor(session.engine(), base, keys, values)));
    return condition;
  }

  /** The files that can have a row which equals one of these rows in these columns. */
  static Predicate<LakeFile> filesFor(LakeEngine engine, LakeTable table, List<Column> columns, String rows) {
    Set<Long> excluded = new HashSet<>();
    for (Column column : columns) {
      NumberedField field =
          NumberedField.named(table.fields(), column.name())
              .filter(found -> found.type().equals(column.type()))
              .orElse(null);
      List<String> ranges = new ArrayList<>();
      for (LakeFile file : field == null ? List.<LakeFile>of() : table.files()) {
        table
            .bounds(file, requireNonNull(field))
            .ifPresent(
                bounds ->
                    ranges.add(
                        "(%s, %s, %s)"
                            .formatted(
                                engine.numberOf(file.location()),
                                SQL.literal(bounds.low(), column.type()),
                                SQL.literal(bounds.high(), column.type()))));
      }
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

  /** A statement can skip files only if each of its uses of the table has the same condition. */
  Predicate<LakeFile> filesRead(String table, String sql, int uses) {
    return selections.stream()
        .filter(selection -> selection.table().equals(table) && StringUtils.countMatches(sql, selection.condition()) == uses)
        .map(Selection::files)
        .findAny()
        .orElse(file -> true);
  }

  void forget() {
    selections.clear();
  }
}
