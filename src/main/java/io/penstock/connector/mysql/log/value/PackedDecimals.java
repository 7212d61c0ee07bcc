package io.penstock.connector.mysql.log.value;

import com.google.common.collect.Streams;
import io.penstock.connector.mysql.log.event.EventBytes;
import io.penstock.connector.mysql.log.event.StoredType;
import io.penstock.schema.Numbers;
import io.penstock.schema.ValueWriter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.stream.IntStream;

/**
 * MySQL's decimals: big-endian groups of nine digits on each side of the point, with shorter groups
 * at the outer ends. The first bit is set if it is positive, and otherwise all bits are flipped.
 */
final class PackedDecimals implements ValueDecoder {
  private static final int GROUP_DIGITS = 9;

  private final int[] groups;
  private final int precision;
  private final int scale;

  PackedDecimals(StoredType type) {
    precision = type.precision();
    scale = type.scale();
    int whole = precision - scale;
    IntStream full =
        IntStream.range(0, whole / GROUP_DIGITS + scale / GROUP_DIGITS).map(i -> GROUP_DIGITS);
    groups =
        Streams.concat(IntStream.of(whole % GROUP_DIGITS), full, IntStream.of(scale % GROUP_DIGITS))
            .filter(digits -> digits > 0)
            .toArray();
  }

  @Override
  public void write(byte[] bytes, int start, int length, ValueWriter out) {
    if (precision > Numbers.LONG_DIGITS) {
      out.writeDecimal(read(bytes, start));
      return;
    }
    long unscaled = 0;
    int at = start;
    for (int digits : groups) {
      int size = StoredType.bytesOf(digits);
      unscaled = unscaled * Numbers.powerOfTen(digits) + group(bytes, start, at, size);
      at += size;
    }
    out.writeDecimal(bytes[start] < 0 ? unscaled : -unscaled, scale);
  }

  BigDecimal read(byte[] bytes, int start) {
    BigInteger unscaled = BigInteger.ZERO;
    int at = start;
    for (int digits : groups) {
      int size = StoredType.bytesOf(digits);
      unscaled =
          unscaled
              .multiply(BigInteger.valueOf(Numbers.powerOfTen(digits)))
              .add(BigInteger.valueOf(group(bytes, start, at, size)));
      at += size;
    }
    return new BigDecimal(bytes[start] < 0 ? unscaled : unscaled.negate(), scale);
  }

  private static long group(byte[] bytes, int start, int at, int size) {
    int bits = size * Byte.SIZE;
    long value = EventBytes.bigEndian(bytes, at, size) ^ (at == start ? 1L << (bits - 1) : 0);
    return bytes[start] < 0 ? value : value ^ ((1L << bits) - 1);
  }
}
