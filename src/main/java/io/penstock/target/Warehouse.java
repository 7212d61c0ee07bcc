package io.penstock.target;

import io.penstock.model.Load;
import io.penstock.model.Shard;
import io.penstock.schema.Capabilities;
import io.penstock.schema.Column;
import io.penstock.sql.Row;
import io.penstock.staging.Storage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One session with a SQL engine: all that the modes and the ledger need of it.
 *
 * <p>A load reads first and then commits one list of statements, so an engine needs no open
 * transaction between calls.
 */
public interface Warehouse extends AutoCloseable {
  /** Where the tables live, without credentials. */
  String identity();

  Dialect dialect();

  Capabilities capabilities();

  /** The qualified and quoted name of a table in the target's schema. */
  String qualified(String table);

  /** Fails where a view has the name. */
  boolean exists(String table);

  boolean isView(String name);

  /**
   * The columns of a query's result, without running it. From here on, a name with no schema is one
   * of the target's. A failure's cause names the line as {@code LINE n} or {@code at [n:…]}.
   */
  List<Column> describe(String query);

  /** A table's columns, if it exists. */
  Optional<List<TableColumn>> columns(String table);

  /** Fails unless this login may make tables and load them. It changes nothing. */
  void checkRights();

  /** The bytes that a query would be billed for, on an engine that can tell without running it. */
  default OptionalLong bytesScanned(String query) {
    return OptionalLong.empty();
  }

  /** The rows of a small result. */
  List<Row> rows(String query);

  /** Streams the result of a statement that a user wrote. */
  void query(String sql, Target.Results results);

  /** Makes the shards' rows readable, and gives what stands for them after FROM. */
  String stage(Storage staging, List<Shard> shards, List<Column> columns);

  /** Stores the result of a query, and gives the name of the scratch table. */
  String scratch(String query);

  /** What stands for a text of any length in a statement, until {@link #dropScratch}. */
  default String longText(String text) {
    return dialect().string(text);
  }

  /** Drops what {@link #stage} and {@link #scratch} made. */
  void dropScratch();

  /**
   * Reshapes the tables and makes the changes, in order, in one transaction. A check among them
   * sees the changes before it.
   *
   * @throws ConflictException if another transaction came first, and nothing was committed
   * @throws TransientException if the outcome is unknown
   */
  void commit(List<Reshape> reshapes, List<Change> changes);

  /**
   * Commits changes to the ledger, and puts a view in the place of any table or view of its name.
   *
   * @param query null if the view is as it should be
   */
  void commitView(String name, @Nullable String query, List<Reshape> ledger, List<Change> changes);

  void dropView(String name);

  /** Starts an attempt at a load, before its head is read. */
  default void begin(Load load) {}

  /** What stands after FROM for the ledger's heads, one row to a stream. */
  default String heads() {
    return qualified(LedgerTable.HEADS.tableName());
  }

  /**
   * The statement that adds a head, where heads are a log and {@link #commit} itself finds out that
   * another load came first. A head with no load is one that is gone.
   */
  default Optional<Change> appendHead(Map<String, String> values) {
    return Optional.empty();
  }

  /** A condition on {@code t} that every row meets and that the engine demands; else empty. */
  default String everyPartition(String table) {
    return "";
  }

  /** A condition on {@code t} that spares the engine the partitions with none of these rows. */
  default String partitionsOf(String table, String rows) {
    return everyPartition(table);
  }

  /**
   * Makes the load's shards the table's rows and columns, if the engine can do that at once and the
   * table loses nothing by it. The ledger follows in {@link #commit}.
   *
   * @param ledger the ledger's missing tables
   * @param first what to commit before the table changes
   * @return how many rows the table had; nothing if it is left as it was
   */
  default OptionalLong overwrite(Storage staging, List<Reshape> ledger, List<Change> first) {
    return OptionalLong.empty();
  }

  @Override
  void close();
}
