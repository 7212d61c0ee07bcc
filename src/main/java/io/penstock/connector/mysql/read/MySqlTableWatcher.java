package io.penstock.connector.mysql.read;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.model.SourceObject;
import io.penstock.model.StreamDefinition;
import io.penstock.model.StreamId;
import io.penstock.spi.SharedResources;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.sql.SqlSyntax;
import io.penstock.sql.SqlWork;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Checks tables from outside any snapshot, on its own connection. Snapshots do not cover names:
 * after {@code RENAME TABLE}, one shows the old rows of whichever table now has the name.
 */
public record MySqlTableWatcher(SourceSession session) implements SharedResources.Resource {
  private static final int LOCK_WAIT_TIMEOUT = 1205;
  private static final String TABLES =
      """
      SELECT table_schema, table_name, create_time, engine = 'InnoDB', COALESCE(create_options, '') LIKE '%%partitioned%%'
      FROM information_schema.tables WHERE engine IS NOT NULL AND table_schema = %s AND table_name IN (%s)""";

  /** The stamp changes when the table is replaced. Only InnoDB tables have snapshots. */
  record Version(String stamp, boolean hasSnapshots) {}

  /** The watcher that all lanes of a source use. */
  static MySqlTableWatcher of(SharedResources shared, SourceSession source) {
    return shared.get(MySqlTableWatcher.class, () -> new MySqlTableWatcher(source.newSession()));
  }

  synchronized Map<StreamId, Version> versions(Collection<StreamDefinition> streams) {
    return call(connection -> versions(session.dialect(), connection, streams));
  }

  static Map<StreamId, Version> versions(
      SqlSyntax sql, Connection connection, Collection<StreamDefinition> streams)
      throws SQLException {
    Map<List<String>, Row> tables = tables(sql, connection, streams);
    Map<StreamId, Version> versions = new HashMap<>();
    String statements = null;
    for (StreamDefinition stream : streams) {
      SourceObject object = stream.object();
      Row table =
          object == null
              ? null
              : tables.get(List.of(requireNonNull(object.schema()), object.name()));
      String stamp = table == null ? "" : String.valueOf(table.orNull(2));
      // Nothing shows an exchanged partition or a view's tables, so any ALTER or RENAME counts.
      if (table == null || table.flag(4)) {
        statements = statements != null ? statements : swappingStatements(connection);
        stamp += statements;
      }
      versions.put(stream.id(), new Version(stamp, table == null || table.flag(3)));
    }
    return versions;
  }

  private static String swappingStatements(Connection connection) throws SQLException {
    List<String> counters = List.of("com_rename_table", "com_alter_table");
    return CommitDetector.show(connection, "GLOBAL STATUS", counters).toString();
  }

  private static Map<List<String>, Row> tables(
      SqlSyntax sql, Connection connection, Collection<StreamDefinition> streams)
      throws SQLException {
    Map<String, List<SourceObject>> bySchema =
        streams.stream()
            .map(StreamDefinition::object)
            .filter(Objects::nonNull)
            .collect(groupingBy(object -> requireNonNull(object.schema())));
    Map<List<String>, Row> tables = new HashMap<>();
    for (Map.Entry<String, List<SourceObject>> schema : bySchema.entrySet()) {
      String names = SqlSyntax.list(schema.getValue(), object -> sql.string(object.name()));
      Queries.rows(connection, TABLES.formatted(sql.string(schema.getKey()), names))
          .forEach(row -> tables.put(List.of(row.text(0), row.text(1)), row));
    }
    return tables;
  }

  /** Whether DDL is waiting to lock one of these tables, which blocks all readers. MariaDB only. */
  synchronized boolean blocksDdl(Collection<SqlRelation> locked) {
    Stream<String> selects =
        locked.stream().map(rows -> rows.where(SqlRelation.NO_ROWS).select("1"));
    String touch = selects.collect(joining(" UNION ALL "));
    return call(
        connection -> {
          try {
            Queries.rows(connection, "SET STATEMENT lock_wait_timeout = 0 FOR " + touch);
            return false;
          } catch (SQLException e) {
            if (e.getErrorCode() != LOCK_WAIT_TIMEOUT) {
              throw e;
            }
            return true;
          }
        });
  }

  /** Reconnects if the idle connection was lost. A failure here would also drop the caller's. */
  private <T> T call(SqlWork<T> work) {
    session.keepIfAlive();
    return session.call(work);
  }

  @Override
  public synchronized void close() {
    session.close();
  }
}
