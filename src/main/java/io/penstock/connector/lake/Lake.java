package io.penstock.connector.lake;

import io.penstock.model.StreamDefinition;
import io.penstock.schema.Column;
import io.penstock.staging.parquet.TimePartitions;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table format: tables of Parquet files, each of which changes atomically on its own. The load
 * modes, the ledger and SQL are written once over this.
 */
public interface Lake extends AutoCloseable {
  /** Starts the name of every file that Penstock writes, so that it deletes no others. */
  String OWN_PREFIX = "penstock-";

  static boolean isOwn(String location) {
    return location.startsWith(OWN_PREFIX, location.lastIndexOf('/') + 1);
  }

  /** Where the tables live, without credentials. */
  String identity();

  LakeStores stores();

  /** Whether a row can be marked as deleted. If not, its file is written again. */
  boolean hasDeleteFiles();

  /** Refuses a stream or a transform that the format cannot load. */
  default void check(StreamDefinition stream) {}

  List<String> tableNames();

  /** The table's current version. */
  Optional<LakeTable> load(String table);

  /**
   * Starts a table's next version. It writes nothing.
   *
   * @param base null for a new table
   */
  TableDraft draft(
      String table,
      @Nullable LakeTable base,
      List<Column> columns,
      @Nullable TimePartitions partitions);

  void drop(String table);

  void checkWritable();

  @Override
  default void close() {}
}
