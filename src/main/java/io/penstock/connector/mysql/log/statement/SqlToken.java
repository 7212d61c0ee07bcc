package io.penstock.connector.mysql.log.statement;

import com.google.common.base.Ascii;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A word, a quoted name, a string or a symbol of a MySQL statement, without its quotes. */
public record SqlToken(Kind kind, String text) {
  /** What a token is. */
  public enum Kind {
    WORD,
    QUOTED_NAME,
    STRING,
    SYMBOL
  }

  private static final long ANSI_QUOTES = 1 << 2;
  private static final long NO_BACKSLASH_ESCAPES = 1 << 20;

  /** The content of a comment such as this one is part of the statement. */
  private static final Pattern EXECUTED_COMMENT = Pattern.compile("/\\*M?!\\d*");

  private static final Pattern LINE_COMMENT = Pattern.compile("(#|--(?=\\s|$))[^\\n]*");

  public static List<SqlToken> split(String sql, long sqlMode) {
    return split(sql, sqlMode, Integer.MAX_VALUE);
  }

  /** Returns the first tokens only. */
  static List<SqlToken> split(String sql, long sqlMode, int limit) {
    List<SqlToken> tokens = new ArrayList<>();
    Matcher executed = EXECUTED_COMMENT.matcher(sql);
    Matcher line = LINE_COMMENT.matcher(sql);
    boolean isInComment = false;
    int at = 0;
    while (at < sql.length() && tokens.size() < limit) {
      char c = sql.charAt(at);
      if (c <= ' ') {
        at++;
      } else if (isWordPart(c)) {
        int start = at;
        while (at < sql.length() && isWordPart(sql.charAt(at))) {
          at++;
        }
        tokens.add(new SqlToken(Kind.WORD, sql.substring(start, at)));
      } else if (c == '`' || c == '"' || c == '\'') {
        boolean isName = c == '`' || (c == '"' && (sqlMode & ANSI_QUOTES) != 0);
        StringBuilder text = new StringBuilder();
        at = readQuoted(sql, at, !isName && (sqlMode & NO_BACKSLASH_ESCAPES) == 0, text);
        tokens.add(new SqlToken(isName ? Kind.QUOTED_NAME : Kind.STRING, text.toString()));
      } else if (executed.region(at, sql.length()).lookingAt()) {
        at = executed.end();
        isInComment = true;
      } else if (isInComment && sql.startsWith("*/", at)) {
        at += 2;
        isInComment = false;
      } else if (sql.startsWith("/*", at)) {
        int end = sql.indexOf("*/", at + 2);
        at = end < 0 ? sql.length() : end + 2;
      } else if (line.region(at, sql.length()).lookingAt()) {
        at = line.end();
      } else {
        tokens.add(new SqlToken(Kind.SYMBOL, String.valueOf(c)));
        at++;
      }
    }
    return tokens;
  }

  private static boolean isWordPart(char c) {
    return c >= 0x80 || c == '_' || c == '$' || Character.isLetterOrDigit(c);
  }

  /** Returns the index after the closing quote. */
  private static int readQuoted(String sql, int start, boolean hasEscapes, StringBuilder text) {
    char quote = sql.charAt(start);
    int at = start + 1;
    while (at < sql.length()) {
      char c = sql.charAt(at++);
      if (c == '\\' && hasEscapes && at < sql.length()) {
        int escape = "0bnrtZ".indexOf(sql.charAt(at));
        text.append(escape < 0 ? sql.charAt(at) : "\0\b\n\r\t\032".charAt(escape));
        at++;
      } else if (c != quote) {
        text.append(c);
      } else if (at < sql.length() && sql.charAt(at) == quote) {
        text.append(quote);
        at++;
      } else {
        break;
      }
    }
    return at;
  }

  /** A word in upper case or a symbol. Empty for anything quoted. */
  String keyword() {
    return kind == Kind.WORD || kind == Kind.SYMBOL ? Ascii.toUpperCase(text) : "";
  }
}
