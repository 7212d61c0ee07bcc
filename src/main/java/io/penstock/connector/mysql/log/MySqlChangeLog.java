package io.penstock.connector.mysql.log;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Suppliers;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.log.ChangeLog;
import io.penstock.connector.jdbc.log.UnloggedChanges;
import io.penstock.connector.jdbc.plan.Divergence;
import io.penstock.connector.jdbc.plan.Fingerprinter;
import io.penstock.connector.jdbc.read.LaneContext;
import io.penstock.connector.mysql.log.event.BinlogPlace;
import io.penstock.connector.mysql.log.event.BinlogServer;
import io.penstock.connector.mysql.log.statement.TableName;
import io.penstock.connector.mysql.log.value.CatalogColumn;
import io.penstock.connector.mysql.read.MySqlTypes;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.Chunk;
import io.penstock.model.ChunkPlan;
import io.penstock.model.Field;
import io.penstock.model.Position;
import io.penstock.model.SourceObject;
import io.penstock.model.StreamDefinition;
import io.penstock.spi.Drift;
import io.penstock.spi.LogSubscriber;
import io.penstock.spi.PlanRequest;
import io.penstock.spi.RetainedLog;
import io.penstock.spi.SourceContext;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The binary log of MariaDB or MySQL. The server keeps nothing for its reader, so a stream's
 * position holds all that is needed to go on.
 */
public final class MySqlChangeLog implements ChangeLog {
  private final SourceContext context;
  private final LaneContext lane;
  private final SourceSession session;
  private final Fingerprinter fingerprinter;
  private final Supplier<BinlogServer> server = Suppliers.memoize(this::checkedServer);
  private final Supplier<BinlogServer.Status> status =
      Suppliers.memoize(() -> server.get().status());

  /** Kept for all streams, and read again for a stream that goes on past {@link #end}. */
  private final Supplier<BinlogFiles> files =
      Suppliers.memoize(() -> new BinlogFiles(server.get()));

  private @Nullable BinlogReader reader;

  public MySqlChangeLog(SourceContext context, LaneContext lane, Fingerprinter fingerprinter) {
    this.context = context;
    this.lane = lane;
    this.fingerprinter = fingerprinter;
    session = lane.session();
  }

  private BinlogServer checkedServer() {
    BinlogServer found = new BinlogServer(session);
    BinlogRequirements.check(found);
    return found;
  }

  @Override
  public JsonNode end() {
    return TextNode.valueOf(status.get().end().toString());
  }

  @Override
  public boolean isLogPosition(Position position) {
    return BinlogPosition.of(position).isPresent();
  }

  /** Row events have whole rows, so any key will do. */
  @Override
  public List<String> rowIdentity(SourceObject table, Settings stream) {
    BinlogRequirements.checkIsLogged(server.get(), status.get(), requireNonNull(table.schema()));
    session.call(
        connection ->
            new LayoutReader(session.dialect(), connection).checkKind(TableName.of(table)));
    return List.of();
  }

  private LoggedTable layout(Connection connection, StreamDefinition stream) throws SQLException {
    return new LayoutReader(session.dialect(), connection)
        .read(TableName.of(requireNonNull(stream.object())));
  }

  @Override
  public String check(Connection connection, StreamDefinition stream) throws SQLException {
    List<LoggedTable.Cascade> cascades = layout(connection, stream).cascades();
    String note =
        RetainedBinlog.retention(server.get())
            .map(
                time ->
                    "the server keeps its binary log for "
                        + RetainedBinlog.text(time)
                        + ", so run more often than that")
            .orElse("the server does not purge its binary log by age");
    if (!server.get().hasGtids()) {
      note += "; gtid_mode is not ON, so all rows are compared again after a failover";
    }
    if (!cascades.isEmpty() && !server.get().isMySqlSince(9, 6)) {
      note +=
          "; the log lacks what foreign keys cascade from %s, so such a change %s"
              .formatted(
                  SqlSyntax.list(cascades, cascade -> cascade.parent().toString()),
                  stream.appliesLog() ? "has all rows compared" : "stops this stream");
    }
    return note;
  }

  @Override
  public String explain(Chunk chunk) {
    if (chunk.cut() != Chunk.Cut.LOG) {
      return "The binary log continues from here";
    }
    BinlogRange range = BinlogRange.of(chunk);
    return "The binary log, from " + range.from() + " to " + range.to();
  }

  @Override
  public Fingerprinter fingerprinter() {
    return fingerprinter;
  }

  @Override
  public RetainedLog retainedFor(LogSubscriber subscriber) {
    return new RetainedBinlog(server, subscriber);
  }

  @Override
  public Planner planner(Connection connection, PlanRequest request) throws SQLException {
    return new BinlogPlanner(request, layout(connection, request.stream()));
  }

  @Override
  public Reader reader() {
    if (reader == null) {
      reader = new BinlogReader(lane, context.shared());
    }
    return reader;
  }

  private final class BinlogPlanner implements Planner {
    private final PlanRequest request;
    private final LoggedTable layout;
    private final BinlogPlace runEnd = status.get().end();
    private final long savedEra;
    private @Nullable Divergence divergence;
    private BinlogRange.@Nullable Start start;

    BinlogPlanner(PlanRequest request, LoggedTable layout) {
      this.request = request;
      this.layout = layout;
      savedEra = BinlogPosition.of(request.position()).map(BinlogPosition::era).orElse(0L);
    }

    /** A copy that replaces the log begins an era, so that its rows outrank all that is loaded. */
    private long era() {
      return divergence == null
          ? savedEra
          : start == null || divergence.breaksLog() ? savedEra + 1 : start.position().era();
    }

    @Override
    public String logName() {
      return new BinlogReader.LogName(era(), server.get().id()).text();
    }

    @Override
    public Position prepareCopy() {
      return BinlogPosition.planned(era(), server.get(), runEnd, layout).position();
    }

    /** The reused rows keep their sequences, which must be lower than those of later events. */
    @Override
    public boolean canResumeCopy(Position position) {
      BinlogPosition planned = BinlogPosition.of(position).orElseThrow();
      return planned.server().equals(server.get().id())
          && !runEnd.isBefore(planned.binlog())
          && planned.layout().equals(layout);
    }

    @Override
    public void checkContinuity(Divergence found, Position position) {
      divergence = found;
      BinlogPosition saved = BinlogPosition.of(position).orElseThrow();
      BinlogFiles.Continuation next = filesUpTo(saved.binlog()).continuationOf(saved);
      start = next.start();
      BinlogFiles.Gap gap = next.gap();
      if (gap != null && gap.isPurged()) {
        found.breakLog(gap.cause());
      } else if (gap != null) {
        found.restored(gap.cause());
      }
      if (request.stream().appliesLog()) {
        Field.sources(request.stream().fields())
            .forEach(column -> checkStillFits(found, saved, column.name()));
      }
    }

    /** Older events may have values that the column's new type does not accept. */
    private void checkStillFits(Divergence found, BinlogPosition saved, String column) {
      Optional<String> before = saved.layout().column(column).map(CatalogColumn::type);
      String now = layout.column(column).map(CatalogColumn::type).orElse("");
      if (before
          .filter(type -> !type.equals(now) && !MySqlTypes.isWidened(type, now))
          .isPresent()) {
        found.breakLog("column " + column + " is now " + now);
      }
    }

    private BinlogFiles filesUpTo(BinlogPlace place) {
      return runEnd.isBefore(place) ? new BinlogFiles(server.get()) : files.get();
    }

    @Override
    public ChunkPlan planChanges(Drift drift, Position position, boolean upToNow) {
      BinlogRange.Start from = requireNonNull(start);
      BinlogPlace first = from.position().binlog();
      // The range must include the statements that gave the table its present layout.
      boolean needsNow =
          upToNow
              || from.loaded() != null
              || runEnd.isBefore(first)
              || !from.position().layout().equals(layout);
      BinlogPlace to = needsNow ? server.get().status().end() : runEnd;
      BinlogPosition end = BinlogPosition.planned(era(), server.get(), to, layout);
      boolean isCompared = UnloggedChanges.foundBy(request).isPresent();
      return new ChunkPlan(
          new BinlogRange(from, first, to, end, isCompared).split(filesUpTo(to)), end.position());
    }
  }
}
