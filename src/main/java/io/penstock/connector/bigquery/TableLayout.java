package io.penstock.connector.bigquery;

import static java.util.Objects.requireNonNullElse;

import com.google.api.services.bigquery.model.Clustering;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TimePartitioning;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.PenstockException;
import io.penstock.descriptor.Span;
import io.penstock.descriptor.StreamOptions;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.Field;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.Column;
import io.penstock.schema.Type;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How a stream's table is partitioned and clustered. */
final class TableLayout {
  private static final int MAX_CLUSTER_COLUMNS = 4;
  private static final Set<String> CLUSTERABLE =
      Set.of("BIGNUMERIC", "BOOL", "DATE", "DATETIME", "INT64", "NUMERIC", "STRING", "TIMESTAMP");
  private static final Map<ChronoUnit, String> PERIODS =
      Map.of(
          ChronoUnit.HOURS,
          "HOUR",
          ChronoUnit.DAYS,
          "DAY",
          ChronoUnit.MONTHS,
          "MONTH",
          ChronoUnit.YEARS,
          "YEAR");

  private final @Nullable TimePartitioning partitioning;
  private final List<String> clustering;
  private final boolean isClusteringChosen;

  TableLayout(StreamDefinition stream) {
    Settings settings = stream.settings();
    partitioning =
        settings
            .find(StreamOptions.PARTITION_BY)
            .map(by -> partitioning(stream.layoutField(by.column()), by.every()))
            .orElse(null);
    isClusteringChosen = settings.has(StreamOptions.CLUSTER_BY);
    List<Field> by =
        settings
            .find(StreamOptions.CLUSTER_BY)
            .map(names -> names.stream().map(name -> stream.layoutField(name)).toList())
            .orElse(stream.key());
    clustering =
        Field.names(
            by.stream()
                .filter(field -> canCluster(field.target().type()))
                .limit(MAX_CLUSTER_COLUMNS)
                .toList());
    if (isClusteringChosen && Set.copyOf(clustering).size() < by.size()) {
      throw new PenstockException(
          "BigQuery clusters by at most four columns, none of them a double, bytes or a time of day. Correct `cluster_by`.");
    }
  }

  /** Refuses options that BigQuery cannot follow. */
  @CanIgnoreReturnValue
  static TableLayout check(StreamDefinition stream) {
    return new TableLayout(stream);
  }

  static boolean canCluster(Type type) {
    return CLUSTERABLE.contains(BigQueryFields.typeName(type));
  }

  private static TimePartitioning partitioning(Field field, Span every) {
    Type type = field.target().type();
    if (!type.isPointInTime()) {
      throw new PenstockException(
          "`partition_by` takes a date or a timestamp, and "
              + field.name()
              + " is "
              + type
              + ". Use `cluster_by` for it.");
    }
    String period = PERIODS.get(every.unit());
    if (period == null
        || every.amount() != 1
        || (period.equals("HOUR") && type.equals(Type.DATE))) {
      throw new PenstockException(
          "BigQuery cannot partition "
              + field.name()
              + " every "
              + every
              + ". Choose 1d, 1mo or 1y, or 1h for a timestamp.");
    }
    return new TimePartitioning().setField(field.name()).setType(period);
  }

  Table newTable(List<Column> columns) {
    return new Table()
        .setSchema(BigQueryFields.schema(columns))
        .setTimePartitioning(partitioning)
        .setClustering(clustering(clustering));
  }

  static @Nullable Clustering clustering(List<String> columns) {
    return columns.isEmpty() ? null : new Clustering().setFields(columns);
  }

  static List<String> clusteringOf(Table table) {
    return table.getClustering() == null
        ? List.of()
        : requireNonNullElse(table.getClustering().getFields(), List.of());
  }

  /**
   * The clustering that an existing table should have: its current one, unless the stream sets
   * `cluster_by`.
   */
  List<String> clusteringFor(Table table) {
    return isClusteringChosen ? clustering : clusteringOf(table);
  }

  void checkPartitioning(Table table) {
    TimePartitioning present = table.getTimePartitioning();
    if (partitioning != null
        && (present == null
            || !partitioning.getField().equalsIgnoreCase(present.getField())
            || !partitioning.getType().equals(present.getType()))) {
      throw new PenstockException(
          "its table is not partitioned as `partition_by` says, and BigQuery cannot change that in place. Remove the option, or drop the table and run with --full-refresh.");
    }
  }
}
