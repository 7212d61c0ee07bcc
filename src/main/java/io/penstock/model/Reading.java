package io.penstock.model;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What a source says of a chunk that it has read.
 *
 * @param rows counted by the source, apart from the count of staged rows
 * @param snapshot the view of the data that it shared with other chunks, if any
 * @param proof lets the source tell later whether these rows are still the same
 * @param wanted where a source declares no types, the shape that this chunk would have fitted; null
 *     if the planned one did
 * @param mark what the source needs of it to say how far the whole load has got
 * @param pages the file in staging with what the source received, if it kept that
 */
public record Reading(
    long rows,
    @Nullable String snapshot,
    @Nullable String proof,
    @Nullable Shape wanted,
    @Nullable String mark,
    @Nullable String pages)
    implements Serializable {
  public Reading(
      long rows, @Nullable String snapshot, @Nullable String proof, @Nullable Shape wanted) {
    this(rows, snapshot, proof, wanted, null, null);
  }

  public Reading with(@Nullable String newMark, @Nullable String keptPages) {
    return new Reading(rows, snapshot, proof, wanted, newMark, keptPages);
  }

  public static Reading of(long rows) {
    return new Reading(rows, null, null, null);
  }
}
