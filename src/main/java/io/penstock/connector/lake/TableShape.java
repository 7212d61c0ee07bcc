package io.penstock.connector.lake;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.PenstockException;
import io.penstock.descriptor.Partitioning;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Field;
import io.penstock.model.StreamDefinition;
import io.penstock.publish.engine.TableChange;
import io.penstock.schema.Column;
import io.penstock.schema.Type;
import io.penstock.spi.TableColumn;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.TimePartitions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The columns and partitions that a table is to have.
 *
 * @param keepsValues whether retyped columns keep their values; if not, all rows are replaced
 */
record TableShape(List<Column> columns, @Nullable TimePartitions partitions, boolean keepsValues) {
  static TableShape of(LakeTable table) {
    return new TableShape(NumberedField.columns(table.fields()), table.partitions(), true);
  }

  static TableShape of(List<Column> columns) {
    return new TableShape(columns, null, true);
  }

  List<TableColumn> tableColumns() {
    return columns.stream().map(column -> new TableColumn(column.name(), column.type())).toList();
  }

  TableShape after(TableChange change) {
    List<Column> changed = new ArrayList<>();
    for (Column column : change.creates() ? List.<Column>of() : columns) {
      if (!change.dropped().contains(column.name())) {
        changed.add(
            change.retyped().stream()
                .filter(retype -> retype.from().name().equalsIgnoreCase(column.name()))
                .map(TableChange.Retype::to)
                .findAny()
                .orElse(column));
      }
    }
    changed.addAll(change.added());
    boolean keepsPartitions =
        partitions != null
            && changed.stream()
                .anyMatch(
                    column ->
                        column.name().equals(partitions.column())
                            && fits(column, partitions.period()));
    return new TableShape(changed, keepsPartitions ? partitions : null, change.keepsValues());
  }

  /** A stream without {@code partition_by} leaves the table's partitions as they are. */
  TableShape partitionedFor(StreamDefinition stream) {
    return new TableShape(columns, partitionsOf(stream).orElse(partitions), keepsValues);
  }

  /** Fails if a lake cannot follow the stream's {@code partition_by}. */
  @CanIgnoreReturnValue
  static Optional<TimePartitions> partitionsOf(StreamDefinition stream) {
    return stream.settings().find(StreamOptions.PARTITION_BY).map(by -> partitions(stream, by));
  }

  private static TimePartitions partitions(StreamDefinition stream, Partitioning by) {
    Column column = stream.layoutField(by.column()).target();
    if (!column.type().isPointInTime()) {
      throw new PenstockException(
          "`partition_by` takes a date or a timestamp, and %s is %s. Choose another column."
              .formatted(column.name(), column.type()));
    }
    TimePartitions partitions =
        TimePartitions.Period.of(by.every().unit())
            .filter(period -> by.every().amount() == 1 && fits(column, period))
            .map(period -> new TimePartitions(column.name(), period))
            .orElseThrow(
                () ->
                    new PenstockException(
                        "a lake cannot partition %s every %s. Choose 1d, 1mo or 1y, or 1h for a timestamp."
                            .formatted(column.name(), by.every())));
    if (Field.names(stream.fields()).stream().anyMatch(partitions.name()::equalsIgnoreCase)) {
      throw new PenstockException(
          "its partitions would be called %s, which is also a column. Give that column another name with `rename`."
              .formatted(partitions.name()));
    }
    return partitions;
  }

  private static boolean fits(Column column, TimePartitions.Period period) {
    return column.type().isPointInTime()
        && !(column.type().equals(Type.DATE) && period == TimePartitions.Period.HOUR);
  }
}
