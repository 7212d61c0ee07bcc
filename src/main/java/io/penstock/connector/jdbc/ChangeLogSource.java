package io.penstock.connector.jdbc;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.PenstockException;
import io.penstock.UsageException;
import io.penstock.connector.jdbc.dialect.JdbcColumn;
import io.penstock.connector.jdbc.dialect.JdbcOptions;
import io.penstock.connector.jdbc.dialect.PlanQueries;
import io.penstock.connector.jdbc.log.ChangeLog;
import io.penstock.connector.jdbc.log.ChangeLogPlanner;
import io.penstock.connector.jdbc.log.CopyRange;
import io.penstock.connector.jdbc.plan.Fingerprinter;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.descriptor.Mode;
import io.penstock.descriptor.StreamOptions;
import io.penstock.descriptor.settings.Option;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.ChangeColumn;
import io.penstock.model.Chunk;
import io.penstock.model.ChunkPlan;
import io.penstock.model.Field;
import io.penstock.model.Position;
import io.penstock.model.ReadResult;
import io.penstock.model.Reconciliation;
import io.penstock.model.Shape;
import io.penstock.model.SourceColumn;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.RowWriter;
import io.penstock.spi.DescribeRequest;
import io.penstock.spi.LogSubscriber;
import io.penstock.spi.PlanRequest;
import io.penstock.spi.ReadRequest;
import io.penstock.spi.RetainedLog;
import io.penstock.spi.SourceContext;
import io.penstock.spi.feature.DiscardsOldData;
import io.penstock.spi.feature.ImpliesOptions;
import io.penstock.spi.feature.PositionsAfterReading;
import io.penstock.spi.log.LogChunkSink;
import io.penstock.spi.log.ReadsSharedLog;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A database in which some streams have {@code changes: log}. See {@link ChangeLog}. */
final class ChangeLogSource extends JdbcSource
    implements ReadsSharedLog, ImpliesOptions, PositionsAfterReading, DiscardsOldData {

  private static final List<Option<?>> FILTERS =
      List.of(
          JdbcOptions.QUERY, StreamOptions.WHERE, StreamOptions.START, StreamOptions.REPLACE_BY);

  private @Nullable ChangeLog log;

  private ChangeLogSource(SourceContext context) {
    super(context);
  }

  /** Returns the base type, so that a run with no log does not load this class. */
  static JdbcSource open(SourceContext context) {
    return new ChangeLogSource(context);
  }

  private boolean hasLog() {
    return sql() instanceof ChangeLog.Factory;
  }

  @CanIgnoreReturnValue
  private ChangeLog log() {
    if (log == null) {
      if (!(sql() instanceof ChangeLog.Factory factory)) {
        throw new UsageException(
            "`changes: log` is not supported for this kind of database. Use Debezium and a `kafka` source, or a `cursor`.");
      }
      log = factory.changeLog(context, lane());
    }
    return log;
  }

  @Override
  Fingerprinter fingerprinter() {
    return hasLog() ? log().fingerprinter() : super.fingerprinter();
  }

  @Override
  public RetainedLog logRetainedFor(LogSubscriber subscriber) {
    return log().retainedFor(subscriber);
  }

  @Override
  public boolean readsLog(Settings stream) {
    return JdbcOptions.readsLog(stream);
  }

  /** {@code mode: replace} exempts one table from a {@code changes: log} in the defaults. */
  @Override
  public Settings withImpliedOptions(Settings stream) {
    if (!readsLog(stream)) {
      return JdbcOptions.asksForLog(stream) ? stream.without(StreamOptions.CHANGES) : stream;
    }
    log();
    for (Option<?> option : FILTERS) {
      if (stream.has(option)) {
        throw new UsageException(
            "`%s` does not apply to `changes: log`, which replicates a whole table. Filter in a transform, or give this stream `mode: replace`."
                .formatted(option.name()));
      }
    }
    return stream.without(StreamOptions.CURSOR, StreamOptions.LOOKBACK);
  }

  private ChangeLogPlanner planner(Connection connection) {
    PlanQueries queries = new PlanQueries(sql(), connection);
    return new ChangeLogPlanner(log(), queries, lanes(), lane().shared().isAvailable());
  }

  @Override
  public Shape describe(DescribeRequest request) {

    Settings stream = request.options();
    if (!readsLog(stream)) {
      return super.describe(request);
    }
    // Fix the end first, so that the description has every column that the events have.
    log().end();
    Shape table = super.describe(request);
    List<String> identity = log().rowIdentity(requireNonNull(request.object()), stream);
    List<SourceColumn> key =
        identity.isEmpty() ? table.uniqueKey() : JdbcColumn.named(identity, table.columns());
    boolean isRaw = stream.find(StreamOptions.MODE).equals(Optional.of(Mode.APPEND));
    Predicate<ChangeColumn> isAdded = column -> !isRaw || column != ChangeColumn.MOVE;
    Stream<SourceColumn> added =
        Stream.of(ChangeColumn.values()).filter(isAdded).map(ChangeColumn::column);
    return new Shape(
        Stream.concat(table.columns().stream(), added).toList(),
        key.isEmpty()
            ? key
            : Stream.concat(key.stream(), Stream.of(ChangeColumn.SEQUENCE.column())).toList());
  }

  @Override
  public ChunkPlan plan(PlanRequest request) {
    if (!readsLog(request.stream().settings())) {
      return super.plan(request);
    }
    return planning(request.stream(), connection -> planner(connection).plan(request));
  }

  @Override
  public boolean canResume(PlanRequest request, ChunkPlan frozen) {
    return (!readsLog(request.stream().settings())
            || call(connection -> planner(connection).canResume(request, frozen.position())))
        && super.canResume(request, frozen);
  }

  @Override
  public List<Chunk> planKeys(PlanRequest request, Reconciliation.KeyRange range) {
    return planning(request.stream(), connection -> planner(connection).planKeys(request, range));
  }

  @Override
  public ReadResult read(ReadRequest request, RowWriter out) {
    return readsLog(request.stream().settings())
        ? log().reader().readCopy(CopyRange.of(request.chunk()), request, out)
        : super.read(request, out);
  }

  @Override
  public Optional<ReadResult> confirmUnchanged(
      StreamDefinition stream, Chunk chunk, ReadResult earlier) {
    if (!readsLog(stream.settings())) {
      return super.confirmUnchanged(stream, chunk, earlier);
    }
    CopyRange copy = CopyRange.of(chunk);
    // Staged rows carry their old snapshot's sequence, which is harmless only in an initial copy.
    if (!copy.setsPosition() || !context.shared().isAvailable()) {
      return Optional.empty();
    }
    return log()
        .reader()
        .confirmCopy(copy, copy.query(sql(), stream, chunk), earlier)
        .map(result -> result.withMarkAndResponses(result.snapshot(), null));
  }

  /** A copy is published only if all its chunks saw one snapshot, so any of its marks will do. */
  @Override
  public Position finalPosition(
      StreamDefinition stream, @Nullable Position planned, List<String> marks) {
    return log().reader().finalPosition(requireNonNull(planned), marks.get(0));
  }

  @Override
  public void readTogether(List<? extends LogChunkSink> sinks, int maxOpen) {
    log().reader().readChanges(sinks, maxOpen);
  }

  @Override
  public void checkReloadable(StreamDefinition stream, Position position) {
    if (stream.mode() == Mode.APPEND && hasLog() && log().isLogPosition(position)) {
      throw new PenstockException(
          "a reload would lose the change events in its table, because the source no longer has them. Add --allow-loss to begin again from a copy.");
    }
  }

  @Override
  public String explain(StreamDefinition stream, Chunk chunk) {
    if (!readsLog(stream.settings())) {
      return super.explain(stream, chunk);
    }
    if (chunk.cut() == Chunk.Cut.LOG) {
      return "-- " + log().explain(chunk);
    }
    CopyRange copy = CopyRange.of(chunk);
    ChunkQuery query = copy.query(sql(), stream, chunk);
    List<SourceColumn> columns = JdbcColumn.inSource(Field.sources(stream.fields()));
    String select = query.rows().select(SqlSyntax.list(columns, query::value));
    return copy.logName() == null ? select : select + " -- " + log().explain(chunk);
  }

  @Override
  public List<String> remarks(StreamDefinition stream) {
    if (!readsLog(stream.settings())) {
      return super.remarks(stream);
    }
    return call(
        connection -> {
          String remark = log().check(connection, stream);
          planner(connection).checkKeyIsUnique(stream);
          return List.of(remark);
        });
  }
}
