package io.penstock.testing;

import io.penstock.sql.Queries;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** Reads Parquet files as a user would: with a glob, in a DuckDB that Penstock has not set up. */
public final class ParquetGlob {
  private ParquetGlob() {}

  /** In the query, {@code FILES} stands for the quoted glob of all files in the folder. */
  public static List<String> rows(Path folder, String query) {
    try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:")) {
      Queries.execute(duckDb, "SET autoinstall_known_extensions = false; SET TimeZone = 'UTC'");
      return Queries.rows(duckDb, query.replace("FILES", "'" + folder + "/**/*.parquet'")).stream()
          .map(row -> TestDatabase.line(row.values()))
          .toList();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
