package io.penstock.publish.columns;

import io.penstock.PenstockException;
import io.penstock.descriptor.Mode;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Field;
import io.penstock.model.StreamDefinition;
import io.penstock.publish.engine.ColumnMeasurer;
import io.penstock.publish.engine.Warehouse;
import io.penstock.schema.Type;
import io.penstock.spi.TableColumn;
import java.util.Set;

/** Refuses a change of type that would alter a column's old values, or make them look changed. */
final class ConversionCheck {
  /** The scalars that every engine writes into JSON as the sources do. */
  private static final Set<Type> SPELLED_ALIKE =
      Set.of(Type.BOOLEAN, Type.INT, Type.BIGINT, Type.TEXT, Type.UUID, Type.DATE);

  private ConversionCheck() {}

  static void run(
      Warehouse warehouse,
      StreamDefinition stream,
      String table,
      Field field,
      TableColumn column,
      Type type) {
    Type present = column.type();
    String name = field.source().name();
    if (present == null
        || type.holds(present)
        || stream.settings().map(StreamOptions.TYPES).containsKey(name)) {
      return;
    }
    Type needed = stream.settings().map(StreamOptions.NEEDED_TYPES).get(name);
    if (needed != null
        && needed.kind() == Type.Kind.DECIMAL
        && !ColumnMeasurer.needsOf(warehouse, table, column).fit(needed)) {
      throw new PenstockException(
          "column %s needs the type %s, which does not hold all of its older values. Run again, or set `types: {%s: text}`."
              .formatted(field.name(), type, name));
    }
    boolean isRespelled =
        (present.isNested() || present.equals(Type.INTERVAL))
            && !type.isNested()
            && present.contains(part -> !part.isNested() && !SPELLED_ALIKE.contains(part));
    if (isRespelled && stream.mode() == Mode.HISTORY) {
      throw new PenstockException(
          "column %s must change from %s to %s, which may open a new version of rows that did not change. Accept that with `types: {%s: %s}`."
              .formatted(field.name(), present, type, name, type));
    }
  }
}
