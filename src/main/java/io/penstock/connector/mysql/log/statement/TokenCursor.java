package io.penstock.connector.mysql.log.statement;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Walks through the tokens of a statement or a part of it. */
final class TokenCursor {
  private final List<SqlToken> tokens;
  private final String database;
  private int at;

  /** {@code database} is that of unqualified table names. */
  TokenCursor(List<SqlToken> tokens, String database) {
    this.tokens = tokens;
    this.database = database;
  }

  boolean hasNext() {
    return at < tokens.size();
  }

  /** The next keyword or symbol; empty for anything else. */
  String peek() {
    return hasNext() ? tokens.get(at).keyword() : "";
  }

  @CanIgnoreReturnValue
  String next() {
    return hasNext() ? tokens.get(at++).text() : "";
  }

  String nextKeyword() {
    String keyword = peek();
    next();
    return keyword;
  }

  private boolean hasAt(int start, String... keywords) {
    return start + keywords.length <= tokens.size()
        && IntStream.range(0, keywords.length)
            .allMatch(i -> tokens.get(start + i).keyword().equals(keywords[i]));
  }

  /** Moves past these keywords if they come next. */
  @CanIgnoreReturnValue
  boolean accept(String... keywords) {
    boolean isNext = hasAt(at, keywords);
    at += isNext ? keywords.length : 0;
    return isNext;
  }

  /** Whether these keywords follow each other somewhere in the rest. */
  boolean contains(String... keywords) {
    return IntStream.range(at, tokens.size()).anyMatch(start -> hasAt(start, keywords));
  }

  /** Moves past these keywords if the rest contains them. */
  @CanIgnoreReturnValue
  boolean skipPast(String... keywords) {
    boolean isPresent = contains(keywords);
    while (isPresent && !accept(keywords)) {
      at++;
    }
    return isPresent;
  }

  /** Counts from 1, and gives an empty token where the rest has no more. */
  SqlToken fromEnd(int count) {
    return tokens.size() - count >= at
        ? tokens.get(tokens.size() - count)
        : new SqlToken(SqlToken.Kind.SYMBOL, "");
  }

  void skipIfExists() {
    accept("IF", "EXISTS");
    accept("IF", "NOT", "EXISTS");
  }

  /** MariaDB's limit on the wait for a lock. */
  void skipWait() {
    if (!accept("NOWAIT") && accept("WAIT")) {
      next();
    }
  }

  TableName table() {
    String first = next();
    return accept(".") ? new TableName(first, next()) : new TableName(database, first);
  }

  /** The rest, or the rest of the open parenthesis, split at its own commas. */
  List<TokenCursor> items() {
    List<TokenCursor> items = new ArrayList<>();
    int start = at;
    int depth = 0;
    for (; hasNext() && (depth > 0 || !peek().equals(")")); at++) {
      String symbol = peek();
      depth += symbol.equals("(") ? 1 : symbol.equals(")") ? -1 : 0;
      if (depth == 0 && symbol.equals(",")) {
        items.add(new TokenCursor(tokens.subList(start, at), database));
        start = at + 1;
      }
    }
    items.add(new TokenCursor(tokens.subList(start, at), database));
    next();
    return items;
  }
}
