package io.penstock.connector.mysql.log.event;

import io.penstock.connector.jdbc.log.UnusableLogException;

/**
 * How a column's values are laid out in row events.
 *
 * @param size the bytes of a value, or of its length if it {@link #hasLength}
 * @param precision a decimal's digits
 * @param scale the fractional digits of a decimal or a time
 */
public record StoredType(Kind kind, int size, boolean hasLength, int precision, int scale) {
  /** The encodings of values. */
  public enum Kind {
    INTEGER,
    FLOAT,
    DOUBLE,
    DECIMAL,
    BIT,
    YEAR,
    DATE,
    TIME,
    DATETIME,
    TIMESTAMP,
    ENUM,
    SET,
    STRING,
    COMPRESSED_STRING,
    JSON,
    /** A type whose values can be skipped, but not read. */
    OTHER
  }

  private static final int ENUM_CODE = 247;
  private static final int SET_CODE = 248;
  private static final int VARCHAR_CODE = 15;
  private static final int DIGITS_PER_GROUP = 9;

  /** Reads the metadata that a table map has for a column with this type code. */
  static StoredType read(int code, EventBytes metadata) {
    return switch (code) {
      case 1 -> fixed(Kind.INTEGER, 1);
      case 2 -> fixed(Kind.INTEGER, 2);
      case 9 -> fixed(Kind.INTEGER, 3);
      case 3 -> fixed(Kind.INTEGER, 4);
      case 8 -> fixed(Kind.INTEGER, 8);
      case 4 -> fixed(Kind.FLOAT, metadata.nextByte());
      case 5 -> fixed(Kind.DOUBLE, metadata.nextByte());
      case 246 -> decimal(metadata.nextByte(), metadata.nextByte());
      case 16 -> fixed(Kind.BIT, Integer.signum(metadata.nextByte()) + metadata.nextByte());
      case 13 -> fixed(Kind.YEAR, 1);
      case 10, 14 -> fixed(Kind.DATE, 3);
      case 17 -> time(Kind.TIMESTAMP, 4, metadata.nextByte());
      case 18 -> time(Kind.DATETIME, 5, metadata.nextByte());
      case 19 -> time(Kind.TIME, 3, metadata.nextByte());
      case VARCHAR_CODE -> varying(Kind.STRING, metadata.next(2) > 255 ? 2 : 1);
      case 141 -> varying(Kind.COMPRESSED_STRING, metadata.next(2) > 255 ? 2 : 1);
      case 140 -> varying(Kind.COMPRESSED_STRING, metadata.nextByte());
      // A vector, a blob and a geometry.
      case 242, 252, 255 -> varying(Kind.STRING, metadata.nextByte());
      case 245 -> varying(Kind.JSON, metadata.nextByte());
      case 254 -> padded(metadata.nextByte(), metadata.nextByte());
      case 20 -> indexedArray(metadata);
      default ->
          throw new UnusableLogException("its log has a column of the unknown type " + code, null);
    };
  }

  private static StoredType fixed(Kind kind, int size) {
    return new StoredType(kind, size, false, 0, 0);
  }

  private static StoredType varying(Kind kind, int lengthSize) {
    return new StoredType(kind, lengthSize, true, 0, 0);
  }

  private static StoredType time(Kind kind, int size, int scale) {
    return new StoredType(kind, size + (scale + 1) / 2, false, 0, scale);
  }

  public static StoredType decimal(int precision, int scale) {
    return new StoredType(
        Kind.DECIMAL, bytesOf(precision - scale) + bytesOf(scale), false, precision, scale);
  }

  /** The bytes that a decimal takes for this many digits on one side of its point. */
  public static int bytesOf(int digits) {
    return digits / DIGITS_PER_GROUP * 4 + (digits % DIGITS_PER_GROUP + 1) / 2;
  }

  /** A CHAR, an enum or a set. A CHAR of over 255 bytes clears bits 4 and 5 of its type code. */
  private static StoredType padded(int code, int size) {
    if (code == ENUM_CODE || code == SET_CODE) {
      return fixed(code == ENUM_CODE ? Kind.ENUM : Kind.SET, size);
    }
    return varying(Kind.STRING, (code & 0x30) == 0x30 ? 1 : 2);
  }

  /** The hidden column behind one of MySQL's multi-valued indexes. */
  private static StoredType indexedArray(EventBytes metadata) {
    metadata.skip(
        switch (metadata.nextByte()) {
          case VARCHAR_CODE -> 3;
          case 246 -> 2;
          case 17, 18, 19 -> 1;
          default -> 0;
        });
    return varying(Kind.OTHER, 4);
  }
}
