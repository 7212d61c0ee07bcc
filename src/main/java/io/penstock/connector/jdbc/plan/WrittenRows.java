package io.penstock.connector.jdbc.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.penstock.Digests;
import io.penstock.connector.jdbc.dialect.PlanQueries;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.descriptor.Check;
import io.penstock.descriptor.Mode;
import io.penstock.descriptor.StreamOptions;
import io.penstock.descriptor.settings.Option;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.Fingerprint;
import io.penstock.model.StreamDefinition;
import io.penstock.spi.Drift;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Plans a keyed stream with no cursor, on a database that shows which rows were written since a
 * fingerprint.
 */
public record WrittenRows(
    Fingerprinter fingerprinter, PlanQueries queries, StreamDefinition stream) {
  private static final double MOST = 0.9;

  /** Changing these cannot make an unwritten row differ from the table. */
  private static final List<Option<?>> IRRELEVANT =
      List.of(
          StreamOptions.CHUNKS,
          StreamOptions.COMMENTS,
          StreamOptions.MAX_DELETES,
          StreamOptions.MAX_REJECTS,
          StreamOptions.NEEDED_TYPES,
          Check.OPTION);

  /**
   * The value of {@link Fingerprint#loadedWith}. Empty unless each row that is read replaces its
   * key's row on its own.
   */
  public static Optional<String> optionsDigest(StreamDefinition stream, String sourceIdentity) {
    boolean upserts = stream.mode() == Mode.MERGE || stream.mode() == Mode.HISTORY;
    if (!upserts
        || !stream.hasUniqueKey()
        || !stream.cursor().isEmpty()
        || !stream.replaceBy().isEmpty()
        || stream.settings().has(StreamOptions.CHANGES)) {
      return Optional.empty();
    }
    Settings relevant = stream.settings();
    for (Option<?> option : IRRELEVANT) {
      relevant = relevant.without(option);
    }
    return Optional.of(Digests.of(16, relevant.toString(), stream.zone().getId(), sourceIdentity));
  }

  /**
   * A condition true of every row that the table may lack, apart from those of a {@link
   * Divergence}.
   */
  public Optional<String> since(Drift drift) throws SQLException {
    Fingerprint saved = drift.saved();
    String loadedWith = saved == null ? null : saved.loadedWith();
    return loadedWith != null
            && loadedWith.equals(drift.now().loadedWith())
            && SqlRelation.of(queries.sql(), stream).dependsOnRowAlone()
        ? fingerprinter.everyChangeSince(queries, stream, drift)
        : Optional.empty();
  }

  /**
   * The written rows together with those that must be read again.
   *
   * @param counts whether to count them, which scans the table once more
   */
  public RowFilter with(Divergence divergence, String written, boolean counts) throws SQLException {
    RowFilter again = divergence.rowsToReread().orElse(null);
    if (again != null && (again.equals(RowFilter.ALL) || isMostOfTable(again))) {
      return RowFilter.ALL;
    }
    String condition = again == null ? written : "(" + written + " OR " + again.condition() + ")";
    long rows =
        counts
            ? queries.count(SqlRelation.of(queries.sql(), stream).where(condition))
            : again == null ? 0 : requireNonNullElse(again.rows(), 0L);
    return new RowFilter(condition, rows, null, true);
  }

  /** Reading the other rows too costs less than comparing the keys separately. */
  private boolean isMostOfTable(RowFilter some) throws SQLException {
    long rows = requireNonNullElse(some.rows(), 0L);
    return queries
        .metadata()
        .statistics(requireNonNull(stream.object()))
        .filter(table -> table.rows() > 0 && rows > table.rows() * MOST)
        .isPresent();
  }
}
