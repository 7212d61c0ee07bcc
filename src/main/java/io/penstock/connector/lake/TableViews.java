package io.penstock.connector.lake;

import static io.penstock.connector.lake.LakeEngine.SQL;

import com.google.common.base.Strings;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.penstock.PenstockException;
import io.penstock.RefusedRowsException;
import io.penstock.publish.engine.ConflictException;
import io.penstock.publish.engine.LedgerTable;
import io.penstock.schema.Names;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Before each statement, makes a view in DuckDB for each of the lake's tables that it names. */
final class TableViews {
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<schema>\"main\"\\.)?\"(?<quoted>(?:[^\"]++|\"\")*+)\"|"
              + SQL.opaqueText().pattern().replace("\\1", "\\3")
              + "|(?<word>[\\w[^\\p{ASCII}]]++)");

  /** Words with which a user's query lists the tables. */
  private static final Set<String> LISTINGS =
      Set.of("show", "information_schema", "duckdb_views", "duckdb_columns");

  private static final int MAX_READS = 5;

  private final LakeSession session;
  private final KeyPruning pruning;

  /** The tables that users' SQL has named without a schema, by lower-case name. */
  private final Map<String, String> namedByUser = new HashMap<>();

  private final Map<String, String> definitions = new HashMap<>();

  TableViews(LakeSession session, KeyPruning pruning) {
    this.session = session;
    this.pruning = pruning;
  }

  /** Takes note of the tables in a user's SQL, which may later be part of a larger statement. */
  void noteUserSql(String sql) {
    Set<String> words = new HashSet<>();
    for (Matcher token = TOKEN.matcher(sql); token.find(); ) {
      if (token.group("schema") == null) {
        words.add(Names.foldCase(nameIn(token)));
      }
    }
    boolean lists = !Collections.disjoint(words, LISTINGS);
    Stream.concat(
            session.names().stream(), Stream.of(LedgerTable.values()).map(LedgerTable::tableName))
        .filter(name -> lists || words.contains(Names.foldCase(name)))
        .forEach(
            name -> {
              namedByUser.put(Names.foldCase(name), name);
              if (lists) {
                define(name, file -> false, new HashSet<>());
              }
            });
  }

  private static String nameIn(Matcher token) {
    String quoted = token.group("quoted");
    return quoted != null ? quoted.replace("\"\"", "\"") : Strings.nullToEmpty(token.group("word"));
  }

  private Multiset<String> tablesIn(String sql) {
    Multiset<String> tables = HashMultiset.create();
    for (Matcher token = TOKEN.matcher(sql); token.find(); ) {
      String name = nameIn(token);
      String table = token.group("schema") != null ? name : namedByUser.get(Names.foldCase(name));
      if (table != null) {
        tables.add(table);
      }
    }
    return tables;
  }

  /** The files of a table that a statement must read. */
  Predicate<LakeFile> filesRead(String table, String sql) {
    return pruning.filesRead(table, sql, tablesIn(sql).count(table));
  }

  /** Runs work for which the tables need their columns but no rows. */
  <T> T withColumns(String sql, Supplier<T> work) {
    Set<String> defined = new HashSet<>();
    tablesIn(sql).elementSet().forEach(table -> define(table, file -> false, defined));
    return work.get();
  }

  /**
   * Runs work that reads the tables in {@code sql}. Another run may delete their files meanwhile.
   * Then an attempt at a load starts again, and any other work is repeated here.
   *
   * @param whole the statement that {@code sql} is a part of
   */
  <T> T withRows(String sql, String whole, Supplier<T> work) {
    for (int reads = 1; ; reads++) {
      Set<String> defined = new HashSet<>();
      try {
        tablesIn(sql)
            .elementSet()
            .forEach(table -> define(table, filesRead(table, whole), defined));
        return work.get();
      } catch (PenstockException e) {
        if (e instanceof RefusedRowsException
            || reads == MAX_READS
            || !session.hasAnyMoved(defined)) {
          throw e;
        }
        if (session.isInAttempt()) {
          throw new ConflictException("another run changed a table while it was read", e);
        }
      }
    }
  }

  private void define(String name, Predicate<LakeFile> isRead, Set<String> defined) {
    if (!defined.add(name)) {
      return;
    }
    String query = query(name, isRead).orElseGet(() -> queryOfView(name, isRead, defined));
    if (!query.equals(definitions.getOrDefault(Names.foldCase(name), ""))) {
      String view = LakeSession.qualified(name);
      session
          .engine()
          .execute(
              query.isEmpty()
                  ? "DROP VIEW IF EXISTS " + view
                  : "CREATE OR REPLACE VIEW " + view + " AS " + query);
      definitions.put(Names.foldCase(name), query);
    }
  }

  /** Empty if there is no such view. */
  private String queryOfView(String name, Predicate<LakeFile> isRead, Set<String> defined) {
    String query = session.view(name).orElse("");
    if (!query.isEmpty()) {
      noteUserSql(query);
      tablesIn(query).elementSet().forEach(table -> define(table, isRead, defined));
      // Its tables' columns may have changed.
      definitions.remove(Names.foldCase(name));
    }
    return query;
  }

  private Optional<String> query(String name, Predicate<LakeFile> isRead) {
    WorkingTable working = session.working().get(name);
    if (working != null) {
      return Optional.of(working.query(isRead));
    }
    if (name.equals(LedgerTable.HEADS.tableName())) {
      return Optional.of("SELECT * FROM " + new LakeLedger(session).heads());
    }
    return session
        .table(name)
        .map(
            table ->
                new TableScan(session.engine(), table.fields())
                    .liveRows(table.files().stream().filter(isRead).toList()))
        .map(
            rows ->
                "SELECT * EXCLUDE (%s, %s) FROM %s"
                    .formatted(TableScan.FILE, TableScan.POSITION, rows))
        .or(
            () ->
                LakeSession.ledgerTable(name)
                    .map(
                        table ->
                            "SELECT * FROM " + SQL.rowOfNulls(table.columns()) + " WHERE FALSE"));
  }
}
