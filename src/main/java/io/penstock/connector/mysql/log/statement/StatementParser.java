package io.penstock.connector.mysql.log.statement;

import io.penstock.connector.mysql.log.statement.TableEffect.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the tables that a logged statement affects. A statement that is not known to be harmless
 * counts as a write to every table, because triggers, views and functions can take it anywhere.
 */
public final class StatementParser {
  /** Enough to tell a write, which may be very long, from a definition. */
  private static final int FIRST_TOKENS = 8;

  private static final Set<String> WRITES = Set.of("INSERT", "REPLACE", "UPDATE", "DELETE");

  private static final Set<String> OTHER_OBJECTS =
      Set.of(
          "USER",
          "ROLE",
          "VIEW",
          "TRIGGER",
          "PROCEDURE",
          "FUNCTION",
          "EVENT",
          "SERVER",
          "SEQUENCE",
          "TABLESPACE",
          "LOGFILE",
          "PACKAGE",
          "INSTANCE",
          "LIBRARY",
          "REFERENCE",
          "RESOURCE",
          "TEMPORARY");

  private static final List<TableEffect> UNKNOWN =
      List.of(new TableEffect(TableName.ANY, Kind.WRITES));

  private StatementParser() {}

  /** {@code database} is the session's default one. */
  public static List<TableEffect> effectsOf(String sql, String database, long sqlMode) {
    TokenCursor start = new TokenCursor(SqlToken.split(sql, sqlMode, FIRST_TOKENS), database);
    return WRITES.contains(start.peek())
        ? ofWrite(start)
        : of(new TokenCursor(SqlToken.split(sql, sqlMode), database));
  }

  /** Cloud services insert heartbeats into the server's own database, which has no triggers. */
  private static List<TableEffect> ofWrite(TokenCursor in) {
    boolean isInsert = in.accept("INSERT", "INTO") || in.accept("REPLACE", "INTO");
    return isInsert && in.table().schema().equals("mysql") ? List.of() : UNKNOWN;
  }

  private static List<TableEffect> of(TokenCursor in) {
    String verb = in.nextKeyword();
    return switch (verb) {
      case "GRANT", "REVOKE", "FLUSH", "INSTALL", "UNINSTALL", "ANALYZE" -> List.of();
      case "SET" -> ofSet(in);
      case "TRUNCATE" -> {
        in.accept("TABLE");
        yield List.of(new TableEffect(in.table(), Kind.TRUNCATES));
      }
      case "CREATE", "ALTER", "DROP", "RENAME", "OPTIMIZE", "REPAIR" -> ofDefinition(verb, in);
      default -> UNKNOWN;
    };
  }

  private static List<TableEffect> ofSet(TokenCursor in) {
    if (in.accept("STATEMENT") && in.skipPast("FOR")) {
      return of(in);
    }
    return in.accept("PASSWORD") || in.accept("DEFAULT", "ROLE") ? List.of() : UNKNOWN;
  }

  private static List<TableEffect> ofDefinition(String verb, TokenCursor in) {
    boolean removes = verb.equals("DROP") || in.accept("OR", "REPLACE");
    boolean ignores = false;
    while (in.hasNext()) {
      String word = in.nextKeyword();
      ignores |= word.equals("IGNORE");
      if (word.equals("TABLE") || word.equals("TABLES")) {
        in.skipIfExists();
        return verb.equals("ALTER")
            ? AlterParser.effectsOf(in, ignores)
            : ofTables(verb, removes, in);
      } else if (word.equals("DATABASE") || word.equals("SCHEMA")) {
        in.skipIfExists();
        return removes
            ? List.of(new TableEffect(new TableName(in.next(), ""), Kind.REPLACES))
            : List.of();
      } else if (word.equals("INDEX") && in.skipPast("ON")) {
        return List.of(new TableEffect(in.table(), Kind.KEEPS_ROWS));
      } else if (OTHER_OBJECTS.contains(word)) {
        return List.of();
      }
    }
    return UNKNOWN;
  }

  private static List<TableEffect> ofTables(String verb, boolean removes, TokenCursor in) {
    if (verb.equals("CREATE")) {
      // A table that is being read must have been dropped or renamed before this.
      List<TableEffect> created =
          List.of(new TableEffect(in.table(), removes ? Kind.REPLACES : Kind.KEEPS_ROWS));
      return in.contains("SELECT")
          ? Stream.concat(created.stream(), UNKNOWN.stream()).toList()
          : created;
    }
    Kind kind =
        switch (verb) {
          case "OPTIMIZE" -> Kind.KEEPS_ROWS;
          case "REPAIR" -> Kind.CHANGES_ROWS;
          default -> Kind.REPLACES;
        };
    List<TableEffect> effects = new ArrayList<>();
    for (TokenCursor item : in.items()) {
      effects.add(new TableEffect(item.table(), kind));
      if (item.skipPast("TO")) {
        effects.add(new TableEffect(item.table(), kind));
      }
    }
    return effects;
  }
}
