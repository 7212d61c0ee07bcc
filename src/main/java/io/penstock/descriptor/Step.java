package io.penstock.descriptor;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One step of a transform. Its expressions are in the target's own SQL. */
public sealed interface Step extends Serializable {
  /** Its file and line. */
  String place();

  /** A table, or a reference to one, with the name that expressions call it by. */
  record Table(String name, @Nullable String alias) implements Serializable {}

  /** Expressions between commas or, with a name, one expression. */
  record Columns(@Nullable String name, String sql) implements Serializable {}

  /** The kinds of join. The last two only keep the rows that have a match, or that have none. */
  enum JoinType {
    INNER,
    LEFT,
    RIGHT,
    FULL,
    CROSS,
    SEMI,
    ANTI
  }

  /** The first table. */
  record From(String place, Table table) implements Step {}

  /** A further table, matched by a condition or by columns of the same name. */
  record Join(String place, Table table, JoinType type, List<String> on, List<String> using)
      implements Step {}

  /** Conditions that all hold. */
  record Filter(String place, List<String> conditions) implements Step {}

  /** The columns from here on. */
  record Select(String place, List<Columns> columns) implements Step {}

  /** One row for each group. */
  record Aggregate(String place, List<Columns> by, List<Columns> columns) implements Step {}

  /** A union, an intersection or a difference with another table. */
  record Combine(String place, String operator, Table table, boolean keepsCopies) implements Step {}

  /** The order of the rows. */
  record Sort(String place, String terms) implements Step {}

  /** The most rows. */
  record Limit(String place, long rows) implements Step {}
}
