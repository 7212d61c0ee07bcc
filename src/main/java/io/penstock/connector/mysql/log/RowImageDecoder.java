package io.penstock.connector.mysql.log;

import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.event.RowImage;
import io.penstock.connector.mysql.log.event.StoredType;
import io.penstock.connector.mysql.log.event.TableMap;
import io.penstock.connector.mysql.log.value.CatalogColumn;
import io.penstock.connector.mysql.log.value.ValueDecoder;
import io.penstock.connector.mysql.log.value.ValueDecoders;
import io.penstock.model.SourceColumn;
import io.penstock.schema.ValueWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes chosen columns of the rows that follow one table map. */
final class RowImageDecoder {
  private final TableMap map;
  private final List<CatalogColumn> columns;

  /** For each chosen column, its index in the rows, or -1 if the table did not have it. */
  private final int[] indexes;

  private final ValueDecoder[] decoders;

  RowImageDecoder(
      TableMap map, List<CatalogColumn> columns, List<SourceColumn> chosen, ValueDecoders values) {
    this.map = map;
    this.columns = columns;
    StoredType[] types = map.types();
    // The log may have more columns: the hidden ones behind some indexes come last.
    if (types.length < columns.size()) {
      throw new UnusableLogException("its log has rows from while it had other columns", null);
    }
    indexes =
        chosen.stream()
            .mapToInt(column -> column.isAdded() ? -1 : LoggedTable.indexOf(columns, column.name()))
            .toArray();
    decoders = new ValueDecoder[indexes.length];
    for (int i = 0; i < indexes.length; i++) {
      if (indexes[i] >= 0) {
        decoders[i] = values.of(columns.get(indexes[i]), types[indexes[i]]);
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // Both are replaced only when they change.
  boolean isFor(TableMap otherMap, List<CatalogColumn> otherColumns) {
    return map == otherMap && columns == otherColumns;
  }

  boolean has(int chosen) {
    return indexes[chosen] >= 0;
  }

  boolean isChanged(int chosen, RowImage old, RowImage row) {
    return has(chosen) && row.differsFrom(old, indexes[chosen]);
  }

  /** {@code old} is the row before an update. It has what the update's new row leaves out. */
  void write(int chosen, RowImage row, @Nullable RowImage old, ValueWriter out) {
    int index = indexes[chosen];
    if (index < 0) {
      out.writeNull();
    } else if (!row.has(index)) {
      write(chosen, complete(old, index), null, out);
    } else if (row.isNull(index)) {
      out.writeNull();
    } else if (row.isEdited(index)) {
      ValueDecoders.writeEdited(complete(old, index), row, index, out);
    } else {
      decoders[chosen].write(row.bytes(), row.start(index), row.length(index), out);
    }
  }

  private static RowImage complete(@Nullable RowImage old, int index) {
    if (old == null || !old.has(index)) {
      throw new UnusableLogException(
          "a session logged only some of its columns (binlog_row_image was not FULL)", null);
    }
    return old;
  }
}
