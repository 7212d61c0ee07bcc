package io.penstock.source.jdbc;

import io.penstock.TransientException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyDual;
import org.slf4j.LoggerFactory;

/**
 * The messages of a slot, as they come over a replication connection. The driver's own stream hides
 * the keepalives that tell how far an idle log has been read.
 */
final class LogStream {
  /**
   * Well within the usual wal_sender_timeout. A request for an answer may wait behind much data.
   */
  private static final long ANSWER_NANOS = Duration.ofSeconds(2).toNanos();

  private static final long REST_NANOS = Duration.ofMillis(6).toNanos();
  private static final int MESSAGES_BETWEEN_RESTS = 4096;

  private final CopyDual copy;
  private long answered = System.nanoTime();
  private long received;

  LogStream(Connection replication, String slot, long from) throws SQLException {
    String start =
        "START_REPLICATION SLOT \""
            + slot
            + "\" LOGICAL "
            + LogPosition.text(from)
            + " (proto_version '1', binary 'true', publication_names '"
            + slot
            + "')";
    LoggerFactory.getLogger(LogStream.class).debug("{}", start);
    copy = replication.unwrap(PGConnection.class).getCopyAPI().copyDual(start);
  }

  static boolean isKeepalive(byte[] message) {
    return message[0] == 'k';
  }

  /**
   * The server writes each change by itself, and waking a reader for each costs it as much as
   * decoding does. So the reader of a long backlog rests now and then, and lets some gather.
   */
  byte[] next() throws SQLException {
    if (++received % MESSAGES_BETWEEN_RESTS == 0) {
      LockSupport.parkNanos(REST_NANOS);
    }
    byte[] message = copy.readFromCopy();
    if (message == null) {
      throw new TransientException("the server ended the reading of its log. Run again.", null);
    }
    if ((isKeepalive(message) && message[message.length - 1] != 0)
        || System.nanoTime() - answered > ANSWER_NANOS) {
      answer();
    }
    return message;
  }

  /**
   * A status with three positions, a time and a flag that are all zero, so that it confirms
   * nothing.
   */
  private void answer() throws SQLException {
    byte[] status = new byte[1 + 4 * Long.BYTES + 1];
    status[0] = 'r';
    copy.writeToCopy(status, 0, status.length);
    copy.flushCopy();
    answered = System.nanoTime();
  }
}
