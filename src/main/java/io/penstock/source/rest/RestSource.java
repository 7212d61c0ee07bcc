package io.penstock.source.rest;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.penstock.PenstockException;
import io.penstock.descriptor.Chunking;
import io.penstock.descriptor.Settings;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.StreamOptions;
import io.penstock.format.Guess;
import io.penstock.format.Records;
import io.penstock.model.Chunk;
import io.penstock.model.Extraction;
import io.penstock.model.Json;
import io.penstock.model.Position;
import io.penstock.model.Reading;
import io.penstock.model.Shape;
import io.penstock.model.SourceColumn;
import io.penstock.model.SourceObject;
import io.penstock.model.StreamDefinition;
import io.penstock.model.Window;
import io.penstock.schema.Names;
import io.penstock.schema.RowWriter;
import io.penstock.schema.Temporals;
import io.penstock.source.CursorType;
import io.penstock.source.FormatKeys;
import io.penstock.source.ParentRows;
import io.penstock.source.RawPages;
import io.penstock.source.ReadRequest;
import io.penstock.source.Shapes;
import io.penstock.source.SharedResources;
import io.penstock.source.Source;
import io.penstock.source.Watermark;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Reads an HTTP API. A chunk is a window, a value, a stretch of pages, or some parents. */
final class RestSource implements Source {
  /** A range with nothing to read. */
  private static final String NOTHING = "";

  /**
   * What a chunk tells the load as a whole.
   *
   * @param seen as {@link Cursor#reached} takes it
   */
  record Mark(@Nullable String seen, Stretches.@Nullable Count count) {}

  private final SourceSpec spec;
  private final SharedResources shared;
  private final Client client;
  private final FirstPages ownFirstPages = new FirstPages();

  /** Fixed before any request, so that no page is older than the bound that it is loaded under. */
  private final Instant now = Instant.now();

  private @Nullable ParentRows parents;
  private @Nullable RawPages rawPages;

  RestSource(SourceSpec spec, SharedResources shared) {
    this.spec = spec;
    this.shared = shared;
    client = new Client(spec, !shared.isAvailable());
  }

  /** With the headers, since one may choose the account or the version. */
  @Override
  public String identity() {
    return spec.settings().get(RestOptions.URL)
        + " "
        + spec.settings().find(RestOptions.HEADERS).orElse(Map.of());
  }

  @Override
  public void follow(ParentRows rows) {
    parents = rows;
  }

  @Override
  public void readIn(int lane, RawPages pages) {
    client.useLane(lane);
    rawPages = pages;
  }

  @Override
  public Settings settle(Settings stream) {
    Optional<ChronoUnit> unit = RestOptions.timeFormat(spec, stream).epochUnit();
    boolean isTime =
        unit.isPresent() || stream.find(StreamOptions.START).filter(Cursor::isTime).isPresent();
    return isTime && stream.has(StreamOptions.CURSOR)
        ? stream.with(CursorType.CLOCK, unit.orElse(ChronoUnit.FOREVER))
        : stream;
  }

  @Override
  public boolean isWildcard(String from) {
    return false;
  }

  @Override
  public List<SourceObject> match(String pattern) {
    return List.of();
  }

  @Override
  public SourceObject find(String name) {
    return new SourceObject(null, Parentage.nameOf(name), name);
  }

  private FirstPages firstPages() {
    return shared.isAvailable() ? shared.get(FirstPages.class, FirstPages::new) : ownFirstPages;
  }

  private Endpoint endpoint(Settings stream, UnaryOperator<Replies> replies) {
    Complaints complaints = new Complaints(client.scrubber(), stream.has(StreamOptions.MASK));
    return new Endpoint(
        spec,
        stream,
        !parentColumns(stream).isEmpty(),
        replies.apply(request -> client.send(request, complaints)),
        complaints);
  }

  /** In the order of a parent's values. */
  private List<String> parentColumns(Settings stream) {
    return Placeholders.of(spec, stream).stream().filter(name -> name.contains(".")).toList();
  }

  @Override
  public Shape describe(@Nullable SourceObject object, Settings stream) {
    return describe(object, stream, null);
  }

  @Override
  public Shape describe(
      @Nullable SourceObject object, Settings stream, @Nullable Position position) {
    Endpoint endpoint = endpoint(stream, firstPages()::keeping);
    Map<String, Guess> remembered = position == null ? Map.of() : Progress.of(position).columns();
    Map<String, Guess> given = new LinkedHashMap<>();
    if (endpoint.isChild()) {
      ParentRows rows = requireNonNull(parents);
      rows.columns().forEach(column -> given.put(column.name(), Guess.of(column.type())));
      return new Sampler(endpoint, given)
          .shape(remembered, Lists.transform(rows.all(), parent -> values(rows.columns(), parent)));
    }
    Cursor cursor =
        stream.has(StreamOptions.CURSOR) ? Cursor.guessed(spec, stream, position) : null;
    List<Slice> slices =
        new ArrayList<>(
            byValues(
                cursor == null
                    ? List.of(Slice.ALL)
                    : cursor.after(cursor.saved(position, now), null, now),
                stream));
    // A stream may start long before its first record.
    Collections.reverse(slices);
    return new Sampler(endpoint, given)
        .shape(remembered, Lists.transform(slices, slice -> values(stream, cursor, slice)));
  }

  private static Map<String, Value> values(List<SourceColumn> columns, List<String> parent) {
    Map<String, Value> values = new LinkedHashMap<>();
    for (SourceColumn column : columns) {
      String text = parent.get(values.size());
      values.put(
          column.name(),
          Value.of(
              column.type().isPointInTime() ? text.replace(' ', 'T').replace("+00", "Z") : text,
              column.type().isNumber()));
    }
    return values;
  }

  private Map<String, Value> values(Settings stream, @Nullable Cursor cursor, Slice slice) {
    Map<String, Value> values =
        new HashMap<>((cursor != null ? cursor : Cursor.guessed(spec, stream, null)).values(slice));
    if (slice.value() != null) {
      // The option is respelled as the records have the column.
      String column = Names.snakeCase(stream.get(StreamOptions.CHUNKS).columns().get(0));
      Placeholders.of(spec, stream).stream()
          .filter(name -> Names.snakeCase(name).equals(column))
          .forEach(name -> values.put(name, Value.of(slice.value(), false)));
    }
    return values;
  }

  private static List<Slice> byValues(List<Slice> slices, Settings stream) {
    Chunking chunks = stream.find(StreamOptions.CHUNKS).orElse(Chunking.AUTOMATIC);
    return chunks.by() != Chunking.By.VALUES
        ? slices
        : slices.stream().flatMap(slice -> chunks.values().stream().map(slice::of)).toList();
  }

  /** Records that lack the column of {@code by: values} get their chunk's value. */
  static void fillChunkValue(Records records, Settings stream, Map<String, Value> values) {
    stream
        .find(StreamOptions.CHUNKS)
        .filter(chunks -> chunks.by() == Chunking.By.VALUES)
        .map(chunks -> chunks.columns().get(0))
        .ifPresent(
            column ->
                values.forEach(
                    (name, value) -> {
                      if (Names.snakeCase(name).equals(Names.snakeCase(column))) {
                        records.fill(column, value.text());
                      }
                    }));
  }

  private @Nullable Cursor cursor(StreamDefinition stream) {
    if (stream.cursor().isEmpty()) {
      return null;
    }
    if (stream.cursor().get(0).source().type().isNumber()
        && stream.settings().find(CursorType.CLOCK).equals(Optional.of(ChronoUnit.FOREVER))) {
      throw new PenstockException(
          "`start` is a time, but its cursor is a number. Set `time_format` to epoch_s or epoch_ms, or give `start` as a number.");
    }
    return new Cursor(spec, stream.settings(), CursorType.of(stream));
  }

  @Override
  public Extraction plan(ReadRequest request) {
    if (!shared.isAvailable()) {
      client.checkWorkers();
    }
    StreamDefinition stream = request.stream();
    Cursor cursor = cursor(stream);
    Watermark saved =
        cursor == null ? Watermark.startingAt(null) : cursor.saved(request.position(), now);
    boolean moves = request.extent() == ReadRequest.Extent.NEW;
    Watermark after =
        cursor != null && moves ? cursor.planned(saved, request.window().end(), now) : saved;
    return new Extraction(
        chunks(request, cursor, saved),
        moves ? new Progress(after, Shapes.guesses(stream.shape())).position() : null);
  }

  private List<Chunk> chunks(ReadRequest request, @Nullable Cursor cursor, Watermark saved) {
    Settings stream = request.stream().settings();
    int lanes = spec.settings().get(SourceSpec.MAX_PARALLEL);
    boolean isSample = request.extent() == ReadRequest.Extent.SAMPLE;
    if (!parentColumns(stream).isEmpty()) {
      return isSample
          ? List.of(requireNonNull(parents).inOneChunk())
          : requireNonNull(parents).chunks(lanes);
    }
    if (isSample) {
      return List.of(new Chunk(0, NOTHING, 0, Chunk.Cut.KEY, Chunk.Role.ROWS));
    }
    Window window = request.window();
    List<Slice> slices =
        byValues(
            cursor == null
                ? List.of(Slice.ALL)
                : switch (request.extent()) {
                  case WINDOW -> cursor.slices(window.start(), window, now);
                  case ALL -> cursor.all(now);
                  default -> cursor.after(saved, window.end(), now);
                },
            stream);
    if (slices.size() == 1 && Stretches.suit(stream)) {
      Slice whole = slices.get(0);
      slices =
          opening(request.stream(), whole)
              .map(first -> Stretches.cut(whole, first, stream, lanes))
              .orElse(slices);
    }
    List<Chunk> chunks = new ArrayList<>();
    for (Slice slice : slices) {
      long rows = slice.stretch() == null ? 0 : Stretches.estimate(slice.stretch(), stream);
      chunks.add(new Chunk(chunks.size(), Json.write(slice), rows, Chunk.Cut.KEY, Chunk.Role.ROWS));
    }
    return chunks.isEmpty()
        ? List.of(new Chunk(0, NOTHING, 0, Chunk.Cut.KEY, Chunk.Role.ROWS))
        : chunks;
  }

  private Optional<Slice.Opening> opening(StreamDefinition stream, Slice slice) {
    Pager pager =
        new Pager(
            endpoint(stream.settings(), firstPages()::keeping),
            values(stream.settings(), cursor(stream), slice),
            null);
    pager.read(
        Records.sampling(FormatKeys.options(stream.settings()), Map.of()),
        record -> false,
        () -> true);
    return pager.opening();
  }

  /** Pages that were read earlier fit beside new ones only if no row has come or gone since. */
  @Override
  public boolean isCurrent(ReadRequest request, Extraction frozen) {
    String range = frozen.chunks().get(0).range();
    if (range.equals(NOTHING) || !parentColumns(request.stream().settings()).isEmpty()) {
      return true;
    }
    Slice slice = Json.read(range, Slice.class);
    return slice.stretch() == null
        || opening(request.stream(), slice).equals(Optional.of(slice.stretch().first()));
  }

  @Override
  public Reading read(StreamDefinition stream, Chunk chunk, @Nullable Long limit, RowWriter out) {
    Settings settings = stream.settings();
    RawPages pages = rawPages;
    try (InputStream kept =
        pages == null || chunk.pages() == null ? null : pages.open(chunk.pages()).orElse(null)) {
      if (kept != null) {
        return read(
            endpoint(settings, api -> Recording.from(new DataInputStream(kept))),
            stream,
            chunk,
            limit,
            out);
      }
      // Staging may hold no masked value, and no link that echoes a credential of the query.
      if (pages == null || stream.isMasked() || hasCredentialInQuery(settings)) {
        return read(endpoint(settings, firstPages()::taking), stream, chunk, limit, out);
      }
      try (DataOutputStream file = new DataOutputStream(pages.create())) {
        Reading reading =
            read(
                endpoint(
                    settings,
                    api -> Recording.into(file, firstPages().taking(api), client.scrubber())),
                stream,
                chunk,
                limit,
                out);
        return reading.with(reading.mark(), pages.name());
      } catch (RuntimeException e) {
        // A refusal may echo a credential too.
        pages.discard();
        throw e;
      }
    } catch (IOException e) {
      throw Recording.failure(e);
    }
  }

  private boolean hasCredentialInQuery(Settings stream) {
    return spec.settings()
            .find(RestOptions.AUTH)
            .filter(auth -> auth.settings().has(Auth.PARAM))
            .isPresent()
        || stream.find(RestOptions.PARAMS).orElse(Map.of()).values().stream()
            .anyMatch(Template::holdsSecret);
  }

  private Reading read(
      Endpoint endpoint,
      StreamDefinition stream,
      Chunk chunk,
      @Nullable Long limit,
      RowWriter out) {
    List<Mark> marks = new ArrayList<>();
    Reading reading =
        Shapes.read(
            stream,
            chunk,
            limit,
            out,
            records -> {
              records.readAsCells(stream.settings().find(StreamOptions.CURSOR).orElse(List.of()));
              if (endpoint.isChild()) {
                readChildren(endpoint, stream, chunk, records);
              } else if (limit != null) {
                readSample(endpoint, records);
              } else if (!chunk.range().equals(NOTHING)) {
                marks.add(
                    readSlice(
                        endpoint,
                        stream,
                        Json.read(chunk.range(), Slice.class),
                        chunk.role(),
                        records));
              }
            });
    return reading.with(marks.isEmpty() ? null : Json.write(marks.get(0)), null);
  }

  private void readChildren(
      Endpoint endpoint, StreamDefinition stream, Chunk chunk, Records records) {
    List<SourceColumn> columns =
        stream.shape().columns().subList(0, parentColumns(stream.settings()).size());
    for (List<String> parent : ParentRows.of(chunk)) {
      if (records.isFull()) {
        return;
      }
      Streams.forEachPair(
          columns.stream(),
          parent.stream(),
          (column, text) -> records.stamp(column.name(), value -> value.writeText(text)));
      new Pager(endpoint, values(columns, parent), null).read(records, record -> true, () -> false);
      records.clearConstants();
    }
  }

  private void readSample(Endpoint endpoint, Records records) {
    Settings stream = endpoint.stream();
    Cursor cursor = stream.has(StreamOptions.CURSOR) ? Cursor.guessed(spec, stream, null) : null;
    for (Slice slice :
        byValues(
            cursor == null ? List.of(Slice.ALL) : cursor.after(cursor.saved(null, now), null, now),
            stream)) {
      if (records.isFull()) {
        return;
      }
      Map<String, Value> values = values(stream, cursor, slice);
      fillChunkValue(records, stream, values);
      new Pager(endpoint, values, null).read(records, record -> true, () -> false);
      records.clearConstants();
    }
  }

  private Mark readSlice(
      Endpoint endpoint, StreamDefinition stream, Slice slice, Chunk.Role role, Records records) {
    Cursor cursor = cursor(stream);
    Map<String, Value> values = values(stream.settings(), cursor, slice);
    fillChunkValue(records, stream.settings(), values);
    CursorFilter filter = cursor == null ? null : new CursorFilter(stream, cursor, slice);
    Slice.Stretch stretch = slice.stretch();
    Pager pager = new Pager(endpoint, values, stretch);
    pager.read(records, filter == null ? record -> true : filter, () -> false);
    Optional<String> seen = Optional.empty();
    if (cursor != null && filter != null && role.holdsRows()) {
      String end = slice.end();
      seen =
          !cursor.isTime()
              ? filter.highest()
              : pager
                  .serverTime()
                  .map(Temporals::text)
                  .filter(clock -> end != null && cursor.compare(clock, end) < 0);
    }
    return new Mark(
        seen.orElse(null),
        stretch == null
            ? null
            : new Stretches.Count(stretch.reading(), pager.received(), stretch.first().total()));
  }

  @Override
  public @Nullable Position reach(
      StreamDefinition stream, @Nullable Position planned, List<String> marks) {
    List<Mark> read = marks.stream().map(mark -> Json.read(mark, Mark.class)).toList();
    Stretches.checkComplete(read.stream().map(Mark::count).filter(Objects::nonNull).toList());
    Cursor cursor = cursor(stream);
    if (cursor == null || planned == null) {
      return planned;
    }
    Progress progress = Progress.of(planned);
    return new Progress(
            cursor.reached(
                progress.watermark(),
                read.stream().map(Mark::seen).filter(Objects::nonNull).toList(),
                Instant.now()),
            progress.columns())
        .position();
  }

  @Override
  public Shape join(Shape planned, List<Shape> wanted) {
    return Shapes.join(planned, wanted);
  }

  @Override
  public Position widen(Position position, Shape joined) {
    return new Progress(Watermark.of(position), Shapes.guesses(joined)).position();
  }

  @Override
  public void close() {
    ownFirstPages.close();
  }
}
