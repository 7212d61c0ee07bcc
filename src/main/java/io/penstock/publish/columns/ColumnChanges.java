package io.penstock.publish.columns;

import static java.util.stream.Collectors.toSet;

import io.penstock.model.Field;
import io.penstock.model.Head;
import io.penstock.model.Plan;
import io.penstock.model.Reconciliation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How a load changes the values that a table already has.
 *
 * @param formerColumns for each renamed column, the column whose values are copied to it
 * @param retyped the columns that simply take the planned type, because all their values are read
 *     again
 */
public record ColumnChanges(Map<String, String> formerColumns, Set<String> retyped) {

  public static final ColumnChanges NONE = new ColumnChanges(Map.of(), Set.of());

  public static ColumnChanges of(Plan plan, @Nullable Head head) {
    Reconciliation reconciliation = plan.reconciliation();
    Map<String, String> formerColumns = new HashMap<>();
    reconciliation
        .formerNames()
        .forEach(
            (name, former) -> {
              String column = plan.stream().sourceField(name).name();
              String formerColumn = head == null ? null : head.memory().names().get(former);
              if (formerColumn != null && !formerColumn.equalsIgnoreCase(column)) {
                formerColumns.put(column, formerColumn);
              }
            });
    List<Field> fields = plan.stream().fields();
    return new ColumnChanges(
        formerColumns,
        fields.stream().filter(reconciliation::restates).map(Field::name).collect(toSet()));
  }

  /** The column that holds this column's values before the load. */
  String holder(String column) {
    return formerColumns.getOrDefault(column, column);
  }
}
