package io.penstock.connector.lake;

import java.util.List;

/**
 * A data file of a table.
 *
 * @param partition equal for the files of one partition
 * @param deleteFiles Parquet files with the {@code file_path} and {@code pos} of deleted rows
 */
public record LakeFile(
    String location,
    long rows,
    long bytes,
    String partition,
    List<String> deleteFiles,
    long deletedRows) {
  public static final long UNKNOWN = -1;
}
