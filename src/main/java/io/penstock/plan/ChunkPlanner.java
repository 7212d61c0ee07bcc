package io.penstock.plan;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import io.penstock.Digests;
import io.penstock.PenstockException;
import io.penstock.cursor.CursorType;
import io.penstock.cursor.Watermark;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.StreamOptions;
import io.penstock.job.Job;
import io.penstock.job.RunRequest;
import io.penstock.model.Chunk;
import io.penstock.model.ChunkPlan;
import io.penstock.model.Comments;
import io.penstock.model.Fingerprint;
import io.penstock.model.LoadKind;
import io.penstock.model.Plan;
import io.penstock.model.Position;
import io.penstock.model.Reconciliation;
import io.penstock.model.StreamDefinition;
import io.penstock.model.Window;
import io.penstock.plan.define.ComputeRules;
import io.penstock.plan.define.LoadRules;
import io.penstock.spi.DivergedException;
import io.penstock.spi.Drift;
import io.penstock.spi.LogSubscriber;
import io.penstock.spi.ParentRows;
import io.penstock.spi.PlanRequest;
import io.penstock.spi.Source;
import io.penstock.spi.feature.CountsPeriods;
import io.penstock.spi.feature.InfersTypes;
import io.penstock.spi.feature.Resumes;
import io.penstock.spi.feature.TracksPosition;
import io.penstock.spi.log.ReadsLog;
import io.penstock.spi.log.SeeksInLog;
import io.penstock.staging.PlanId;
import io.penstock.staging.Staging;
import io.penstock.staging.StagingInventory;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Plans a load's chunks. It resumes an unfinished plan for the same work if that is safe, and
 * otherwise asks the source.
 */
final class ChunkPlanner {
  private final Job job;
  private final TargetView target;
  private final StagingInventory inventory;
  private final Staging staging;
  private final Source source;
  private final boolean sharesSnapshot;
  private final @Nullable LogSubscriber subscriber;
  private final @Nullable ParentRows parents;

  /** {@code parents} is null unless the stream to plan is a child. */
  ChunkPlanner(
      Job job,
      TargetView target,
      StagingInventory inventory,
      Source source,
      boolean sharesSnapshot,
      @Nullable LogSubscriber subscriber,
      @Nullable ParentRows parents) {
    this.job = job;
    this.target = target;
    this.inventory = inventory;
    this.source = source;
    this.sharesSnapshot = sharesSnapshot;
    this.subscriber = subscriber;
    this.parents = parents;
    staging = job.staging();
  }

  Plan plan(LoadIntent intent) {
    if (parents != null) {
      return planChild(intent, parents);
    }

    // The start position is part of the plan's id, because a parent may restart from its origin
    // while its base stays the same. A backfill has no start position.
    Position position = intent.header().kind().movesHead() ? intent.position() : null;
    return plan(intent, position == null ? "" : Objects.toString(position.value()));
  }

  /** A child's plan is resumed only together with the parent's plan that it was made for. */
  private Plan planChild(LoadIntent intent, ParentRows parents) {
    Plan plan = plan(intent.withPosition(null), Digests.of(16, parents.load(), parents.planned()));
    int lanes =
        job.descriptor().source(plan.stream().sourceId()).settings().get(SourceSpec.MAX_PARALLEL);
    ChunkPlan rows = parents.catchUp(plan.extraction(), lanes);
    boolean hasReplaceBy = !plan.stream().replaceBy().isEmpty();
    boolean replacesSome =
        hasReplaceBy && !plan.replacesAll() && !plan.kind().compares() && intent.tableHasRows();
    return plan.withChunks(plan.id(), replacesSome ? parents.replacing(rows) : rows);
  }

  private Plan plan(LoadIntent intent, String startsFrom) {
    Plan header = intent.header();
    StreamDefinition stream = header.stream();
    // The window is used as typed, so that `-7d` is still the same work a minute later.
    List<Object> inputs =
        List.of(
            stream.with(stream.settings().without(StreamOptions.COMMENTS)),
            source.identity(),
            header.kind(),
            job.request().window(),
            // The stream already includes the expressions, and plans from release 0.1.0 have no
            // such rules.
            Maps.filterKeys(
                header.rules(),
                rule ->
                    !ComputeRules.includes(rule)
                        && !Comments.isRule(rule)
                        && !rule.equals(LoadRules.UNUSED_KEY)
                        && !rule.equals(LoadRules.WILDCARD)),
            header.forgetsPast(),
            sharesSnapshot,
            startsFrom);
    PlanId fresh =
        PlanId.create(
            target.identity(),
            stream.id(),
            header.kind(),
            header.base(),
            inputs + Strings.nullToEmpty(job.request().reload()));
    inventory.clearOutdated(target.identity(), stream.id(), header.base());
    if (header.kind() == LoadKind.POSITION) {
      return header.withChunks(fresh.toString(), new ChunkPlan(List.of(), movedPosition(intent)));
    }
    if (header.kind() == LoadKind.SAMPLE) {
      return header.withChunks(fresh.toString(), read(header, PlanRequest.Extent.SAMPLE, null));
    }
    if (header.kind().compares()) {
      return comparison(header, fresh, intent.position());
    }
    for (PlanId earlier : inventory.plansForSameWork(fresh)) {
      boolean isSpent = job.request().has(RunRequest.Flag.RESTART) || target.hasPublished(earlier);
      Optional<ChunkPlan> frozen = isSpent ? Optional.empty() : staging.frozen(earlier);
      Optional<ChunkPlan> resumed = frozen.flatMap(plan -> resume(intent, plan));
      if (resumed.isPresent()) {
        // Its staged rows may be old, so they do not show which keys the source has now.
        return finish(intent, earlier, resumed.get().listingKeys(false), true);
      }
      if (isSpent || frozen.isPresent()) {
        inventory.clear(earlier);
      }
    }
    checkPartitions(intent);
    ChunkPlan extraction = planFromScratch(intent);
    staging.freeze(fresh, stream.id(), extraction);
    // A change log can bring rows into an empty table that have left the source since.
    boolean mayHoldDeparted = intent.tableHasRows() || stream.appliesLog();
    return finish(intent, fresh, extraction, mayHoldDeparted && !header.replacesAll());
  }

  /**
   * Only a first load is checked, because that takes a query and a later one adds few partitions.
   */
  private void checkPartitions(LoadIntent intent) {
    StreamDefinition stream = intent.header().stream();
    boolean loadsAllAsItIs =
        intent.header().window().equals(Window.OPEN)
            && Stream.of(StreamOptions.START, StreamOptions.COMPUTE)
                .noneMatch(stream.settings()::has);
    if (!intent.tableHasRows() && loadsAllAsItIs && source instanceof CountsPeriods counting) {
      job.targetType()
          .partitionLimit(stream)
          .filter(limit -> limit.column().isCopiedAsIs())
          .ifPresent(limit -> counting.checkPeriods(stream, limit));
    }
  }

  /** The position that the {@code position} command asks for. */
  private Position movedPosition(LoadIntent intent) {
    StreamDefinition stream = intent.header().stream();
    String to = requireNonNull(intent.header().window().start());
    if (ReadsLog.appliesTo(source, stream.settings())) {
      if (source instanceof SeeksInLog log) {
        return log.seek(stream, intent.position(), to);
      }
      throw new PenstockException(
          "it would miss or repeat changes if its log position were moved. Reload it with `run --full-refresh`.");
    }
    CursorType cursor = CursorType.of(stream);
    if (cursor.isTime() && cursor.isBefore(cursor.at(job.startedAt()), to)) {
      String warning =
          "The position of {} is now in the future. Rows that change before {} will not be loaded.";
      LoggerFactory.getLogger(ChunkPlanner.class).warn(warning, stream.id(), to);
    }
    Position moved = Watermark.movedTo(to);
    return source instanceof InfersTypes inferring
        ? inferring.widenPosition(moved, stream.shape())
        : moved;
  }

  private PlanRequest request(
      Plan header,
      PlanRequest.Extent extent,
      @Nullable Position position,
      @Nullable Drift drift,
      PlanRequest.@Nullable UntrustedPosition distrust) {
    return new PlanRequest(
        header.stream(), extent, position, header.window(), drift, distrust, parents, subscriber);
  }

  private Plan finish(LoadIntent intent, PlanId id, ChunkPlan rows, boolean mayHoldDeparted) {
    Plan header = intent.header();
    if (header.kind() == LoadKind.FULL_REFRESH && header.stream().isMasked()) {
      // Unfinished backfills may have staged unmasked values.
      inventory.clearAllBut(id);
    }
    ChunkPlan scanned =
        new KeyScanPlanner(source, target, header, parents, subscriber)
            .addTo(rows, mayHoldDeparted)
            .withNotices(header.extraction().notices());
    return header.withChunks(
        id.toString(), scanned.withNotices(new UnmaskedCopies(job, target).erase(header)));
  }

  /**
   * Asks the source for a new plan. A restore is recorded in the ledger at once, because new writes
   * at the source soon hide the evidence.
   */
  private ChunkPlan planFromScratch(LoadIntent intent) {
    Drift drift = intent.drift();
    try {
      boolean isBackfill = intent.header().kind() == LoadKind.BACKFILL;
      PlanRequest.Extent extent = isBackfill ? PlanRequest.Extent.WINDOW : PlanRequest.Extent.NEW;
      ChunkPlan extraction =
          source.plan(
              request(intent.header(), extent, intent.position(), drift, intent.distrust()));
      if (extraction.reconciliation().is(Reconciliation.Trait.REPLACED)
          && extraction.reconciliation().is(Reconciliation.Trait.COMPLETE)) {
        recordDivergence(
            intent, "an earlier run found that the source had been restored or refilled");
      }
      return extraction.withFingerprint(drift == null ? null : drift.now());
    } catch (DivergedException e) {
      recordDivergence(intent, e.difference());
      throw e;
    }
  }

  private void recordDivergence(LoadIntent intent, String cause) {
    PlanRequest.UntrustedPosition known = intent.distrust();
    if ((known == null || !known.isOfRows()) && !job.request().has(RunRequest.Flag.DRY_RUN)) {
      target.recordDivergence(intent.header(), cause);
    }
  }

  /**
   * Returns the saved plan, plus catch-up chunks for what has changed since. Empty if the source no
   * longer matches the plan.
   */
  private Optional<ChunkPlan> resume(LoadIntent intent, ChunkPlan frozen) {
    Plan header = intent.header();
    Drift drift = intent.drift();
    Fingerprint planned = frozen.fingerprint();
    boolean missesRepair =
        (intent.distrust() != null && !frozen.reconciliation().is(Reconciliation.Trait.REPLACED))
            || (planned == null && drift != null && drift.changesColumns());
    Drift since =
        drift == null ? null : Drift.between(planned, drift.now(), drift.now().columns().keySet());
    if (missesRepair
        || !(source instanceof Resumes resumes)
        || !resumes.canResume(
            request(header, PlanRequest.Extent.NEW, intent.position(), since, null), frozen)) {
      return Optional.empty();
    }
    ChunkPlan current =
        planned == null && drift != null ? frozen.withFingerprint(drift.now()) : frozen;
    boolean hasPosition = source instanceof TracksPosition || !header.stream().cursor().isEmpty();
    boolean continues = header.kind().movesHead() && header.stream().keepsRows();
    if (frozen.position() == null || !hasPosition || !continues) {
      return Optional.of(current);
    }
    Position saved = intent.position();
    Position reached =
        frozen.position().withListedFiles(saved == null ? List.of() : saved.listedFiles());
    ChunkPlan catchUp = source.plan(request(header, PlanRequest.Extent.NEW, reached, since, null));
    if (catchUp.reconciliation().is(Reconciliation.Trait.REREADS)) {
      return Optional.empty();
    }
    ChunkPlan both = current.plusChunks(catchUp.chunks(), Chunk.Role.CATCH_UP);
    return Optional.of(both.withPosition(catchUp.position()).withNotices(catchUp.notices()));
  }

  private ChunkPlan read(Plan header, PlanRequest.Extent extent, @Nullable Position position) {
    return source.plan(request(header, extent, position, null, null));
  }

  /** Plans {@code verify}, which reads everything from the stream's {@code start} on. */
  private Plan comparison(Plan header, PlanId id, @Nullable Position position) {
    StreamDefinition stream = header.stream();
    boolean hasStart = !stream.cursor().isEmpty() && stream.settings().has(StreamOptions.START);
    String origin = position != null && hasStart ? Watermark.of(position).origin() : null;
    ChunkPlan all =
        origin == null
            ? new SumPlanner(source, target, stream)
                .ofRows()
                .map(sums -> new ChunkPlan(sums, null))
                .orElseGet(() -> read(header, PlanRequest.Extent.ALL, null))
            : read(header, PlanRequest.Extent.NEW, Watermark.movedTo(origin));
    Window window = new Window(origin == null ? null : CursorType.inColumn(stream, origin), null);
    LoadKind kind = header.kind();
    Map<String, String> rules = header.rules();
    Instant start = header.startedAt();
    return new Plan(
        id.toString(), stream, kind, window, header.base(), rules, false, null, all, start);
  }
}
