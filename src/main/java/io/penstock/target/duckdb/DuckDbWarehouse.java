package io.penstock.target.duckdb;

import static java.util.stream.Collectors.joining;

import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.descriptor.Locations;
import io.penstock.descriptor.Settings;
import io.penstock.model.Shard;
import io.penstock.schema.Capabilities;
import io.penstock.schema.Column;
import io.penstock.schema.Names;
import io.penstock.sql.Queries;
import io.penstock.sql.Row;
import io.penstock.staging.Storage;
import io.penstock.target.Change;
import io.penstock.target.ConflictException;
import io.penstock.target.Dialect;
import io.penstock.target.Reshape;
import io.penstock.target.TableColumn;
import io.penstock.target.Target;
import io.penstock.target.Warehouse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One connection to a DuckDB file. */
final class DuckDbWarehouse implements Warehouse {
  private static final DuckDbDialect SQL = new DuckDbDialect();
  private static final Pattern CONFLICT =
      Pattern.compile(
          "(?is).*(transaction ?context error.*conflict|write-write conflict|already exists|duplicate key \"table_name).*");

  private final Settings settings;
  private final String path;
  private final String schema;
  private final ShardScans scans = new ShardScans();
  private final List<String> scratchTables = new ArrayList<>();
  private @Nullable Connection connection;
  private @Nullable String qualifiedSchema;

  /** A run waits out {@code lock_timeout} once, not once for each of its streams. */
  private @Nullable TransientException locked;

  /**
   * Whether each name in the schema is a table or a view. DuckDB lists them all for any look-up.
   */
  private @Nullable Map<String, Boolean> isTable;

  DuckDbWarehouse(Settings settings) {
    this.settings = settings;
    path = settings.get(DuckDbType.PATH);
    schema = settings.get(DuckDbType.SCHEMA);
  }

  private Connection connection() {
    if (locked != null) {
      throw locked;
    }
    if (connection == null) {
      try {
        connection = DuckDbFile.open(path, settings.get(DuckDbType.LOCK_TIMEOUT));
      } catch (TransientException e) {
        locked = e;
        throw e;
      }
    }
    return connection;
  }

  @Override
  public String identity() {
    return "duckdb " + path + " " + schema;
  }

  @Override
  public Dialect dialect() {
    return SQL;
  }

  @Override
  public Capabilities capabilities() {
    return DuckDbType.CAPABILITIES;
  }

  /**
   * With its database only where that may have the same name, since a view should outlive the
   * file's.
   */
  private String qualifiedSchema() {
    if (qualifiedSchema == null) {
      String file = Names.fold(String.valueOf(Path.of(path).getFileName()));
      boolean isAmbiguous =
          file.contains(Names.fold(schema))
              || Set.of("temp", "system").contains(Names.fold(schema));
      qualifiedSchema =
          SQL.quote(isAmbiguous ? rows("SELECT current_database()").get(0).text(0) : null, schema);
    }
    return qualifiedSchema;
  }

  @Override
  public String qualified(String table) {
    return qualifiedSchema() + "." + SQL.quote(table);
  }

  private Map<String, Boolean> catalog() {
    if (connection == null && !Files.exists(Path.of(path))) {
      return new HashMap<>();
    }
    if (isTable == null) {
      String inSchema =
          " WHERE database_name = current_database() AND lower(schema_name) = lower("
              + SQL.string(schema)
              + ")";
      Map<String, Boolean> names = new HashMap<>();
      rows("SELECT table_name, true FROM duckdb_tables()"
              + inSchema
              + " UNION ALL SELECT view_name, false FROM duckdb_views()"
              + inSchema)
          .forEach(row -> names.put(Names.fold(row.text(0)), row.flag(1)));
      isTable = names;
    }
    return isTable;
  }

  @Override
  public boolean exists(String table) {
    Boolean found = catalog().get(Names.fold(table));
    if (Boolean.FALSE.equals(found)) {
      throw new PenstockException(
          "the target has a view named " + table + ". Drop it, or choose another table with `to`.");
    }
    return found != null;
  }

  @Override
  public boolean isView(String name) {
    return Boolean.FALSE.equals(catalog().get(Names.fold(name)));
  }

  @Override
  public List<Column> describe(String query) {
    if (connection == null && !Files.exists(Path.of(path))) {
      try (Connection empty = DuckDbFile.inMemory()) {
        return columns(Queries.rows(empty, "DESCRIBE " + query));
      } catch (SQLException e) {
        throw failure(e);
      }
    }
    useSchema();
    return columns(rows("DESCRIBE " + query));
  }

  private static List<Column> columns(List<Row> described) {
    return described.stream()
        .map(row -> new Column(row.text(0), DuckDbDialect.typeNamed(row.text(1))))
        .toList();
  }

  /** Another session may have made tables since the catalog was read. */
  private void useSchema() {
    isTable = null;
    if (!catalog().isEmpty()) {
      execute("USE " + qualifiedSchema());
    }
  }

  @Override
  public Optional<List<TableColumn>> columns(String table) {
    if (!exists(table)) {
      return Optional.empty();
    }
    return Optional.of(
        columns(rows("DESCRIBE " + qualified(table))).stream()
            .map(column -> new TableColumn(column.name(), column.type()))
            .toList());
  }

  @Override
  public void checkRights() {
    Locations.checkWritable(path);
    catalog();
  }

  @Override
  public List<Row> rows(String query) {
    try {
      return Queries.rows(connection(), query);
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  private long execute(String statement) {
    try {
      return Queries.execute(connection(), statement);
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  private PenstockException failure(SQLException cause) {
    String message = Queries.reason(cause);
    if (CONFLICT.matcher(message).matches()) {
      isTable = null;
      return new ConflictException(message, cause);
    }
    return scans
        .failure()
        .orElseGet(
            () ->
                new PenstockException(
                    "DuckDB says: "
                        + message
                        + ". The table is unchanged; mend that and run again.",
                    cause));
  }

  @Override
  public void query(String sql, Target.Results results) {
    if (!Files.exists(Path.of(path))) {
      throw new PenstockException(
          "there is no database at "
              + path
              + ". Load something with `run` first, or check the path.");
    }
    useSchema();
    try {
      DuckDbResults.stream(connection(), sql, results);
    } catch (SQLException e) {
      throw new PenstockException(String.valueOf(e.getMessage()), e);
    } finally {
      isTable = null;
    }
  }

  @Override
  public String stage(Storage staging, List<Shard> shards, List<Column> columns) {
    try {
      return scans.relation(connection(), SQL, new ShardScans.Scan(staging, shards, columns));
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  @Override
  public String scratch(String query) {
    String table = "temp.main." + Names.RESERVED_PREFIX + "scratch_" + scratchTables.size();
    execute("CREATE TEMPORARY TABLE " + table + " AS " + query);
    scratchTables.add(table);
    return table;
  }

  @Override
  public void dropScratch() {
    scans.clear();
    scratchTables.forEach(table -> execute("DROP TABLE " + table));
    scratchTables.clear();
  }

  @Override
  public void commit(List<Reshape> reshapes, List<Change> changes) {
    Map<String, Boolean> catalog = catalog();
    createLedger(reshapes.stream().filter(Reshape::isLedger).toList());
    transact(
        reshapes.stream()
            .filter(reshape -> !reshape.isLedger())
            .flatMap(reshape -> SQL.statements(qualified(reshape.table()), reshape).stream())
            .toList(),
        changes);
    reshapes.forEach(reshape -> catalog.put(Names.fold(reshape.table()), true));
  }

  @Override
  public void commitView(
      String name, @Nullable String query, List<Reshape> ledger, List<Change> changes) {
    createLedger(ledger);
    List<String> definitions = new ArrayList<>();
    if (query != null) {
      if (!isView(name)) {
        definitions.add("DROP TABLE IF EXISTS " + qualified(name));
      }
      definitions.add("CREATE OR REPLACE VIEW " + qualified(name) + " AS " + query);
    }
    isTable = null;
    transact(definitions, changes);
  }

  @Override
  public void dropView(String name) {
    isTable = null;
    execute("DROP VIEW " + qualified(name));
  }

  private void transact(List<String> definitions, List<Change> changes) {
    execute("BEGIN");
    try {
      definitions.forEach(this::execute);
      changes.forEach(this::apply);
    } catch (RuntimeException e) {
      isTable = null;
      execute("ROLLBACK");
      throw e;
    }
    execute("COMMIT");
  }

  private void apply(Change change) {
    if (change.check() != null) {
      change.verify(this);
      return;
    }
    long changed = execute(change.sql());
    if (changed != change.rows()) {
      throw change.mismatch(changed);
    }
  }

  /**
   * Apart from any load: other lanes would conflict with a long first one for as long as it took.
   */
  private void createLedger(List<Reshape> missing) {
    if (missing.isEmpty()) {
      return;
    }
    String tables =
        missing.stream()
            .flatMap(table -> SQL.statements(qualified(table.table()), table).stream())
            .collect(joining("; "));
    synchronized (DuckDbWarehouse.class) {
      execute("CREATE SCHEMA IF NOT EXISTS " + qualifiedSchema() + "; " + tables);
    }
  }

  @Override
  public void close() {
    try {
      scans.clear();
      if (connection != null) {
        connection.close();
      }
    } catch (SQLException e) {
      throw failure(e);
    }
  }
}
