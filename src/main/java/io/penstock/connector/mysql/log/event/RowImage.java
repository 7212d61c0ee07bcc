package io.penstock.connector.mysql.log.event;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/** Where each column's value lies in a row event. One object serves for all rows of an event. */
public final class RowImage {
  private static final int NULL = -1;
  private static final int ABSENT = -2;

  private final byte[] bytes;
  private final StoredType[] types;
  private final int[] present;
  private final int[] starts;
  private final int[] lengths;

  /** The JSON columns that hold edits of their old value, in place of a new one. */
  private final BitSet edited = new BitSet(0);

  RowImage(byte[] bytes, StoredType[] types, BitSet columns) {
    this.bytes = bytes;
    this.types = types;
    present = new int[columns.cardinality()];
    for (int i = 0, column = -1; i < present.length; i++) {
      column = columns.nextSetBit(column + 1);
      present[i] = column;
    }
    starts = new int[types.length];
    lengths = new int[types.length];
    Arrays.fill(starts, ABSENT);
  }

  void read(EventBytes rows) {
    int nulls = rows.skip((present.length + 7) / 8);
    for (int i = 0; i < present.length; i++) {
      int column = present[i];
      if ((bytes[nulls + (i >> 3)] >> (i & 7) & 1) != 0) {
        starts[column] = NULL;
      } else {
        StoredType type = types[column];
        int length = type.hasLength() ? (int) rows.next(type.size()) : type.size();
        starts[column] = rows.skip(length);
        lengths[column] = length;
      }
    }
  }

  /** In a partial update, options come before the new row, and then a bit for each JSON column. */
  void readEditMarks(EventBytes rows) {
    edited.clear();
    if ((rows.nextPacked() & 1) != 0) {
      int[] json =
          IntStream.range(0, types.length)
              .filter(i -> types[i].kind() == StoredType.Kind.JSON)
              .toArray();
      rows.nextBits(json.length).stream().forEach(bit -> edited.set(json[bit]));
    }
  }

  public byte[] bytes() {
    return bytes;
  }

  /** False if the writer's session had a {@code binlog_row_image} that leaves the column out. */
  public boolean has(int column) {
    return column < starts.length && starts[column] != ABSENT;
  }

  public boolean isNull(int column) {
    return starts[column] == NULL;
  }

  public boolean isEdited(int column) {
    return edited.get(column);
  }

  public int start(int column) {
    return starts[column];
  }

  public int length(int column) {
    return lengths[column];
  }

  /** Whether an update gave the column another value. This is the row after it. */
  public boolean differsFrom(RowImage old, int column) {
    if (!has(column)) {
      return false;
    }
    int own = starts[column];
    int other = old.starts[column];
    return (own < 0 || other < 0)
        ? own != other
        : !Arrays.equals(
            bytes, own, own + lengths[column], bytes, other, other + old.lengths[column]);
  }
}
