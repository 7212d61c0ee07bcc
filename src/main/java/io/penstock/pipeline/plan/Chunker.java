package io.penstock.pipeline.plan;

import static java.util.Objects.requireNonNull;

import io.penstock.Digests;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Chunk;
import io.penstock.model.Extraction;
import io.penstock.model.LoadKind;
import io.penstock.model.Plan;
import io.penstock.model.Position;
import io.penstock.model.StreamDefinition;
import io.penstock.model.Window;
import io.penstock.source.CursorType;
import io.penstock.source.ParentRows;
import io.penstock.source.ReadRequest;
import io.penstock.source.Source;
import io.penstock.source.Watermark;
import io.penstock.staging.Inventory;
import io.penstock.staging.PlanId;
import io.penstock.staging.Staging;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Gives a load its chunks: those of an unfinished plan for the same work, or new ones. */
final class Chunker {
  private final Job job;
  private final TargetView target;
  private final Inventory inventory;
  private final Staging staging;
  private final Source source;
  private final boolean sharesSnapshot;

  Chunker(Job job, TargetView target, Inventory inventory, Source source, boolean sharesSnapshot) {
    this.job = job;
    this.target = target;
    this.inventory = inventory;
    this.source = source;
    this.sharesSnapshot = sharesSnapshot;
    staging = job.staging();
  }

  Plan plan(Intent intent) {
    // A parent may set out from its origin though its base is the same. A backfill ignores both.
    Position position = intent.header().kind().movesHead() ? intent.position() : null;
    return plan(intent, position == null ? "" : Objects.toString(position.value()));
  }

  /** A child's plan is resumed only beside the very reading of its parent that it was made for. */
  Plan planChild(Intent intent, ParentRows parents) {
    Plan plan =
        plan(
            new Intent(intent.header(), null, intent.tableHasRows()),
            Digests.of(16, parents.load(), parents.planned()));
    int lanes =
        job.descriptor().source(plan.stream().sourceId()).settings().get(SourceSpec.MAX_PARALLEL);
    Extraction rows = parents.catchUp(plan.extraction(), lanes);
    boolean replacesSome =
        !plan.stream().replaceBy().isEmpty()
            && !plan.replacesAll()
            && !plan.kind().compares()
            && intent.tableHasRows();
    return plan.reading(plan.id(), replacesSome ? parents.replacing(rows) : rows);
  }

  private Plan plan(Intent intent, String startsFrom) {
    Plan header = intent.header();
    StreamDefinition stream = header.stream();
    // The window counts as typed, so that `-7d` is the same work a minute later.
    List<Object> inputs =
        List.of(
            stream,
            source.identity(),
            header.kind(),
            job.request().window(),
            header.rules(),
            header.forgetsPast(),
            sharesSnapshot,
            startsFrom);
    PlanId fresh =
        PlanId.create(
            target.identity(), stream.id(), header.kind(), header.base(), inputs.toString());
    inventory.clearPassed(target.identity(), stream.id(), header.base());
    if (header.kind() == LoadKind.POSITION && source.readsLog(stream.settings())) {
      Position moved =
          source.moved(stream, intent.position(), requireNonNull(header.window().start()));
      return header.reading(fresh.toString(), new Extraction(List.of(), moved));
    }
    if (header.kind() == LoadKind.POSITION) {
      CursorType cursor = CursorType.of(stream);
      if (cursor.isTime()
          && cursor.isBefore(cursor.at(job.startedAt()), requireNonNull(header.window().start()))) {
        LoggerFactory.getLogger(Chunker.class)
            .warn(
                "{} moves into the future, and will load no row that changes before {}.",
                stream.id(),
                header.window().start());
      }
      return header.reading(
          fresh.toString(),
          new Extraction(
              List.of(),
              source.widen(
                  Watermark.movedTo(requireNonNull(header.window().start())), stream.shape())));
    }
    if (header.kind() == LoadKind.SAMPLE) {
      return header.reading(fresh.toString(), read(header, ReadRequest.Extent.SAMPLE, null));
    }
    if (header.kind().compares()) {
      return comparison(header, fresh, intent.position());
    }
    for (PlanId earlier : inventory.like(fresh)) {
      if (job.request().has(RunRequest.Consent.RESTART) || target.hasPublished(earlier)) {
        inventory.clear(earlier);
        continue;
      }
      Optional<Extraction> frozen = staging.frozen(earlier);
      ReadRequest request =
          new ReadRequest(stream, ReadRequest.Extent.NEW, intent.position(), header.window());
      if (frozen.isPresent() && !source.isCurrent(request, frozen.get())) {
        inventory.clear(earlier);
      } else if (frozen.isPresent()) {
        return header.reading(
            earlier.toString(), withKeyScan(header, caughtUp(header, frozen.get()), true));
      }
    }
    Extraction extraction =
        read(
            header,
            header.kind() == LoadKind.BACKFILL ? ReadRequest.Extent.WINDOW : ReadRequest.Extent.NEW,
            intent.position());
    staging.freeze(fresh, stream.id(), extraction);
    return header.reading(
        fresh.toString(),
        withKeyScan(header, extraction, intent.tableHasRows() && !header.replacesAll()));
  }

  private Extraction read(Plan header, ReadRequest.Extent extent, @Nullable Position position) {
    return source.plan(new ReadRequest(header.stream(), extent, position, header.window()));
  }

  /** Reads all that the stream has ever covered, which with a {@code start} is not all rows. */
  private Plan comparison(Plan header, PlanId id, @Nullable Position position) {
    StreamDefinition stream = header.stream();
    boolean hasStart =
        position != null
            && !stream.cursor().isEmpty()
            && stream.settings().has(StreamOptions.START);
    String origin = position != null && hasStart ? Watermark.of(position).origin() : null;
    Extraction all =
        origin == null
            ? read(header, ReadRequest.Extent.ALL, null)
            : read(header, ReadRequest.Extent.NEW, Watermark.movedTo(origin));
    return new Plan(
        id.toString(),
        stream,
        header.kind(),
        new Window(origin == null ? null : CursorType.inColumn(stream, origin), null),
        header.base(),
        header.rules(),
        false,
        null,
        all,
        header.startedAt());
  }

  private Extraction caughtUp(Plan header, Extraction frozen) {
    boolean hasPosition = source.tracksPosition() || !header.stream().cursor().isEmpty();
    if (frozen.position() == null
        || !hasPosition
        || !header.kind().movesHead()
        || !header.stream().keepsRows()) {
      return frozen;
    }
    Extraction since = read(header, ReadRequest.Extent.NEW, frozen.position());
    return new Extraction(
        frozen.plus(since.chunks(), Chunk.Role.CATCH_UP).chunks(), since.position());
  }

  /** The scan is never frozen: only keys read now can show that a row is gone now. */
  private Extraction withKeyScan(Plan header, Extraction rows, boolean mayHoldDeparted) {
    StreamDefinition stream = header.stream();
    if (!mayHoldDeparted
        || !stream.isKeyed()
        || !stream.scansKeys()
        || !header.kind().movesHead()) {
      return rows;
    }
    return rows.plus(
        source.plan(new ReadRequest(stream, ReadRequest.Extent.ALL, null, Window.OPEN)).chunks(),
        Chunk.Role.KEYS);
  }
}
