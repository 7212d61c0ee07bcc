package io.penstock.connector.mysql.log.event;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.read.CommitDetector;
import io.penstock.schema.Names;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.sql.SqlWork;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What a server says about its binary log, in the words of its own version. */
public final class BinlogServer {
  /** The errors for a missing privilege. */
  private static final Set<Integer> DENIED = Set.of(1227, 1045);

  private static final List<String> SETTINGS =
      List.of(
          "version",
          "server_id",
          "server_uuid",
          "log_bin",
          "binlog_format",
          "binlog_row_image",
          "binlog_order_commits",
          "gtid_mode",
          "log_slave_updates",
          "log_replica_updates",
          "wsrep_on",
          "sql_mode",
          "lower_case_table_names",
          "binlog_expire_logs_seconds",
          "expire_logs_days",
          "binlog_expire_logs_auto_purge");

  /** The end of the log, and the only databases that are logged, or those that are not. */
  public record Status(BinlogPlace end, List<String> only, List<String> ignored) {}

  private final SourceSession session;
  private final Map<String, String> settings;

  public BinlogServer(SourceSession session) {
    this.session = session;
    settings =
        session.call(connection -> CommitDetector.show(connection, "GLOBAL VARIABLES", SETTINGS));
  }

  public SourceSession session() {
    return session;
  }

  /** Empty if this server does not have the setting. */
  public String setting(String name) {
    return settings.getOrDefault(name, "");
  }

  public boolean isMariaDb() {
    return setting("version").contains("MariaDB");
  }

  /** Places in the log mean something only on the server with this id. */
  public String id() {
    return setting(isMariaDb() ? "server_id" : "server_uuid");
  }

  public boolean hasGtids() {
    return isMariaDb() || setting("gtid_mode").equals("ON");
  }

  /** A table's or database's name as the server compares it. */
  public String comparable(String name) {
    return setting("lower_case_table_names").equals("0") ? name : Names.foldCase(name);
  }

  /** MySQL 8.2 renamed several statements, and 8.4 dropped their old names. */
  public boolean isMySqlSince(int major, int minor) {
    List<String> parts = Splitter.on('.').splitToList(setting("version"));
    return !isMariaDb()
        && Integer.parseInt(parts.get(0)) * 100 + Integer.parseInt(parts.get(1))
            >= major * 100 + minor;
  }

  private List<Row> rows(String query) {
    return session.call(connection -> Queries.rows(connection, query));
  }

  public Status status() {
    Row row = rows(isMySqlSince(8, 2) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS").get(0);
    Splitter names = Splitter.on(',').omitEmptyStrings();
    return new Status(
        BinlogPlace.of(row.text(0), row.number(1)),
        names.splitToList(row.text(2)),
        names.splitToList(row.text(3)));
  }

  /** The end of each file that the server still has, oldest first. */
  public List<BinlogPlace> files() {
    return rows("SHOW BINARY LOGS").stream()
        .map(row -> BinlogPlace.of(row.text(0), row.number(1)))
        .toList();
  }

  public boolean mayListFiles() {
    return isAllowed(connection -> Queries.rows(connection, "SHOW BINARY LOGS"));
  }

  public boolean mayReadLog() {
    return isAllowed(
        connection ->
            Optional.ofNullable(BinlogDump.start(connection, "", BinlogPlace.FIRST_EVENT).next()));
  }

  /** The server checks privileges first, so any other refusal means that the login has them. */
  private boolean isAllowed(SqlWork<?> work) {
    SourceSession own = session.newSession();
    try {
      return own.call(
          connection -> {
            try {
              work.on(connection);
              return true;
            } catch (UnusableLogException e) {
              return true;
            } catch (SQLException e) {
              return !DENIED.contains(e.getErrorCode());
            }
          });
    } finally {
      own.abort();
    }
  }

  BinlogStream events(BinlogPlace from) {
    return new BinlogStream(session, from);
  }

  /** When a file was created, in epoch seconds. This tells it from an earlier one of its name. */
  public long created(BinlogPlace file) {
    BinlogPlace start = file.at(BinlogPlace.FIRST_EVENT);
    try (BinlogStream events = events(start)) {
      while (!events.hasReached(start)) {
        events.next();
      }
      return events.fileCreated();
    }
  }

  /** The first transactions in a stretch of the log. */
  public List<BinlogTransaction> transactions(BinlogPlace from, BinlogPlace to, long limit) {
    List<BinlogTransaction> found = new ArrayList<>();
    try (BinlogStream events = events(from)) {
      while (found.size() < limit && !events.hasReached(to)) {
        BinlogPlace place = events.place();
        BinlogEvent event = events.next();
        if (event.beginsTransaction()) {
          found.add(BinlogTransaction.of(event, place));
        }
      }
    }
    return found;
  }

  public GtidSet gtids(String text) {
    return GtidSet.parse(text, isMariaDb());
  }

  /** The transactions that are committed by now. */
  public GtidSet committed() {
    return gtids(
        rows(isMariaDb() ? "SELECT @@global.gtid_binlog_pos" : "SELECT @@global.gtid_executed")
            .get(0)
            .text(0));
  }

  /** MySQL's transactions that are in no file of the log. */
  public GtidSet purged() {
    return gtids(isMariaDb() ? "" : rows("SELECT @@global.gtid_purged").get(0).text(0));
  }

  /** The transactions before a place. MySQL knows them only for the start of a file. */
  public GtidSet before(BinlogPlace place) {
    String file = session.dialect().string(place.file());
    if (isMariaDb()) {
      return gtids(
          Strings.nullToEmpty(
              rows("SELECT BINLOG_GTID_POS(" + file + ", " + place.offset() + ")")
                  .get(0)
                  .orNull(0)));
    }
    List<Row> first = rows("SHOW BINLOG EVENTS IN " + file + " LIMIT 1, 1");
    return gtids(first.isEmpty() ? "" : first.get(0).text(5));
  }

  /** At most this many of MySQL's transactions are in the log, but not yet visible to readers. */
  public long committing() {
    String anonymous =
        rows("SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'").get(0).text(1);
    String owned = rows("SELECT @@global.gtid_owned").get(0).text(0);
    // Each owned GTID is followed by the id of its thread.
    return Long.parseLong(anonymous) + CharMatcher.is('#').countIn(owned);
  }
}
