package io.penstock.schema;

import java.io.Serializable;
import java.util.Map;

/**
 * What a target can hold.
 *
 * @param maxDecimalDigits {@link #ANY_DIGITS} if it has decimals with no declared size too
 * @param edgeTimes whether it has {@code infinity}, {@code -infinity} and {@code 24:00:00}
 * @param maxDigitsEachSide of a decimal's point
 * @param fourDigitYears whether its calendar is only the years 1 to 9999
 * @param substitutes what holds the values of each type that it lacks
 */
public record Capabilities(
    int maxDecimalDigits,
    int maxNameBytes,
    boolean edgeTimes,
    int maxDigitsEachSide,
    boolean fourDigitYears,
    Map<Type, Type> substitutes,
    ShardForm shards)
    implements Serializable {
  /** The most digits that a decimal can declare, where it need not declare any. */
  public static final int ANY_DIGITS = 1000;

  public Capabilities(int maxDecimalDigits, int maxNameBytes, boolean edgeTimes) {
    this(
        maxDecimalDigits,
        maxNameBytes,
        edgeTimes,
        maxDecimalDigits,
        false,
        Map.of(),
        ShardForm.STANDARD);
  }

  /** The type itself, or text where the target would have to round it. */
  public Type fit(Type type) {
    boolean fits =
        type.kind() == Type.Kind.DECIMAL
            ? (type.precision() > 0 || maxDecimalDigits == ANY_DIGITS)
                && type.precision() <= maxDecimalDigits
                && Math.max(type.scale(), type.precision() - type.scale()) <= maxDigitsEachSide
            : type.precision() <= Type.MICROS;
    // A decimal with too many digits is still a number where none need be declared.
    Type widest =
        type.kind() == Type.Kind.DECIMAL && maxDecimalDigits == ANY_DIGITS
            ? Type.UNBOUNDED_DECIMAL
            : Type.TEXT;
    return fits ? substitutes.getOrDefault(type, type) : widest;
  }
}
