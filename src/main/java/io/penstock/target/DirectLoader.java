package io.penstock.target;

import io.penstock.model.Shard;
import io.penstock.schema.Column;
import io.penstock.staging.Storage;
import java.util.List;
import java.util.Optional;

/** A warehouse that can take shards straight into a table, within a load's transaction. */
public interface DirectLoader {
  /**
   * The change that adds the shards' rows to a table that has none by then, if this table can take
   * them so. It holds until {@link Warehouse#dropScratch}.
   */
  Optional<Change> fill(String table, Storage staging, List<Shard> shards, List<Column> columns);
}
