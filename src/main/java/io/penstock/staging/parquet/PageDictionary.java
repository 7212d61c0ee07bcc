package io.penstock.staging.parquet;

import java.util.Arrays;

/** The distinct byte strings of a column chunk, for as long as they are few. */
final class PageDictionary {
  private static final int MAX_ENTRIES = 2048;
  private static final int MAX_BYTES = 256 << 10;
  private static final int SLOT_BITS = 12;
  private static final long MIXER = 0x9E3779B97F4A7C15L;

  /** The entries in Parquet's plain encoding, in which each follows its length. */
  final PageBuffer entries = new PageBuffer();

  /** One more than an entry's index, or 0 for a free slot. */
  private final short[] slots = new short[1 << SLOT_BITS];

  private final int[] offsets = new int[MAX_ENTRIES];
  private int count;

  int count() {
    return count;
  }

  /**
   * Finds the index of each plain-encoded value. If they do not all fit, it returns false and keeps
   * none of them, and must not be called again.
   */
  boolean encode(PageBuffer values, int[] indexes) {
    int countBefore = count;
    int sizeBefore = entries.size;
    values.reserve(Long.BYTES);
    for (int at = 0, i = 0; at < values.size; i++) {
      int length = Integer.BYTES + PageBuffer.intAt(values.bytes, at);
      indexes[i] = indexOf(values.bytes, at, length);
      if (indexes[i] < 0) {
        count = countBefore;
        entries.size = sizeBefore;
        return false;
      }
      at += length;
    }
    return true;
  }

  private int indexOf(byte[] bytes, int from, int length) {
    long hash = 0;
    for (int done = 0; done < length; done += Long.BYTES) {
      int surplus = Math.max(0, Long.BYTES - (length - done));
      hash = (hash + (PageBuffer.longAt(bytes, from + done) << (surplus * Byte.SIZE))) * MIXER;
      hash ^= hash >>> Integer.SIZE;
    }
    int slot = (int) ((hash * MIXER) >>> (Long.SIZE - SLOT_BITS));
    for (; slots[slot] != 0; slot = (slot + 1) % slots.length) {
      int offset = offsets[slots[slot] - 1];
      if (length <= entries.size - offset
          && Arrays.equals(entries.bytes, offset, offset + length, bytes, from, from + length)) {
        return slots[slot] - 1;
      }
    }
    if (count == MAX_ENTRIES || length > MAX_BYTES - entries.size) {
      return -1;
    }
    offsets[count] = entries.size;
    entries.put(bytes, from, length);
    slots[slot] = (short) ++count;
    return count - 1;
  }
}
