package io.penstock.source.jdbc;

import com.fasterxml.jackson.databind.JsonNode;
import io.penstock.model.Json;
import io.penstock.model.Position;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.replication.LogSequenceNumber;

/**
 * The position of a stream with {@code changes: log}.
 *
 * @param lsn every transaction that committed before this place in the log is loaded, and no other
 * @param member tells this table, in this publication, from a later one and from a later entry
 */
record LogPosition(String slot, long lsn, String member, LogTable.Layout layout) {
  /** Nothing for the position of any other kind of stream. */
  static Optional<LogPosition> of(@Nullable Position position) {
    return position == null || !Json.read(position.state(), JsonNode.class).has("lsn")
        ? Optional.empty()
        : Optional.of(Json.read(position.state(), LogPosition.class));
  }

  static String text(long lsn) {
    return LogSequenceNumber.valueOf(lsn).asString();
  }

  LogPosition at(long other) {
    return new LogPosition(slot, other, member, layout);
  }

  Position position() {
    return new Position(text(lsn), Json.write(this));
  }
}
