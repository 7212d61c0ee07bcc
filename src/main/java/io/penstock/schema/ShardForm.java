package io.penstock.schema;

import java.io.Serializable;

/**
 * How a target needs values encoded in its shards, and how large they may be.
 *
 * @param maxRowBytes of a row as it is encoded, and of an Avro block
 * @param maxValueBytes of a text as it is encoded
 * @param takesNul whether text may hold the character U+0000
 */
public record ShardForm(Spelling spelling, int maxRowBytes, int maxValueBytes, boolean takesNul)
    implements Serializable {
  private static final int MAX_ROW_BYTES = 64 << 20;
  public static final ShardForm STANDARD = typed(MAX_ROW_BYTES);

  /** What stands before each text under {@link Spelling#MARKED_TEXT}. */
  public static final char MARK = '=';

  /** How values are written. */
  public enum Spelling {
    /** In Avro's standard logical types. */
    TYPED,
    /**
     * As canonical text, but for truth values and integers, so that a loader has nothing to guess.
     */
    TEXT,
    /** Also with a {@link #MARK} before text and JSON, so that a loader takes none for NULL. */
    MARKED_TEXT
  }

  public static ShardForm typed(int maxRowBytes) {
    return new ShardForm(Spelling.TYPED, maxRowBytes, maxRowBytes, true);
  }

  public ShardForm withoutNul() {
    return new ShardForm(spelling, maxRowBytes, maxValueBytes, false);
  }

  /** Whether the values of a type are Avro strings in the place of their own type. */
  public boolean spells(Type type) {
    return spelling != Spelling.TYPED && !type.isInteger() && !type.equals(Type.BOOLEAN);
  }

  public boolean marks(Type type) {
    return spelling == Spelling.MARKED_TEXT && (type.equals(Type.TEXT) || type.equals(Type.JSON));
  }
}
