package io.penstock.connector.jdbc.log;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.connector.jdbc.dialect.JdbcColumn;
import io.penstock.connector.jdbc.dialect.JdbcDialect;
import io.penstock.connector.jdbc.dialect.PlanQueries;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.connector.jdbc.plan.Divergence;
import io.penstock.connector.jdbc.plan.RowFilter;
import io.penstock.connector.jdbc.plan.TableSplitter;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Chunk;
import io.penstock.model.ChunkPlan;
import io.penstock.model.Field;
import io.penstock.model.Json;
import io.penstock.model.Position;
import io.penstock.model.Reconciliation;
import io.penstock.model.Shape;
import io.penstock.model.StreamDefinition;
import io.penstock.spi.DivergedException;
import io.penstock.spi.Drift;
import io.penstock.spi.PlanRequest;
import io.penstock.sql.Queries;
import io.penstock.sql.SqlSyntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides for each stream whether to copy its table, read the log, or both. */
public record ChangeLogPlanner(
    ChangeLog log, PlanQueries queries, int lanes, boolean sharesSnapshot) {
  public ChunkPlan plan(PlanRequest request) throws SQLException {
    StreamDefinition stream = request.stream();
    CopyRange standalone = new CopyRange("", null, log.end(), false);
    if (request.extent() == PlanRequest.Extent.SAMPLE) {
      Chunk all = new Chunk(0, Json.write(standalone), 0, Chunk.Cut.KEY, Chunk.Role.ROWS);
      return new ChunkPlan(List.of(all), null);
    }
    if (request.extent() == PlanRequest.Extent.ALL) {
      if (!stream.appliesLog()) {
        throw new PenstockException(
            "its table holds change events, which cannot be compared with the source's rows. Leave it out of --select.");
      }
      return new ChunkPlan(split(stream, standalone, RowFilter.ALL), null);
    }
    ChangeLog.Planner planner = log.planner(queries.connection(), request);
    checkKeyIsUnique(stream);
    Position saved = request.position();
    boolean hasPosition = saved != null && log.isLogPosition(saved);
    Optional<String> unlogged = UnloggedChanges.foundBy(request);
    PlanRequest compared = unlogged.isPresent() ? UnloggedChanges.trustingLog(request) : request;
    Divergence divergence =
        log.fingerprinter()
            .compare(queries, compared, requireNonNull(request.drift()), hasPosition);
    unlogged.ifPresent(
        cause -> {
          divergence.rereadAll(cause);
          divergence.departures(cause, Reconciliation.KeyRange.ALL);
        });
    if (saved == null || !hasPosition) {
      return copy(planner, divergence, RowFilter.ALL);
    }
    planner.checkContinuity(divergence, saved);
    return stream.appliesLog()
        ? applyChanges(planner, divergence, saved)
        : appendEvents(planner, divergence, saved);
  }

  /** Plans a scan of the keys in a range, under the same snapshot as the copy that goes with it. */
  public List<Chunk> planKeys(PlanRequest request, Reconciliation.KeyRange range)
      throws SQLException {
    StreamDefinition stream = request.stream();
    String condition = within(stream, range);
    SqlRelation matching = SqlRelation.of(queries.sql(), stream).where(condition);
    Long rows = condition.isEmpty() ? null : queries.count(matching);
    String name = log.planner(queries.connection(), request).logName();
    return split(stream, CopyRange.continuedBy(name, false), new RowFilter(condition, rows, null));
  }

  /** Only an initial copy is worth resuming. Its chunks are confirmed under the new snapshot. */
  public boolean canResume(PlanRequest request, @Nullable Position planned) throws SQLException {
    if (request.position() != null || planned == null || !log.isLogPosition(planned)) {
      return false;
    }
    checkKeyIsUnique(request.stream());
    return log.planner(queries.connection(), request).canResumeCopy(planned);
  }

  /** The target detects duplicate keys itself, unless it keeps deleted rows. */
  public void checkKeyIsUnique(StreamDefinition stream) throws SQLException {
    if (stream.appliesLog()
        && !stream.isKeyEnforced()
        && stream.deletes() == StreamOptions.Deletes.KEEP) {
      String key = SqlSyntax.list(Field.sources(stream.key()), queries.sql()::comparable);
      String select = SqlRelation.of(queries.sql(), stream).select("1");
      String duplicates = select + " GROUP BY " + key + " HAVING count(*) > 1";
      if (!Queries.rows(queries.connection(), queries.sql().limited(duplicates, 1)).isEmpty()) {
        throw new DivergedException(
            "two rows of the source have had the same `key` " + Field.names(stream.key()),
            "Remove one of them, or choose a `key` that is unique.");
      }
    }
  }

  /** Plans a copy of some rows. The log continues from its snapshot. */
  private ChunkPlan copy(ChangeLog.Planner planner, Divergence divergence, RowFilter rows)
      throws SQLException {
    List<Chunk> chunks =
        split(divergence.stream(), CopyRange.continuedBy(planner.logName(), true), rows);
    return divergence.explain(new ChunkPlan(chunks, planner.prepareCopy()));
  }

  private ChunkPlan applyChanges(ChangeLog.Planner planner, Divergence divergence, Position saved)
      throws SQLException {
    StreamDefinition stream = divergence.stream();
    if (divergence.breaksLog()
        || (divergence.reconciliation().is(Reconciliation.Trait.REKEYED)
            && stream.deletes() == StreamOptions.Deletes.KEEP)) {
      divergence.departures(Reconciliation.KeyRange.ALL);
      readWritten(divergence, "");
      return copy(planner, divergence, divergence.rowsToReread().orElseThrow());
    }
    // If rows were removed with no event, read the log up to now: an event left for the next run
    // could bring one back. Such an event may also need values from a row that this load removes.
    Reconciliation.KeyRange removed = divergence.reconciliation().departures();
    ChunkPlan plan = planner.planChanges(divergence.drift(), saved, removed != null);
    if (removed != null) {
      readWritten(divergence, within(stream, removed));
    }
    Optional<RowFilter> again = divergence.rowsToReread();
    if (again.isPresent()) {
      // The copied rows outrank all events before their snapshot, in this load and the next.
      CopyRange copy = CopyRange.continuedBy(planner.logName(), false);
      plan = plan.plusChunks(split(stream, copy, again.get()), Chunk.Role.ROWS);
    }
    return divergence.explain(plan);
  }

  /** A table of raw events cannot be reconciled, so a gap in the log is an error. */
  private static ChunkPlan appendEvents(
      ChangeLog.Planner planner, Divergence divergence, Position saved) throws SQLException {
    if (divergence.breaksLog()) {
      throw new DivergedException(
          divergence.causes(),
          "Changes may be missing from its table. Begin again from a copy with `run --full-refresh --allow-loss`.");
    }
    Drift drift = divergence.drift();

    return planner
        .planChanges(drift, saved, false)
        .withReconciliation(
            new Reconciliation(drift.formerNames(), Set.of(), Set.of(), Set.of(), null))
        .withNotices(
            divergence.isEmpty()
                ? List.of()
                : List.of(UnloggedChanges.notice(divergence.causes())));
  }

  /** Chunks with separate snapshots have no common log position, so then a table is one chunk. */
  private List<Chunk> split(StreamDefinition stream, CopyRange copy, RowFilter rows)
      throws SQLException {
    List<Chunk> chunks =
        new TableSplitter(queries, withoutLog(stream), rows, lanes, sharesSnapshot).chunks();
    if (copy.logName() != null && !sharesSnapshot) {
      long total = chunks.stream().mapToLong(Chunk::estimatedRows).sum();
      chunks = List.of(new Chunk(0, rows.condition(), total, Chunk.Cut.KEY, Chunk.Role.ROWS));
    }
    List<Chunk> copies = new ArrayList<>();
    for (Chunk chunk : chunks) {
      String range =
          Json.write(
              new CopyRange(chunk.range(), copy.logName(), copy.logEnd(), copy.setsPosition()));
      Chunk.Cut cut = copy.logName() == null ? chunk.cut() : Chunk.Cut.MOMENT;
      copies.add(new Chunk(chunk.id(), range, chunk.estimatedRows(), cut, chunk.role()));
    }
    return copies;
  }

  private static StreamDefinition withoutLog(StreamDefinition stream) {
    Shape shape = stream.shape();
    return new StreamDefinition(
        stream.sourceId(),
        stream.id(),
        stream.object(),
        stream.settings(),
        new Shape(JdbcColumn.inSource(shape.columns()), JdbcColumn.inSource(shape.uniqueKey())),
        stream.fields().stream().filter(field -> !field.source().isAdded()).toList(),
        stream.mode(),
        stream.key(),
        List.of(),
        List.of(),
        null,
        stream.deletes(),
        stream.zone());
  }

  private String within(StreamDefinition stream, Reconciliation.KeyRange range) {
    JdbcDialect sql = queries.sql();
    return range.condition(
        sql.quote(range.column()),
        bound -> sql.literal(bound, stream.sourceField(range.column()).source()));
  }

  /** Marks for rereading the rows that meet a condition and were written since the position. */
  private void readWritten(Divergence divergence, String among) {
    log.fingerprinter()
        .writtenSince(divergence.drift())
        .ifPresentOrElse(
            written -> divergence.alsoRead("(" + SqlSyntax.and(among, written) + ")"),
            divergence::alsoReadAll);
  }
}
