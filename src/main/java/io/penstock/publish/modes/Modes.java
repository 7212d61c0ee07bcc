package io.penstock.publish.modes;

import io.penstock.descriptor.Mode;
import io.penstock.model.Plan;
import io.penstock.model.StreamDefinition;
import io.penstock.model.result.RowCounts;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Chooses and applies the mode of a load. */
public final class Modes {
  private Modes() {}

  /**
   * Adds the mode's statements to the draft. {@code account} checks that the counts cover every
   * staged row.
   */
  public static RowCounts apply(LoadDraft draft, UnaryOperator<RowCounts> account) {
    Plan plan = draft.load().plan();
    long replaced = plan.replacesAll() ? draft.table().clear() : 0;
    RowCounts counts = account.apply(applyMode(draft)).plusReplaced(replaced);
    return draft.staged().hasKeyScan() || draft.staged().listsKeys()
        ? counts.plusDeleted(DeletedRows.removeUnscanned(draft))
        : counts;
  }

  private static RowCounts applyMode(LoadDraft draft) {
    StreamDefinition stream = draft.stream();
    if (draft.staged().insertsAllRows()) {
      draft
          .staged()
          .directInsert()
          .ifPresentOrElse(
              draft::add,
              () -> draft.table().insert(draft.staged().rows(), draft.load().rowsStaged()));
      return RowCounts.inserted(draft.load().rowsStaged());
    }
    if (!stream.replaceBy().isEmpty() && stream.mode() != Mode.MERGE) {
      return new ReplaceByMode(draft).apply();
    }
    if (!stream.isKeyed()) {
      return new KeylessAppendMode(draft).apply();
    }
    Supplier<RowCounts> mode =
        stream.mode() == Mode.HISTORY ? new HistoryMode(draft)::apply : new MergeMode(draft)::apply;
    return stream.replaceBy().isEmpty() ? draft.withinKeysOfLoad(mode) : mode.get();
  }
}
