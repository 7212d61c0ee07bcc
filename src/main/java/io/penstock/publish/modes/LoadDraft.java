package io.penstock.publish.modes;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.descriptor.Mode;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Field;
import io.penstock.model.Head;
import io.penstock.model.Load;
import io.penstock.model.LoadKind;
import io.penstock.model.Plan;
import io.penstock.model.Reconciliation;
import io.penstock.model.StreamDefinition;
import io.penstock.model.StreamId;
import io.penstock.model.result.RowCounts;
import io.penstock.publish.columns.ColumnChanges;
import io.penstock.publish.engine.CountedStatement;
import io.penstock.publish.engine.StagedValues;
import io.penstock.publish.engine.TableChange;
import io.penstock.publish.engine.Warehouse;
import io.penstock.publish.engine.WarehouseDialect;
import io.penstock.schema.Column;
import io.penstock.schema.Names;
import io.penstock.schema.Type;
import io.penstock.storage.Storage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Collects the statements for one attempt at a load. Its queries see the tables as they are before
 * any of those statements has run.
 */
public final class LoadDraft {
  private final Warehouse warehouse;
  private final Load load;
  private final @Nullable Head head;
  private final Instant now = Instant.now();
  private final List<TableChange> tableChanges = new ArrayList<>();
  private final List<CountedStatement> statements = new ArrayList<>();
  private final TargetTable table;
  private final StreamExpressions expressions;
  private final StagedRows staged;
  private final StagedValues stagedValues;
  private @Nullable KeyMatching keyMatching;
  private @Nullable ChangeEventResolver changeEvents;

  public LoadDraft(
      Warehouse warehouse,
      Load load,
      ComputedColumns computation,
      Storage staging,
      @Nullable Head head) {
    this.warehouse = warehouse;
    this.load = load;
    this.head = head;
    stagedValues = new StagedValues(load, computation.stagedFields(), staging);
    Plan plan = load.plan();
    table =
        targetTable(
            plan.stream().id(),
            plan.stream().tableFields(),
            timeColumns(plan.stream()),
            plan.replacesAll());
    expressions = new StreamExpressions(warehouse.dialect(), plan.stream(), table.columns());
    staged =
        new StagedRows(
            warehouse, load, computation, staging, table, expressions, () -> changeEvents().rows());
  }

  /** The columns that Penstock adds for history or soft deletes. */
  private static List<String> timeColumns(StreamDefinition stream) {
    if (stream.mode() == Mode.HISTORY) {
      return List.of(Names.VALID_FROM, Names.VALID_TO);
    }
    return stream.deletes() == StreamOptions.Deletes.SOFT ? List.of(Names.DELETED_AT) : List.of();
  }

  /** Registers a table that this load writes, with any change to its columns. */
  TargetTable targetTable(
      StreamId id, List<Field> fields, List<String> timeColumns, boolean startsEmpty) {
    TargetTable destination =
        new TargetTable(
            warehouse,
            load.stream(),
            id,
            fields,
            timeColumns,
            startsEmpty,
            ColumnChanges.of(load.plan(), head),
            statements::add);
    if (!destination.tableChange().changesNothing()) {
      tableChanges.add(destination.tableChange());
    }
    return destination;
  }

  /** Registers a child table that this load writes. Its statements go to the given list. */
  public TargetTable childTable(
      StreamDefinition child, boolean startsEmpty, List<CountedStatement> own) {
    TargetTable destination =
        new TargetTable(
            warehouse,
            child,
            child.id(),
            child.fields(),
            List.of(),
            startsEmpty,
            ColumnChanges.NONE,
            own::add);
    if (!destination.tableChange().changesNothing()) {
      tableChanges.add(destination.tableChange());
    }
    return destination;
  }

  /**
   * Identifies one of Penstock's tables that belongs to the stream's table, such as its sequences.
   */
  StreamId sideTable(String purpose) {
    return sideTable(stream().id(), purpose, warehouse);
  }

  public static StreamId sideTable(StreamId id, String purpose, Warehouse warehouse) {
    return new StreamId(
        Names.shorten(
            Names.RESERVED_PREFIX + purpose + "_" + id.table(),
            warehouse.capabilities().maxNameBytes()),
        id.scope());
  }

  /** The names of all side tables that a stream may have. */
  public static List<String> sideTables(StreamId id, Warehouse warehouse) {
    return Stream.of(KeyMatching.SEQUENCES, KeyChangeEvents.MOVES)
        .map(purpose -> sideTable(id, purpose, warehouse).table())
        .toList();
  }

  /** Whether the side tables' rows from earlier loads must be discarded. */
  boolean discardsSideTables() {
    Plan plan = load.plan();
    return head == null
        || plan.replacesAll()
        || plan.forgetsPast()
        || (stream().appliesLog() && (plan.kind() == LoadKind.FULL_REFRESH || skipsLog()))
        || isOfRefilledSource();
  }

  private boolean skipsLog() {
    return reconciliation().is(Reconciliation.Trait.REREADS) && !load.plan().readsLog();
  }

  /**
   * Whether the source was restored or refilled. Its rows then win even if they are older than the
   * table's.
   */
  boolean isOfRefilledSource() {
    return skipsLog()
        && reconciliation().is(Reconciliation.Trait.REPLACED)
        && reconciliation().is(Reconciliation.Trait.COMPLETE);
  }

  Reconciliation reconciliation() {
    return load.plan().reconciliation();
  }

  /** The fields whose values may differ even in rows that were not written in the source. */
  List<Field> restatedFields() {
    return stream().readFields().stream().filter(reconciliation()::restates).toList();
  }

  /** Runs work that needs only the table's rows that have one of the staged keys. */
  @CanIgnoreReturnValue
  RowCounts withinKeysOfLoad(Supplier<RowCounts> work) {
    String rows = staged.rows();
    String bounds =
        !stream().appliesLog() || changeEvents().hasOnlyStagedKeys()
            ? boundsOf(stream().key())
            : "";
    return table.withinPartitionsOf(rows, expressions.sameKey("s", "t"), bounds, work);
  }

  /**
   * A condition of literals on the table {@code t}, which every row meets that equals a staged row
   * in these fields. Empty if the engine needs none.
   */
  String boundsOf(List<Field> fields) {
    List<Column> columns =
        fields.stream()
            .filter(field -> !table.isEmpty() && table.layout().storesAsIs(field))
            .map(Field::target)
            .toList();
    return warehouse.partitions().matching(stream().id().table(), columns, stagedValues);
  }

  /** The columns by which later loads find rows, for the table and for its sequences. */
  public Map<String, List<String>> keysByTable() {
    StreamId id = stream().id();
    if (stream().key().isEmpty() || load.plan().kind() == LoadKind.SAMPLE) {
      return Map.of();
    }
    List<String> key =
        Stream.concat(Field.names(stream().key()).stream(), id.scope().keySet().stream()).toList();
    return keyMatching != null && stream().keepsSequences()
        ? Map.of(id.table(), key, sideTable(KeyMatching.SEQUENCES).table(), key)
        : Map.of(id.table(), key);
  }

  public KeyMatching keyMatching() {
    if (keyMatching == null) {
      keyMatching = new KeyMatching(this);
    }
    return keyMatching;
  }

  /** Only for a stream that applies a change log. */
  public ChangeEventResolver changeEvents() {
    if (changeEvents == null) {
      changeEvents = new ChangeEventResolver(this, staged.asStaged());
    }
    return changeEvents;
  }

  public Warehouse warehouse() {
    return warehouse;
  }

  public WarehouseDialect sql() {
    return warehouse.dialect();
  }

  public Load load() {
    return load;
  }

  public StreamDefinition stream() {
    return load.stream();
  }

  public TargetTable table() {
    return table;
  }

  public StreamExpressions expressions() {
    return expressions;
  }

  public StagedRows staged() {
    return staged;
  }

  public StagedValues stagedValues() {
    return stagedValues;
  }

  public Instant now() {
    return now;
  }

  public String nowLiteral() {
    return sql().literal(now, Type.TIMESTAMPTZ);
  }

  /**
   * The fields that identify the rows of a table with no key: those that every row was loaded with.
   * Fields whose values may have changed are left out, except for the cursor.
   */
  public List<Field> identifyingFields() {
    Set<String> names =
        Set.copyOf(
            Head.after(head, load, true, table.layout().convertedToText()).memory().content());
    return stream().fields().stream()
        .filter(
            field ->
                mayHaveOtherValues(field)
                    ? stream().cursor().contains(field)
                    : names.contains(field.name()))
        .toList();
  }

  /** A restored source reuses column ids, so a new column can look like a renamed one. */
  private boolean mayHaveOtherValues(Field field) {
    Reconciliation repair = reconciliation();
    return repair.restates(field)
        || (repair.is(Reconciliation.Trait.REPLACED)
            && repair.formerNames().containsKey(field.source().name()));
  }

  /** Whether the table's current rows were loaded with this field. */
  boolean hasLoaded(Field field) {
    return head != null && head.memory().names().containsKey(field.source().name());
  }

  public long count(String relation) {
    return warehouse.count(relation + " AS counted");
  }

  /** Counts rows that should not exist. Unlike {@link #count}, it gives 0 in a dry run. */
  long countOffending(String relation) {
    return warehouse.rows("SELECT 1 AS one FROM " + relation + " AS offending LIMIT 1").isEmpty()
        ? 0
        : count(relation);
  }

  public void add(CountedStatement change) {
    statements.add(change);
  }

  public List<TableChange> tableChanges() {
    return tableChanges;
  }

  public List<CountedStatement> statements() {
    return statements;
  }

  /** Whether the table's rows were loaded with different rules from this load's. */
  public boolean changesRules() {
    return head != null && !head.memory().rules().equals(load().plan().rules());
  }
}
