package io.penstock.staging.parquet;

import java.util.Arrays;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Statistics;
import org.jspecify.annotations.Nullable;

/** The lowest and the highest value of a column chunk. Readers skip data by them. */
final class ChunkBounds {
  /** Longer values would bloat the footer, so their chunk gets no bounds. */
  private static final int MAX_BYTES = 1024;

  private final SchemaElement column;
  private long low = Long.MAX_VALUE;
  private long high = Long.MIN_VALUE;
  private double lowReal = Double.POSITIVE_INFINITY;
  private double highReal = Double.NEGATIVE_INFINITY;
  private byte @Nullable [] lowBytes;
  private byte @Nullable [] highBytes;

  ChunkBounds(SchemaElement column) {
    this.column = column;
  }

  /** Takes plain-encoded values, with one byte for each boolean. */
  void include(PageBuffer values) {
    switch (column.getType()) {
      case BOOLEAN -> includeBooleans(values.bytes, values.size);
      case INT32 -> includeInts(values.bytes, values.size);
      case INT64 -> includeLongs(values.bytes, values.size);
      case FLOAT, DOUBLE -> includeReals(values.bytes, values.size);
      default -> includeBytes(values.bytes, values.size);
    }
  }

  private void includeBooleans(byte[] bytes, int size) {
    for (int at = 0; at < size; at++) {
      low = Math.min(low, bytes[at]);
      high = Math.max(high, bytes[at]);
    }
  }

  private void includeInts(byte[] bytes, int size) {
    for (int at = 0; at < size; at += Integer.BYTES) {
      int value = PageBuffer.intAt(bytes, at);
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }

  private void includeLongs(byte[] bytes, int size) {
    for (int at = 0; at < size; at += Long.BYTES) {
      long value = PageBuffer.longAt(bytes, at);
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }

  /** One NaN makes both bounds NaN, and then none is written. */
  private void includeReals(byte[] bytes, int size) {
    int width = isFloat() ? Float.BYTES : Double.BYTES;
    for (int at = 0; at < size; at += width) {
      double value =
          width == Float.BYTES
              ? Float.intBitsToFloat(PageBuffer.intAt(bytes, at))
              : Double.longBitsToDouble(PageBuffer.longAt(bytes, at));
      lowReal = Math.min(lowReal, value);
      highReal = Math.max(highReal, value);
    }
  }

  private boolean isFloat() {
    return column.getType() == org.apache.parquet.format.Type.FLOAT;
  }

  private void includeBytes(byte[] bytes, int size) {
    int fixed = column.getType_length();
    boolean isSigned = column.isSetPrecision();
    for (int at = 0; at < size; ) {
      int from = fixed > 0 ? at : at + Integer.BYTES;
      int to = from + (fixed > 0 ? fixed : PageBuffer.intAt(bytes, at));
      if (lowBytes == null || compare(bytes, from, to, lowBytes, isSigned) < 0) {
        lowBytes = Arrays.copyOfRange(bytes, from, to);
      }
      if (highBytes == null || compare(bytes, from, to, highBytes, isSigned) > 0) {
        highBytes = Arrays.copyOfRange(bytes, from, to);
      }
      at = to;
    }
  }

  private static int compare(byte[] bytes, int from, int to, byte[] bound, boolean isSigned) {
    if (from < to && bound.length > 0 && bytes[from] != bound[0]) {
      return isSigned ? bytes[from] - bound[0] : Byte.compareUnsigned(bytes[from], bound[0]);
    }
    return Arrays.compareUnsigned(bytes, from, to, bound, 0, bound.length);
  }

  Statistics toStatistics(long nulls) {
    Statistics statistics = new Statistics().setNull_count(nulls);
    if (low <= high) {
      statistics.setMin_value(plain(low)).setMax_value(plain(high));
    } else if (lowReal <= highReal) {
      // The format wants a zero to be negative as the lowest value, and positive as the highest.
      statistics.setMin_value(plainReal(lowReal == 0 ? -0.0 : lowReal));
      statistics.setMax_value(plainReal(highReal == 0 ? 0.0 : highReal));
    } else if (lowBytes != null
        && highBytes != null
        && Math.max(lowBytes.length, highBytes.length) <= MAX_BYTES) {
      statistics.setMin_value(lowBytes).setMax_value(highBytes);
    }
    return statistics;
  }

  private byte[] plainReal(double value) {
    return plain(isFloat() ? Float.floatToIntBits((float) value) : Double.doubleToLongBits(value));
  }

  private byte[] plain(long value) {
    PageBuffer encoded = new PageBuffer();
    encoded.putLong(value);
    int width =
        switch (column.getType()) {
          case BOOLEAN -> 1;
          case INT32, FLOAT -> Integer.BYTES;
          default -> Long.BYTES;
        };
    return Arrays.copyOf(encoded.bytes, width);
  }
}
