package io.penstock.connector.mysql;

import com.google.common.collect.Lists;
import io.penstock.Digests;
import io.penstock.connector.mysql.read.CommitDetector;
import io.penstock.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What a fingerprint stores about a server. The statement counts reset on restart.
 *
 * @param started the start time, in epoch seconds
 * @param renames statements that may have renamed a table
 * @param refills statements that may have truncated or exchanged a partition
 * @param definitions statements that created, altered, renamed, truncated or dropped a table
 */
record MySqlServerState(
    String id, boolean isMariaDb, long started, long renames, long refills, long definitions) {
  /** The start time is computed from two separate clock readings. */
  private static final int START_TOLERANCE_SECONDS = 2;

  private static final String[] DDL_COUNTERS = {
    "com_alter_table",
    "com_rename_table",
    "com_truncate",
    "com_drop_table",
    "com_create_table",
    "com_drop_db"
  };

  static MySqlServerState read(Connection connection) throws SQLException {
    List<String> identity = List.of("version", "server_uuid", "server_id", "datadir");
    Map<String, String> settings = CommitDetector.show(connection, "GLOBAL VARIABLES", identity);
    Map<String, String> status =
        CommitDetector.show(connection, "GLOBAL STATUS", Lists.asList("uptime", DDL_COUNTERS));
    long now = Queries.row(connection, "SELECT UNIX_TIMESTAMP()").number(0);
    // MariaDB has no server UUID.
    String madeId = Digests.of(12, settings.get("server_id"), settings.get("datadir"));
    return new MySqlServerState(
        settings.getOrDefault("server_uuid", madeId),
        settings.getOrDefault("version", "").contains("MariaDB"),
        now - sum(status, "uptime"),
        sum(status, "com_alter_table", "com_rename_table"),
        sum(status, "com_alter_table", "com_truncate"),
        sum(status, DDL_COUNTERS));
  }

  private static long sum(Map<String, String> status, String... names) {
    return Stream.of(names).mapToLong(name -> Long.parseLong(status.getOrDefault(name, "0"))).sum();
  }

  /** Renames between the earlier reading and a restart are unknown, and are not counted. */
  boolean hasRenamedSince(MySqlServerState earlier) {
    return renames != (isSameProcess(earlier) ? earlier.renames() : 0);
  }

  /** True after any restart. The caller then compares the partitions' first rows. */
  boolean mayHaveRefilledSince(MySqlServerState earlier) {
    return !isSameProcess(earlier) || refills != earlier.refills();
  }

  /** Whether exactly one DDL statement has run since, and it was an ALTER TABLE. */
  boolean hasAlteredOnceSince(MySqlServerState earlier) {
    return isSameProcess(earlier)
        && definitions == earlier.definitions() + 1
        && renames == earlier.renames() + 1
        && refills == earlier.refills() + 1;
  }

  private boolean isSameProcess(MySqlServerState earlier) {
    return Math.abs(started - earlier.started()) <= START_TOLERANCE_SECONDS;
  }
}
