package io.penstock.connector.jdbc.log;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import io.penstock.connector.jdbc.dialect.JdbcDialect;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.model.ChangeColumn;
import io.penstock.model.Chunk;
import io.penstock.model.Json;
import io.penstock.model.ReadResult;
import io.penstock.model.SourceColumn;
import io.penstock.model.StreamDefinition;
import io.penstock.sql.SqlSyntax;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A chunk of a table whose rows are loaded as snapshot events. It is stored as JSON.
 *
 * @param logName the log that continues from the copy's snapshot; null if none does
 * @param logEnd if none does, the {@link ChangeLog#end} that orders these rows among the events
 * @param setsPosition whether the snapshot becomes the stream's position
 */
public record CopyRange(
    String condition,
    @JsonProperty("slot") @Nullable String logName,
    @JsonProperty("lsn") JsonNode logEnd,
    boolean setsPosition) {
  public static CopyRange of(Chunk chunk) {
    return Json.read(chunk.range(), CopyRange.class);
  }

  static CopyRange continuedBy(String logName, boolean setsPosition) {
    return new CopyRange("", logName, IntNode.valueOf(0), setsPosition);
  }

  public ChunkQuery query(JdbcDialect sql, StreamDefinition stream, Chunk chunk) {
    Chunk rows = new Chunk(chunk.id(), condition, 0, chunk.cut(), chunk.role());
    return new ChunkQuery(sql, stream, rows, null);
  }

  /** The query for the rows as snapshot events. {@code time} is a SQL expression. */
  public static String select(ChunkQuery query, String sequence, String time) {
    JdbcDialect sql = query.sql();
    Function<ChangeColumn, String> added =
        column ->
            switch (column) {
              case OP -> sql.string(ChangeColumn.Op.SNAPSHOT.label());
              case SEQUENCE -> sql.string(sequence);
              case CHANGED_AT -> time;
              case UNCHANGED, MOVE -> "NULL";
            };
    Function<SourceColumn, String> valueOf =
        column -> ChangeColumn.of(column).map(added).orElseGet(() -> query.value(column));
    String values = SqlSyntax.list(query.columns(), valueOf);
    return query.rows().select(values);
  }

  /** Adds the mark for publishing: the snapshot, or the sequence of a key scan's deletes. */
  public ReadResult marked(ReadResult result, Chunk chunk, String sequence) {
    String snapshot = setsPosition ? result.snapshot() : null;
    return result.withMarkAndResponses(chunk.role() == Chunk.Role.KEYS ? sequence : snapshot, null);
  }
}
