package io.penstock.target;

import io.penstock.descriptor.Mode;
import io.penstock.model.Chunk;
import io.penstock.model.Field;
import io.penstock.model.Load;
import io.penstock.model.Reject;
import io.penstock.model.Shard;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.Names;
import io.penstock.sql.SqlSyntax;
import io.penstock.staging.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A load's shards as relations of the warehouse. */
final class Staged {
  /** 0 for a plan's own rows, and 1 for those that catch up with the present. */
  static final String PASS = Names.RESERVED_PREFIX + "pass";

  /** How many staged rows a row stands for. */
  static final String COPIES = Names.RESERVED_PREFIX + "copies";

  private static final String RANK = Names.RESERVED_PREFIX + "rank";

  private final Warehouse warehouse;
  private final Load load;
  private final StreamDefinition stream;
  private final Storage staging;
  private final Destination table;
  private final Terms terms;
  private final Supplier<String> logRows;
  private @Nullable String rows;
  private @Nullable String keys;

  Staged(
      Warehouse warehouse,
      Load load,
      Storage staging,
      Destination table,
      Terms terms,
      Supplier<String> logRows) {
    this.logRows = logRows;
    this.warehouse = warehouse;
    this.load = load;
    this.staging = staging;
    this.table = table;
    this.terms = terms;
    stream = load.stream();
  }

  /** Whether every staged row simply becomes a row of the table. */
  boolean fitsAsItIs() {
    if (stream.keepsSequences() || load.plan().has(Chunk.Role.REPLACED)) {
      return false;
    }
    if (load.rowsStaged() == 0
        || !stream.keepsRows()
        || (!stream.isKeyed() && stream.cursor().isEmpty() && stream.replaceBy().isEmpty())) {
      return true;
    }
    return table.isEmpty()
        && stream.mode() != Mode.HISTORY
        && (stream.isKeyed() ? isPlainKeyedSet() : hasEachRowOnce());
  }

  boolean hasKeyScan() {
    return load.plan().has(Chunk.Role.KEYS);
  }

  /** Whether the rows are one version each of distinct keys, all of which the source still has. */
  boolean isPlainKeyedSet() {
    return hasEachKeyOnce() && !hasKeyScan();
  }

  boolean hasEachRowOnce() {
    return load.shards(Chunk.Role.CATCH_UP).isEmpty();
  }

  private boolean hasEachKeyOnce() {
    return stream.hasUniqueKey()
        && hasEachRowOnce()
        && (load.isOneSnapshot()
            || load.plan().chunks().stream().allMatch(chunk -> chunk.cut() == Chunk.Cut.KEY));
  }

  /** All rows, with the table's types and a {@link #PASS}. Those of a log are whole, or deletes. */
  String rows() {
    return stream.appliesLog() ? logRows.get() : asStaged();
  }

  String asStaged() {
    if (rows == null) {
      String first = select(stream.fields(), load.shards(Chunk.Role.ROWS), 0);
      rows =
          "("
              + first
              + (hasEachRowOnce()
                  ? ""
                  : " UNION ALL " + select(stream.fields(), load.shards(Chunk.Role.CATCH_UP), 1))
              + ")";
    }
    return rows;
  }

  /** The keys that the source still has. */
  String keys() {
    if (keys == null) {
      keys = warehouse.scratch(select(stream.key(), load.shards(Chunk.Role.KEYS), 0));
    }
    return keys;
  }

  /**
   * The values of {@code replace_by} whose old rows go: those that the plan lists, or else those of
   * the new rows.
   */
  String replaced(String newRows) {
    return load.plan().has(Chunk.Role.REPLACED)
        ? warehouse.scratch(select(stream.replaceBy(), load.shards(Chunk.Role.REPLACED), 0))
        : newRows;
  }

  String rejects() {
    return warehouse.stage(staging, load.rejects(), Reject.COLUMNS);
  }

  private String select(List<Field> fields, List<Shard> shards, int pass) {
    Dialect sql = warehouse.dialect();
    String values =
        SqlSyntax.list(
            fields,
            field ->
                sql.convert(terms.value("s", field), field.target().type(), terms.type(field))
                    + " AS "
                    + sql.quote(field.name()));
    return "SELECT "
        + values
        + ", "
        + pass
        + " AS "
        + PASS
        + " FROM "
        + (stream.isTransform()
            ? shards.get(0).name()
            : warehouse.stage(staging, shards, Field.targets(fields)))
        + " AS s";
  }

  /**
   * The last version of each key, with its {@link #COPIES}.
   *
   * @param everyVersion whether to keep one row for each step of a key's order instead
   */
  String latest(boolean everyVersion) {
    if (hasEachKeyOnce()) {
      return "(SELECT s.*, 1 AS " + COPIES + " FROM " + rows() + " AS s)";
    }
    String partition =
        "PARTITION BY "
            + terms.key("s")
            + (everyVersion ? ", " + String.join(", ", terms.order("s")) : "");
    List<String> newestFirst = new ArrayList<>(terms.order("s"));
    // Where the source has one row per key, what was read last is the present, whatever its cursor.
    newestFirst.add(
        stream.hasUniqueKey() && stream.changes() == null ? 0 : newestFirst.size(), "s." + PASS);
    if (stream.changes() != null) {
      newestFirst.add(newestFirst.size() - 1, terms.isDelete("s"));
    }
    newestFirst.add(warehouse.dialect().checksum(terms.values("s", stream.fields())));
    return "(SELECT * FROM (SELECT s.*, COUNT(*) OVER ("
        + partition
        + ") AS "
        + COPIES
        + ", ROW_NUMBER() OVER ("
        + partition
        + " ORDER BY "
        + SqlSyntax.list(newestFirst, term -> term + " DESC NULLS LAST")
        + ") AS "
        + RANK
        + " FROM "
        + rows()
        + " AS s) AS s WHERE s."
        + RANK
        + " = 1)";
  }
}
