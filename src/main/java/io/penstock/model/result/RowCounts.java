package io.penstock.model.result;

import io.penstock.PenstockException;
import java.io.Serializable;

/**
 * What a load did with its staged rows and with the table's rows.
 *
 * @param deleted rows deleted by a change event, or because their key has left the source
 * @param superseded staged rows that were ignored in favour of a newer version
 * @param replaced old rows that a replace removed
 */
public record RowCounts(
    long inserted, long updated, long deleted, long unchanged, long superseded, long replaced)
    implements Serializable {
  public static final RowCounts NONE = new RowCounts(0, 0, 0, 0, 0, 0);

  public static RowCounts inserted(long rows) {
    return new RowCounts(rows, 0, 0, 0, 0, 0);
  }

  /** Fails unless every staged row is accounted for. */
  public RowCounts accountingFor(long staged) {
    if (inserted + updated + deleted + unchanged + superseded != staged) {
      throw new PenstockException(
          "%s rows were staged, but the target accounts for %s. The table may hold a key twice: delete the extra rows with `sql`, or reload with --full-refresh."
              .formatted(staged, inserted + updated + deleted + unchanged + superseded));
    }
    return this;
  }

  public RowCounts plusInserted(long rows) {
    return new RowCounts(inserted + rows, updated, deleted, unchanged, superseded, replaced);
  }

  public RowCounts plusDeleted(long rows) {
    return new RowCounts(inserted, updated, deleted + rows, unchanged, superseded, replaced);
  }

  public RowCounts plusReplaced(long rows) {
    return new RowCounts(inserted, updated, deleted, unchanged, superseded, replaced + rows);
  }
}
