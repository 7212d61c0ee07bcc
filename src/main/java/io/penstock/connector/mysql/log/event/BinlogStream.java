package io.penstock.connector.mysql.log.event;

import com.github.luben.zstd.ZstdInputStream;
import com.google.common.io.ByteStreams;
import com.google.common.io.Closeables;
import com.google.common.util.concurrent.Uninterruptibles;
import io.penstock.TransientException;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.log.UnusableLogException;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * A server's events in order, from a place on. It verifies checksums, follows rotations and unpacks
 * MySQL's compressed transactions.
 */
final class BinlogStream implements AutoCloseable {
  private static final int CHECKSUM_BYTES = 4;
  private static final int ARTIFICIAL = 0x20;
  private static final int ZSTD = 0;

  /** MySQL shows the end of its log a moment before it will send it. */
  private static final int MAX_WAITS = 50;

  private static final Duration WAIT = Duration.ofMillis(20);

  private final SourceSession session;
  private final CRC32 crc = new CRC32();
  private @Nullable BinlogDump dump;
  private @Nullable InputStream unpacked;
  private boolean hasChecksums;
  private BinlogPlace place;
  private long fileCreated;

  BinlogStream(SourceSession source, BinlogPlace from) {
    session = source.newSession();
    place = from;
  }

  /** Where the last event ends. */
  BinlogPlace place() {
    return place;
  }

  /** When the current file was created, in epoch seconds; 0 before its first event. */
  long fileCreated() {
    return fileCreated;
  }

  /** Whether all events before this place, and the first of its file, have been returned. */
  boolean hasReached(BinlogPlace end) {
    return unpacked == null && fileCreated != 0 && !place.isBefore(end);
  }

  /** The caller knows that there is another event. */
  BinlogEvent next() {
    try {
      if (unpacked == null) {
        BinlogEvent event = receive();
        if (event.type != BinlogEvent.COMPRESSED_TRANSACTION) {
          return event;
        }
        unpacked = unpack(event.body());
      }
      return nextUnpacked(unpacked);
    } catch (IOException e) {
      throw new UnusableLogException("its log has a compressed transaction that is damaged", e);
    }
  }

  private BinlogEvent receive() {
    byte[] packet = nextPacket();
    boolean isFormat = packet[5] == BinlogEvent.FORMAT_DESCRIPTION;
    if (isFormat) {
      hasChecksums = packet[packet.length - CHECKSUM_BYTES - 1] == 1;
    }
    int end = packet.length - (hasChecksums ? CHECKSUM_BYTES : 0);
    BinlogEvent event = new BinlogEvent(packet, 1, end);
    // The server edits a file's first events as it sends them.
    boolean isFileHeader = isFormat || event.type == BinlogEvent.START_ENCRYPTION;
    if (hasChecksums && !isFileHeader) {
      crc.reset();
      crc.update(packet, 1, end - 1);
      if (crc.getValue() != EventBytes.littleEndian(packet, end, CHECKSUM_BYTES)) {
        throw new UnusableLogException("its log is damaged at " + place, null);
      }
    }
    if (event.type == BinlogEvent.ROTATE) {
      EventBytes body = event.body();
      long offset = body.next(8);
      place = BinlogPlace.of(body.nextText(body.remaining()), offset);
      fileCreated = 0;
    } else if (isFileHeader) {
      place = place.at(Math.max(place.offset(), event.endOffset));
      fileCreated = isFormat ? Math.max(1, event.seconds) : fileCreated;
    } else if ((event.flags & ARTIFICIAL) == 0) {
      // The server leaves some events out, and offsets wrap around at 4 GB.
      long step =
          event.endOffset == 0 ? event.length : (event.endOffset - place.offset()) & 0xFFFFFFFFL;
      place = place.at(place.offset() + step);
    }
    return event;
  }

  private byte[] nextPacket() {
    for (int waits = 0; waits < MAX_WAITS; waits++) {
      byte[] packet =
          session
              .call(
                  connection -> {
                    if (dump == null) {
                      dump = BinlogDump.start(connection, place.file(), place.offset());
                      hasChecksums = false;
                    }
                    return Optional.ofNullable(dump.next());
                  })
              .orElse(null);
      if (packet != null) {
        return packet;
      }
      session.abort();
      dump = null;
      Uninterruptibles.sleepUninterruptibly(WAIT);
    }
    throw new TransientException(
        "the server's binary log ended early, at " + place + ". Run again.", null);
  }

  /** The body has fields of a type, a length and a value, up to type 0, and then the events. */
  private static InputStream unpack(EventBytes body) throws IOException {
    int algorithm = ZSTD;
    for (int field = body.nextPacked(); field != 0; field = body.nextPacked()) {
      int length = body.nextPacked();
      if (field == 2) {
        algorithm = body.nextPacked();
      } else {
        body.skip(length);
      }
    }
    InputStream events = new ByteArrayInputStream(body.array(), body.position(), body.remaining());
    return new BufferedInputStream(algorithm == ZSTD ? new ZstdInputStream(events) : events);
  }

  private BinlogEvent nextUnpacked(InputStream events) throws IOException {
    byte[] header = new byte[BinlogEvent.HEADER_BYTES];
    ByteStreams.readFully(events, header);
    byte[] whole = Arrays.copyOf(header, (int) new BinlogEvent(header, 0, header.length).length);
    ByteStreams.readFully(events, whole, header.length, whole.length - header.length);
    events.mark(1);
    if (events.read() < 0) {
      events.close();
      unpacked = null;
    } else {
      events.reset();
    }
    return new BinlogEvent(whole, 0, whole.length);
  }

  /** A clean close would first wait for everything that the server is still sending. */
  @Override
  public void close() {
    session.abort();
    Closeables.closeQuietly(unpacked);
  }
}
