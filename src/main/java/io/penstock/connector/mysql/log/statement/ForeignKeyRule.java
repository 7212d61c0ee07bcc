package io.penstock.connector.mysql.log.statement;

import java.util.ArrayList;
import java.util.List;

/** A foreign key, and what it does to its table's rows when the parent's rows change. */
public record ForeignKeyRule(
    List<String> columns,
    TableName parent,
    List<String> parentColumns,
    boolean deletesOnDelete,
    boolean updatesOnDelete,
    boolean updatesOnUpdate) {

  /**
   * Reads SHOW CREATE TABLE, because MariaDB's catalog hides keys from a login with only SELECT.
   */
  public static List<ForeignKeyRule> in(String createTable, String database) {

    TokenCursor in = new TokenCursor(SqlToken.split(createTable, 0), database);
    in.skipPast("(");
    List<ForeignKeyRule> rules = new ArrayList<>();
    for (TokenCursor item : in.items()) {
      if (item.skipPast("FOREIGN", "KEY")) {
        List<String> columns = names(item);
        item.skipPast("REFERENCES");
        rules.add(
            new ForeignKeyRule(
                columns,
                item.table(),
                names(item),
                item.contains("DELETE", "CASCADE"),
                item.contains("DELETE", "SET"),
                item.contains("UPDATE", "CASCADE") || item.contains("UPDATE", "SET")));
      }
    }
    return rules;
  }

  private static List<String> names(TokenCursor in) {
    in.skipPast("(");
    return in.items().stream().map(TokenCursor::next).toList();
  }
}
