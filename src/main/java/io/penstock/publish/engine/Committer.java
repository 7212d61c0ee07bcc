package io.penstock.publish.engine;

import io.penstock.model.Head;
import io.penstock.model.Load;
import io.penstock.model.Shard;
import io.penstock.schema.Column;
import io.penstock.sql.Row;
import io.penstock.storage.Storage;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An engine's way of making a load's changes visible atomically. */
public interface Committer {
  /** An engine that can replace a whole table with shards in one step, outside a transaction. */
  interface Overwrites extends Committer {
    /** False if the table would lose anything by it, such as a policy or a column's description. */
    boolean canOverwrite(Load load);

    /**
     * Replaces the table's rows and columns with the current load's shards. The caller commits the
     * ledger rows afterwards.
     *
     * @param first statements to commit before the table changes
     * @return the number of rows that the table had
     */
    long overwrite(Storage staging, List<CountedStatement> first);
  }

  /** An engine that can copy shards into a table inside the commit, with no scratch table. */
  interface CopiesDirectly extends Committer {
    /**
     * Returns the statement that fills a table which is empty by then, if the table allows it. The
     * statement is valid until {@link #end}.
     */
    Optional<CountedStatement> copyInto(
        String table, Storage staging, List<Shard> shards, List<Column> columns);
  }

  /** An engine whose tables are files. Its {@link #copyInto} also takes a table that has rows. */
  interface AppendsFiles extends CopiesDirectly {
    /**
     * The shards that are known to have no row which equals one of the table's in these columns.
     */
    List<Shard> outside(String table, List<Column> columns, Storage staging, List<Shard> shards);
  }

  /** An engine that needs an index to find a few rows of a large table. */
  interface IndexesKeys extends Committer {
    /** Makes the next commit leave the table with an index on these columns, if it can. */
    void index(String table, List<String> key);
  }

  /**
   * An engine on which each query is slow or billed. If a load has a {@link Load#plannedHead}, the
   * engine checks inside the commit that this is still the head, so it need not be read first.
   */
  interface SavesQueries extends Committer {
    /**
     * Expressions that count what a MERGE into the current load's table did. They are valid in the
     * statement after it.
     */
    record MergeCounts(String inserted, String changed) {}

    /** Empty if the engine cannot count inside this load's commit. */
    Optional<MergeCounts> mergeCounts();

    /**
     * Commits a MERGE that {@link #mergeCounts} counts, and then runs a query in the same request.
     */
    List<Row> commitMerge(List<CountedStatement> statements, String query);

    /**
     * The row that follows a head after a load that changed no rows. It needs no lock, because it
     * loses against any other load of the table.
     */
    Map<String, String> idleHead(Head before, Map<String, String> values);

    /** Commits statements that only add rows to the ledger, outside any load. */
    void commitIdle(List<CountedStatement> statements);
  }

  /** Starts an attempt at a load. It is called before the stream's head is read. */
  default void begin(Load load) {}

  /**
   * Changes the tables' columns and runs the statements in order, in one transaction. A check among
   * the statements sees the effect of those before it.
   *
   * @throws ConflictException if another transaction came first, and nothing was committed
   * @throws TransientException if it is not known whether the commit happened
   */
  void commit(List<TableChange> tableChanges, List<CountedStatement> statements);

  /**
   * Starts a change to a table's rows or heads that is not a load. It is called before they are
   * read.
   */
  default void beginOutsideLoad(String table) {}

  /** Commits statements that need no change to any table's columns. */
  default void commitRows(List<CountedStatement> statements) {
    commit(List.of(), statements);
  }

  /**
   * Runs statements on the ledger that belong to no table's load. An engine may commit each on its
   * own, so they must be safe to repeat.
   */
  default void commitRun(List<CountedStatement> statements) {
    commit(List.of(), statements);
  }

  /** Drops a table or a view at once, if it exists. */
  void drop(String name);

  /** Commits ledger statements, and creates a view in place of any table or view with its name. */
  void commitView(String name, String query, List<CountedStatement> statements);

  /** Drops a view that the current load replaces with a table. */
  default void dropView(String name) {
    drop(name);
  }

  /** The SQL that {@link #commit} would run, for display. */
  List<String> explain(List<TableChange> tableChanges, List<CountedStatement> statements);

  /** Ends the attempt. */
  default void end() {}
}
