package io.penstock.connector.jdbc;

import static java.util.stream.Collectors.joining;

import io.penstock.Parallel;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.connector.jdbc.dialect.TypeMapper;
import io.penstock.model.SourceObject;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Divides the conditions among several connections, each of which scans the rows. */
record ParallelAggregates(
    SourceSession session, Connection connection, SqlRelation rows, int connections)
    implements TypeMapper.Aggregates {
  /** Below this, a scan is faster than opening a connection. */
  private static final long MIN_ROWS = 100_000;

  /** A query or a view would be computed once for each connection, so it gets only one. */
  static ParallelAggregates of(
      SourceSession session, Connection connection, SqlRelation rows, int lanes)
      throws SQLException {
    SourceObject table = rows.object();
    boolean isLarge =
        table != null
            && session
                .dialect()
                .metadata(connection)
                .statistics(table)
                .filter(size -> size.rows() >= MIN_ROWS)
                .isPresent();
    return new ParallelAggregates(
        session,
        connection,
        rows,
        isLarge ? Math.min(lanes, Runtime.getRuntime().availableProcessors()) : 1);
  }

  /** Neighbouring columns often have the same type, so taking turns balances the work. */
  @Override
  public List<Boolean> hold(List<String> conditions) throws SQLException {
    int shares = Math.min(connections, conditions.size());
    IntFunction<String> query =
        share ->
            rows.select(
                IntStream.range(0, conditions.size())
                    .filter(i -> i % shares == share)
                    .mapToObj(conditions::get)
                    .collect(joining(", ")));
    List<Row> results =
        Parallel.run(
            shares,
            SQLException.class,
            share ->
                share == 0
                    ? Queries.row(connection, query.apply(0))
                    : inOwnSession(query.apply(share)));
    return IntStream.range(0, conditions.size())
        .mapToObj(i -> results.get(i % shares).flag(i / shares))
        .toList();
  }

  private Row inOwnSession(String query) {
    try (SourceSession own = session.newSession()) {
      return own.call(other -> Queries.row(other, query));
    }
  }
}
