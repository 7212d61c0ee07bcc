package io.penstock.model;

import io.penstock.schema.Type;
import java.io.Serializable;

/**
 * A column as its source declares it.
 *
 * @param declared the source's own name for the type, in lower case
 * @param large whether single values may run to megabytes
 */
public record SourceColumn(String name, Type type, String declared, boolean large)
    implements Serializable {
  /**
   * Declares a column that the product adds to a source's own, such as the name of a row's file.
   */
  public static final String METADATA = "metadata";

  /** Declares an added column that says only in which order the source's rows came about. */
  public static final String ORDER = "row order";

  /** Declares a column that the target adds, and that no shard holds. */
  public static final String COMPUTED = "computed";

  /** Whether the product adds it to the source's own. */
  public boolean isAdded() {
    return declared.equals(COMPUTED) || declared.equals(METADATA) || declared.equals(ORDER);
  }

  public SourceColumn as(Type other) {
    return new SourceColumn(name, other, declared, large);
  }
}
