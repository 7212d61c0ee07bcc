package io.penstock.target;

import io.penstock.model.RowCounts;
import io.penstock.schema.Names;
import io.penstock.sql.SqlSyntax;

/**
 * Appends rows that have no key, some of which an earlier load may have brought. Equal rows have
 * equal cursors, so a load holds all of them: it adds as many as the table has too few.
 */
final class KeylessAppend {
  private static final String WHOLE = Names.RESERVED_PREFIX + "whole";
  private static final String CONTENT = Names.RESERVED_PREFIX + "content";
  private static final String NTH = Names.RESERVED_PREFIX + "nth";
  private static final String RANK = Names.RESERVED_PREFIX + "rank";
  private static final String HELD = Names.RESERVED_PREFIX + "held";

  private final Draft draft;
  private final Terms terms;

  KeylessAppend(Draft draft) {
    this.draft = draft;
    terms = draft.terms();
  }

  RowCounts apply() {
    Workspace warehouse = draft.warehouse();
    String staged = warehouse.scratch(distinctAcrossPasses());
    String overlap =
        warehouse.scratch(
            "SELECT "
                + digests("t")
                + " FROM "
                + draft.table().rows()
                + " AS t"
                + SqlSyntax.where(overlaps(staged)));
    // Old rows lack newer columns. Among rows of one content, those that the table holds whole go
    // first.
    String place =
        "ROW_NUMBER() OVER (PARTITION BY s."
            + CONTENT
            + " ORDER BY s."
            + NTH
            + " <= COALESCE(w."
            + HELD
            + ", 0) DESC, s."
            + WHOLE
            + ")";
    String work =
        warehouse.scratch(
            "SELECT s.*, CASE WHEN "
                + place
                + " <= COALESCE(c."
                + HELD
                + ", 0) THEN "
                + Action.UNCHANGED.literal()
                + " ELSE "
                + Action.INSERT.literal()
                + " END AS "
                + Action.COLUMN
                + " FROM "
                + staged
                + " AS s"
                + held(overlap, WHOLE, "w")
                + held(overlap, CONTENT, "c"));
    Tally tally = new Tally(warehouse, work);
    draft.table().insert(Action.rowsOf(work, Action.INSERT), tally.of(Action.INSERT));
    return tally.counts();
  }

  private String digests(String alias) {
    Dialect sql = draft.sql();
    return sql.digest(terms.hashables(alias, draft.stream().readFields()))
        + " AS "
        + WHOLE
        + ", "
        + sql.digest(terms.hashables(alias, draft.content()))
        + " AS "
        + CONTENT;
  }

  /** A row that both a plan and its catch-up read counts once. */
  private String distinctAcrossPasses() {
    String digested = "(SELECT s.*, " + digests("s") + " FROM " + draft.staged().rows() + " AS s)";
    String numbered =
        "(SELECT s.*, ROW_NUMBER() OVER (PARTITION BY s."
            + WHOLE
            + ", s."
            + Staged.PASS
            + " ORDER BY s."
            + WHOLE
            + ") AS "
            + NTH
            + " FROM "
            + digested
            + " AS s)";
    String twins = "PARTITION BY s." + WHOLE + ", s." + NTH;
    return "SELECT * FROM (SELECT s.*, COUNT(*) OVER ("
        + twins
        + ") AS "
        + Staged.COPIES
        + ", ROW_NUMBER() OVER ("
        + twins
        + " ORDER BY s."
        + Staged.PASS
        + ") AS "
        + RANK
        + " FROM "
        + numbered
        + " AS s) AS s WHERE s."
        + RANK
        + " = 1";
  }

  private String overlaps(String staged) {
    String cursor = terms.cursor("t");
    return "("
        + cursor
        + " IS NULL OR "
        + cursor
        + " BETWEEN (SELECT MIN("
        + terms.cursor("s")
        + ") FROM "
        + staged
        + " AS s) AND (SELECT MAX("
        + terms.cursor("s")
        + ") FROM "
        + staged
        + " AS s))";
  }

  private static String held(String overlap, String digest, String alias) {
    return " LEFT JOIN (SELECT "
        + digest
        + ", COUNT(*) AS "
        + HELD
        + " FROM "
        + overlap
        + " GROUP BY "
        + digest
        + ") AS "
        + alias
        + " ON "
        + alias
        + "."
        + digest
        + " = s."
        + digest;
  }
}
