package io.penstock.staging.parquet;

import io.penstock.schema.Column;
import io.penstock.schema.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;

/**
 * A column, or a part of one, with its field id. Readers of a lake match a file's columns to the
 * table's by these ids.
 *
 * @param members one for each of the type's members
 */
public record NumberedField(int id, String name, Type type, List<NumberedField> members) {
  /** Numbers columns as Iceberg does for a new table: each level before the levels inside it. */
  public static List<NumberedField> number(List<Column> columns) {
    return number(columns, new AtomicInteger()::incrementAndGet);
  }

  public static List<NumberedField> number(List<Column> columns, IntSupplier ids) {
    List<Integer> own = columns.stream().map(column -> ids.getAsInt()).toList();
    List<NumberedField> fields = new ArrayList<>();
    for (Column column : columns) {
      List<NumberedField> members = number(column.type().members(), ids);
      fields.add(new NumberedField(own.get(fields.size()), column.name(), column.type(), members));
    }
    return fields;
  }

  public Column column() {
    return new Column(name, type);
  }

  public static List<Column> columns(List<NumberedField> fields) {
    return fields.stream().map(NumberedField::column).toList();
  }

  public static Optional<NumberedField> named(List<NumberedField> fields, String name) {
    return fields.stream().filter(field -> field.name().equalsIgnoreCase(name)).findAny();
  }
}
