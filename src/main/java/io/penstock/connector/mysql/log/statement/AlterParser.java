package io.penstock.connector.mysql.log.statement;

import io.penstock.connector.mysql.log.statement.TableEffect.ColumnEdit;
import io.penstock.connector.mysql.log.statement.TableEffect.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the clauses of an ALTER TABLE. An unknown one counts as replacing the table. */
final class AlterParser {
  private static final Set<String> INDEXES =
      Set.of(
          "INDEX",
          "KEY",
          "UNIQUE",
          "FULLTEXT",
          "SPATIAL",
          "CONSTRAINT",
          "FOREIGN",
          "CHECK",
          "PRIMARY");

  private static final Set<String> HARMLESS =
      Set.of(
          "ALTER",
          "ALGORITHM",
          "LOCK",
          "FORCE",
          "COMMENT",
          "AUTO_INCREMENT",
          "ENGINE",
          "ROW_FORMAT",
          "KEY_BLOCK_SIZE",
          "STATS_PERSISTENT",
          "STATS_AUTO_RECALC",
          "STATS_SAMPLE_PAGES",
          "DEFAULT",
          "CHARACTER",
          "CHARSET",
          "COLLATE",
          "ENABLE",
          "DISABLE",
          "ENCRYPTION",
          "COMPRESSION",
          "TABLESPACE",
          "WITH",
          "WITHOUT",
          "PARTITION",
          "REMOVE");

  /** These are followed by a list of partitions or columns, and by no other clause. */
  private static final Set<String> HARMLESS_AND_LAST =
      Set.of("REORGANIZE", "COALESCE", "ANALYZE", "OPTIMIZE", "REBUILD", "CHECK", "ORDER");

  private static final Set<String> MOVE_ROWS =
      Set.of("TRUNCATE", "EXCHANGE", "DISCARD", "IMPORT", "REPAIR");

  private final List<TableEffect> effects = new ArrayList<>();
  private final List<ColumnEdit> edits = new ArrayList<>();
  private Kind kind = Kind.KEEPS_ROWS;
  private boolean isAtEnd;

  private AlterParser() {}

  /** Starts at the table's name. ALTER IGNORE removes the rows that break a new unique key. */
  static List<TableEffect> effectsOf(TokenCursor in, boolean ignores) {
    TableName table = in.table();
    in.skipWait();
    AlterParser parser = new AlterParser();
    parser.changesRowsIf(ignores);
    for (TokenCursor clause : in.items()) {
      if (!parser.isAtEnd && clause.hasNext()) {
        parser.read(clause);
      }
    }
    parser.effects.add(new TableEffect(table, parser.kind, parser.edits));
    return parser.effects;
  }

  private void changesRowsIf(boolean changes) {
    kind = changes && kind == Kind.KEEPS_ROWS ? Kind.CHANGES_ROWS : kind;
  }

  private void read(TokenCursor clause) {
    // A cascading key may be gone again before the next look at the catalog.
    changesRowsIf(
        clause.contains("CASCADE") || clause.contains("SET", "NULL") || clause.contains("PRIMARY"));
    boolean leavesInnoDb = clause.contains("ENGINE") && !clause.contains("INNODB");
    String verb = clause.nextKeyword();
    switch (verb) {
      case "ADD", "DROP" -> addOrDrop(verb.equals("ADD"), clause);
      case "MODIFY", "CHANGE" -> {
        clause.accept("COLUMN");
        clause.skipIfExists();
        String from = clause.next();
        define(from, verb.equals("MODIFY") ? from : clause.next(), clause);
        changesRowsIf(clause.contains("AUTO_INCREMENT"));
      }
      case "RENAME" -> rename(clause);
      default -> {
        isAtEnd = HARMLESS_AND_LAST.contains(verb) || MOVE_ROWS.contains(verb);
        changesRowsIf(MOVE_ROWS.contains(verb) || leavesInnoDb);
        kind = isAtEnd || HARMLESS.contains(verb) ? kind : Kind.REPLACES;
        if (clause.skipPast("TABLE")) {
          effects.add(new TableEffect(clause.table(), Kind.REPLACES));
        }
      }
    }
  }

  private void addOrDrop(boolean adds, TokenCursor clause) {
    if (clause.accept("PARTITION")) {
      isAtEnd = true;
      changesRowsIf(!adds);
    } else if (clause.accept("SYSTEM", "VERSIONING") || clause.accept("PERIOD", "FOR")) {
      kind = Kind.REPLACES;
    } else if (!INDEXES.contains(clause.peek()) && !clause.accept("VECTOR", "INDEX")) {
      clause.accept("COLUMN");
      clause.skipIfExists();
      for (TokenCursor column : clause.accept("(") ? clause.items() : List.of(clause)) {
        if (!adds) {
          edits.add(new ColumnEdit(column.next(), null, null));
        } else if (!INDEXES.contains(column.peek())) {
          define(null, column.next(), column);
        }
      }
    }
  }

  private void define(@Nullable String from, String to, TokenCursor definition) {
    String after =
        definition.fromEnd(2).keyword().equals("AFTER")
            ? definition.fromEnd(1).text()
            : definition.fromEnd(1).keyword().equals("FIRST") ? "" : null;
    edits.add(new ColumnEdit(from, to, after));
  }

  private void rename(TokenCursor clause) {
    if (clause.accept("COLUMN")) {
      clause.skipIfExists();
      String from = clause.next();
      clause.accept("TO");
      edits.add(new ColumnEdit(from, clause.next(), null));
    } else if (!INDEXES.contains(clause.peek())) {
      Stream.of("TO", "AS", "=").forEach(clause::accept);
      effects.add(new TableEffect(clause.table(), Kind.REPLACES));
      kind = Kind.REPLACES;
    }
  }
}
