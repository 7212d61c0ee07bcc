package io.penstock.spi;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import io.penstock.model.Position;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A change log that a source retains for one subscriber until it is released, such as a PostgreSQL
 * replication slot.
 */
public interface RetainedLog {
  /**
   * How much log the source is retaining.
   *
   * @param slot the replication slot, or else the oldest file of the log that is still needed
   * @param lost whether the source has discarded log that the subscriber still needs
   * @param lagSeconds the age of the oldest transaction that is not loaded, if that is known
   * @param purgedInSeconds how soon the source may discard needed log, if it does so by age
   * @param summary all this as a sentence, for {@code status}
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  record Usage(
      String source,
      String slot,
      long bytes,
      boolean lost,
      @Nullable Long lagSeconds,
      @Nullable Long purgedInSeconds,
      @JsonIgnore String summary) {}

  /** Releases the log that none of these positions needs. Positions in other logs are ignored. */
  void release(List<Position> needed);

  /** Empty before the first run. */
  Optional<Usage> usage();

  /**
   * Removes everything that the source keeps for the subscriber, and returns the names of what was
   * removed.
   */
  List<String> drop();
}
