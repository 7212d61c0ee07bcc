package io.penstock.publish.engine;

import io.penstock.model.Head;
import io.penstock.model.StreamId;
import io.penstock.sql.Row;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How an engine stores the ledger. */
public interface LedgerStorage {
  /** Stores texts that may be too long for a statement or a column. */
  interface LongTexts {
    /** Returns an expression for the text. It is valid until the attempt ends. */
    String literal(String text);

    /** Restores the texts in a row that was read from the ledger. */
    default Row restore(Row row) {
      return row;
    }
  }

  /** Creates the tables, outside any load's transaction. Another run may be creating them too. */
  void create(List<LedgerTable> missing);

  /** A table or subquery with the current head of each stream. */
  String heads();

  /** The same, for a query that needs only one table's heads. */
  default String headsOf(String table) {
    return heads();
  }

  /** The expression for {@link Head#version} in a query of {@link #heads}. */
  default String headVersion() {
    return "0";
  }

  /**
   * The statement that saves a stream's head. The commit must fail with a {@link ConflictException}
   * if the head is no longer {@code before}.
   *
   * @param values the expression for each quoted column
   */
  CountedStatement saveHead(StreamId stream, @Nullable Head before, Map<String, String> values);

  CountedStatement removeHead(Head head);

  LongTexts longTexts();
}
