package io.penstock.source.jdbc;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.model.Chunk;
import io.penstock.model.Extraction;
import io.penstock.model.Json;
import io.penstock.model.Shape;
import io.penstock.model.StreamDefinition;
import io.penstock.source.ReadRequest;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decides between a copy and a stretch of the log for each stream, and prepares the server. */
final class LogPlanner {
  /**
   * A chunk of a table's rows, as snapshot events.
   *
   * @param slot the one whose log goes on from the rows; null where none does
   * @param lsn orders the rows among the log's events, where no slot's snapshot does
   * @param setsPosition whether the stream stands at the snapshot afterwards
   */
  record Copy(String condition, @Nullable String slot, long lsn, boolean setsPosition) {}

  /** A table's changes that committed from {@code from}, up to but not including {@code to}. */
  record Stretch(String slot, long table, long from, long to) {}

  private static final long MIN_STRETCH_BYTES = 16 << 20;
  private static final int MAX_STRETCHES = 8;

  private final Database database;
  private final SourceSlot slot;
  private final int lanes;
  private final boolean sharesSnapshot;
  private final boolean onlyLooks;
  private final long end;
  private boolean isPossible;

  /**
   * Fixes the end of every stretch, and so comes before any table is described: a stream then has
   * each column that its events have.
   */
  LogPlanner(
      Database database, SourceSlot slot, int lanes, boolean sharesSnapshot, boolean onlyLooks) {
    this.database = database;
    this.slot = slot;
    this.lanes = lanes;
    this.sharesSnapshot = sharesSnapshot;
    this.onlyLooks = onlyLooks;
    end = database.call(ReplicationSlot::end);
  }

  Extraction plan(Connection connection, ReadRequest request) throws SQLException {
    StreamDefinition stream = request.stream();
    Copy unrelated = new Copy("", null, end, false);
    if (request.extent() == ReadRequest.Extent.SAMPLE) {
      return new Extraction(
          List.of(new Chunk(0, Json.write(unrelated), 0, Chunk.Cut.KEY, Chunk.Role.ROWS)), null);
    }
    if (request.extent() == ReadRequest.Extent.ALL) {
      if (!stream.appliesLog()) {
        throw new PenstockException(
            "its table holds changes, and the source only their outcome. Leave it out of --select.");
      }
      return new Extraction(cut(connection, stream, unrelated), null);
    }
    LogTable table = table(connection, stream);
    Optional<LogPosition> before = LogPosition.of(request.position());
    return before.isPresent()
        ? goOn(connection, stream, table, before.get())
        : begin(connection, stream, table);
  }

  LogTable table(Connection connection, StreamDefinition stream) throws SQLException {
    LogTable table = new LogTable(database.dialect(), connection, requireNonNull(stream.object()));
    table.checkPublishable();
    table.checkServes(stream);
    return table;
  }

  private Publication publication(Connection connection) throws SQLException {
    return new Publication(database.dialect(), connection, slot.name(connection));
  }

  private Extraction begin(Connection connection, StreamDefinition stream, LogTable table)
      throws SQLException {
    ReplicationSlot own = new ReplicationSlot(connection, slot.name(connection));
    if (!isPossible) {
      own.checkPossible(database);
      isPossible = true;
    }
    Publication publication = publication(connection);
    Optional<String> member = publication.member(table);
    if (member.isEmpty()) {
      publication.checkAddable(table);
    }
    List<Chunk> chunks = cut(connection, stream, new Copy("", own.name(), 0, true));
    if (!onlyLooks) {
      member = Optional.of(publication.add(table));
      if (own.state().filter(ReplicationSlot.State::lost).isPresent()) {
        own.drop();
      }
      // Lanes that share nothing would race to make it.
      if (!sharesSnapshot && own.state().isEmpty()) {
        own.create();
      }
    }
    // Until the copy is loaded, its plan holds the slot below its snapshot.
    long lowest = Math.max(end, own.state().map(ReplicationSlot.State::confirmed).orElse(0L));
    return new Extraction(
        chunks,
        new LogPosition(own.name(), lowest, member.orElse(""), table.layout(stream)).position());
  }

  private Extraction goOn(
      Connection connection, StreamDefinition stream, LogTable table, LogPosition before)
      throws SQLException {
    String name = slot.name(connection);
    if (!before.slot().equals(name)) {
      throw new PenstockException(
          "it was loaded through replication slot "
              + before.slot()
              + ", which is not this target's. If the target has moved, give the source `slot: "
              + before.slot()
              + "`. If it is a copy, reload with --full-refresh.");
    }
    ReplicationSlot.checkHolds(name, new ReplicationSlot(connection, name).state(), before.lsn());
    if (before.lsn() > end && before.lsn() > ReplicationSlot.end(connection)) {
      throw ReplicationSlot.lost(
          "the server's log ends before its position " + LogPosition.text(before.lsn()));
    }
    if (!publication(connection).member(table).equals(Optional.of(before.member()))) {
      throw ReplicationSlot.lost(
          "its table was made anew, or publication " + name + " was altered or lost the table");
    }
    long to = Math.max(end, before.lsn());
    Extraction log =
        new Extraction(
            cut(new Stretch(name, table.oid(), before.lsn(), to)),
            new LogPosition(name, to, before.member(), table.layout(stream).after(before.layout()))
                .position());
    // The copy's rows outrank the events before its snapshot, in this load and in the next.
    return stream.appliesLog() && table.hasUnloggedValues(stream, before.layout())
        ? log.plus(cut(connection, stream, new Copy("", name, 0, false)), Chunk.Role.ROWS)
        : log;
  }

  /** Only a first copy is worth resuming. Its chunks are confirmed under the new snapshot. */
  boolean isCurrent(Connection connection, ReadRequest request, Extraction frozen)
      throws SQLException {
    Optional<LogPosition> planned = LogPosition.of(frozen.position());
    if (request.position() != null
        || planned.isEmpty()
        || !planned.get().slot().equals(slot.name(connection))) {
      return false;
    }
    LogTable table = table(connection, request.stream());
    return planned.get().layout().equals(table.layout(request.stream()))
        && publication(connection).member(table).equals(Optional.of(planned.get().member()))
        && new ReplicationSlot(connection, planned.get().slot())
            .state()
            .filter(state -> !state.lost())
            .isPresent();
  }

  /**
   * One pass reads them all. But a retry goes on after the last, and a target scans them side by
   * side.
   */
  private static List<Chunk> cut(Stretch whole) {
    long bytes = whole.to() - whole.from();
    int count = (int) Math.max(1, Math.min(MAX_STRETCHES, bytes / MIN_STRETCH_BYTES));
    IntToLongFunction start = i -> whole.from() + bytes * i / count;
    return IntStream.range(0, count)
        .mapToObj(
            i ->
                new Chunk(
                    i,
                    Json.write(
                        new Stretch(
                            whole.slot(),
                            whole.table(),
                            start.applyAsLong(i),
                            start.applyAsLong(i + 1))),
                    0,
                    Chunk.Cut.LOG,
                    Chunk.Role.ROWS))
        .toList();
  }

  /** Chunks that share no snapshot have no one place in the log, so there a table is one chunk. */
  private List<Chunk> cut(Connection connection, StreamDefinition stream, Copy copy)
      throws SQLException {
    List<Chunk> chunks =
        new Cutter(
                new Probe(database.dialect(), connection),
                withoutLog(stream),
                Slice.ALL,
                lanes,
                sharesSnapshot)
            .chunks();
    if (copy.slot() != null && !sharesSnapshot) {
      chunks =
          List.of(
              new Chunk(
                  0,
                  "",
                  chunks.stream().mapToLong(Chunk::estimatedRows).sum(),
                  Chunk.Cut.KEY,
                  Chunk.Role.ROWS));
    }
    return chunks.stream()
        .map(
            chunk ->
                new Chunk(
                    chunk.id(),
                    Json.write(
                        new Copy(chunk.range(), copy.slot(), copy.lsn(), copy.setsPosition())),
                    chunk.estimatedRows(),
                    copy.slot() == null ? chunk.cut() : Chunk.Cut.MOMENT,
                    chunk.role()))
        .toList();
  }

  private static StreamDefinition withoutLog(StreamDefinition stream) {
    return new StreamDefinition(
        stream.sourceId(),
        stream.id(),
        stream.object(),
        stream.settings(),
        new Shape(
            LogSource.own(stream.shape().columns()), LogSource.own(stream.shape().uniqueKey())),
        stream.fields().stream().filter(field -> !field.source().isAdded()).toList(),
        stream.mode(),
        stream.key(),
        List.of(),
        List.of(),
        null,
        stream.deletes(),
        stream.zone());
  }
}
