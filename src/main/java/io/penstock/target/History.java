package io.penstock.target;

import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Field;
import io.penstock.model.RowCounts;
import io.penstock.schema.Names;
import io.penstock.sql.SqlSyntax;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A type 2 dimension: a change closes its key's current version and opens the next. */
final class History {
  private static final String STALE = Names.RESERVED_PREFIX + "stale";
  private static final String SAME = Names.RESERVED_PREFIX + "same";
  private static final String MOVED = Names.RESERVED_PREFIX + "moved";
  private static final String STEP = Names.RESERVED_PREFIX + "step";

  private final Draft draft;
  private final Destination table;
  private final Terms terms;

  /** Whether the source holds a key's earlier versions too, so that one load may add several. */
  private final boolean everyVersion;

  History(Draft draft) {
    this.draft = draft;
    table = draft.table();
    terms = draft.terms();
    everyVersion =
        draft.stream().keepsSequences()
            || (!draft.stream().hasUniqueKey() && !draft.stream().cursor().isEmpty());
  }

  RowCounts apply() {
    Matching matching = draft.matching();
    if (table.isEmpty() && !everyVersion && draft.staged().isPlainKeyedSet()) {
      long rows = draft.load().rowsStaged();
      table.insert(draft.staged().rows(), Map.of(Destination.VALID_FROM, changeTime("TRUE")), rows);
      return RowCounts.inserted(rows);
    }
    String work =
        draft
            .warehouse()
            .scratch(
                "SELECT s.*, "
                    + action()
                    + " AS "
                    + Action.COLUMN
                    + " FROM ("
                    + matched(matching)
                    + ") AS s");
    Tally tally = new Tally(draft.warehouse(), work);
    String sameKey = terms.sameKey("s", "t");
    Map<String, String> cursor = new LinkedHashMap<>();
    draft.stream()
        .cursor()
        .forEach(field -> cursor.put(draft.sql().quote(field.name()), terms.value("s", field)));
    table.updateLive(cursor, Action.rowsOf(work, Action.TOUCH), sameKey, tally.of(Action.TOUCH));
    long opened = tally.of(Action.INSERT) + tally.of(Action.UPDATE);
    if (opened + tally.of(Action.DELETE) > 0) {
      String versions = draft.warehouse().scratch(versions(work));
      String closing =
          "(SELECT * FROM " + versions + " WHERE " + STEP + " = 1 AND " + Terms.FOUND + ")";
      table.retire(closing, sameKey, "s." + Destination.VALID_FROM, draft.count(closing));
      table.insert(
          Action.rowsOf(versions, Action.INSERT, Action.UPDATE),
          Map.of(
              Destination.VALID_FROM,
              "s." + Destination.VALID_FROM,
              Destination.VALID_TO,
              "s." + Destination.VALID_TO),
          opened);
    }
    matching.rememberLast(matching.applied(work));
    return tally.counts();
  }

  /** Each staged version, and how it stands to its key's current row. */
  private String matched(Matching matching) {
    String stale = matching.isStale();
    if (draft.stream().deletes() == StreamOptions.Deletes.KEEP) {
      stale = "(" + stale + " OR " + terms.isDelete("s") + ")";
    }
    String found = "t." + Terms.FOUND + " IS NOT NULL";
    List<Field> when =
        draft.stream().changes() == null ? draft.stream().cursor() : terms.sequence();
    return "SELECT s.*, "
        + stale
        + " AS "
        + STALE
        + ", "
        + found
        + " AS "
        + Terms.FOUND
        + ", "
        + terms.unchanged("s", "t", terms.tracked())
        + " AS "
        + SAME
        + ", NOT ("
        + terms.unchanged(
            "s", "t", when.stream().filter(field -> !draft.stream().hides(field)).toList())
        + ") AS "
        + MOVED
        + " FROM "
        + matching.join(draft.staged().latest(everyVersion), table.liveRows());
  }

  /** Compares a version with the one before it: in this load if there is one, else in the table. */
  private String action() {
    String isLive = "s." + Terms.FOUND;
    String isSame = "s." + SAME;
    if (everyVersion) {
      String window =
          " OVER (PARTITION BY "
              + terms.key("s")
              + ", s."
              + STALE
              + " ORDER BY "
              + oldestFirst()
              + ")";
      String isFirst = "CASE WHEN ROW_NUMBER()" + window + " = 1 THEN ";
      isLive = isFirst + isLive + " ELSE NOT LAG(" + terms.isDelete("s") + ")" + window + " END";
      isSame =
          isFirst
              + isSame
              + " ELSE "
              + terms.unchanged(
                  terms.tracked(),
                  field -> terms.value("s", field),
                  field -> "(LAG(" + terms.value("s", field) + ")" + window + ")")
              + " END";
    }
    return "CASE WHEN s."
        + STALE
        + " THEN "
        + Action.SUPERSEDED.literal()
        + " WHEN "
        + terms.isDelete("s")
        + " THEN CASE WHEN "
        + isLive
        + " THEN "
        + Action.DELETE.literal()
        + " ELSE "
        + Action.UNCHANGED.literal()
        + " END"
        + " WHEN NOT ("
        + isLive
        + ") THEN "
        + Action.INSERT.literal()
        + " WHEN NOT ("
        + isSame
        + ") THEN "
        + Action.UPDATE.literal()
        + (everyVersion ? "" : " WHEN s." + MOVED + " THEN " + Action.TOUCH.literal())
        + " ELSE "
        + Action.UNCHANGED.literal()
        + " END";
  }

  private String oldestFirst() {
    return SqlSyntax.list(
        everyVersion ? terms.order("s") : List.of("s." + Staged.PASS),
        term -> term + " NULLS FIRST");
  }

  /** The source's time of the change where it has one that moved, else the time of the load. */
  private String changeTime(String moved) {
    String now = draft.nowLiteral();
    return terms
        .changeTime("s")
        .map(time -> "COALESCE(CASE WHEN " + moved + " THEN " + time + " END, " + now + ")")
        .orElse(now);
  }

  /**
   * The changes with their periods. A key's periods never overlap, whatever the source's clock did.
   */
  private String versions(String work) {
    String changes = Action.rowsOf(work, Action.INSERT, Action.UPDATE, Action.DELETE);
    String end = Names.RESERVED_PREFIX + "end";
    String keys = terms.select("t", draft.stream().key());
    String ends =
        "(SELECT "
            + keys
            + ", MAX(COALESCE(t."
            + Destination.VALID_TO
            + ", t."
            + Destination.VALID_FROM
            + ")) AS "
            + end
            + " FROM "
            + table.rows()
            + " AS t WHERE "
            + Dialect.exists(changes, terms.sameKey("s", "t"))
            + " GROUP BY "
            + keys
            + ")";
    String time = changeTime(draft.stream().appliesLog() ? "TRUE" : "s." + MOVED);
    String window = "PARTITION BY " + terms.key("s") + " ORDER BY " + oldestFirst();
    return "SELECT s.*, LEAD(s."
        + Destination.VALID_FROM
        + ") OVER ("
        + window
        + ") AS "
        + Destination.VALID_TO
        + " FROM (SELECT s.*, ROW_NUMBER() OVER ("
        + window
        + ") AS "
        + STEP
        + ", MAX(CASE WHEN t."
        + end
        + " > "
        + time
        + " THEN t."
        + end
        + " ELSE "
        + time
        + " END) OVER ("
        + window
        + " ROWS UNBOUNDED PRECEDING) AS "
        + Destination.VALID_FROM
        + " FROM "
        + changes
        + " AS s LEFT JOIN "
        + ends
        + " AS t ON "
        + terms.sameKey("s", "t")
        + ") AS s";
  }
}
