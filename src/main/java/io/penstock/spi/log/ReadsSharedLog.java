package io.penstock.spi.log;

import io.penstock.descriptor.SourceSpec;
import io.penstock.model.Chunk;
import io.penstock.model.Reconciliation;
import io.penstock.spi.LogSubscriber;
import io.penstock.spi.PlanRequest;
import io.penstock.spi.RetainedLog;
import io.penstock.spi.SourceType;
import java.util.List;

/**
 * A source with one change log for all its tables, such as a database's write-ahead log. Its type
 * must be a {@link Type}.
 */
public interface ReadsSharedLog extends ReadsLog {
  /** The kind of source that opens such a log. */
  interface Type extends SourceType {
    /** Whether {@link #open} returns a {@link ReadsSharedLog} for these settings. */
    boolean retainsLog(SourceSpec spec);
  }

  RetainedLog logRetainedFor(LogSubscriber subscriber);

  /**
   * Reads the {@linkplain Chunk.Cut#LOG log chunks} of several streams in one pass. At most {@code
   * maxOpen} of them may be given rows at once. Leave the others unfinished; they are passed in
   * again.
   */
  void readTogether(List<? extends LogChunkSink> sinks, int maxOpen);

  /**
   * Plans a scan of the keys in a range, to find rows that were removed without an event in the
   * log. The request has the position that the load was planned to reach.
   */
  List<Chunk> planKeys(PlanRequest request, Reconciliation.KeyRange range);
}
