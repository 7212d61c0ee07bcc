package io.penstock.publish.sql;

import io.penstock.descriptor.Mode;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Chunk;
import io.penstock.model.Field;
import io.penstock.model.Load;
import io.penstock.model.Receipt;
import io.penstock.model.Shard;
import io.penstock.model.StreamDefinition;
import io.penstock.model.result.RowCounts;
import io.penstock.publish.engine.Committer;
import io.penstock.publish.modes.ComputedColumns;
import io.penstock.publish.modes.LoadDraft;
import io.penstock.storage.Storage;
import java.util.List;
import java.util.Set;

/**
 * The shards of an append whose keys or cursor values lie outside the table's. None of their rows
 * can be in the table already, so they are added as they are, and only the others are matched.
 */
record NewShards(List<Shard> shards) {
  static final NewShards NONE = new NewShards(List.of());

  static NewShards of(LoadDraft draft, ComputedColumns computation, Storage staging) {
    Load load = draft.load();
    StreamDefinition stream = load.stream();
    if (!(draft.warehouse().committer() instanceof Committer.AppendsFiles engine)
        || stream.mode() != Mode.APPEND
        || stream.isTransform()
        || !load.onlyBringsRows()
        || !computation.isEmpty()
        || !stream.id().scope().isEmpty()
        || !stream.replaceBy().isEmpty()
        || stream.keepsSequences()
        || stream.keepsOldVersions()
        || stream.settings().has(StreamOptions.CHILD_PATHS)
        || !draft.table().columns().equals(Field.targets(stream.fields()))
        || draft.staged().insertsAllRows()
        || !(stream.isKeyed()
            ? draft.staged().isPlainKeyedSet()
            : draft.staged().hasEachRowOnce())) {
      return NONE;
    }
    List<Field> matched =
        stream.isKeyed()
            ? stream.key()
            : stream.cursor().stream().filter(draft.identifyingFields()::contains).toList();
    return new NewShards(
        engine.outside(
            stream.id().table(), Field.targets(matched), staging, load.shards(Chunk.Role.ROWS)));
  }

  /** The load with only the shards that must be matched. */
  Load rest(Load load) {
    Set<Shard> own = Set.copyOf(shards);
    List<Receipt> receipts =
        load.receipts().stream()
            .map(
                receipt ->
                    new Receipt(
                        receipt.chunk(),
                        receipt.reading(),
                        receipt.shards().stream().filter(shard -> !own.contains(shard)).toList(),
                        receipt.rejects(),
                        receipt.attempt(),
                        receipt.reused()))
            .toList();
    return new Load(load.id(), load.runId(), load.plan(), receipts);
  }

  /** Adds the shards to the draft of the rest, and their rows to its counts. */
  RowCounts addTo(LoadDraft draft, Storage staging, RowCounts ofRest) {
    if (shards.isEmpty()) {
      return ofRest;
    }
    draft.add(
        ((Committer.AppendsFiles) draft.warehouse().committer())
            .copyInto(draft.stream().id().table(), staging, shards, draft.table().columns())
            .orElseThrow());
    return ofRest.plusInserted(Shard.totalRows(shards));
  }
}
