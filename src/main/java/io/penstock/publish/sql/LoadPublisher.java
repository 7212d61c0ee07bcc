package io.penstock.publish.sql;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.descriptor.Check;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Head;
import io.penstock.model.KeyRanges;
import io.penstock.model.Load;
import io.penstock.model.LoadKind;
import io.penstock.model.Plan;
import io.penstock.model.Reconciliation;
import io.penstock.model.StreamDefinition;
import io.penstock.model.result.Comparison;
import io.penstock.model.result.PublishResult;
import io.penstock.model.result.RowCounts;
import io.penstock.model.result.StreamResult;
import io.penstock.publish.children.ChildTables;
import io.penstock.publish.engine.Committer;
import io.penstock.publish.engine.ConflictException;
import io.penstock.publish.engine.CountedStatement;
import io.penstock.publish.engine.StagedValues;
import io.penstock.publish.engine.Warehouse;
import io.penstock.publish.ledger.Ledger;
import io.penstock.publish.modes.ComputedColumns;
import io.penstock.publish.modes.LoadDraft;
import io.penstock.publish.modes.Modes;
import io.penstock.publish.modes.TableRanges;
import io.penstock.spi.LoadRecord;
import io.penstock.storage.Storage;
import io.penstock.verify.TableComparer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Publishes one load exactly once.
 *
 * <p>It reads the stream's head, drafts the load's statements against the current table, and
 * commits them only if the head is unchanged. If another load committed in between, it starts
 * again.
 */
final class LoadPublisher {
  private static final int MAX_UNKNOWN_OUTCOMES = 4;
  private static final int MAX_CONFLICTS = 40;

  private final Warehouse warehouse;
  private final Ledger ledger;
  private final ComputedColumns computation;
  private final Load load;
  private final Plan plan;
  private final Storage staging;
  private final StagedValues asStaged;
  private final @Nullable Head plannedHead;

  LoadPublisher(Warehouse warehouse, Ledger ledger, Load load, Storage staging) {
    this.warehouse = warehouse;
    this.ledger = ledger;
    computation = new ComputedColumns(warehouse, load.stream(), load.id());
    plannedHead = load.plannedHead();
    asStaged = new StagedValues(load, load.stream().fields(), staging);
    this.load =
        new Load(
            load.id(), load.runId(), load.plan().withStream(computation.stream()), load.receipts());
    this.staging = staging;
    plan = this.load.plan();
  }

  static <T> RetryPolicy<T> onConflict() {
    return retrying(ConflictException.class, MAX_CONFLICTS);
  }

  private static <T> RetryPolicy<T> retrying(Class<? extends Exception> failure, int retries) {
    return RetryPolicy.<T>builder()
        .handle(failure)
        .withBackoff(Duration.ofMillis(50), Duration.ofSeconds(10))
        .withJitter(0.5)
        .withMaxRetries(retries)
        .build();
  }

  PublishResult publish() {
    load.checkComplete();
    try {
      return attemptFromPlannedHead().orElseGet(() -> withRetries(this::attempt));
    } catch (TransientException e) {
      throw new TransientException(
          e.getMessage()
              + " Its table has all of this load or none, and the next run finds out which.",
          e);
    }
  }

  /**
   * If the engine fails, as on a row that is too long for it to hash, the caller reads every range.
   */
  Optional<Map<Long, KeyRanges.Sum>> sumRanges(KeyRanges ranges) {
    try {
      warehouse.committer().begin(load);
      Head head =
          plannedHead != null
              ? plannedHead
              : Head.of(plan.stream().id(), ledger.headsOf(plan.stream().id().table()));
      return new TableRanges(draft(head)).sums(ranges);
    } catch (PenstockException e) {
      LoggerFactory.getLogger(LoadPublisher.class).debug("Cannot sum the table's key ranges", e);
      return Optional.empty();
    } finally {
      warehouse.endAttempt();
    }
  }

  /** Retries after a conflict with another load, and after a commit whose outcome is unknown. */
  static <T> T withRetries(Supplier<T> attempt) {
    try {
      return Failsafe.with(
              List.<RetryPolicy<T>>of(
                  retrying(TransientException.class, MAX_UNKNOWN_OUTCOMES), onConflict()))
          .get(attempt::get);
    } catch (ConflictException e) {
      throw new TransientException(
          "its commit conflicted with other loads on every attempt ("
              + e.getMessage()
              + "). Run again.",
          e);
    }
  }

  /**
   * Tries once without reading the head. Empty if that failed for a reason that reading it may
   * change.
   */
  private Optional<PublishResult> attemptFromPlannedHead() {
    if (plannedHead == null
        || plan.kind() != LoadKind.REGULAR
        || !plan.reconciliation().equals(Reconciliation.NONE)
        || !plannedHead.id().scope().isEmpty()) {
      return Optional.empty();
    }
    Load trusting = new Load(load.id(), load.runId(), plan, load.receipts(), plannedHead);
    try {
      warehouse.committer().begin(trusting);
      LoadDraft draft = draft(plannedHead);
      // Columns change before the commit, so that must wait until the head has been read.
      return draft.tableChanges().isEmpty()
          ? Optional.of(commit(draft, plannedHead, List.of(plannedHead)))
          : Optional.empty();
    } catch (ConflictException | TransientException e) {
      return Optional.empty();
    } catch (PenstockException e) {
      if (withRetries(() -> ledger.headsOf(plannedHead.id().table())).contains(plannedHead)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  PublishResult attempt() {
    warehouse.committer().begin(load);
    List<Head> heads = ledger.headsOf(plan.stream().id().table());
    Head head = Head.of(plan.stream().id(), heads);
    boolean headMoved = !Objects.equals(head == null ? null : head.base(), plan.base());
    if (headMoved || !plan.kind().movesHead()) {
      List<LoadRecord> published = ledger.loadsWith("load_id", load.id());
      if (!published.isEmpty()) {
        return published
            .get(0)
            .outcome()
            .withNotices(
                head != null && head.load().equals(load.id())
                    ? head.memory().notices()
                    : load.notices());
      }
    }
    if (headMoved && !isBackfillUnder(head)) {
      throw plan.stream().isTransform()
          ? new ConflictException("another run built it first", null)
          : Load.overtakenByAnotherRun();
    }
    return commit(draft(head), head, heads);
  }

  private LoadDraft draft(@Nullable Head head) {
    return new LoadDraft(warehouse, load, computation, staging, head);
  }

  private PublishResult commit(LoadDraft whole, @Nullable Head head, List<Head> heads) {
    NewShards fresh = NewShards.of(whole, computation, staging);
    LoadDraft draft =
        fresh.shards().isEmpty()
            ? whole
            : new LoadDraft(warehouse, fresh.rest(load), computation, staging, head);
    try (FileListWriter files = new FileListWriter(draft, ledger, staging)) {
      return DirectMergePublisher.of(draft, ledger)
          .map(merge -> merge.publish(heads, remembering(Head.after(head, load, true, List.of()))))
          .orElseGet(() -> countAndCommit(draft, fresh, files, head, heads));
    } finally {
      warehouse.endAttempt();
    }
  }

  /** Adds what lets the next load be recognized as idle. */
  private Head remembering(Head after) {
    return warehouse.committer() instanceof Committer.SavesQueries
            && plan.stream().keepsRows()
            && !plan.stream().isTransform()
        ? after.withLastLoad(LoadDigests.of(asStaged))
        : after;
  }

  /**
   * A backfill may commit whatever the position is now, as long as the table's source and rules are
   * unchanged.
   */
  private boolean isBackfillUnder(@Nullable Head head) {
    return plan.kind() == LoadKind.BACKFILL
        && head != null
        && head.origin().equals(plan.stream().origin())
        && head.memory().rules().equals(plan.rules());
  }

  private PublishResult countAndCommit(
      LoadDraft draft,
      NewShards fresh,
      FileListWriter files,
      @Nullable Head head,
      List<Head> heads) {
    Comparison comparison = null;
    RowCounts counts;
    if (plan.kind().compares()) {
      TableComparer comparer = new TableComparer(draft);
      comparison = comparer.compare();
      if (!comparison.repaired()) {
        return new PublishResult(
            RowCounts.NONE, List.of(), Head.positionOf(head), comparison, List.of());
      }
      counts = comparer.repair();
    } else {
      RejectRecorder.record(draft, ledger);
      RejectRecorder.recordIncomplete(draft, ledger);
      counts =
          overwrites(warehouse, load, computation)
              ? overwrite(draft, head)
              : Modes.apply(draft, applied -> account(draft, fresh.addTo(draft, staging, applied)))
                  .plusDeleted(files.deleteWithdrawnRows());
    }
    Head after =
        remembering(
            Head.after(
                head,
                load,
                draft.table().willHaveRows(counts),
                draft.table().layout().convertedToText()));
    check(draft);
    try (ChildTables children = new ChildTables(draft, ledger, head, staging)) {
      List<StreamResult> childResults = children.draftAll();
      PublishResult outcome =
          new PublishResult(
              counts,
              draft.table().tableChange().descriptions(),
              Head.positionOf(after),
              comparison,
              after.memory().notices(),
              childResults);
      List<CountedStatement> listing = files.statements(head == null);
      // Such an engine cancels one of two transactions that delete from the same table. A replace
      // does not depend on its list.
      boolean listsLater =
          warehouse.committer() instanceof Committer.SavesQueries
              && !plan.stream().keepsRows()
              && head != null
              && listing.size() > 1;
      if (!listsLater) {
        listing.forEach(draft::add);
      }
      List<CountedStatement> changes =
          ledger.statements().forLoad(load, heads, after, draft.statements(), outcome);
      ledger.createMissingTables();
      if (warehouse.committer() instanceof Committer.IndexesKeys engine) {
        draft.keysByTable().forEach(engine::index);
      }
      warehouse.committer().commit(draft.tableChanges(), changes);
      CommentCopier.copy(warehouse, draft, head);
      if (listsLater) {
        listAfterCommit(files);
      }
      return hasChecks()
          ? new CheckWarnings(warehouse, ledger, load)
              .addTo(
                  outcome, head, draft.table().liveRowsAfterLoad(), draft.table().allStreamsRows())
          : outcome;
    }
  }

  /**
   * If the staged rows will be the whole table, they are checked now, before any column changes.
   * Otherwise the checks run inside the commit.
   */
  private void check(LoadDraft draft) {
    if (!hasChecks()) {
      return;
    }
    if (plan.replacesAll() && draft.staged().insertsAllRows()) {
      String rows =
          "(SELECT "
              + draft.expressions().select("s", draft.stream().tableFields())
              + " FROM "
              + draft.staged().rows()
              + " AS s)";
      CheckQueries.of(warehouse, draft.stream(), rows)
          .forEach(check -> check.verify(warehouse.queries()));
    } else {
      CheckQueries.of(
              warehouse,
              draft.stream(),
              draft.table().liveRowsAfterLoad(),
              draft.table().allStreamsRows())
          .forEach(draft::add);
    }
  }

  /**
   * Whether the engine replaces the table in one step, before the ledger is updated. That is safe
   * only for a plain replace, which can be repeated.
   */
  static boolean overwrites(Warehouse warehouse, Load load, ComputedColumns computation) {
    StreamDefinition stream = load.stream();
    return !stream.keepsRows()
        && load.plan().extraction().position() == null
        && stream.id().scope().isEmpty()
        && !stream.isTransform()
        && !stream.settings().has(StreamOptions.CHILD_PATHS)
        && !stream.settings().has(Check.OPTION)
        && computation.isEmpty()
        && warehouse.committer() instanceof Committer.Overwrites engine
        && engine.canOverwrite(load);
  }

  private boolean hasChecks() {
    return plan.stream().settings().has(Check.OPTION)
        && plan.kind() != LoadKind.SAMPLE
        && plan.kind() != LoadKind.POSITION;
  }

  private RowCounts overwrite(LoadDraft draft, @Nullable Head head) {
    StreamDefinition stream = plan.stream();
    // Save a head first. Otherwise, after a crash, the next run would find rows that the ledger
    // does not know.
    Head.State memory = Head.after(null, load, false, List.of()).memory();
    Head reserved = new Head(stream.id(), stream.origin(), load.id(), null, null, memory, false, 0);
    List<CountedStatement> first =
        head == null
            ? List.of(ledger.statements().saveHead(null, reserved, draft.now()))
            : List.of();
    ledger.createMissingTables();
    long replaced = ((Committer.Overwrites) warehouse.committer()).overwrite(staging, first);
    draft.tableChanges().clear();
    return RowCounts.inserted(load.rowsStaged()).plusReplaced(replaced);
  }

  private void listAfterCommit(FileListWriter files) {
    try {
      Failsafe.with(onConflict())
          .run(
              () -> {
                warehouse.endAttempt();
                warehouse.committer().beginOutsideLoad(plan.stream().id().table());
                warehouse.committer().commitRows(files.statements(false));
              });
    } catch (PenstockException e) {
      LoggerFactory.getLogger(LoadPublisher.class)
          .warn(
              "{} is loaded, but its files could not be listed in the ledger: {}",
              plan.stream().id(),
              e.getMessage());
    }
  }

  private RowCounts account(LoadDraft draft, RowCounts applied) {
    return plan.stream().appliesLog()
        ? draft.changeEvents().withSkippedEvents(applied)
        : applied.accountingFor(load.rowsStaged());
  }
}
