package io.penstock.connector.jdbc.log;

import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.model.Notice;
import io.penstock.model.ReadResult;
import io.penstock.spi.log.LogChunkSink;
import java.util.List;
import java.util.concurrent.Semaphore;

/** Tracks one stream through a pass over the log, which it shares with other streams. */
public final class ChangeEventSink {
  private final LogChunkSink sink;
  private final Semaphore openStreams;
  private long rows;
  private boolean hasPermit;

  /** Whether the stream has finished, failed, or been deferred to another pass. */
  private boolean isDone;

  /** The stream holds one permit of {@code openStreams} from its first row to its end. */
  public ChangeEventSink(LogChunkSink sink, Semaphore openStreams) {
    this.sink = sink;
    this.openStreams = openStreams;
  }

  /** Runs the action unless the stream is done. A permanent error fails this stream only. */
  public void run(Runnable action) {
    try {
      if (!isDone) {
        action.run();
      }
    } catch (TransientException e) {
      throw e;
    } catch (UnusableLogException e) {
      abandon(String.valueOf(e.getMessage()));
    } catch (PenstockException e) {
      isDone = true;
      sink.fail(e);
    }
  }

  /** Gives up on the log, so that the stream is planned again and reconciled. */
  public void abandon(String cause) {
    run(() -> finish(ReadResult.outdated(rows, cause)));
  }

  /** Whether rows may be written. If too many streams are open, this one is deferred. */
  public boolean tryOpen() {
    hasPermit = hasPermit || openStreams.tryAcquire();
    isDone |= !hasPermit;
    return hasPermit;
  }

  /** Discards the rows so far. The stream is read again in another pass. */
  public void defer() {
    isDone = true;
  }

  public boolean isDone() {
    return isDone;
  }

  public void countRow() {
    rows++;
  }

  public void finish() {
    finish(ReadResult.of(rows));
  }

  /** The mark is for {@link ChangeLog.Reader#finalPosition}. */
  public void finish(String mark, List<Notice> notices) {
    finish(ReadResult.of(rows).withMarkAndResponses(mark, null).withNotices(notices));
  }

  private void finish(ReadResult result) {
    sink.end(result);
    isDone = true;
    openStreams.release(hasPermit ? 1 : 0);
  }
}
