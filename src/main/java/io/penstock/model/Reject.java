package io.penstock.model;

import io.penstock.PenstockException;
import io.penstock.descriptor.Allowance;
import io.penstock.schema.Column;
import io.penstock.schema.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row that was set aside.
 *
 * @param column null for a malformed row
 * @param raw the row as a JSON object of texts; null for a masked stream
 * @param digest recognises the same row when an overlap is read again
 */
public record Reject(
    int chunk, @Nullable String column, String reason, @Nullable String raw, String digest) {
  public static final List<Column> COLUMNS =
      List.of(
          new Column("chunk", Type.INT),
          new Column("column_name", Type.TEXT),
          new Column("reason", Type.TEXT),
          new Column("raw", Type.TEXT),
          new Column("digest", Type.TEXT));

  /** Ends the reason of a row that could not be split into columns. */
  public static final String MALFORMED = ", so the row is malformed";

  /** Stands in the reason of a malformed message, which nobody can mend. */
  public static final String OF_TOPIC = " of topic ";

  private static final String NULL_KEY = "the value is NULL, which a key cannot be";

  /** A malformed row travels in the place of some column, which is not to blame. */
  public Reject {
    column = reason.endsWith(MALFORMED) ? null : column;
  }

  /** The failure of a stream that is past its {@code max_rejects}. */
  public static PenstockException tooMany(
      Allowance allowed, @Nullable String column, String reason) {
    return new PenstockException(
        (allowed.isNone()
                ? ""
                : "more rows were rejected than `max_rejects: " + allowed + "` allows; ")
            + (column == null ? "" : "in column " + column + ", ")
            + reason
            + ". "
            + remedy(column, reason)
            + ", or "
            + (allowed.isNone() ? "set such rows aside with" : "raise")
            + " `max_rejects`.");
  }

  private static String remedy(@Nullable String column, String reason) {
    if (column == null) {
      return reason.contains(OF_TOPIC) ? "Check the stream's `format`" : "Mend the file";
    }
    if (reason.matches("(?s).* larger than the limit of \\d+ \\w+")) {
      return "Shorten the value, leave the column out with `omit: [" + column + "]`";
    }
    if (reason.endsWith("which this target's text cannot")) {
      return "Mend the row, keep the column as bytes with `types: {" + column + ": bytes}`";
    }
    return reason.equals(NULL_KEY)
        ? "Give the row a value there, choose a `key` that every row has"
        : "Mend the row, keep the column as text with `types: {" + column + ": text}`";
  }
}
