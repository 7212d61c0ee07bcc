package io.penstock.connector.duckdb.warehouse;

import io.penstock.PenstockException;
import io.penstock.RefusedRowsException;
import io.penstock.TransientException;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.Shard;
import io.penstock.publish.engine.ConflictException;
import io.penstock.publish.engine.PartitionFilters;
import io.penstock.publish.engine.ScratchSpace;
import io.penstock.publish.engine.Warehouse;
import io.penstock.publish.jdbc.JdbcLedger;
import io.penstock.publish.jdbc.JdbcSession;
import io.penstock.publish.jdbc.TableWriter;
import io.penstock.publish.jdbc.TemporaryTables;
import io.penstock.schema.Column;
import io.penstock.sql.Queries;
import io.penstock.storage.Storage;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;

/** Puts together a session with a DuckDB file. */
final class DuckDbWarehouse {
  private static final DuckDbWarehouseDialect SQL = new DuckDbWarehouseDialect();
  private static final Pattern CONFLICT =
      Pattern.compile(
          "(?is).*(transaction ?context error.*conflict|write-write conflict|already exists|duplicate key \"table_name).*");

  private DuckDbWarehouse() {}

  static Warehouse open(Settings settings) {
    String path = settings.get(DuckDbTargetType.PATH);
    ShardTableFunction scans = new ShardTableFunction();
    DuckDbFile file = new DuckDbFile(path, settings.get(DuckDbTargetType.LOCK_TIMEOUT));
    JdbcSession session =
        new JdbcSession(
            file, (cause, statement) -> explain(cause, path, scans), new DuckDbResults());
    DuckDbSchema schema = new DuckDbSchema(session, path, settings.get(DuckDbTargetType.SCHEMA));
    DuckDbQueries queries = new DuckDbQueries(session, schema, path);
    return new Warehouse(
        SQL,
        DuckDbTargetType.CAPABILITIES,
        schema,
        queries,
        new Scratch(session, new TemporaryTables(session, name -> "temp.main." + name), scans),
        new DuckDbCommitter(
            session, schema, queries, new TableWriter(session, schema, queries, SQL)),
        new JdbcLedger(session, schema, SQL, SQL::string),
        schema::checkWritable,
        PartitionFilters.NONE);
  }

  static PenstockException explain(SQLException cause, String path, ShardTableFunction scans) {
    String message = Queries.reason(cause);
    if (CONFLICT.matcher(message).matches()) {
      return new ConflictException(message, cause);
    }
    if (message.contains("FATAL Error")) {
      return new TransientException(
          "DuckDB says: " + message + ". Check the free space at " + path + ", then run again.",
          cause);
    }
    String says = "DuckDB says: " + message + ". The table is unchanged; fix that and run again.";
    boolean isRefusal = message.matches("(Constraint|Conversion|Out of Range) Error.*");
    PenstockException own =
        isRefusal ? new RefusedRowsException(says, cause) : new PenstockException(says, cause);
    return scans.failure().orElse(own);
  }

  /** Shards are read in place, through a table function. */
  record Scratch(JdbcSession session, TemporaryTables tables, ShardTableFunction scans)
      implements ScratchSpace {
    @Override
    public String stage(Storage staging, List<Shard> shards, List<Column> columns) {
      try {
        return scans.subquery(
            session.connection(), SQL, new ShardTableFunction.Scan(staging, shards, columns));
      } catch (SQLException e) {
        throw session.failure(e, "");
      }
    }

    @Override
    public String store(String query) {
      return tables.create("AS " + query);
    }

    /** Each scan of the shards would decode them again. */
    @Override
    public String rereadable(String rows) {
      return store("SELECT * FROM " + rows);
    }

    @Override
    public void drop() {
      scans.clear();
      tables.drop();
    }
  }
}
