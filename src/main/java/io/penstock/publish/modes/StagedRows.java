package io.penstock.publish.modes;

import com.google.common.collect.Lists;
import io.penstock.descriptor.Mode;
import io.penstock.model.Chunk;
import io.penstock.model.Chunk.Role;
import io.penstock.model.Field;
import io.penstock.model.Load;
import io.penstock.model.Reconciliation;
import io.penstock.model.Reject;
import io.penstock.model.Shard;
import io.penstock.model.StreamDefinition;
import io.penstock.publish.engine.Committer;
import io.penstock.publish.engine.CountedStatement;
import io.penstock.publish.engine.Warehouse;
import io.penstock.publish.engine.WarehouseDialect;
import io.penstock.schema.Column;
import io.penstock.schema.Names;
import io.penstock.sql.SqlSyntax;
import io.penstock.storage.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A load's shards, as subqueries in the warehouse. */
public final class StagedRows {
  /** A column that is 0 for the rows of the plan, and 1 for those of a resumed plan's catch-up. */
  static final String PASS = Names.RESERVED_PREFIX + "pass";

  /** A column with the number of staged rows that were reduced to this one. */
  static final String COPIES = Names.RESERVED_PREFIX + "copies";

  private static final String RANK = Names.RESERVED_PREFIX + "rank";

  private final Warehouse warehouse;
  private final Load load;
  private final StreamDefinition stream;
  private final ComputedColumns computation;
  private final Storage staging;
  private final TargetTable table;
  private final StreamExpressions expressions;
  private final Supplier<String> logRows;
  private @Nullable String rows;
  private @Nullable String keys;

  StagedRows(
      Warehouse warehouse,
      Load load,
      ComputedColumns computation,
      Storage staging,
      TargetTable table,
      StreamExpressions expressions,
      Supplier<String> logRows) {
    this.logRows = logRows;
    this.warehouse = warehouse;
    this.load = load;
    this.computation = computation;
    this.staging = staging;
    this.table = table;
    this.expressions = expressions;
    stream = load.stream();
  }

  /** Whether every staged row can simply be inserted, with no matching. */
  public boolean insertsAllRows() {
    if (stream.keepsSequences() || load.plan().has(Role.REPLACED)) {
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

  /**
   * If {@link #insertsAllRows}, the statement that loads the shards with no scratch table, when the
   * engine has one.
   */
  Optional<CountedStatement> directInsert() {
    List<Column> columns = Field.targets(stream.fields());
    boolean hasSameColumns = table.columns().equals(columns) && table.otherColumns().isEmpty();
    boolean isPlain =
        computation.isEmpty() && !stream.isTransform() && stream.id().scope().isEmpty();
    boolean takesRows = table.isEmpty() || warehouse.committer() instanceof Committer.AppendsFiles;
    boolean isDirect =
        load.rowsStaged() > 0 && takesRows && hasSameColumns && hasEachRowOnce() && isPlain;
    if (!isDirect) {
      return Optional.empty();
    }
    String name = stream.id().table();
    List<Shard> shards = load.shards(Role.ROWS);
    Optional<CountedStatement> copy =
        warehouse.committer() instanceof Committer.CopiesDirectly engine
            ? engine.copyInto(name, staging, shards, columns)
            : Optional.empty();
    Supplier<String> source = () -> warehouse.scratchSpace().stage(staging, shards, columns);
    Supplier<Optional<String>> byName =
        () -> warehouse.dialect().insertByName(warehouse.qualified(name), source);
    return copy.or(
        () -> byName.get().map(insert -> CountedStatement.of(insert, load.rowsStaged())));
  }

  /**
   * Whether the load has a scan of all keys. A scan in a load of log events does not count, because
   * it is turned into delete events.
   */
  boolean hasKeyScan() {
    return load.plan().has(Role.KEYS) && !load.plan().readsLog();
  }

  /** Whether the rows themselves have every key of the source. */
  boolean listsKeys() {
    return load.plan().reconciliation().is(Reconciliation.Trait.LISTS_KEYS);
  }

  /** Whether each key appears once, and the source is known to still have all of them. */
  public boolean isPlainKeyedSet() {
    return hasEachKeyOnce() && !hasKeyScan();
  }

  public boolean hasEachRowOnce() {
    return load.shards(Role.CATCH_UP).isEmpty();
  }

  private boolean hasEachKeyOnce() {
    return stream.hasUniqueKey()
        && hasEachRowOnce()
        && (load.isOneSnapshot()
            || load.plan().chunks().stream().allMatch(chunk -> chunk.cut() == Chunk.Cut.KEY));
  }

  /**
   * All rows, converted to the table's types, with a {@link #PASS} column. Log events are whole
   * rows or deletes.
   */
  public String rows() {
    if (!stream.appliesLog()) {
      return asStaged();
    }
    // Columns are computed only now, after the values that the log omitted have been filled in.
    return computation.isEmpty()
        ? logRows.get()
        : "(" + select(stream.fields(), computation.addTo(logRows.get(), PASS), "s." + PASS) + ")";
  }

  String asStaged() {
    if (rows == null) {
      String catchUp = hasEachRowOnce() ? "" : " UNION ALL " + rowsOfRole(Role.CATCH_UP, 1);
      rows = "(" + rowsOfRole(Role.ROWS, 0) + catchUp + ")";
    }
    return rows;
  }

  /** A transform has one "shard", which is a scratch table. */
  private String rowsOfRole(Role role, int number) {
    List<Shard> shards = load.shards(role);
    List<Column> columns = Field.targets(computation.stagedFields());
    String source =
        stream.isTransform()
            ? shards.get(0).name()
            : warehouse.scratchSpace().stage(staging, shards, columns);
    // SELECT * is used if possible. Planning a column list takes as long as loading a small table.
    boolean isAsStaged =
        computation.isEmpty()
            && !stream.isTransform()
            && stream.fields().stream()
                .allMatch(field -> field.target().type().equals(expressions.type(field)));
    return isAsStaged
        ? "SELECT s.*, " + number + " AS " + PASS + " FROM " + source + " AS s"
        : select(stream.fields(), computation.addTo(source), Integer.toString(number));
  }

  private String store(List<Field> fields, Role role) {
    String staged =
        warehouse.scratchSpace().stage(staging, load.shards(role), Field.targets(fields));
    return warehouse.scratch(select(fields, staged, "0"));
  }

  /** The keys that the source still has. */
  String keys() {
    if (keys == null) {
      keys =
          listsKeys()
              ? "(SELECT " + expressions.select("s", stream.key()) + " FROM " + rows() + " AS s)"
              : store(stream.key(), Role.KEYS);
    }
    return keys;
  }

  /**
   * The {@code replace_by} values whose old rows are removed: those that the plan lists, or else
   * those in the new rows.
   */
  String replacedValues(String newRows) {
    return load.plan().has(Role.REPLACED) ? store(stream.replaceBy(), Role.REPLACED) : newRows;
  }

  public String rejects() {
    return warehouse.scratchSpace().stage(staging, load.rejects(), Reject.COLUMNS);
  }

  private String select(List<Field> fields, String source, String pass) {
    WarehouseDialect sql = warehouse.dialect();
    Function<Field, String> converted =
        field ->
            sql.convert(
                    expressions.value("s", field), field.target().type(), expressions.type(field))
                + " AS "
                + sql.quote(field.name());
    String values = SqlSyntax.list(fields, converted);
    return "SELECT " + values + ", " + pass + " AS " + PASS + " FROM " + source + " AS s";
  }

  /**
   * The last version of each key, with its {@link #COPIES}.
   *
   * @param everyVersion whether to keep one row for each distinct version of a key instead
   */
  public String latest(boolean everyVersion) {
    if (hasEachKeyOnce()) {
      return withOneCopyEach();
    }
    if (hasEachEventOnce()) {
      return everyVersion ? withOneCopyEach() : lastEvents();
    }
    String version = everyVersion ? ", " + String.join(", ", expressions.order("s")) : "";
    String partition = "PARTITION BY " + expressions.key("s") + version;
    List<String> newestFirst = new ArrayList<>(expressions.order("s"));
    // If the source has one row for each key, the row that was read last is current, whatever its
    // cursor value.
    newestFirst.add(
        stream.hasUniqueKey() && stream.changes() == null ? 0 : newestFirst.size(), "s." + PASS);
    if (stream.changes() != null) {
      newestFirst.add(newestFirst.size() - 1, expressions.isDelete("s"));
    }
    newestFirst.add(warehouse.dialect().checksum(expressions.hashables("s", stream.readFields())));
    String order = SqlSyntax.list(newestFirst, term -> term + " DESC NULLS LAST");
    return "(SELECT * FROM (SELECT s.*, COUNT(*) OVER (%s) AS %s, ROW_NUMBER() OVER (%s ORDER BY %s) AS %s FROM %s AS s) AS s WHERE s.%s = 1)"
        .formatted(partition, COPIES, partition, order, RANK, rows(), RANK);
  }

  private String withOneCopyEach() {
    return "(SELECT s.*, 1 AS " + COPIES + " FROM " + rows() + " AS s)";
  }

  /**
   * Unlike a message broker, a database's own log never repeats an event, so a key's sequences are
   * distinct.
   */
  private boolean hasEachEventOnce() {
    return stream.appliesLog()
        && computation.isEmpty()
        && load.plan().chunks().stream().allMatch(chunk -> chunk.cut() == Chunk.Cut.LOG);
  }

  /**
   * Finds each key's last event by grouping only the keys, which takes half as long as ranking
   * whole rows.
   */
  private String lastEvents() {
    List<String> key = expressions.comparables("s", stream.key());
    String sequence = expressions.order("s").get(0);
    List<String> last = Lists.asList("MAX(" + sequence + ")", key.toArray(String[]::new));
    String lastValues = StreamExpressions.numbered(last);
    List<String> values = Lists.asList(sequence, key.toArray(String[]::new));
    String isLast = StreamExpressions.matchNumbered((a, b) -> a + " = " + b, values);
    return "(SELECT s.*, k.%s FROM %s AS s JOIN (SELECT COUNT(*) AS %s, %s FROM %s AS s GROUP BY %s) AS k ON %s)"
        .formatted(COPIES, rows(), COPIES, lastValues, rows(), expressions.key("s"), isLast);
  }
}
