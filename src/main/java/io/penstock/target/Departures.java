package io.penstock.target;

import io.penstock.PenstockException;
import io.penstock.descriptor.Allowance;
import io.penstock.descriptor.StreamOptions;

/** Retires the rows whose keys have left the source. */
final class Departures {
  private Departures() {}

  /** Retires the live rows that a complete scan of the source's keys did not find. */
  static long removeUnscanned(Draft draft) {
    String gone =
        departed(
            draft, "NOT " + Dialect.exists(draft.staged().keys(), draft.terms().sameKey("s", "t")));
    long rows = draft.count(gone);
    checkAllowed(draft, rows);
    return retire(draft, gone, rows);
  }

  /** Retires the live rows that share a merge's {@code replace_by} values and none of its keys. */
  static long removeReplaced(Draft draft, String work) {
    Terms terms = draft.terms();
    String gone =
        departed(
            draft,
            Dialect.exists(
                    draft.staged().replaced(work), terms.same("s", "t", draft.stream().replaceBy()))
                + " AND NOT "
                + Dialect.exists(work, terms.sameKey("s", "t")));
    return retire(draft, gone, draft.count(gone));
  }

  private static String departed(Draft draft, String condition) {
    String keys = draft.terms().select("t", draft.stream().key());
    return draft
        .warehouse()
        .scratch(
            "SELECT " + keys + " FROM " + draft.table().liveRows() + " AS t WHERE " + condition);
  }

  private static long retire(Draft draft, String keys, long rows) {
    draft.table().retire(keys, draft.terms().sameKey("s", "t"), draft.nowLiteral(), rows);
    return rows;
  }

  static void checkAllowed(Draft draft, long rows) {
    if (rows == 0) {
      return;
    }
    Allowance allowed = draft.stream().settings().get(StreamOptions.MAX_DELETES);
    long live = draft.count(draft.table().liveRows());
    if (rows > allowed.outOf(live)) {
      throw new PenstockException(
          rows
              + " of its "
              + live
              + " rows are no longer in the source, which is more than `max_deletes: "
              + allowed
              + "` allows. If they are really gone, raise `max_deletes` for one run.");
    }
  }
}
