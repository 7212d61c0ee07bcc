package io.penstock.connector.mysql.log;

import io.penstock.PenstockException;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.dialect.JdbcOptions;
import io.penstock.connector.mysql.log.event.BinlogServer;
import io.penstock.connector.mysql.read.CommitDetector;
import io.penstock.descriptor.SourceSpec;
import io.penstock.spi.PipelineCache;
import io.penstock.sql.Queries;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;

/** The settings and privileges without which the log does not hold every change. */
final class BinlogRequirements {
  private final BinlogServer server;
  private final SourceSession session;
  private final List<String> remedies = new ArrayList<>();

  private BinlogRequirements(BinlogServer server) {
    this.server = server;
    session = server.session();
  }

  /** Fails with everything that is missing, and how to set each. */
  static void check(BinlogServer server) {
    BinlogRequirements requirements = new BinlogRequirements(server);
    requirements.checkSettings();
    requirements.checkPrivileges();
    if (!requirements.remedies.isEmpty()) {
      throw new PenstockException(
          server.session().spec().name()
              + " is not ready for `changes: log`. "
              + String.join(" ", requirements.remedies));
    }
  }

  /** The login as GRANT names it. */
  static String account(SqlSyntax sql, Connection connection) throws SQLException {
    String user = Queries.row(connection, "SELECT CURRENT_USER()").text(0);
    return sql.string(StringUtils.substringBeforeLast(user, "@"))
        + "@"
        + sql.string(StringUtils.substringAfterLast(user, "@"));
  }

  private void checkSettings() {
    if (!server.setting("log_bin").equals("ON")) {
      remedies.add(
          "Its binary log is off: add `log_bin = binlog` to its configuration file, and restart it.");
    }
    require("binlog_format", "ROW");
    require("binlog_row_image", "FULL");
    if (!server.isMariaDb()) {
      require("binlog_order_commits", "ON");
    }
    if (server.setting("sql_mode").contains("PAD_CHAR_TO_FULL_LENGTH")) {
      remedies.add(
          "Its sql_mode pads CHAR values in queries but not in the log: run `SET GLOBAL sql_mode = REPLACE(@@global.sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', '')`.");
    }
    String logsUpdates =
        server.setting("log_replica_updates").isEmpty()
            ? "log_slave_updates"
            : "log_replica_updates";
    if (!server.setting(logsUpdates).equals("ON") && appliesChangesOfOthers()) {
      remedies.add(
          "It does not log the changes that it replicates: add `%s = ON` to its configuration file, and restart it."
              .formatted(logsUpdates));
    }
  }

  private void require(String setting, String value) {
    if (!server.setting(setting).equals(value)) {
      String how =
          server.isMariaDb()
              ? "run `SET GLOBAL %1$s = %2$s`, add `%1$s = %2$s` to its configuration file"
              : "run `SET PERSIST %1$s = %2$s`";
      remedies.add(
          "Its %s is %s: %s, and let the writers reconnect."
              .formatted(setting, server.setting(setting), how.formatted(setting, value)));
    }
  }

  private boolean appliesChangesOfOthers() {
    if (server.isMariaDb()) {
      Map<String, String> status =
          session.call(
              connection ->
                  CommitDetector.show(connection, "GLOBAL STATUS", List.of("slaves_running")));
      return server.setting("wsrep_on").equals("ON")
          || !status.getOrDefault("slaves_running", "0").equals("0");
    }
    String query = server.isMySqlSince(8, 2) ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
    return server.mayListFiles()
        && !session.call(connection -> Queries.rows(connection, query)).isEmpty();
  }

  /** Trying them takes connections of their own, so {@code --follow} does it only once. */
  private void checkPrivileges() {
    SourceSpec source = session.spec();
    if (source.settings().has(JdbcOptions.DRIVER)) {
      remedies.add("The log is read with the bundled driver: remove `driver`.");
      return;
    }
    AtomicBoolean areGranted =
        PipelineCache.of(source)
            .get(AtomicBoolean.class, List.of(getClass(), source.id()), AtomicBoolean::new);
    if (areGranted.get()) {
      return;
    }
    List<String> missing = new ArrayList<>();
    if (!server.mayReadLog()) {
      missing.add("REPLICATION SLAVE");
    }
    if (!server.mayListFiles()) {
      missing.add(server.isMariaDb() ? "BINLOG MONITOR" : "REPLICATION CLIENT");
    }
    areGranted.set(missing.isEmpty());
    if (!missing.isEmpty()) {
      String account = session.call(connection -> account(session.dialect(), connection));
      remedies.add(
          "Its login may not read the log: run `GRANT %s ON *.* TO %s`."
              .formatted(String.join(", ", missing), account));
    }
  }

  static void checkIsLogged(BinlogServer server, BinlogServer.Status status, String database) {
    Predicate<String> isSame = name -> server.comparable(name).equals(server.comparable(database));
    boolean isLogged =
        status.only().isEmpty()
            ? status.ignored().stream().noneMatch(isSame)
            : status.only().stream().anyMatch(isSame);
    if (!isLogged) {
      String remedy =
          status.only().isEmpty()
              ? "Remove `binlog_ignore_db = %s` from"
              : "Add `binlog_do_db = %s` to";
      throw new PenstockException(
          "the server does not log the changes of its database. "
              + remedy.formatted(database)
              + " the server's configuration file, and restart it.");
    }
  }
}
