package io.penstock.connector.mysql.log;

import com.google.common.collect.Iterables;
import io.penstock.connector.mysql.log.statement.TableName;
import io.penstock.connector.mysql.log.value.CatalogColumn;
import java.util.List;
import java.util.Optional;

/**
 * What a table's row events must be read with. It is saved with the position, because the catalog
 * shows only the present.
 *
 * @param created changes when the table is altered or created again, even with no logging
 * @param cascades the tables whose changes a foreign key passes on to this one
 */
record LoggedTable(List<CatalogColumn> columns, String created, List<Cascade> cascades) {
  /** A table whose deletes, or whose updates of the columns at these indexes, may cascade. */
  record Cascade(TableName parent, boolean onDelete, List<Integer> onUpdateOf) {}

  Optional<CatalogColumn> column(String name) {
    return columns.stream().filter(column -> column.isNamed(name)).findAny();
  }

  static int indexOf(List<CatalogColumn> columns, String name) {
    return Iterables.indexOf(columns, column -> column.isNamed(name));
  }
}
