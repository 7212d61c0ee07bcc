package io.penstock.connector.jdbc;

import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.dialect.JdbcColumn;
import io.penstock.connector.jdbc.dialect.JdbcDialect;
import io.penstock.connector.jdbc.dialect.JdbcMetadata;
import io.penstock.connector.jdbc.dialect.JdbcOptions;
import io.penstock.connector.jdbc.dialect.PlanQueries;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.connector.jdbc.dialect.TypeMapper;
import io.penstock.connector.jdbc.plan.CursorPlanner;
import io.penstock.connector.jdbc.plan.CursorRepairPlanner;
import io.penstock.connector.jdbc.plan.Divergence;
import io.penstock.connector.jdbc.plan.Fingerprinter;
import io.penstock.connector.jdbc.plan.KeyRangePlanner;
import io.penstock.connector.jdbc.plan.PeriodCounter;
import io.penstock.connector.jdbc.plan.RowFilter;
import io.penstock.connector.jdbc.plan.TableSplitter;
import io.penstock.connector.jdbc.plan.WrittenRows;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.connector.jdbc.read.JdbcChunkReader;
import io.penstock.connector.jdbc.read.LaneContext;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.settings.Secret;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.Chunk;
import io.penstock.model.ChunkPlan;
import io.penstock.model.Comments;
import io.penstock.model.Fingerprint;
import io.penstock.model.KeyRanges;
import io.penstock.model.Position;
import io.penstock.model.ReadResult;
import io.penstock.model.Shape;
import io.penstock.model.SourceColumn;
import io.penstock.model.SourceObject;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.RowWriter;
import io.penstock.spi.DescribeRequest;
import io.penstock.spi.Drift;
import io.penstock.spi.PlanRequest;
import io.penstock.spi.ReadRequest;
import io.penstock.spi.SharedResources;
import io.penstock.spi.SourceContext;
import io.penstock.spi.TargetType;
import io.penstock.spi.feature.CountsPeriods;
import io.penstock.spi.feature.ExplainsReads;
import io.penstock.spi.feature.HasCatalog;
import io.penstock.spi.feature.HasComments;
import io.penstock.spi.feature.HasFingerprint;
import io.penstock.spi.feature.LooksUpInBulk;
import io.penstock.spi.feature.MatchesPatterns;
import io.penstock.spi.feature.Resumes;
import io.penstock.spi.feature.SumsKeyRanges;
import io.penstock.sql.Credentials;
import io.penstock.sql.SqlWork;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** Reads one database. A chunk's range is a SQL condition. */
class JdbcSource
    implements MatchesPatterns,
        HasCatalog,
        LooksUpInBulk,
        HasFingerprint,
        Resumes,
        ExplainsReads,
        CountsPeriods,
        SumsKeyRanges,
        HasComments {
  final SourceContext context;
  private final SharedResources shared;

  private @Nullable SourceSession session;
  private @Nullable TableCatalog catalog;
  private @Nullable Fingerprinter fingerprinter;
  private List<SourceObject> expected = List.of();

  /** The comments of each schema that has been asked for, by table. */
  private final Map<String, Map<String, Comments>> comments = new HashMap<>();

  /** A permanent failure to list the catalog, kept so that other streams do not repeat it. */
  private @Nullable PenstockException catalogFailure;

  JdbcSource(SourceContext context) {
    this.context = context;
    boolean wantsSnapshot = context.spec().settings().get(JdbcOptions.SNAPSHOT);
    shared = wantsSnapshot ? context.shared() : SharedResources.NONE;
  }

  /** Created on first use, so that a URL that cannot be resolved is reported for a stream. */
  final SourceSession session() {
    if (session == null) {
      session = new SourceSession(context.spec());
    }
    return session;
  }

  final JdbcDialect sql() {
    return session().dialect();
  }

  final <T> T call(SqlWork<T> work) {
    return session().call(work);
  }

  final int lanes() {
    return context.spec().settings().get(SourceSpec.MAX_PARALLEL);
  }

  @Override
  public String identity() {
    return Secret.withoutPasswords(session().url())
        + " "
        + context.spec().settings().find(Credentials.USER).map(Secret::toString).orElse("");
  }

  private TableCatalog catalog() {
    if (catalogFailure != null) {
      throw catalogFailure;
    }
    try {
      if (catalog == null) {
        catalog = call(connection -> new TableCatalog(sql().metadata(connection)));
      }
      return catalog;
    } catch (PenstockException e) {
      // Retrying a wrong password for each stream could lock the account.
      catalogFailure = e instanceof TransientException ? null : e;
      throw e;
    }
  }

  @Override
  public List<SourceObject> findAll(String pattern) {
    return catalog().match(pattern);
  }

  @Override
  public List<SourceObject> passedOver(String pattern) {
    return catalog().passedOver(pattern);
  }

  @Override
  public SourceObject find(String name) {
    return catalog().find(name);
  }

  /** A parent table must omit the rows of its children if those are loaded as streams too. */
  @Override
  public Map<SourceObject, Settings> optionsWhenLoadedTogether(Set<SourceObject> objects) {
    if (!(call(sql()::metadata) instanceof JdbcMetadata.HasInheritance tables)) {
      return Map.of();
    }
    Set<SourceObject> parents = call(connection -> tables.parentsAmong(objects));
    return Maps.toMap(parents, parent -> Settings.NONE.with(JdbcOptions.WITHOUT_CHILDREN, true));
  }

  @Override
  public void prefetch(List<SourceObject> objects) {
    expected = objects;
  }

  Fingerprinter fingerprinter() {
    if (fingerprinter == null) {
      fingerprinter =
          sql() instanceof Fingerprinter.Factory own
              ? own.fingerprinter(context)
              : new Fingerprinter();
    }
    return fingerprinter;
  }

  @Override
  public Fingerprint fingerprint(StreamDefinition stream, @Nullable Fingerprint saved) {
    Fingerprinter.Request request = new Fingerprinter.Request(stream, saved, expected);
    Fingerprint taken = call(connection -> fingerprinter().take(connection, request));
    return taken.withLoadedWith(WrittenRows.optionsDigest(stream, identity()).orElse(null));
  }

  @Override
  public Comments comments(SourceObject object) {
    Map<String, Comments> ofSchema =
        comments.computeIfAbsent(
            Strings.nullToEmpty(object.schema()),
            schema -> call(connection -> sql().metadata(connection).comments(schema)));
    return ofSchema.getOrDefault(object.name(), new Comments(Map.of()));
  }

  @Override
  public boolean canResume(PlanRequest request, ChunkPlan frozen) {
    Drift drift = request.drift();
    if (drift == null) {
      return true;
    }
    SqlWork<Divergence> compare =
        connection ->
            fingerprinter().compare(new PlanQueries(sql(), connection), request, drift, true);
    return session().call(request.stream().isMasked(), compare).isEmpty();
  }

  @Override
  public Shape describe(DescribeRequest request) {
    return call(connection -> describe(connection, request.object(), request.options()));
  }

  private Shape describe(Connection connection, @Nullable SourceObject table, Settings stream)
      throws SQLException {
    JdbcMetadata metadata = sql().metadata(connection);
    SqlRelation rows = SqlRelation.of(sql(), table, stream);
    List<SourceColumn> columns = metadata.columnsOf(rows, stream);
    if (sql().types() instanceof TypeMapper.DynamicallyTyped types) {
      columns =
          types.widenedToValues(
              sql(), ParallelAggregates.of(session(), connection, rows, lanes()), columns);
    }
    if (table == null) {
      return new Shape(columns, List.of());
    }
    List<String> names =
        stream.has(JdbcOptions.WITHOUT_CHILDREN)
                && metadata instanceof JdbcMetadata.HasInheritance tables
            ? tables.ownUniqueKey(table)
            : metadata.uniqueKey(table);
    List<SourceColumn> key = JdbcColumn.named(names, columns);
    return new Shape(columns, key.size() == names.size() ? key : List.of());
  }

  private PlanQueries checkedQueries(Connection connection, StreamDefinition stream)
      throws SQLException {
    if (sql().types() instanceof TypeMapper.DynamicallyTyped types) {
      types.checkComparable(sql(), connection, stream);
    }
    return new PlanQueries(sql(), connection);
  }

  @Override
  public ChunkPlan plan(PlanRequest request) {
    StreamDefinition stream = request.stream();
    if (request.extent() == PlanRequest.Extent.SAMPLE) {
      return new ChunkPlan(List.of(new Chunk(0, "", 0, Chunk.Cut.KEY, Chunk.Role.ROWS)), null);
    }
    return planning(stream, connection -> planChunks(checkedQueries(connection, stream), request));
  }

  /** If a column's type has just changed, planning can throw anything. This reports the cause. */
  @CanIgnoreReturnValue
  final <T> T planning(StreamDefinition stream, SqlWork<T> work) {
    try {
      return session().call(stream.isMasked(), work);
    } catch (PenstockException e) {
      throw e;
    } catch (RuntimeException e) {
      return call(
          connection -> {
            ChunkQuery.checkUnchanged(sql(), connection, stream, stream.shape().columns());
            throw e;
          });
    }
  }

  private ChunkPlan planChunks(PlanQueries queries, PlanRequest request) throws SQLException {
    StreamDefinition stream = request.stream();
    Position position = request.position();
    CursorPlanner cursor = stream.cursor().isEmpty() ? null : new CursorPlanner(queries, stream);
    if (request.extent() != PlanRequest.Extent.NEW) {
      return cursor != null && request.extent() == PlanRequest.Extent.WINDOW
          ? split(queries, stream, List.of(cursor.within(request.window())))
          : split(queries, stream, List.of(RowFilter.ALL));
    }
    Drift drift = request.drift();
    boolean isOwnRows = stream.settings().has(JdbcOptions.WITHOUT_CHILDREN);
    if (drift != null && drift.saved() == null && position != null && isOwnRows) {
      throw new PenstockException(
          "release 0.1.0 included the rows of the tables that inherit from it, but those now have their own streams. Reload it with --full-refresh, or leave those tables out with `except`.");
    }
    WrittenRows writes = new WrittenRows(fingerprinter(), queries, stream);
    Optional<String> written = drift == null ? Optional.empty() : writes.since(drift);
    boolean hasPosition = written.isPresent() || (cursor != null && position != null);
    Divergence divergence =
        drift == null ? null : fingerprinter().compare(queries, request, drift, hasPosition);
    String end = request.window().end();
    List<RowFilter> filters;
    if (divergence != null && written.isPresent()) {
      filters = List.of(writes.with(divergence, written.get(), context.isDryRun()));
    } else if (divergence != null && cursor != null && position != null) {
      filters = new CursorRepairPlanner(divergence, fingerprinter(), cursor).after(position, end);
    } else {
      filters = List.of(cursor == null ? RowFilter.ALL : cursor.after(position, end));
    }
    ChunkPlan chunks = split(queries, stream, filters);
    ChunkPlan plan = divergence == null ? chunks : divergence.explain(chunks);
    return plan.listingKeys(filters.get(0).condition().isEmpty());
  }

  /** The first filter carries the position. */
  private ChunkPlan split(PlanQueries queries, StreamDefinition stream, List<RowFilter> filters)
      throws SQLException {
    ChunkPlan plan = new ChunkPlan(List.of(), filters.get(0).position());
    for (RowFilter rows : filters) {
      TableSplitter table = new TableSplitter(queries, stream, rows, lanes(), shared.isAvailable());
      plan = plan.plusChunks(table.chunks(), Chunk.Role.ROWS);
    }
    return plan;
  }

  @Override
  public List<Chunk> planScan(StreamDefinition stream) {
    List<RowFilter> all = List.of(new RowFilter("", null, null, true));
    return planning(stream, connection -> split(checkedQueries(connection, stream), stream, all))
        .chunks();
  }

  @Override
  public Optional<KeyRanges> keyRanges(StreamDefinition stream, long rows, boolean ofRows) {
    return planning(
        stream,
        connection ->
            new KeyRangePlanner(new PlanQueries(sql(), connection), stream).choose(rows, ofRows));
  }

  @Override
  public List<Chunk> planRanges(
      StreamDefinition stream, KeyRanges ranges, SortedMap<Long, Long> rows) {
    return KeyRangePlanner.chunksFor(sql().rangeSql(stream, ranges), rows, lanes());
  }

  @Override
  public void checkPeriods(StreamDefinition stream, TargetType.PartitionLimit limit) {
    SqlRelation rows = SqlRelation.of(sql(), stream);
    planning(
        stream,
        connection -> new PeriodCounter(new PlanQueries(sql(), connection), limit).check(rows));
  }

  @Override
  public ReadResult read(ReadRequest request, RowWriter out) {
    ChunkQuery query = new ChunkQuery(sql(), request.stream(), request.chunk(), request.limit());
    return query.isEmpty() ? ReadResult.of(0) : chunkReader().read(query, out);
  }

  @Override
  public String explain(StreamDefinition stream, Chunk chunk) {
    ChunkQuery query = new ChunkQuery(sql(), stream, chunk, null);
    return query.isEmpty() ? "" : query.text();
  }

  @Override
  public List<String> remarks(StreamDefinition stream) {
    List<String> remarks = new ArrayList<>(session().type().remarks());
    if (!stream.cursor().isEmpty()) {
      PlanQueries queries = call(connection -> checkedQueries(connection, stream));
      remarks.add(call(connection -> new CursorPlanner(queries, stream).lateCommitRemark()));
    }
    return remarks;
  }

  @Override
  public Map<String, HasCatalog.ColumnFacts> columnFacts(SourceObject object) {
    return call(connection -> sql().metadata(connection).columnFacts(object));
  }

  @Override
  public boolean findsWrittenRows(SourceObject table) {
    return call(
        connection ->
            sql().metadata(connection) instanceof JdbcMetadata.MarksWrites tables
                && tables.writeMarks(table).isPresent());
  }

  @Override
  public Optional<ReadResult> confirmUnchanged(
      StreamDefinition stream, Chunk chunk, ReadResult earlier) {
    return chunkReader().confirm(new ChunkQuery(sql(), stream, chunk, null), earlier);
  }

  final LaneContext lane() {
    return new LaneContext(shared, session());
  }

  private JdbcChunkReader chunkReader() {
    return sql() instanceof JdbcChunkReader.Factory own
        ? own.chunkReader(lane())
        : JdbcChunkReader.plain(session());
  }

  @Override
  public void close() {
    if (session != null) {
      session.close();
    }
  }
}
