package io.penstock.connector.mysql.log.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteStreams;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.connector.jdbc.log.UnusableLogException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

/**
 * Reads the fields of an event in order. Numbers are little-endian unless a name says otherwise.
 */
public final class EventBytes {
  private final byte[] bytes;
  private final int end;
  private int at;

  public EventBytes(byte[] bytes, int start, int end) {
    this.bytes = bytes;
    this.end = end;
    at = start;
  }

  public static long littleEndian(byte[] bytes, int start, int length) {
    long value = 0;
    for (int i = start + length - 1; i >= start; i--) {
      value = value << 8 | (bytes[i] & 0xFF);
    }
    return value;
  }

  public static long bigEndian(byte[] bytes, int start, int length) {
    long value = 0;
    for (int i = start; i < start + length; i++) {
      value = value << 8 | (bytes[i] & 0xFF);
    }
    return value;
  }

  /** Unpacks one of MariaDB's compressed events or values: a header, a length, and zlib's data. */
  public static byte[] inflated(byte[] bytes, int start, int end, boolean hasZlibHeader) {
    int lengthBytes = bytes[start] & 7;
    int data = start + 1 + lengthBytes;
    int length = Math.toIntExact(bigEndian(bytes, start + 1, lengthBytes));
    Inflater inflater = new Inflater(!hasZlibHeader);
    try (InputStream in =
        new InflaterInputStream(new ByteArrayInputStream(bytes, data, end - data), inflater)) {
      byte[] plain = new byte[length];
      ByteStreams.readFully(in, plain);
      return plain;
    } catch (IOException e) {
      throw new UnusableLogException("its log has compressed data that is damaged", e);
    } finally {
      inflater.end();
    }
  }

  public byte[] array() {
    return bytes;
  }

  public int position() {
    return at;
  }

  public int remaining() {
    return end - at;
  }

  /** Returns where the skipped bytes start. */
  @CanIgnoreReturnValue
  public int skip(int length) {
    if (length < 0 || length > end - at) {
      throw new UnusableLogException("its log has an event that ends too early", null);
    }
    at += length;
    return at - length;
  }

  public int nextByte() {
    return bytes[skip(1)] & 0xFF;
  }

  public long next(int length) {
    return littleEndian(bytes, skip(length), length);
  }

  /** The client protocol's integer of one to nine bytes. */
  public int nextPacked() {
    int first = nextByte();
    return (int)
        switch (first) {
          case 0xFC -> next(2);
          case 0xFD -> next(3);
          case 0xFE -> next(8);
          default -> first;
        };
  }

  public String nextText(int length) {
    return new String(bytes, skip(length), length, UTF_8);
  }

  /** A bitmap, whose bit 0 is the lowest of its first byte. */
  BitSet nextBits(int count) {
    int length = (count + 7) / 8;
    return BitSet.valueOf(ByteBuffer.wrap(bytes, skip(length), length)).get(0, count);
  }

  /** The rest of a compressed event of MariaDB, unpacked. */
  EventBytes inflateRest() {
    byte[] plain = inflated(bytes, at, end, true);
    return new EventBytes(plain, 0, plain.length);
  }

  EventBytes rest() {
    return new EventBytes(bytes, at, end);
  }

  byte[] copyOfRest() {
    return Arrays.copyOfRange(bytes, at, end);
  }
}
