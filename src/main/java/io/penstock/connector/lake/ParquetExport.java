package io.penstock.connector.lake;

import static com.google.common.base.Preconditions.checkState;
import static io.penstock.connector.lake.LakeEngine.SQL;

import com.google.common.primitives.Ints;
import io.penstock.schema.Names;
import io.penstock.schema.Type;
import io.penstock.sql.SqlSyntax;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.ParquetFooter;
import io.penstock.staging.parquet.TimePartitions;
import io.penstock.storage.Storage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Has DuckDB write a query's rows as Parquet, and puts the files into the lake. */
record ParquetExport(LakeEngine engine) {
  private static final String PARTITION = Names.RESERVED_PREFIX + "partition";

  /**
   * Writes the rows of a subquery, which has at least these fields. It writes no empty file.
   *
   * @param locations gives a new location in a partition
   */
  List<TableDraft.NewFile> write(
      String rows,
      List<NumberedField> fields,
      @Nullable TimePartitions partitions,
      Function<@Nullable Integer, String> locations) {
    Path folder = engine.temporaryPath();
    try {
      long count =
          engine.execute(
              "COPY (SELECT %s%s FROM %s AS s) TO %s (FORMAT parquet, FILE_SIZE_BYTES '128MB', FIELD_IDS {%s}%s)"
                  .formatted(
                      SqlSyntax.list(fields, ParquetExport::value),
                      partitions == null ? "" : ", " + numberOf(partitions) + " AS " + PARTITION,
                      rows,
                      SQL.string(folder.toString()),
                      SqlSyntax.list(fields, ParquetExport::ids),
                      partitions == null ? "" : ", PARTITION_BY (" + PARTITION + ")"));
      List<TableDraft.NewFile> files = upload(new Storage(folder.toString()), locations);
      checkState(files.stream().mapToLong(TableDraft.NewFile::rows).sum() == count);
      return files;
    } finally {
      FileUtils.deleteQuietly(folder.toFile());
    }
  }

  private List<TableDraft.NewFile> upload(
      Storage written, Function<@Nullable Integer, String> locations) {
    List<TableDraft.NewFile> files = new ArrayList<>();
    for (Storage.Entry file : written.list("**")) {
      ParquetFooter footer = engine.footer(written.uri(file.name()));
      long rows = footer.rows();
      if (rows > 0) {
        String number = StringUtils.substringBetween(file.name(), PARTITION + "=", "/");
        Integer partition = number == null ? null : Ints.tryParse(number);
        String location = locations.apply(partition);
        place(written, file.name(), location);
        files.add(new TableDraft.NewFile(location, rows, file.bytes(), partition, footer));
      }
    }
    return files;
  }

  /** Copies a finished file to its place in the lake. */
  void place(Storage from, String name, String location) {
    LakeStores.Place to = engine.lake().stores().at(location);
    from.copy(name, to.storage(), to.name());
    to.storage().sync(to.name());
  }

  /** JSON is stored as text. Staging has refused infinite times, but SQL can compute them. */
  private static String value(NumberedField field) {
    String name = SQL.quote(field.name());
    Type stored =
        field.type().withScalars(type -> type.kind() == Type.Kind.JSON ? Type.TEXT : type);
    String value = SQL.cast("s." + name, stored);
    String isEdge =
        stored.isPointInTime()
            ? "isinf(" + value + ")"
            : stored.equals(Type.TIME) ? value + " = TIME '24:00:00'" : "";
    String refusal =
        SQL.string(
            "column " + field.name() + " has a time that a lake cannot hold, such as infinity");
    return (isEdge.isEmpty()
            ? value
            : "CASE WHEN %s THEN error(%s) ELSE %s END".formatted(isEdge, refusal, value))
        + " AS "
        + name;
  }

  private static String ids(NumberedField field) {
    return SQL.string(field.name())
        + ": "
        + (field.members().isEmpty()
            ? Integer.toString(field.id())
            : "{__duckdb_field_id: %s, %s}"
                .formatted(field.id(), SqlSyntax.list(field.members(), ParquetExport::ids)));
  }

  private static String numberOf(TimePartitions partitions) {
    String time = SQL.cast("s." + SQL.quote(partitions.column()), Type.TIMESTAMP);
    return switch (partitions.period()) {
      case HOUR -> "epoch_us(date_trunc('hour', %s)) // 3600000000".formatted(time);
      case DAY -> "CAST(%s AS DATE) - DATE '1970-01-01'".formatted(time);
      case MONTH -> "(year(%1$s) - 1970) * 12 + month(%1$s) - 1".formatted(time);
      case YEAR -> "year(%s) - 1970".formatted(time);
    };
  }
}
