package io.penstock.staging.parquet;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growing array of bytes, with Parquet's little-endian numbers and run-length encoding. */
final class PageBuffer {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** Values are bit-packed in groups of this many. */
  private static final int GROUP = 8;

  byte[] bytes = new byte[256];
  int size;

  static int intAt(byte[] bytes, int offset) {
    return (int) INT.get(bytes, offset);
  }

  static long longAt(byte[] bytes, int offset) {
    return (long) LONG.get(bytes, offset);
  }

  void reserve(int more) {
    if (more > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, Math.max(size + more, size + size / 2));
    }
  }

  void putByte(int value) {
    reserve(1);
    bytes[size++] = (byte) value;
  }

  void putInt(int value) {
    reserve(Integer.BYTES);
    INT.set(bytes, size, value);
    size += Integer.BYTES;
  }

  void putLong(long value) {
    reserve(Long.BYTES);
    LONG.set(bytes, size, value);
    size += Long.BYTES;
  }

  void put(byte[] from, int offset, int length) {
    reserve(length);
    System.arraycopy(from, offset, bytes, size, length);
    size += length;
  }

  /** Writes repetition or definition levels, after their length. */
  void putLevels(int[] levels, int count, int highest) {
    int start = size;
    putInt(0);
    putRuns(levels, count, widthOf(highest));
    INT.set(bytes, start, size - start - Integer.BYTES);
  }

  static int widthOf(int highest) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(highest);
  }

  /** Writes one run: a repeated value if all are equal, and bit-packed values otherwise. */
  void putRuns(int[] values, int count, int width) {
    int equal = 1;
    while (equal < count && values[equal] == values[0]) {
      equal++;
    }
    if (equal == count) {
      putVarInt(count << 1);
      for (int shift = 0; shift < width; shift += Byte.SIZE) {
        putByte(values[0] >> shift);
      }
    } else if (count > 0) {
      putVarInt(((count + GROUP - 1) / GROUP) << 1 | 1);
      putPacked(values, count, width);
    }
  }

  /** Packs the values' low bits, and fills the last group with zeros. */
  void putPacked(int[] values, int count, int width) {
    int end = size + (count + GROUP - 1) / GROUP * width;
    reserve(end - size + Long.BYTES);
    byte[] out = bytes;
    int at = size;
    long pending = 0;
    int bits = 0;
    for (int i = 0; i < count; i++) {
      pending |= (long) values[i] << bits;
      bits += width;
      if (bits >= Integer.SIZE) {
        INT.set(out, at, (int) pending);
        at += Integer.BYTES;
        pending >>>= Integer.SIZE;
        bits -= Integer.SIZE;
      }
    }
    for (; at < end; pending >>>= Byte.SIZE) {
      out[at++] = (byte) pending;
    }
    size = end;
  }

  private void putVarInt(int value) {
    int rest = value;
    for (; rest > Byte.MAX_VALUE; rest >>>= 7) {
      putByte(rest | 0x80);
    }
    putByte(rest);
  }
}
