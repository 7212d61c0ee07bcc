package io.penstock.connector.lake;

import static io.penstock.connector.lake.LakeEngine.SQL;

import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.PenstockException;
import io.penstock.RefusedRowsException;
import io.penstock.TransientException;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Load;
import io.penstock.model.LoadKind;
import io.penstock.model.Shard;
import io.penstock.model.StreamDefinition;
import io.penstock.publish.engine.Committer;
import io.penstock.publish.engine.ConflictException;
import io.penstock.publish.engine.CountedStatement;
import io.penstock.publish.engine.LedgerTable;
import io.penstock.publish.engine.SchemaEvolution;
import io.penstock.publish.engine.TableChange;
import io.penstock.schema.Column;
import io.penstock.schema.Type;
import io.penstock.storage.Storage;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs a transaction's statements against working tables, and commits the differences. The commit
 * of the transaction's own table decides, and a {@link Journal} carries the other tables along.
 */
final class LakeCommitter implements Committer.AppendsFiles {
  /** Shards that are to become a table's files. */
  private record Copy(String table, Storage staging, List<Shard> shards, List<Column> columns) {}

  private static final List<Column> COLUMNS_OF_VIEW = List.of(new Column("unused", Type.BOOLEAN));

  private final LakeSession session;
  private final LakeEngine engine;
  private final TableViews views;
  private final LakeLedger ledger;
  private final KeyPruning pruning;
  private final Map<String, Copy> copies = new HashMap<>();

  /** The new heads of the tables whose heads the transaction changes. */
  private final Map<String, List<List<@Nullable String>>> heads = new HashMap<>();

  private @Nullable Load load;
  private @Nullable String owner;

  LakeCommitter(LakeSession session, TableViews views, LakeLedger ledger, KeyPruning pruning) {
    this.session = session;
    this.views = views;
    this.ledger = ledger;
    this.pruning = pruning;
    engine = session.engine();
  }

  @Override
  public void begin(Load started) {
    engine.lake().check(started.stream());
    beginOutsideLoad(started.stream().id().table());
    load = started;
  }

  @Override
  public void beginOutsideLoad(String table) {
    session.beginAttempt();
    load = null;
    owner = table;
    // This finishes the table's last transaction before any other table is read.
    session.state(table);
  }

  @Override
  public List<Shard> outside(
      String table, List<Column> columns, Storage staging, List<Shard> shards) {
    return pruning.outside(table, columns, staging, shards);
  }

  @Override
  public Optional<CountedStatement> copyInto(
      String table, Storage staging, List<Shard> shards, List<Column> columns) {
    String statement = "-- Add the staged files to " + LakeSession.qualified(table);
    copies.put(statement, new Copy(table, staging, shards, columns));
    return Optional.of(CountedStatement.of(statement, Shard.totalRows(shards)));
  }

  @Override
  public void commit(List<TableChange> tableChanges, List<CountedStatement> statements) {
    transact(
        () -> {
          tableChanges.forEach(change -> open(change.table(), change));
          if (load != null) {
            prepareFor(load);
          }
          statements.forEach(this::run);
        },
        UnaryOperator.identity());
  }

  @Override
  public void commitView(String name, String query, List<CountedStatement> statements) {
    if (session.table(name).isPresent()) {
      drop(name);
      throw new ConflictException("its table was dropped to make room for the view", null);
    }
    String holder = LakeSession.holderOfView(name);
    owner = holder;
    transact(
        () -> {
          open(holder, SchemaEvolution.changeTo(holder, null, COLUMNS_OF_VIEW, false));
          statements.forEach(this::run);
        },
        state -> state.withView(query));
  }

  private void transact(Runnable work, UnaryOperator<LakeState> change) {
    if (!session.isInAttempt()) {
      session.beginAttempt();
    }
    try {
      work.run();
      if (owner == null) {
        session.working().values().forEach(this::commitAlone);
      } else {
        commitWithJournal(owner, change);
      }
    } catch (ConflictException | TransientException | RefusedRowsException e) {
      throw e;
    } catch (PenstockException e) {
      // Another run may have deleted a file that this one was reading or had just written.
      throw session.hasAnyMoved(session.working().keySet())
          ? new ConflictException("another run changed the table", e)
          : e;
    } finally {
      heads.clear();
      session.endAttempt();
    }
  }

  private void prepareFor(Load started) {
    StreamDefinition stream = started.stream();
    String table = stream.id().table();
    String files = LakeSession.qualified(LedgerTable.FILES.tableName());
    String isOfTable = "table_name = " + SQL.string(table);
    String query = "SELECT 1 FROM %s WHERE %s LIMIT 1".formatted(files, isOfTable);
    BooleanSupplier listsFiles =
        () -> !views.withRows(query, query, () -> engine.rows(query)).isEmpty();
    LakeState state = session.state(table);
    if (state.heads().isEmpty() && listsFiles.getAsBoolean()) {
      // Someone has dropped the table, and its heads with it.
      run(CountedStatement.uncounted(SQL.deleteWhere(files, isOfTable)));
    }
    if (state.rolledBack()
        && stream.keepsRows()
        && started.plan().kind() != LoadKind.FULL_REFRESH
        && (stream.keepsSequences()
            || stream.settings().has(StreamOptions.CHILD_PATHS)
            || listsFiles.getAsBoolean())) {
      throw new PenstockException(
          "its table was rolled back to an earlier snapshot, but its child tables, change log or list of files were not. Make the latest snapshot current again, or reload with --full-refresh.");
    }
  }

  @CanIgnoreReturnValue
  private WorkingTable open(String name, @Nullable TableChange change) {
    WorkingTable table = session.working().get(name);
    if (table == null) {
      Optional<TableShape> before = session.shape(name);
      TableShape shape =
          change == null
              ? before.orElseThrow(
                  () -> new PenstockException("the lake has no table named " + name + "."))
              : before.orElse(TableShape.of(List.of())).after(change);
      if (load != null && name.equals(load.stream().id().table())) {
        shape = shape.partitionedFor(load.stream());
      }
      table = new WorkingTable(engine, name, session.table(name).orElse(null), shape);
      session.working().put(name, table);
    }
    return table;
  }

  private void run(CountedStatement statement) {
    LakeLedger.HeadEdit edit = ledger.editOf(statement).orElse(null);
    Copy copy = copies.get(statement.sql());
    if (statement.check() != null) {
      statement.verify(new LakeQueries(session, views, this));
    } else if (edit != null) {
      String name = edit.stream().table();
      WorkingTable table = open(holderOf(name), null);
      heads.put(
          table.name(),
          ledger.apply(edit, heads.getOrDefault(table.name(), table.state().heads())));
    } else {
      long changed = copy != null ? copy(copy) : changeRows(statement);
      if (statement.isCounted() && changed != statement.rows()) {
        throw statement.countMismatch(changed);
      }
    }
  }

  private String holderOf(String name) {
    String ofView = LakeSession.holderOfView(name);
    return session.working().containsKey(ofView) ? ofView : session.holderOf(name);
  }

  private long copy(Copy copy) {
    WorkingTable table = open(copy.table(), null);
    if (table.adopt(copy.staging(), copy.shards())) {
      return Shard.totalRows(copy.shards());
    }
    String rows =
        engine.duckDb().scratchSpace().stage(copy.staging(), copy.shards(), copy.columns());
    return engine.execute("INSERT INTO %s BY NAME %s".formatted(table.addedRows(), rows));
  }

  private long changeRows(CountedStatement statement) {
    RowEdit edit = RowEdit.parse(statement.sql());
    WorkingTable table = open(edit.table(), null);
    if (edit.verb() == RowEdit.Verb.DELETE
        && edit.touched().equals("TRUE")
        && !LedgerTable.includes(edit.table())) {
      return table.clear().orElse(statement.rows());
    }
    String whole = edit.verb() == RowEdit.Verb.INSERT ? edit.rest() : statement.sql();
    return views.withRows(
        edit.rest(), whole, () -> table.run(edit, views.filesRead(edit.table(), whole)));
  }

  private LakeState stateOf(WorkingTable table) {
    return table.state().withHeads(heads.getOrDefault(table.name(), table.state().heads()));
  }

  private boolean isChanged(WorkingTable table) {
    return heads.containsKey(table.name())
        || (table.base() == null
            ? !LedgerTable.includes(table.name())
            : !table.shape().columns().equals(TableShape.of(table.base()).columns()))
        || removesRows(table)
        || !engine.rows("SELECT 1 FROM " + table.addedRows() + " LIMIT 1").isEmpty();
  }

  private static boolean removesRows(WorkingTable table) {
    return table.isCleared() || !table.removedByFile().isEmpty();
  }

  private void commitAlone(WorkingTable table) {
    if (isChanged(table)) {
      // Penstock removes rows from the ledger only to be rid of them.
      new TableCommit(engine, table)
          .commit(stateOf(table), null, LedgerTable.includes(table.name()) && removesRows(table));
      new Compactor(engine).compactAfter(table);
    }
  }

  private void commitWithJournal(String name, UnaryOperator<LakeState> change) {
    String holder = holderOf(name);
    if (session.shape(holder).isEmpty() && !session.working().containsKey(holder)) {
      session.working().values().forEach(this::commitAlone);
      return;
    }
    WorkingTable own = open(holder, null);
    Set<String> erased = tablesToErase(holder);
    erased.forEach(table -> open(table, null));
    List<Journal.Entry> entries =
        session.working().values().stream()
            .filter(
                table ->
                    !table.name().equals(holder)
                        && (isChanged(table) || erased.contains(table.name())))
            .map(
                table ->
                    Journal.entry(
                        engine,
                        own.draft(),
                        table,
                        erased.contains(table.name()),
                        heads.get(table.name())))
            .toList();
    String journal =
        entries.isEmpty()
            ? null
            : new Journal(holder, own.draft().id(), entries).write(engine, own.draft());
    LakeState state = change.apply(stateOf(own));
    new TableCommit(engine, own)
        .commit(
            load == null ? state : state.withRolledBack(false), journal, erased.contains(holder));
    try {
      Journal.finish(engine, journal);
    } catch (PenstockException e) {
      throw new TransientException(
          "its rows are committed, but its ledger and child tables are not up to date: "
              + e.getMessage(),
          e);
    }
    new Compactor(engine).compactAfter(own);
  }

  /**
   * Rows that are erased, or that a new mask replaces, must not stay in earlier versions or behind
   * delete files. That includes rows which an earlier load has deleted from the table or its
   * children.
   */
  private Set<String> tablesToErase(String own) {
    Set<String> tables =
        new HashSet<>(Maps.filterValues(session.working(), LakeCommitter::removesRows).keySet());
    boolean erases =
        load == null
            ? !tables.isEmpty() || session.working().containsKey(LedgerTable.ERASURES.tableName())
            : load.stream().isMasked() && ledger.changesRules(load.plan());
    if (!erases) {
      return Set.of();
    }
    tables.add(own);
    session.names().stream()
        .filter(
            name -> !LedgerTable.includes(name) && session.state(name).applied().containsKey(own))
        .forEach(tables::add);
    return tables;
  }

  @Override
  public void drop(String name) {
    String holder = session.holderOf(name);
    if (session.table(holder).isPresent()) {
      engine.lake().drop(holder);
    }
    session.endAttempt();
  }

  @Override
  public List<String> explain(List<TableChange> tableChanges, List<CountedStatement> statements) {
    return statements.stream().map(CountedStatement::sql).toList();
  }

  @Override
  public void end() {
    load = null;
    owner = null;
    copies.clear();
    ledger.forget();
    pruning.forget();
    session.endAttempt();
    engine.forgetFiles();
  }
}
