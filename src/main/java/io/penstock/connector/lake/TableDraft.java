package io.penstock.connector.lake;

import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.ParquetFooter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A table's next version, until it is committed. */
public interface TableDraft {
  /** A data file that has been written. The partition is that of the draft's partitions. */
  record NewFile(
      String location, long rows, long bytes, @Nullable Integer partition, ParquetFooter footer) {}

  /** A file with the positions of all deleted rows of one data file. */
  record NewDeletes(String location, long rows, long bytes, LakeFile of) {}

  /** What a commit does besides changing files. */
  enum Purpose {
    CHANGES_ROWS,
    /** It also removes the earlier versions, whose files hold rows that must be gone for good. */
    ERASES_ROWS,
    /** It changes no row. */
    COMPACTS
  }

  /** The differences from the version that the draft started from. */
  record Edits(List<NewFile> added, List<LakeFile> removed, List<NewDeletes> deletes) {}

  /** Becomes {@link LakeState#commit}. */
  String id();

  List<NumberedField> fields();

  /** Whether the earlier files can stay in the table, given its new columns and partitions. */
  boolean keepsFiles();

  /** A new location for a file of the table. */
  String newFile(@Nullable Integer partition);

  /** A new location for a file that readers of the table must not see. */
  String newHiddenFile(String extension);

  /**
   * Makes the draft the current version, with the state in the same atomic step.
   *
   * @throws ConflictException if the table has changed in any way since the draft's base
   * @throws TransientException if it is not known whether the commit happened
   */
  void commit(Edits edits, LakeState state, Purpose purpose);

  /** Deletes the draft's files, unless it may have been committed. */
  void discard();
}
