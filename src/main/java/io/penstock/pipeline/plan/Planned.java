package io.penstock.pipeline.plan;

import io.penstock.model.Plan;
import io.penstock.model.StreamId;
import io.penstock.model.StreamResult;
import java.io.Serializable;

/** What planning makes of a stream: a plan, or its result already. */
public sealed interface Planned extends Serializable {
  StreamId id();

  /** A stream with chunks to read. */
  record Ready(Candidate candidate, Plan plan) implements Planned {
    @Override
    public StreamId id() {
      return plan.stream().id();
    }
  }

  /** A child, which is planned once its parent has been read. */
  record Waiting(StreamId id, Candidate candidate) implements Planned {}

  /** A stream that failed or is skipped. */
  record Settled(StreamResult result) implements Planned {
    @Override
    public StreamId id() {
      return result.id();
    }
  }
}
