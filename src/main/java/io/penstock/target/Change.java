package io.penstock.target;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.schema.Column;
import io.penstock.sql.Row;
import io.penstock.sql.SqlSyntax;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A statement of a load's transaction, and the number of rows that it must change.
 *
 * @param isClaim whether another count means that another load came first
 * @param check if the statement is a query that must find no row, what it checks
 */
public record Change(String sql, long rows, boolean isClaim, @Nullable String check) {
  private static final int MAX_SHOWN_CHARS = 300;

  public static Change of(String sql, long rows) {
    return new Change(sql, rows, false, null);
  }

  /** A statement that changes one row, unless another load came first. */
  public static Change claim(String sql) {
    return new Change(sql, 1, true, null);
  }

  static Change check(String query, String what) {
    return new Change(query, 0, false, what);
  }

  /** The failure for a statement that changed another number of rows. */
  public PenstockException mismatch(long changed) {
    return isClaim
        ? new ConflictException("another load moved the head first", null)
        : new PenstockException(
            "the target changed "
                + changed
                + " rows where "
                + rows
                + " were counted, so the load was rolled back. "
                + "Make sure that nothing else writes to the table, then run again.");
  }

  /** Runs a check in the session as it stands, and fails if it finds rows. */
  public void verify(Warehouse warehouse) {
    List<Column> columns = describe(warehouse);
    List<Row> found = warehouse.rows(sql);
    if (!found.isEmpty()) {
      throw offended(
          found.stream()
              .map(
                  row ->
                      IntStream.range(0, columns.size())
                          .mapToObj(
                              i ->
                                  columns.get(i).name()
                                      + "="
                                      + requireNonNullElse(row.orNull(i), "NULL"))
                          .collect(joining(", ", "(", ")")))
              .toList());
    }
  }

  /** The columns of what a check finds. Fails if the engine refuses its query. */
  @CanIgnoreReturnValue
  List<Column> describe(Warehouse warehouse) {
    try {
      return warehouse.describe(sql);
    } catch (TransientException | ConflictException e) {
      throw e;
    } catch (PenstockException e) {
      throw new PenstockException("in " + check + ", " + e.getMessage(), e);
    }
  }

  /** The failure of a check that found these rows. */
  public PenstockException offended(List<String> found) {
    return new PenstockException(
        check
            + " fails, so the table is as it was. Mend the rows or the descriptor. It found: "
            + SqlSyntax.list(found, row -> StringUtils.abbreviate(row, MAX_SHOWN_CHARS)));
  }
}
