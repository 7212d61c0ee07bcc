package io.penstock.model;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Sets;
import java.io.Serializable;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the target that a load repairs changes which the cursor or the log missed. Columns are
 * named as in the source.
 *
 * @param formerNames the earlier name of each renamed column, whose old values are copied to the
 *     new name
 * @param added new columns; filling them in old rows opens no history version
 * @param restated columns whose values may differ even in rows that were not written; includes the
 *     added ones
 * @param departures the range of keys in which rows may have been removed unnoticed, if any
 */
public record Reconciliation(
    Map<String, String> formerNames,
    Set<String> added,
    Set<String> restated,
    Set<Trait> traits,
    @Nullable KeyRange departures)
    implements Serializable {

  /** A load that repairs nothing. */
  public static final Reconciliation NONE =
      new Reconciliation(Map.of(), Set.of(), Set.of(), Set.of(), null);

  /** Properties of the load. */
  public enum Trait {
    /** It reads rows that earlier loads have already loaded. */
    REREADS,
    /** It reads every row. */
    COMPLETE,
    /** Existing rows may have new keys. */
    REKEYED,
    /** The source was restored or refilled, so an old key may now belong to a different row. */
    REPLACED,
    /** Its rows are all that the source has now, so no separate scan of the keys is needed. */
    LISTS_KEYS
  }

  /**
   * The rows whose value in one column of the key is from {@code from}, up to but not including
   * {@code to}. A missing bound leaves that end open.
   */
  public record KeyRange(String column, @Nullable String from, @Nullable String to)
      implements Serializable {
    public static final KeyRange ALL = new KeyRange("", null, null);

    /**
     * Returns the range as a SQL condition, or empty text for all rows. {@code literal} turns a
     * bound into SQL.
     */
    public String condition(String value, UnaryOperator<String> literal) {
      String lower = from == null ? "" : value + " >= " + literal.apply(from);
      return Stream.of(lower, to == null ? "" : value + " < " + literal.apply(to))
          .filter(part -> !part.isEmpty())
          .collect(joining(" AND "));
    }
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }

  Reconciliation with(Trait trait, boolean has) {
    Set<Trait> others =
        has ? Sets.union(traits, Set.of(trait)) : Sets.difference(traits, Set.of(trait));
    return new Reconciliation(
        formerNames, added, restated, Sets.immutableEnumSet(others), departures);
  }

  public boolean restates(Field field) {
    return restated.contains(field.source().name());
  }
}
