package io.penstock.connector.mysql.log.event;

import com.google.common.base.Strings;

/** A byte in one server's binary log. Its files are named like {@code binlog.000042}. */
public record BinlogPlace(String prefix, long number, long offset)
    implements Comparable<BinlogPlace> {
  /** Each file begins with four magic bytes. */
  public static final long FIRST_EVENT = 4;

  public static BinlogPlace of(String file, long offset) {
    int dot = file.lastIndexOf('.');
    return new BinlogPlace(file.substring(0, dot), Long.parseLong(file.substring(dot + 1)), offset);
  }

  public String file() {
    return prefix + "." + Strings.padStart(Long.toString(number), 6, '0');
  }

  public BinlogPlace at(long otherOffset) {
    return new BinlogPlace(prefix, number, otherOffset);
  }

  public boolean isBefore(BinlogPlace other) {
    return compareTo(other) < 0;
  }

  @Override
  public int compareTo(BinlogPlace other) {
    return number != other.number
        ? Long.compare(number, other.number)
        : Long.compare(offset, other.offset);
  }

  @Override
  public String toString() {
    return file() + ":" + offset;
  }
}
