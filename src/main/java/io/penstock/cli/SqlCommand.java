package io.penstock.cli;

import static java.util.Objects.requireNonNullElse;

import io.penstock.descriptor.Descriptor;
import io.penstock.pipeline.plan.Connectors;
import io.penstock.schema.Column;
import io.penstock.sql.Row;
import io.penstock.target.Target;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description = "Run a query in a descriptor's target, or in a .duckdb file.",
    footer = "%nExample: penstock sql shop.yaml 'SELECT COUNT(*) FROM orders'")
final class SqlCommand extends BaseCommand {
  @Parameters(index = "0", paramLabel = "FILE", description = "A descriptor or a .duckdb file.")
  private String file = "";

  @Parameters(
      index = "1",
      paramLabel = "QUERY",
      description = "A statement in the target's own SQL.")
  private String query = "";

  @Override
  boolean execute() {
    Descriptor descriptor = Shorthand.isDuckDbFile(file) ? Shorthand.duckDb(file) : read(file);
    try (Target target = Connectors.openTarget(descriptor)) {
      if (printsJson()) {
        JsonResults results = new JsonResults(out());
        target.query(query, results);
        results.finish();
      } else {
        TextTable table = new TextTable(out());
        target.query(query, into(table));
        table.flush();
      }
    }
    return true;
  }

  private static Target.Results into(TextTable table) {
    return new Target.Results() {
      @Override
      public void columns(List<Column> columns) {
        columns.forEach(column -> table.column(column.name(), column.type().isNumber()));
      }

      @Override
      public void row(Row row) {
        table.add(row.values().stream().map(value -> requireNonNullElse(value, "NULL")).toList());
      }
    };
  }
}
