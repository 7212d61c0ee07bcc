package io.penstock.connector.mysql;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import com.google.common.util.concurrent.Uninterruptibles;
import io.penstock.connector.jdbc.dialect.JdbcDialect;
import io.penstock.connector.jdbc.dialect.JdbcOptions;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.connector.jdbc.plan.Divergence;
import io.penstock.connector.jdbc.plan.Fingerprinter;
import io.penstock.connector.mysql.MySqlTable.Part;
import io.penstock.connector.mysql.read.MySqlTypes;
import io.penstock.model.Field;
import io.penstock.model.Fingerprint;
import io.penstock.model.Fingerprint.Definition;
import io.penstock.model.Json;
import io.penstock.model.Reconciliation.KeyRange;
import io.penstock.model.SourceColumn;
import io.penstock.model.SourceObject;
import io.penstock.model.StreamDefinition;
import io.penstock.spi.Drift;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Fingerprints for MariaDB and MySQL. Their catalogs have no table or column ids, so adding a
 * column looks the same as also dropping and re-adding another. An altered table is therefore
 * compared in full, unless InnoDB's ids or the table's values rule that out.
 */
final class MySqlFingerprinter extends Fingerprinter {
  /** The table is null for a view or a query. */
  record State(MySqlServerState server, @Nullable MySqlTable table) {
    static State of(Fingerprint fingerprint) {
      return Json.read(fingerprint.state(), State.class);
    }
  }

  private static final Duration PAUSE = Duration.ofMillis(100);
  private static final int MAX_PAUSES = 12;
  private static final int PARTITIONS_PER_QUERY = 50;
  private static final String FIRST_ROW =
      "(SELECT CRC32(CONCAT_WS(' ', %s)) FROM %s PARTITION (%s)%s LIMIT 1)";

  private final JdbcDialect sql;
  private final Map<String, MySqlSchema> schemas = new HashMap<>();
  private final SetMultimap<String, String> expected = HashMultimap.create();
  private @Nullable MySqlServerState server;

  MySqlFingerprinter(JdbcDialect sql) {
    this.sql = sql;
  }

  @Override
  public Fingerprint take(Connection connection, Request request) throws SQLException {
    StreamDefinition stream = request.stream();
    if (server == null) {
      server = MySqlServerState.read(connection);
    }
    SourceObject object = stream.object();
    if (object == null) {
      return of(stream, Json.write(new State(server, null)));
    }
    if (expected.isEmpty()) {
      request
          .upcoming()
          .forEach(table -> expected.put(requireNonNull(table.schema()), table.name()));
    }
    // Only a stream with a position relies on rows that it does not read again.
    boolean hasPosition =
        !stream.cursor().isEmpty()
            && stream.keepsRows()
            && !JdbcOptions.readsLog(stream.settings());
    MySqlSchema schema = schema(connection, object, server.isMariaDb(), hasPosition);
    MySqlTable table = hasPosition ? schema.table(object.name()).orElse(null) : null;
    if (table != null && table.isPartitioned() && !table.showsStorage()) {
      table = withFirstRows(connection, stream, table);
    }
    Map<String, String> types = schema.types(object.name());
    Function<SourceColumn, Definition> definition =
        column -> new Definition(null, types.getOrDefault(column.name(), column.declared()));
    return of(stream, "", definition, Json.write(new State(server, table)));
  }

  /** May wait until the second of the last ALTER has passed, so that the next one will show. */
  private MySqlSchema schema(
      Connection connection, SourceObject table, boolean isMariaDb, boolean waits)
      throws SQLException {
    String name = requireNonNull(table.schema());
    MySqlSchema schema = schemas.get(name);
    expected.put(name, table.name());
    if (schema == null || !schema.covers(table.name())) {
      schema = new MySqlSchema(sql, connection, name, expected.get(name), isMariaDb);
    }
    for (int i = 0; waits && i < MAX_PAUSES && schema.wasJustAltered(table.name()); i++) {
      Uninterruptibles.sleepUninterruptibly(PAUSE);
      schema = new MySqlSchema(sql, connection, name, expected.get(name), isMariaDb);
    }
    schemas.put(name, schema);
    return schema;
  }

  /** Without InnoDB's ids, only a partition's first row shows a truncate or an exchange. */
  private MySqlTable withFirstRows(Connection connection, StreamDefinition stream, MySqlTable table)
      throws SQLException {
    List<SourceColumn> key = stream.shape().uniqueKey();
    // A digest would let anyone test guesses of a masked value.
    List<SourceColumn> shown =
        stream.isMasked()
            ? key.stream().filter(column -> !stream.isMasked(column)).toList()
            : Field.sources(stream.fields());
    String values = shown.isEmpty() ? "''" : sql.quoted(shown, "CRC32(CAST(", " AS BINARY))", ", ");
    String order = key.isEmpty() ? "" : " ORDER BY " + sql.quoted(key, "", "", ", ");
    String from = SqlRelation.of(sql, stream).from();
    List<Part> parts = new ArrayList<>();
    for (List<Part> some : Lists.partition(table.parts(), PARTITIONS_PER_QUERY)) {
      String firstRows =
          SqlSyntax.list(
              some, part -> FIRST_ROW.formatted(values, from, sql.quote(part.name()), order));
      Row rows = Queries.row(connection, "SELECT " + firstRows);
      for (int i = 0; i < some.size(); i++) {
        parts.add(
            new Part(some.get(i).name(), some.get(i).rows(), null, String.valueOf(rows.orNull(i))));
      }
    }
    return table.withParts(parts);
  }

  @Override
  public void compareState(Divergence found, Fingerprint saved) throws SQLException {
    // The log shows what happened to the table, and may go on from another server.
    if (JdbcOptions.readsLog(found.stream().settings())) {
      return;
    }
    State now = State.of(found.drift().now());
    if (!saved.state().startsWith("{\"server\":")
        || !State.of(saved).server().id().equals(now.server().id())) {
      found.restored("the source is now another server");
      return;
    }
    State before = State.of(saved);
    MySqlTable was = before.table();
    MySqlTable is = now.table();
    if (was == null || is == null) {
      return;
    }
    boolean hasIds = was.showsStorage() && is.showsStorage();
    // MySQL's ids also reflect columns dropped without a rebuild. MariaDB's do not.
    boolean keepsColumns =
        was.created().equals(is.created())
            || (hasIds && !now.server().isMariaDb() && is.startsWithColumnsOf(was));
    if (!keepsColumns && onlyGainedColumns(found, before, is)) {
      return;
    }
    if (!keepsColumns) {
      changed(found, "its table was altered or replaced", "");
    } else if (hasIds) {
      compareParts(found, was, is, Part::storage);
    } else if (was.hasTwin()
        && !now.server().isMariaDb()
        && serverNow(found).hasRenamedSince(before.server())) {
      changed(found, "it may have been swapped with an identical table", "");
    } else if (is.isPartitioned() && serverNow(found).mayHaveRefilledSince(before.server())) {
      compareParts(found, was, is, Part::firstRow);
    }
  }

  /**
   * Whether a single ALTER TABLE since the last run only added columns. If it also dropped and
   * re-added a column, all old rows have the same value in that column.
   */
  private boolean onlyGainedColumns(Divergence found, State before, MySqlTable is)
      throws SQLException {
    MySqlTable was = requireNonNull(before.table());
    List<String> kept = is.columns().stream().filter(was.columns()::contains).toList();
    if (!kept.equals(was.columns())
        || kept.size() == is.columns().size()
        || !serverNow(found).hasAlteredOnceSince(before.server())) {
      return false;
    }
    StreamDefinition stream = found.stream();
    SqlRelation rows = found.loadedRows();
    for (SourceColumn column : Field.sources(stream.fields())) {
      String value = "CAST(" + sql.quote(column.name()) + " AS BINARY)";
      String first = sql.limited(rows.select(value), 1);
      String differs = rows.where("NOT (" + value + " <=> (" + first + "))").select("1");
      if (kept.contains(column.name())
          && Queries.rows(found.queries().connection(), sql.limited(differs, 1)).isEmpty()) {
        return false;
      }
    }
    return true;
  }

  /** Counters to save are read before the table's definition, and counters to compare after it. */
  private static MySqlServerState serverNow(Divergence found) throws SQLException {
    return MySqlServerState.read(found.queries().connection());
  }

  private static void compareParts(
      Divergence found, MySqlTable was, MySqlTable is, Function<Part, @Nullable String> mark)
      throws SQLException {
    Map<String, Part> gone = new TreeMap<>(Maps.uniqueIndex(was.parts(), Part::name));
    for (Part part : is.parts()) {
      Part old = gone.remove(part.name());
      if (old != null && Objects.equals(mark.apply(old), mark.apply(part))) {
        continue;
      }
      if (part.name().isEmpty()) {
        changed(found, "its table was altered, truncated or replaced", "");
      } else if (old == null) {
        found.reread("partition " + part.name() + " is new", part.rows());
      } else {
        String cause = "partition " + part.name() + " was truncated, exchanged or rebuilt";
        changed(found, cause, part.rows());
      }
    }
    gone.keySet().forEach(name -> found.departures("partition " + name + " is gone", KeyRange.ALL));
  }

  private static void changed(Divergence found, String cause, String rows) throws SQLException {
    found.reread(cause, rows);
    found.departures(cause, KeyRange.ALL);
  }

  @Override
  public boolean keepsValues(Divergence found, String column) {
    Drift drift = found.drift();
    Definition before = requireNonNull(drift.saved()).columns().get(drift.formerName(column));
    if (before == null) {
      return false;
    }
    return MySqlTypes.isWidened(
        before.type(), requireNonNull(drift.now().columns().get(column)).type());
  }
}
