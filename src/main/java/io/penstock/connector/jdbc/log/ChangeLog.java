package io.penstock.connector.jdbc.log;

import com.fasterxml.jackson.databind.JsonNode;
import io.penstock.connector.jdbc.plan.Divergence;
import io.penstock.connector.jdbc.plan.Fingerprinter;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.connector.jdbc.read.LaneContext;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.Chunk;
import io.penstock.model.ChunkPlan;
import io.penstock.model.Position;
import io.penstock.model.ReadResult;
import io.penstock.model.SourceObject;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.RowWriter;
import io.penstock.spi.Drift;
import io.penstock.spi.LogSubscriber;
import io.penstock.spi.PlanRequest;
import io.penstock.spi.ReadRequest;
import io.penstock.spi.RetainedLog;
import io.penstock.spi.SourceContext;
import io.penstock.spi.log.LogChunkSink;
import io.penstock.spi.log.ReadsSharedLog;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * One database's change log, for {@code changes: log}. A stream starts with a copy of its table
 * under a snapshot, and continues in the log from exactly that point. Positions, snapshot labels
 * and the ranges of log chunks are opaque to everything but the implementation.
 */
public interface ChangeLog {
  /** A dialect whose database has a change log. */
  interface Factory {
    ChangeLog changeLog(SourceContext context, LaneContext lane);
  }

  /** Plans one stream's use of the log. */
  interface Planner {
    /** Names what the stream reads from, such as a replication slot. */
    String logName();

    /** Prepares the server, unless in a dry run. The returned position retains the log. */
    Position prepareCopy() throws SQLException;

    /** Whether the log still continues from a copy that an earlier run planned. */
    boolean canResumeCopy(Position planned) throws SQLException;

    /** Reports to the divergence if any change since the saved position is no longer readable. */
    void checkContinuity(Divergence divergence, Position saved) throws SQLException;

    /** Plans the changes up to {@link ChangeLog#end}, or else up to this instant. */
    ChunkPlan planChanges(Drift drift, Position saved, boolean upToNow) throws SQLException;
  }

  /** Reads planned chunks, perhaps on a remote worker. */
  interface Reader {
    /** See {@link ReadsSharedLog#readTogether} and {@link ChangeEventSink}. */
    void readChanges(List<? extends LogChunkSink> sinks, int maxOpen);

    ReadResult readCopy(CopyRange copy, ReadRequest request, RowWriter out);

    /** Confirms a chunk of an initial copy under this run's snapshot, if its rows are unchanged. */
    Optional<ReadResult> confirmCopy(CopyRange copy, ChunkQuery rows, ReadResult earlier);

    /** The position after a load, from a chunk's mark. A copy's mark is its snapshot's label. */
    Position finalPosition(Position planned, String mark);
  }

  /** Where this run stops reading. The first call fixes it. */
  JsonNode end();

  /** False for a position of another kind, such as a cursor's. */
  boolean isLogPosition(Position position);

  /** The columns that identify a row in the log, if any. Fails if the table is not logged. */
  List<String> rowIdentity(SourceObject table, Settings stream);

  /** Fails unless the log suits the stream. Returns a note for the user, as on retention. */
  String check(Connection connection, StreamDefinition stream) throws SQLException;

  /** Says how a chunk uses the log, for {@code plan}. */
  String explain(Chunk chunk);

  /** The log supplies the fingerprinter, because it must be in step with {@link #end}. */
  Fingerprinter fingerprinter();

  RetainedLog retainedFor(LogSubscriber subscriber);

  Planner planner(Connection connection, PlanRequest request) throws SQLException;

  Reader reader();
}
