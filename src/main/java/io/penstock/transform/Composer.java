package io.penstock.transform;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Iterables;
import io.penstock.UsageException;
import io.penstock.descriptor.Step;
import io.penstock.sql.SqlSyntax;
import io.penstock.sql.UserSql;
import io.penstock.transform.Query.Line;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Composes steps into one nested query. A step joins the open SELECT where that means the same as
 * wrapping it, so that the aliases of a join can be seen up to the step that picks the columns.
 */
final class Composer {
  private static final Pattern PLAIN_NAME = Pattern.compile("[\\p{L}\\p{N}_]+");
  private static final Pattern REFERENCE = Pattern.compile("\\{ *([^{}]+?) *}");
  private static final Pattern BARE_SORT_TERM =
      Pattern.compile("(?i)[a-z_]\\w* (asc |desc )?nulls (first|last)");
  private static final Pattern PLACES_NULLS = Pattern.compile("(?i)\\bnulls\\s+(first|last)$");

  private final SqlSyntax syntax;
  private final Compiler.Tables tables;

  private final List<Line> from = new ArrayList<>();
  private final List<Line> where = new ArrayList<>();
  private final List<Line> order = new ArrayList<>();
  private @Nullable Line select;
  private @Nullable Line groups;
  private @Nullable Line limit;
  private boolean joins;
  private boolean lostOrder;

  /** The first table's name, which each wrapped query takes in turn. */
  private String alias = "";

  Composer(SqlSyntax syntax, Compiler.Tables tables) {
    this.syntax = syntax;
    this.tables = tables;
  }

  void add(Step step) {
    if (step instanceof Step.From first) {
      alias = aliasOf(first.table());
      from.add(line(step, "FROM " + aliased(first.table())));
    } else if (step instanceof Step.Limit most) {
      limit(most);
    } else if (step instanceof Step.Combine combine) {
      combine(combine);
    } else {
      if (select != null || limit != null) {
        nest(lines());
      }
      extend(step);
    }
  }

  private void extend(Step step) {
    if (step instanceof Step.Join join) {
      join(join);
    } else if (step instanceof Step.Filter filter) {
      where.add(line(step, all(filter.conditions())));
    } else if (step instanceof Step.Select columns) {
      pinOrder();
      select = line(step, "SELECT " + String.join(", ", columns(columns.columns())));
    } else if (step instanceof Step.Aggregate aggregate) {
      aggregate(aggregate);
    } else {
      sort((Step.Sort) step);
    }
  }

  private void join(Step.Join join) {
    boolean addsRows = join.type() == Step.JoinType.RIGHT || join.type() == Step.JoinType.FULL;
    boolean onlyFilters = join.type() == Step.JoinType.SEMI || join.type() == Step.JoinType.ANTI;
    if (!onlyFilters && (!order.isEmpty() || (!where.isEmpty() && (addsRows || !joins)))) {
      nest(lines());
    }
    String table = aliased(join.table());
    if (onlyFilters) {
      String other = aliasOf(join.table());
      List<String> equal =
          join.using().stream()
              .map(column -> other + "." + column + " = " + alias + "." + column)
              .toList();
      where.add(
          line(
              join,
              (join.type() == Step.JoinType.ANTI ? "NOT " : "")
                  + "EXISTS (SELECT 1 FROM "
                  + table
                  + " WHERE "
                  + all(equal.isEmpty() ? join.on() : equal)
                  + ")"));
      return;
    }
    String match =
        !join.on().isEmpty()
            ? " ON " + all(join.on())
            : join.using().isEmpty() ? "" : " USING (" + String.join(", ", join.using()) + ")";
    from.add(line(join, join.type() + " JOIN " + table + match));
    joins = true;
  }

  private void aggregate(Step.Aggregate step) {
    List<String> by = columns(step.by());
    select =
        line(step, "SELECT " + String.join(", ", Iterables.concat(by, columns(step.columns()))));
    groups =
        by.isEmpty()
            ? null
            : line(
                step,
                IntStream.rangeClosed(1, by.size())
                    .mapToObj(Integer::toString)
                    .collect(joining(", ", "GROUP BY ", "")));
    order.clear();
    lostOrder = false;
  }

  /** Engines differ in where NULL sorts, so the query says. */
  private void sort(Step.Sort step) {
    order.clear();
    for (UserSql term : new UserSql(step.terms(), syntax).split()) {
      order.add(line(step, resolved(term) + (term.has(PLACES_NULLS) ? "" : " NULLS LAST")));
    }
    lostOrder = false;
  }

  /** A bare name in ORDER BY would come to mean a selected column of that name. */
  private void pinOrder() {
    order.replaceAll(
        term ->
            !joins && BARE_SORT_TERM.matcher(term.sql()).matches()
                ? new Line(alias + "." + term.sql(), term.place())
                : term);
  }

  private void limit(Step.Limit step) {
    if (limit != null) {
      nest(lines());
    }
    if (lostOrder) {
      throw new UsageException(
          step.place()
              + ": the steps since `sort` have lost its order, so `limit` would take any rows. Sort again just before it.");
    }
    limit = line(step, "LIMIT " + step.rows());
  }

  private void combine(Step.Combine step) {
    if (!order.isEmpty() || limit != null) {
      nest(lines());
    }
    List<Line> both = lines();
    both.add(
        line(
            step,
            step.keepsCopies() ? step.operator() + " ALL" : syntax.distinct(step.operator())));
    both.add(line(step, "SELECT * FROM " + table(step.table())));
    nest(both);
  }

  /** Opens a new SELECT over a query. */
  private void nest(List<Line> inner) {
    String place = inner.get(0).place();
    lostOrder |= !order.isEmpty();
    from.clear();
    from.add(new Line("FROM (", place));
    inner.forEach(line -> from.add(new Line("  " + line.sql(), line.place())));
    from.add(new Line(") AS " + alias, place));
    where.clear();
    order.clear();
    select = null;
    groups = null;
    limit = null;
    joins = false;
  }

  List<Line> lines() {
    List<Line> lines = new ArrayList<>();
    lines.add(select != null ? select : new Line("SELECT *", from.get(from.size() - 1).place()));
    lines.addAll(from);
    for (int i = 0; i < where.size(); i++) {
      lines.add(
          new Line((i == 0 ? "WHERE " : "  AND ") + where.get(i).sql(), where.get(i).place()));
    }
    Optional.ofNullable(groups).ifPresent(lines::add);
    if (!order.isEmpty()) {
      lines.add(new Line("ORDER BY " + SqlSyntax.list(order, Line::sql), order.get(0).place()));
    }
    Optional.ofNullable(limit).ifPresent(lines::add);
    return lines;
  }

  private List<String> columns(List<Step.Columns> given) {
    List<String> columns = new ArrayList<>();
    for (Step.Columns some : given) {
      UserSql sql = new UserSql(some.sql(), syntax);
      if (some.name() == null) {
        sql.split().forEach(column -> columns.add(resolved(column)));
      } else {
        columns.add(resolved(sql) + " AS " + syntax.quote(some.name()));
      }
    }
    return columns;
  }

  private String all(List<String> conditions) {
    return conditions.stream()
        .map(condition -> "(" + resolved(new UserSql(condition, syntax)) + ")")
        .collect(joining(" AND "));
  }

  private String resolved(UserSql sql) {
    return sql.resolve(name -> tables.named(name, true));
  }

  private String aliased(Step.Table table) {
    return table(table) + " AS " + aliasOf(table);
  }

  private String table(Step.Table table) {
    return PLAIN_NAME.matcher(table.name()).matches()
        ? tables.named(table.name(), false)
        : resolved(new UserSql(table.name(), syntax));
  }

  private String aliasOf(Step.Table table) {
    if (table.alias() != null) {
      return table.alias();
    }
    Matcher reference = REFERENCE.matcher(table.name());
    String name =
        reference.matches()
            ? reference.group(1)
            : table.name().substring(table.name().lastIndexOf('.') + 1).replaceAll("[`\"]", "");
    return syntax.quote(name);
  }

  private static Line line(Step step, String sql) {
    return new Line(sql, step.place());
  }
}
