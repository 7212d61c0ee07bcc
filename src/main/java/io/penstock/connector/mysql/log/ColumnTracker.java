package io.penstock.connector.mysql.log;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.statement.TableEffect;
import io.penstock.connector.mysql.log.value.CatalogColumn;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Follows a table's columns through the DDL in a stretch of the log. The statements say only which
 * columns there are. A new or redefined column is assumed to be as the catalog shows it now, and
 * the log is given up if a later statement casts doubt on values that were read that way.
 */
final class ColumnTracker {
  private final LoggedTable now;
  private final Predicate<String> isLoaded;

  /** The columns whose definitions are assumed, and those of them that rows were read with. */
  private final Set<CatalogColumn> assumed = new HashSet<>();

  private final Set<CatalogColumn> reliedOn = new HashSet<>();
  private List<CatalogColumn> columns;

  ColumnTracker(LoggedTable before, LoggedTable now, Predicate<String> isLoaded) {
    this.now = now;
    this.isLoaded = isLoaded;
    columns = before.columns();
  }

  /** The columns for the rows that follow. The list is replaced whenever they change. */
  List<CatalogColumn> columnsForRows() {

    if (reliedOn.size() < assumed.size()) {
      reliedOn.addAll(assumed);
    }
    return columns;
  }

  boolean isAsCatalogShows() {
    return columns.equals(now.columns());
  }

  void replaceTable() {
    columns.forEach(this::giveUp);
    columns = now.columns();
    assumed.addAll(columns);
  }

  /** Returns whether the edit may have changed values that are already loaded. */
  boolean apply(TableEffect.ColumnEdit edit) {
    String from = edit.from();
    String to = edit.to();
    int index = LoggedTable.indexOf(columns, from != null ? from : requireNonNull(to));
    if ((from == null) == (index >= 0)) {
      // It was applied with IF EXISTS or IF NOT EXISTS, or the columns are already the later ones.
      return from != null && isLoaded.test(from);
    }
    List<CatalogColumn> edited = new ArrayList<>(columns);
    CatalogColumn old = from == null ? null : edited.remove(index);
    boolean wasAssumed = old != null && giveUp(old);
    CatalogColumn column = to == null ? null : now.column(to).orElse(CatalogColumn.unknown(to));
    if (column != null) {
      String after = edit.after();
      edited.add(
          after != null
              ? LoggedTable.indexOf(edited, after) + 1
              : old != null ? index : edited.size(),
          column);
      assumed.add(column);
    }
    columns = edited;
    if (old == null || !(isLoaded.test(old.name()) || (to != null && isLoaded.test(to)))) {
      return false;
    }
    // A definition that ends up as it was may have been another one in between.
    return wasAssumed
        || column == null
        || !column.isNamed(old.name())
        || column.equals(old)
        || !column.keepsValuesOf(old);
  }

  /** Returns whether the column's definition was only assumed. */
  @CanIgnoreReturnValue
  private boolean giveUp(CatalogColumn column) {
    if (reliedOn.remove(column) && isLoaded.test(column.name())) {
      throw new UnusableLogException(
          "its log has rows from between two changes of column " + column.name(), null);
    }
    return assumed.remove(column);
  }
}
