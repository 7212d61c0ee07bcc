package io.penstock.connector.mysql.read;

import io.penstock.Digests;
import io.penstock.schema.Names;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Proves, without privileges, that no commit became visible while several snapshots were opened.
 *
 * <p>InnoDB writes a commit to its redo log just before it becomes visible. So the redo counters
 * must not move from before the first snapshot until after the last, and no commit that they
 * already count may still be in progress. MySQL shows such a commit as an owned GTID or an
 * anonymous transaction. MariaDB gives each snapshot a binlog position. If commits can bypass the
 * binlog, no other statement may be running.
 */
public final class CommitDetector {
  /** These counters never repeat, even after a restart. */
  private static final List<String> LOG_POSITIONS =
      List.of("innodb_lsn_current", "innodb_redo_log_current_lsn");

  private static final String REDO_WRITES = "innodb_log_write_requests";
  private static final List<String> COUNTERS =
      Stream.concat(LOG_POSITIONS.stream(), Stream.of(REDO_WRITES, "binlog_cache_use")).toList();

  private static final List<String> ACTIVITY =
      List.of(
          "threads_running",
          "ongoing_anonymous_transaction_count",
          "slaves_running",
          "innodb_redo_log_enabled");

  private static final List<String> SETTINGS =
      List.of(
          "version",
          "log_bin",
          "log_slave_updates",
          "wsrep_on",
          "event_scheduler",
          "innodb_read_only",
          "aurora_version");

  /** Distinguishes servers that share one address. */
  private static final String SERVER = "SELECT @@hostname, @@port, @@server_id, @@datadir";

  /** The redo counters at a time when no commit was in progress. */
  record Counters(Map<String, String> values) {
    /** The write counter alone is not enough, because it resets on restart. */
    boolean survivesRestart() {
      return LOG_POSITIONS.stream().anyMatch(values::containsKey);
    }
  }

  private final Map<String, String> settings;

  public CommitDetector(Connection connection) throws SQLException {
    settings = show(connection, "GLOBAL VARIABLES", SETTINGS);
  }

  boolean isMariaDb() {
    return settings.getOrDefault("version", "").contains("MariaDB");
  }

  /** With a binlog, MariaDB keeps metadata locks after a rollback to a savepoint. */
  boolean keepsMetadataLocks() {
    return isMariaDb() && (isOn("log_bin") || isOn("wsrep_on"));
  }

  /** False if data can change without this server's redo log, as on Aurora. */
  boolean areCounted() {
    return !isOn("innodb_read_only") && !settings.containsKey("aurora_version");
  }

  /** Call before the first snapshot. Empty if a commit may be in progress. */
  Optional<Counters> quietCounters(Connection connection) throws SQLException {
    Map<String, String> counters = counters(connection);
    Map<String, String> activity = show(connection, "GLOBAL STATUS", ACTIVITY);
    boolean hasRedoLog =
        areCounted()
            && !counters.getOrDefault(REDO_WRITES, "0").equals("0")
            && !"OFF".equals(activity.get("innodb_redo_log_enabled"));
    boolean isQuiet = hasRedoLog && isSettled(connection, activity);
    return isQuiet ? Optional.of(new Counters(counters)) : Optional.empty();
  }

  private boolean isSettled(Connection connection, Map<String, String> activity)
      throws SQLException {
    if (!isMariaDb()
        && !("0".equals(activity.get("ongoing_anonymous_transaction_count"))
            && Queries.row(connection, "SELECT @@global.gtid_owned = ''").flag(0))) {
      return false;
    }
    boolean appliesOthers =
        isOn("wsrep_on") || !activity.getOrDefault("slaves_running", "0").equals("0");
    if (isOn("log_bin") && (!appliesOthers || isOn("log_slave_updates"))) {
      return true;
    }
    // This statement counts as a running thread, and so does an idle event scheduler.
    String alone = isOn("event_scheduler") ? "2" : "1";
    return !appliesOthers && alone.equals(activity.get("threads_running"));
  }

  /** Call after the last snapshot. */
  boolean isUnchangedSince(Connection connection, Counters since) throws SQLException {
    return counters(connection).equals(since.values());
  }

  /** Labels the connection's snapshot. The counters must not have moved while it was taken. */
  String label(Connection connection, Counters mark) throws SQLException {
    List<String> position = List.of("binlog_snapshot_file", "binlog_snapshot_position");
    Row server = Queries.row(connection, SERVER);
    return Digests.of(16, mark.values(), server.values(), show(connection, "STATUS", position));
  }

  private static Map<String, String> counters(Connection connection) throws SQLException {
    return show(connection, "GLOBAL STATUS", COUNTERS);
  }

  private boolean isOn(String setting) {
    return "ON".equals(settings.get(setting));
  }

  /** Returns those of the named variables that this server has. */
  public static Map<String, String> show(Connection connection, String what, List<String> names)
      throws SQLException {
    Map<String, String> values = new TreeMap<>();
    String listed = SqlSyntax.list(names, name -> "'" + name + "'");
    for (Row row :
        Queries.rows(connection, "SHOW " + what + " WHERE variable_name IN (" + listed + ")")) {
      values.put(Names.foldCase(row.text(0)), String.valueOf(row.orNull(1)));
    }
    return values;
  }
}
