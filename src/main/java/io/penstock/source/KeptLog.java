package io.penstock.source;

import io.penstock.model.Position;
import java.util.List;
import java.util.Optional;

/** A log that a source keeps for one target until it is told to let go: a replication slot. */
public interface KeptLog {
  /**
   * Whom it is kept for.
   *
   * @param target the target's identity
   * @param positions those of the source's streams in that target's ledger
   */
  record Reader(String target, String descriptor, List<Position> positions) {}

  /**
   * What it costs the source.
   *
   * @param lost whether the source has given it up
   */
  record Held(String source, String slot, long bytes, boolean lost) {}

  /** Comes before any other call, and before planning. */
  void serve(Reader reader);

  /** Lets go of what none of these positions needs. Those of other logs do not count. */
  void release(List<Position> needed);

  /** Nothing before the first run. */
  Optional<Held> held();

  /** Removes all that the source keeps for the reader, and names it. */
  List<String> drop();
}
