package io.penstock.connector.mysql.log.statement;

import static java.util.Objects.requireNonNull;

import io.penstock.model.SourceObject;
import java.util.function.UnaryOperator;

/** A table with its database. An empty part stands for any. */
public record TableName(String schema, String table) {
  static final TableName ANY = new TableName("", "");

  public static TableName of(SourceObject object) {
    return new TableName(requireNonNull(object.schema()), object.name());
  }

  public TableName map(UnaryOperator<String> change) {
    return new TableName(change.apply(schema), change.apply(table));
  }

  public boolean includes(TableName other) {
    return (schema.isEmpty() || schema.equals(other.schema))
        && (table.isEmpty() || table.equals(other.table));
  }

  @Override
  public String toString() {
    return schema + "." + table;
  }
}
