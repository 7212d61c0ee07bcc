package io.penstock.connector.lake;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.Digests;
import io.penstock.PenstockException;
import io.penstock.connector.duckdb.warehouse.EmbeddedDuckDb;
import io.penstock.publish.engine.WarehouseDialect;
import io.penstock.sql.Row;
import io.penstock.staging.parquet.ParquetFooter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;

/** The embedded DuckDB with the lake's files in its reach. Files in a bucket are downloaded. */
final class LakeEngine implements AutoCloseable {
  static final WarehouseDialect SQL = EmbeddedDuckDb.SQL;

  private final Lake lake;
  private final EmbeddedDuckDb duckDb = EmbeddedDuckDb.spillingTo(this::folder);
  private final Map<String, Integer> numbers = new HashMap<>();
  private final Map<String, ParquetFooter> footers = new HashMap<>();
  private final Map<String, Path> downloads = new HashMap<>();
  private @Nullable Path folder;

  LakeEngine(Lake lake) {
    this.lake = lake;
  }

  Lake lake() {
    return lake;
  }

  EmbeddedDuckDb duckDb() {
    return duckDb;
  }

  List<Row> rows(String query) {
    return duckDb.session().rows(query);
  }

  @CanIgnoreReturnValue
  long execute(String statement) {
    return duckDb.session().execute(statement);
  }

  private Path folder() {
    try {
      if (folder == null) {
        folder = Files.createTempDirectory("penstock-lake");
      }
      return folder;
    } catch (IOException e) {
      throw new PenstockException(
          "cannot create a temporary folder (%s). Check the free space in java.io.tmpdir."
              .formatted(e.getMessage()),
          e);
    }
  }

  /** A path that nothing uses yet. */
  Path temporaryPath() {
    return folder().resolve(Digests.random(12));
  }

  /** A number that stands for the file in SQL. */
  int numberOf(String location) {
    return numbers.computeIfAbsent(location, unused -> numbers.size());
  }

  /** Where DuckDB can read the file. */
  String localPath(String location) {
    LakeStores.Place file = lake.stores().at(location);
    if (file.storage().isLocal()) {
      return file.storage().uri(file.name());
    }
    return downloads.computeIfAbsent(location, unused -> download(file)).toString();
  }

  private Path download(LakeStores.Place file) {
    Path copy = temporaryPath();
    try (InputStream in = file.storage().open(file.name())) {
      Files.copy(in, copy);
      return copy;
    } catch (IOException e) {
      throw file.storage().failure("download from", e);
    }
  }

  ParquetFooter footer(String location) {
    return footers.computeIfAbsent(
        location,
        unused -> {
          LakeStores.Place file = lake.stores().at(localPath(location));
          try {
            return ParquetFooter.read(file.storage(), file.name());
          } catch (IOException e) {
            throw new PenstockException(
                "the table's file %s is missing or damaged (%s). Restore it, or reload the table with --full-refresh."
                    .formatted(location, e.getMessage()),
                e);
          }
        });
  }

  /** Keeps the disk and the memory of a long run from filling up. */
  void forgetFiles() {
    downloads.values().forEach(copy -> FileUtils.deleteQuietly(copy.toFile()));
    downloads.clear();
    footers.clear();
    numbers.clear();
  }

  @Override
  public void close() {
    try (lake) {
      duckDb.session().close();
    } finally {
      if (folder != null) {
        FileUtils.deleteQuietly(folder.toFile());
      }
    }
  }
}
