package io.penstock.connector.lake;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Ascii;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One of the statements that the load modes write, taken apart so that it can run against a table
 * that is only files.
 *
 * @param rest the statement after the table's name
 * @param touched a condition on the table's rows {@code t} that the statement may change
 */
record RowEdit(Verb verb, String table, String rest, String touched) {
  enum Verb {
    INSERT("INSERT INTO"),
    UPDATE("UPDATE"),
    DELETE("DELETE FROM"),
    MERGE("MERGE INTO");

    final String words;

    Verb(String words) {
      this.words = words;
    }
  }

  private static final Pattern START =
      Pattern.compile("([A-Z]+)(?: INTO| FROM)? \"main\"\\.\"((?:[^\"]|\"\")++)\"");

  static RowEdit parse(String statement) {
    Matcher start = START.matcher(statement);
    checkState(start.lookingAt(), "Not a change to a table's rows: %s", statement);
    Verb verb = Verb.valueOf(start.group(1));
    String rest = statement.substring(start.end());
    return new RowEdit(verb, start.group(2).replace("\"\"", "\""), rest, touched(verb, rest));
  }

  private static String touched(Verb verb, String rest) {
    if (verb == Verb.INSERT) {
      return "FALSE";
    }
    String top = topLevel(rest);
    if (verb == Verb.MERGE) {
      int on = top.indexOf(" ON ");
      return exists(
          rest.substring(top.indexOf(" USING ") + " USING ".length(), on),
          rest.substring(on + " ON ".length(), top.indexOf(" WHEN MATCHED", on)));
    }
    int where = top.indexOf(" WHERE ");
    int end = where < 0 ? rest.length() : where;
    String condition = where < 0 ? "TRUE" : rest.substring(where + " WHERE ".length());
    Matcher from = Pattern.compile("(?<!DISTINCT) (?:FROM|USING) ").matcher(top).region(0, end);
    return from.find() ? exists(rest.substring(from.end(), end), condition) : condition;
  }

  private static String exists(String source, String condition) {
    return "EXISTS (SELECT 1 FROM %s WHERE %s)".formatted(source, condition);
  }

  /** The text in upper case, with spaces for what is quoted or in brackets. */
  private static String topLevel(String sql) {
    char[] text = Ascii.toUpperCase(sql).toCharArray();
    LakeEngine.SQL
        .opaqueText()
        .matcher(sql)
        .results()
        .forEach(opaque -> Arrays.fill(text, opaque.start(), opaque.end(), ' '));
    int depth = 0;
    for (int i = 0; i < text.length; i++) {
      depth += text[i] == '(' ? 1 : text[i] == ')' ? -1 : 0;
      text[i] = depth > 0 || Character.isWhitespace(text[i]) ? ' ' : text[i];
    }
    return new String(text);
  }
}
