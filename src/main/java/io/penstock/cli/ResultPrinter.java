package io.penstock.cli;

import static java.util.Objects.requireNonNullElse;

import io.penstock.schema.Column;
import io.penstock.sql.Row;
import io.penstock.target.Target;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.Consumer;

/** Prints the rows of a query as a table or as JSON. */
final class ResultPrinter {
  private ResultPrinter() {}

  static void print(PrintWriter out, boolean asJson, Consumer<Target.Results> query) {
    if (asJson) {
      JsonResults results = new JsonResults(out);
      query.accept(results);
      results.finish();
      return;
    }
    TextTable table = new TextTable(out);
    query.accept(
        new Target.Results() {
          @Override
          public void columns(List<Column> columns) {
            columns.forEach(column -> table.column(column.name(), column.type().isNumber()));
          }

          @Override
          public void row(Row row) {
            table.add(
                row.values().stream().map(value -> requireNonNullElse(value, "NULL")).toList());
          }
        });
    table.flush();
  }
}
