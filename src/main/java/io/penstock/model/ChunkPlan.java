package io.penstock.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The chunks that a source will read. This part of a {@link Plan} is saved in staging, so that a
 * later run can resume it.
 *
 * @param position the stream's position once these chunks are loaded
 * @param fingerprint the source's fingerprint when this was planned
 * @param compared how the sums of its key ranges compared with the target's, once that is known
 */
public record ChunkPlan(
    List<Chunk> chunks,
    @Nullable Position position,
    @Nullable Fingerprint fingerprint,
    Reconciliation reconciliation,
    List<Notice> notices,
    @JsonInclude(JsonInclude.Include.NON_NULL) KeyRanges.@Nullable Outcome compared)
    implements Serializable {

  /** A plan saved by release 0.1.0 has only chunks and a position. */
  public ChunkPlan {
    reconciliation = requireNonNullElse(reconciliation, Reconciliation.NONE);
    notices = requireNonNullElse(notices, List.of());
  }

  public ChunkPlan(List<Chunk> chunks, @Nullable Position position) {
    this(chunks, position, null, Reconciliation.NONE, List.of(), null);
  }

  /** Appends chunks, numbering them after the existing ones. */
  public ChunkPlan plusChunks(List<Chunk> more, Chunk.Role role) {
    List<Chunk> all = new ArrayList<>(chunks);
    more.forEach(chunk -> all.add(chunk.renumbered(all.size(), role)));
    return withChunks(all);
  }

  public ChunkPlan withChunks(List<Chunk> others) {
    return new ChunkPlan(others, position, fingerprint, reconciliation, notices, compared);
  }

  public ChunkPlan withPosition(@Nullable Position other) {
    return new ChunkPlan(chunks, other, fingerprint, reconciliation, notices, compared);
  }

  public ChunkPlan withFingerprint(@Nullable Fingerprint other) {
    return new ChunkPlan(chunks, position, other, reconciliation, notices, compared);
  }

  public ChunkPlan withReconciliation(Reconciliation other) {
    return new ChunkPlan(chunks, position, fingerprint, other, notices, compared);
  }

  /** Sets or clears {@link Reconciliation.Trait#LISTS_KEYS}. */
  public ChunkPlan listingKeys(boolean lists) {
    return withReconciliation(reconciliation.with(Reconciliation.Trait.LISTS_KEYS, lists));
  }

  /** Appends notices. */
  public ChunkPlan withNotices(List<Notice> more) {
    List<Notice> all = Stream.concat(notices.stream(), more.stream()).distinct().toList();
    return new ChunkPlan(chunks, position, fingerprint, reconciliation, all, compared);
  }

  public ChunkPlan withoutNotices(Predicate<Notice> outdated) {
    return new ChunkPlan(
        chunks,
        position,
        fingerprint,
        reconciliation,
        notices.stream().filter(outdated.negate()).toList(),
        compared);
  }

  /**
   * Whether the table must equal the whole source afterwards, though only written rows are read.
   */
  public boolean mirrorsSource() {
    return fingerprint != null && fingerprint.loadedWith() != null;
  }

  /** The key ranges whose sums have yet to be compared with the target's. */
  public Optional<KeyRanges> rangesToCompare() {
    return compared != null
        ? Optional.empty()
        : chunks.stream().map(Chunk::keyRanges).filter(Objects::nonNull).findAny();
  }

  public ChunkPlan withCompared(KeyRanges.Outcome outcome) {
    return new ChunkPlan(chunks, position, fingerprint, reconciliation, notices, outcome);
  }

  /** The plan that reads every range in place of comparing their sums. */
  public ChunkPlan withoutSums() {
    return rangesToCompare()
        .map(
            ranges ->
                withChunks(
                    chunks.stream()
                        .map(
                            chunk ->
                                chunk.role() == Chunk.Role.SUMS
                                    ? chunk.withKeyRanges(ranges.role(), null)
                                    : chunk)
                        .toList()))
        .orElse(this);
  }
}
