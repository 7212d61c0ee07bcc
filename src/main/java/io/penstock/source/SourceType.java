package io.penstock.source;

import io.penstock.UsageException;
import io.penstock.descriptor.Connector;
import io.penstock.descriptor.Option;
import io.penstock.descriptor.Settings;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.StreamOptions;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A kind of source. Implementations are found by {@link ServiceLoader}. */
public interface SourceType extends Connector {
  /** Connects when first used. */
  Source open(SourceSpec spec, SharedResources shared);

  /** Its stream keys that choose rows, so that a position holds only while they stay the same. */
  default List<Option<?>> filters() {
    return insteadOfFrom().stream().toList();
  }

  /** Whether it can {@linkplain Source#find find} an object without asking anything. */
  default boolean findsByNameAlone() {
    return false;
  }

  /** Whether such a source has a {@link KeptLog}. */
  default boolean keepsLog(SourceSpec spec) {
    return false;
  }

  /** What brings its messages to a streaming pipeline, if it has any. */
  default Optional<Feed> feed(SourceSpec spec) {
    return Optional.empty();
  }

  /** Its key that names a user's jars. Given an empty list, it finds them on the class path. */
  default Optional<Option<List<String>>> jars() {
    return Optional.empty();
  }

  /**
   * The keys of a source that reads what someone typed after {@code copy}, if it is of this kind.
   *
   * @param names the tables or patterns that were asked for; none means all
   */
  default Optional<Map<String, Object>> shorthand(String location, List<String> names) {
    return Optional.empty();
  }

  /** Refuses streams that cannot work, whatever the source holds. */
  default void check(SourceSpec spec) {
    if (spec.streams().stream()
        .flatMap(entry -> entry.over(spec.defaults()).find(StreamOptions.CHUNKS).stream())
        .anyMatch(chunks -> !chunks.values().isEmpty())) {
      throw new UsageException(
          "Source "
              + spec.name()
              + " finds the values of its chunks itself. Remove `values` from `chunks`.");
    }
  }

  /** The stream that one of the source's entries is read for, row by row. Parents form no cycle. */
  default Optional<Parent> parentOf(SourceSpec spec, Settings entry) {
    return Optional.empty();
  }
}
