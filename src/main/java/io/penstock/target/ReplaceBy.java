package io.penstock.target;

import io.penstock.model.Field;
import io.penstock.model.RowCounts;
import java.util.List;

/** Replaces the rows that share a load's values in the stream's {@code replace_by} columns. */
final class ReplaceBy {
  private final Draft draft;
  private final Terms terms;

  ReplaceBy(Draft draft) {
    this.draft = draft;
    terms = draft.terms();
  }

  RowCounts apply() {
    List<Field> by = draft.stream().replaceBy();
    String lastPass =
        "MAX(s."
            + Staged.PASS
            + ") OVER (PARTITION BY "
            + String.join(", ", terms.comparables("s", by))
            + ")";
    String isLast =
        draft.staged().hasEachRowOnce() ? "TRUE" : "s." + Staged.PASS + " = " + lastPass;
    String work =
        draft
            .warehouse()
            .scratch(
                "SELECT s.*, 1 AS "
                    + Staged.COPIES
                    + ", CASE WHEN "
                    + isLast
                    + " THEN "
                    + Action.INSERT.literal()
                    + " ELSE "
                    + Action.SUPERSEDED.literal()
                    + " END AS "
                    + Action.COLUMN
                    + " FROM "
                    + draft.staged().rows()
                    + " AS s");
    Tally tally = new Tally(draft.warehouse(), work);
    String sameValues = terms.same("s", "t", by);
    String values = draft.staged().replaced(work);
    long replaced =
        draft.count(
            "(SELECT 1 AS one FROM "
                + draft.table().rows()
                + " AS t WHERE "
                + Dialect.exists(values, sameValues)
                + ")");
    draft.table().makeWay(values, sameValues, replaced);
    draft.table().insert(Action.rowsOf(work, Action.INSERT), tally.of(Action.INSERT));
    return tally.counts().plusReplaced(replaced);
  }
}
