package io.penstock.connector.duckdb.warehouse;

import io.penstock.PenstockException;
import io.penstock.connector.duckdb.DuckDbFailures;
import io.penstock.publish.engine.ScratchSpace;
import io.penstock.publish.engine.WarehouseDialect;
import io.penstock.publish.jdbc.JdbcSession;
import io.penstock.publish.jdbc.TemporaryTables;
import io.penstock.schema.Column;
import io.penstock.sql.Queries;
import io.penstock.sql.QueryResults;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;

/** A DuckDB in memory, for targets that have no engine of their own. It starts on first use. */
public record EmbeddedDuckDb(JdbcSession session, ScratchSpace scratchSpace) {
  public static final WarehouseDialect SQL = new DuckDbWarehouseDialect();

  /** What does not fit in memory goes to the folder. */
  public static EmbeddedDuckDb spillingTo(Supplier<Path> folder) {
    ShardTableFunction scans = new ShardTableFunction();
    JdbcSession session =
        new JdbcSession(
            () -> {
              Connection connection = DuckDbFile.inMemory();
              String spill = SQL.string(folder.get().resolve("spill").toString());
              Queries.execute(connection, "RESET threads; SET temp_directory = " + spill);
              return connection;
            },
            (cause, statement) -> DuckDbWarehouse.explain(cause, "the temporary folder", scans),
            new DuckDbResults());
    TemporaryTables tables = new TemporaryTables(session, name -> "temp.main." + name);
    return new EmbeddedDuckDb(session, new DuckDbWarehouse.Scratch(session, tables, scans));
  }

  public List<Column> describe(String query) {
    return DuckDbResults.columns(session.rows("DESCRIBE " + query));
  }

  /** Runs a user's query, and streams its result. */
  public void stream(String query, QueryResults results) {
    try {
      session.execute("SET preserve_insertion_order = true; SET jdbc_stream_results = true");
      session.stream(query, results);
    } catch (SQLException e) {
      SQLException failure =
          DuckDbFailures.withReason(e, session.connection(), new DuckDbWarehouseDialect(), query);
      throw new PenstockException(String.valueOf(failure.getMessage()), failure);
    }
  }
}
