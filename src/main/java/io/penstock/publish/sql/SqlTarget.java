package io.penstock.publish.sql;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.SetMultimap;
import dev.failsafe.Failsafe;
import io.penstock.model.Head;
import io.penstock.model.KeyRanges;
import io.penstock.model.Load;
import io.penstock.model.Plan;
import io.penstock.model.StreamDefinition;
import io.penstock.model.StreamId;
import io.penstock.model.files.LoadedFile;
import io.penstock.model.result.OpenFailure;
import io.penstock.model.result.PublishResult;
import io.penstock.model.result.RunReport;
import io.penstock.model.result.StreamResult;
import io.penstock.model.result.Usage;
import io.penstock.publish.engine.ColumnMeasurer;
import io.penstock.publish.engine.Committer;
import io.penstock.publish.engine.CountedStatement;
import io.penstock.publish.engine.LedgerTable;
import io.penstock.publish.engine.QueryRunner;
import io.penstock.publish.engine.Warehouse;
import io.penstock.publish.ledger.FailureRows;
import io.penstock.publish.ledger.HistoryPruner;
import io.penstock.publish.ledger.Ledger;
import io.penstock.publish.ledger.RunErrorEraser;
import io.penstock.publish.ledger.RunHistoryReader;
import io.penstock.publish.modes.ComputedColumns;
import io.penstock.publish.modes.TargetTable;
import io.penstock.schema.Column;
import io.penstock.schema.Names;
import io.penstock.schema.ValueNeeds;
import io.penstock.spi.CompiledTransform;
import io.penstock.spi.Erasure;
import io.penstock.spi.LoadExplanation;
import io.penstock.spi.LoadRecord;
import io.penstock.spi.RunHistory;
import io.penstock.spi.TableColumn;
import io.penstock.spi.TableState;
import io.penstock.spi.feature.KeepsRows;
import io.penstock.spi.feature.RecordsRuns;
import io.penstock.spi.feature.RunsSql;
import io.penstock.spi.feature.WorksInBulk;
import io.penstock.spi.removal.DropsTables;
import io.penstock.spi.removal.ErasesRows;
import io.penstock.sql.InputReference;
import io.penstock.sql.QueryResults;
import io.penstock.storage.Storage;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A target for any SQL {@link Warehouse}, with all load modes and the ledger. */
public class SqlTarget
    implements DropsTables, ErasesRows, KeepsRows, RecordsRuns, RunsSql, WorksInBulk {
  private final Warehouse warehouse;
  private final Ledger ledger;

  public SqlTarget(Warehouse warehouse) {
    this.warehouse = warehouse;
    ledger = new Ledger(warehouse);
  }

  @Override
  public String identity() {
    return warehouse.catalog().identity();
  }

  @Override
  public List<Head> heads() {
    return LoadPublisher.withRetries(ledger::heads);
  }

  @Override
  public Optional<TableState> table(StreamId stream) {
    return warehouse
        .catalog()
        .columns(stream.table())
        .map(columns -> new TableState(columns, TargetTable.hasRows(warehouse, stream, columns)));
  }

  @Override
  public PublishResult publish(Load load, Storage staging) {
    return new LoadPublisher(warehouse, ledger, load, staging).publish();
  }

  @Override
  public Usage usage() {
    return warehouse.queries() instanceof QueryRunner.EstimatesCost engine
        ? engine.usage()
        : Usage.NONE;
  }

  @Override
  public void expectTables(Collection<String> tables) {
    warehouse.catalog().expect(tables);
  }

  @Override
  public Map<StreamId, PublishResult> publishIdle(List<Load> loads, Storage staging) {
    return warehouse.committer() instanceof Committer.SavesQueries engine
        ? new IdleLoadPublisher(warehouse, ledger, engine).publish(loads, staging)
        : Map.of();
  }

  @Override
  public boolean hasValue(StreamId stream, String column, String part, Predicate<String> test) {
    return new ValueSearch(test).finds(warehouse, stream, column, part);
  }

  @Override
  public ValueNeeds needsOf(String table, TableColumn column) {
    return ColumnMeasurer.needsOf(warehouse, table, column);
  }

  @Override
  public void recordDivergence(Plan plan, String cause) {
    amend(plan.stream().id(), plan.base(), head -> head.withDivergence(cause), List::of);
  }

  @Override
  public void erase(Plan plan, Erasure erasure) {
    StreamId id = erasure.head().id();
    amend(
        id,
        erasure.head().base(),
        head -> head.withRules(erasure.rules()),
        () ->
            new ClearValueEraser(warehouse, ledger, id)
                .everywhere(erasure.columns(), erasure.head()));
  }

  /** It does nothing if a load has moved the head in the meantime. */
  private void amend(
      StreamId id,
      @Nullable String base,
      UnaryOperator<Head> amended,
      Supplier<List<CountedStatement>> changes) {
    new HeadAmender(warehouse, ledger)
        .amend(id, head -> Objects.equals(head.base(), base), amended, changes);
  }

  @Override
  public long removeOrphans(
      Load child, Load parent, Map<String, String> parentColumns, Storage staging) {
    return new OrphanRemover(warehouse, ledger, staging).remove(child, parent, parentColumns);
  }

  @Override
  public Optional<Map<Long, KeyRanges.Sum>> sumRanges(
      Load load, KeyRanges ranges, Storage staging) {
    return new LoadPublisher(warehouse, ledger, load, staging).sumRanges(ranges);
  }

  @Override
  public boolean hasSoftDeletedRows(StreamId stream) {
    return warehouse
        .catalog()
        .columns(stream.table())
        .filter(columns -> TableColumn.find(columns, Names.DELETED_AT).isPresent())
        .filter(
            columns ->
                TargetTable.hasRows(
                    warehouse, stream, columns, "t." + Names.DELETED_AT + " IS NOT NULL"))
        .isPresent();
  }

  @Override
  public ListMultimap<StreamId, LoadedFile> loadedFiles(Collection<String> tables) {
    return ledger.files(tables);
  }

  @Override
  public boolean hasPublished(String planId) {
    return !ledger.loadsWith("plan_id", planId).isEmpty();
  }

  @Override
  public List<LoadRecord> loadsOfRun(String runId) {
    return ledger.loadsWith("run_id", runId);
  }

  @Override
  public List<LoadRecord> lastLoads() {
    return ledger.lastLoads();
  }

  @Override
  public Map<StreamId, Long> rejects() {
    return ledger.rejects();
  }

  @Override
  public RunHistory runHistory(String descriptor) {
    return new RunHistoryReader(warehouse, ledger).read(descriptor);
  }

  @Override
  public void recordRun(String descriptor, RunReport report) {
    commitRun(
        () -> {
          ledger.createMissingTables();
          return List.of(ledger.statements().run(descriptor, report));
        });
  }

  @Override
  public SetMultimap<String, String> descriptorsOf(Collection<String> runIds) {
    return ledger.descriptorsOf(runIds);
  }

  @Override
  public List<OpenFailure> openFailures(String descriptor) {
    return new FailureRows(warehouse, ledger, descriptor).read();
  }

  @Override
  public void replaceFailures(
      String descriptor, List<OpenFailure> removed, List<OpenFailure> added) {
    commitRun(
        () -> {
          ledger.createIfMissing(List.of(LedgerTable.FAILURES));
          return new FailureRows(warehouse, ledger, descriptor).replace(removed, added);
        });
  }

  @Override
  public void removeHistory(String descriptor, Collection<String> tables, Instant before) {
    commitRun(() -> new HistoryPruner(warehouse, ledger, descriptor, tables).before(before));
  }

  private void commitRun(Supplier<List<CountedStatement>> statements) {
    try {
      Failsafe.with(LoadPublisher.onConflict())
          .run(
              () ->
                  Optional.of(statements.get())
                      .filter(all -> !all.isEmpty())
                      .ifPresent(warehouse.committer()::commitRun));
    } finally {
      warehouse.endAttempt();
    }
  }

  @Override
  public void drop(StreamId stream) {
    StreamRemover remover = new StreamRemover(warehouse, ledger, stream);
    remover.removeRows();
    commitRun(remover::ledgerStatements);
  }

  @Override
  public Map<String, Long> countRows(Request request) {
    return new RowEraser(warehouse, ledger, request).count();
  }

  @Override
  public Map<String, Long> eraseRows(String descriptor, Request request) {
    return new RowEraser(warehouse, ledger, request).erase(descriptor);
  }

  @Override
  public void eraseErrors(String descriptor, Set<String> tables) {
    commitRun(() -> new RunErrorEraser(warehouse, ledger, descriptor).statements(tables));
  }

  @Override
  public List<DescribedTable> describeTables(Map<String, List<String>> keys) {
    return new TableDescriber(warehouse).describe(keys);
  }

  @Override
  public void query(String sql, QueryResults results) {
    warehouse.queries().query(sql, results);
  }

  @Override
  public String qualifiedName(String table) {
    return warehouse.qualified(table);
  }

  @Override
  public boolean hasTable(String table) {
    return !warehouse.catalog().isView(table) && warehouse.catalog().exists(table);
  }

  @Override
  public String rowOfNulls(List<Column> columns) {
    return warehouse.dialect().rowOfNulls(columns);
  }

  @Override
  public InputReference.Resolved currentRows(String table) {
    return CurrentRows.of(warehouse, table);
  }

  @Override
  public InputReference.Resolved allRowsOfSample(String table) {
    return CurrentRows.allOfSample(warehouse.dialect(), warehouse.qualified(table), table);
  }

  @Override
  public List<Column> describe(String query) {
    return warehouse.queries().describe(query);
  }

  @Override
  public Optional<Long> bytesScanned(String query) {
    return LoadExplainer.bytesScanned(warehouse, query);
  }

  @Override
  public StreamDefinition withComputed(StreamDefinition stream) {
    return new ComputedColumns(warehouse, stream, "").stream();
  }

  @Override
  public LoadExplanation explain(Plan plan, Storage staging) {
    return LoadExplainer.explain(warehouse, ledger, plan, staging);
  }

  @Override
  public void checkRights() {
    warehouse.rights().checkLogin();
  }

  @Override
  public StreamResult buildTransform(CompiledTransform transform, Storage staging) {
    Usage before = usage();
    StreamResult result = new TransformPublisher(warehouse, ledger, transform, staging).build();
    return result.plus(0, usage().minus(before));
  }

  @Override
  public void close() {
    warehouse.close();
  }
}
