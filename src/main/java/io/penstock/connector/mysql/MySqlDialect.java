package io.penstock.connector.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.connector.jdbc.dialect.JdbcColumn;
import io.penstock.connector.jdbc.dialect.JdbcDialect;
import io.penstock.connector.jdbc.dialect.JdbcMetadata;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.connector.jdbc.dialect.TypeMapper;
import io.penstock.connector.jdbc.log.ChangeLog;
import io.penstock.connector.jdbc.plan.Fingerprinter;
import io.penstock.connector.jdbc.read.JdbcChunkReader;
import io.penstock.connector.jdbc.read.LaneContext;
import io.penstock.connector.mysql.log.MySqlChangeLog;
import io.penstock.connector.mysql.read.MySqlChunkReader;
import io.penstock.connector.mysql.read.MySqlTypes;
import io.penstock.descriptor.SourceSpec;
import io.penstock.model.SourceColumn;
import io.penstock.model.SourceObject;
import io.penstock.schema.Numbers;
import io.penstock.schema.Type;
import io.penstock.spi.SourceContext;
import io.penstock.sql.HashesText;
import io.penstock.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;

final class MySqlDialect extends JdbcDialect
    implements JdbcChunkReader.Factory, Fingerprinter.Factory, ChangeLog.Factory, HashesText {

  /** A server-wide sql_select_limit would silently truncate results. */
  @Override
  public void prepare(Connection connection, SourceSpec source) throws SQLException {
    Queries.execute(
        connection,
        "SET time_zone = '+00:00', net_write_timeout = 3600, sql_select_limit = 18446744073709551615");
  }

  @Override
  public JdbcMetadata metadata(Connection connection) {
    return new MySqlMetadata(this, connection);
  }

  @Override
  public TypeMapper types() {
    return new MySqlTypes(null);
  }

  @Override
  public Fingerprinter fingerprinter(SourceContext context) {
    return new MySqlFingerprinter(this);
  }

  @Override
  public ChangeLog changeLog(SourceContext context, LaneContext lane) {
    return new MySqlChangeLog(context, lane, fingerprinter(context));
  }

  @Override
  public JdbcChunkReader chunkReader(LaneContext lane) {
    return new MySqlChunkReader(lane);
  }

  @Override
  public boolean canShareSnapshot(Connection connection, SourceObject table) throws SQLException {
    return new MySqlMetadata(this, connection).isInnoDb(table);
  }

  @Override
  public String quote(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  /** A backslash's meaning depends on sql_mode, so text that has one is sent as hex. */
  @Override
  public String string(String text) {
    return text.contains("\\") || text.contains("\0")
        ? "_utf8mb4 X'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'"
        : super.string(text);
  }

  @Override
  public String literal(String text, SourceColumn column) {
    if (column.type().isPointInTime()) {
      return string(text.replace("+00", ""));
    }
    if (column.type().equals(Type.FLOAT)) {
      // The server widens a FLOAT column to compare it, so widen the literal in the same way.
      return Numbers.text((double) Float.parseFloat(text));
    }
    boolean isBitString =
        JdbcColumn.typeName(column).equals("bit") && column.type().equals(Type.TEXT);
    return isBitString ? "b" + string(text) : super.literal(text, column);
  }

  /** An enum sorts by position but compares as text. The driver reports it as char. */
  @Override
  public String sortable(SourceColumn column) {
    boolean isPadded = Set.of("char", "enum", "set").contains(column.declared());
    return isPadded ? "CONCAT(" + comparable(column) + ")" : comparable(column);
  }

  @Override
  public SqlRelation sampled(SqlRelation rows, double share, boolean isTable) {
    return rows.where("RAND() < " + share);
  }

  /** Booleans, bits and times are read in other forms than the server writes. */
  @Override
  public Optional<String> exactText(SourceColumn column) {
    Type type = column.type();
    String value = quote(column.name());
    if (type.kind() == Type.Kind.TIMESTAMP || type.kind() == Type.Kind.TIMESTAMPTZ) {
      String time =
          "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM DATE_FORMAT("
              + value
              + ", '%Y-%m-%d %H:%i:%s.%f')))";
      return Optional.of(type.kind() == Type.Kind.TIMESTAMP ? time : concat(time, "'+00'"));
    }
    boolean isPlain =
        hasPlainText(type)
            && type.kind() != Type.Kind.BOOLEAN
            && type.kind() != Type.Kind.TIME
            && !JdbcColumn.typeName(column).equals("bit");
    return Optional.of("CAST(" + value + " AS CHAR CHARACTER SET utf8mb4)").filter(text -> isPlain);
  }

  @Override
  public String hexNumber(String digits) {
    return bigint("CONV(" + digits + ", 16, 10)");
  }

  @Override
  public String bigint(String number) {
    return "CAST(" + number + " AS SIGNED)";
  }

  @Override
  public String concat(String left, String right) {
    return "CONCAT(" + left + ", " + right + ")";
  }

  @Override
  public String bucket(List<SourceColumn> columns, int count) {
    return "CRC32(CONCAT_WS('|', %s)) %% %s"
        .formatted(quoted(columns, "CAST(", " AS BINARY)", ", "), count);
  }

  @Override
  public Instant now(Connection connection) throws SQLException {
    return utcClock(connection, "SELECT CAST(UTC_TIMESTAMP(6) AS CHAR)");
  }

  @Override
  public String commentsQuery() {
    return """
        SELECT table_name, NULL, table_comment FROM information_schema.tables
        WHERE table_schema = %1$s AND table_type <> 'VIEW' AND table_comment <> ''
        UNION ALL SELECT table_name, column_name, column_comment FROM information_schema.columns
        WHERE table_schema = %1$s AND column_comment <> ''""";
  }
}
