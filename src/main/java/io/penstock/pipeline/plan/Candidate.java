package io.penstock.pipeline.plan;

import io.penstock.descriptor.Glob;
import io.penstock.descriptor.Settings;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.SourceObject;
import io.penstock.model.StreamId;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A stream before its columns are known.
 *
 * @param object null for a stream with a query of its own, or one that could not be looked up
 * @param own what its own entry says
 * @param inherited what comes from {@code defaults} and wildcards, and applies where it can
 * @param problem why it cannot be loaded, if that is known already
 */
public record Candidate(
    String sourceId,
    StreamId id,
    @Nullable SourceObject object,
    Settings own,
    Settings inherited,
    @Nullable String problem,
    Kin kin)
    implements Serializable {
  Candidate(
      String sourceId,
      StreamId id,
      @Nullable SourceObject object,
      Settings own,
      Settings inherited,
      @Nullable String problem) {
    this(sourceId, id, object, own, inherited, problem, Kin.NONE);
  }

  Candidate with(Settings newOwn, Settings newInherited, Kin newKin) {
    return new Candidate(sourceId, id, object, newOwn, newInherited, problem, newKin);
  }

  Settings settings() {
    return own.over(inherited);
  }

  boolean isCalled(String pattern) {
    return Glob.matches(pattern, id.table())
        || (object != null && object.matches(pattern))
        || own.find(StreamOptions.FROM).filter(pattern::equalsIgnoreCase).isPresent();
  }

  /** Whether it stands for the unknown tables of a wildcard that failed. */
  boolean isUnlisted() {
    return problem != null && Glob.isPattern(id.table());
  }

  Candidate failing(String reason) {
    return new Candidate(sourceId, id, object, own, inherited, reason, kin);
  }
}
