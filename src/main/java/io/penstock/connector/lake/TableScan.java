package io.penstock.connector.lake;

import static io.penstock.connector.lake.LakeEngine.SQL;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.penstock.PenstockException;
import io.penstock.schema.Names;
import io.penstock.schema.Type;
import io.penstock.sql.SqlSyntax;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.ParquetFooter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.parquet.format.SchemaElement;

/** Builds the SQL that reads a table's files. Columns are found by field id, and not by name. */
record TableScan(LakeEngine engine, List<NumberedField> fields) {
  /** The columns that identify a row: its file's number, and its position in the file. */
  static final String FILE = Names.RESERVED_PREFIX + "lake_file";

  static final String POSITION = Names.RESERVED_PREFIX + "lake_position";

  private static final String NO_ID =
      "CAST(NULL AS INTEGER) AS %s, CAST(NULL AS BIGINT) AS %s".formatted(FILE, POSITION);

  /** The condition that row {@code t} is not among some pairs of a file and a position. */
  static String isNotIn(String positions) {
    return "NOT EXISTS (SELECT 1 FROM %1$s AS d WHERE d.%2$s = t.%2$s AND d.%3$s = t.%3$s)"
        .formatted(positions, FILE, POSITION);
  }

  /** A subquery with the rows that are not deleted, each with its file and its position. */
  String liveRows(List<LakeFile> files) {
    String all = allRows(Lists.transform(files, LakeFile::location));
    return deleted(files)
        .map(dead -> "(SELECT * FROM %s AS t WHERE %s)".formatted(all, isNotIn(dead)))
        .orElse(all);
  }

  String allRows(List<String> locations) {
    if (locations.isEmpty()) {
      return "(SELECT *, %s FROM %s AS t WHERE FALSE)"
          .formatted(NO_ID, SQL.rowOfNulls(NumberedField.columns(fields)));
    }
    Map<List<List<SchemaElement>>, List<String>> bySchema = new LinkedHashMap<>();
    locations.forEach(
        file ->
            bySchema
                .computeIfAbsent(engine.footer(file).schema(), unused -> new ArrayList<>())
                .add(file));
    return bySchema.values().stream().map(this::select).collect(joining(" UNION ALL ", "(", ")"));
  }

  /** The files and positions of the rows that the delete files name. */
  Optional<String> deleted(List<LakeFile> files) {
    List<LakeFile> marked = files.stream().filter(file -> !file.deleteFiles().isEmpty()).toList();
    if (marked.isEmpty()) {
      return Optional.empty();
    }
    List<String> lists =
        marked.stream().flatMap(file -> file.deleteFiles().stream()).distinct().toList();
    String numbers =
        SqlSyntax.list(
            marked,
            file ->
                "(%s, %s)"
                    .formatted(SQL.string(file.location()), engine.numberOf(file.location())));
    return Optional.of(
        "(SELECT f.number AS %s, d.pos AS %s FROM %s AS d JOIN (VALUES %s) AS f(location, number) ON d.file_path = f.location)"
            .formatted(FILE, POSITION, read(lists), numbers));
  }

  private String read(List<String> locations) {
    // DuckDB takes each path for a pattern.
    Function<String, String> path =
        file -> SQL.string(engine.localPath(file).replaceAll("[\\[*?]", "[$0]"));
    return "read_parquet([%s], hive_partitioning = false)"
        .formatted(SqlSyntax.list(locations, path));
  }

  /** Reads files that have the same schema. */
  private String select(List<String> files) {
    ParquetFooter footer = engine.footer(files.get(0));
    if (!footer.hasFieldIds()) {
      throw unreadable(files.get(0), "has no field ids");
    }
    List<List<SchemaElement>> stored = footer.schema();
    List<String> values = new ArrayList<>();
    for (NumberedField field : fields) {
      int place = Iterables.indexOf(stored, column -> column.get(0).getField_id() == field.id());
      if (place >= 0 && hasChangedParts(field, stored.get(place))) {
        throw unreadable(
            files.get(0),
            "is from before a field inside " + field.name() + " was renamed or replaced");
      }
      values.add(
          SQL.cast(place < 0 ? "NULL" : "c" + place, field.type())
              + " AS "
              + SQL.quote(field.name()));
    }
    // The aliases keep a column from hiding DuckDB's own file_index or file_row_number.
    String aliases =
        IntStream.range(0, stored.size()).mapToObj(i -> "c" + i).collect(joining(", "));
    return "SELECT %s, [%s][CAST(file_index AS BIGINT) + 1] AS %s, file_row_number AS %s FROM %s AS f(%s)"
        .formatted(
            String.join(", ", values),
            SqlSyntax.list(files, file -> Integer.toString(engine.numberOf(file))),
            FILE,
            POSITION,
            read(files),
            aliases);
  }

  /** DuckDB matches a struct's fields by name, which is right only while names and ids agree. */
  private static boolean hasChangedParts(NumberedField column, List<SchemaElement> stored) {
    Map<Integer, String> names = new HashMap<>();
    addStructFields(column, names);
    Set<Integer> storedIds = stored.stream().map(SchemaElement::getField_id).collect(toSet());
    Collection<String> newNames = Maps.filterKeys(names, id -> !storedIds.contains(id)).values();
    return stored.stream()
        .skip(1)
        .filter(SchemaElement::isSetField_id)
        .anyMatch(
            part ->
                names.containsKey(part.getField_id())
                    ? !part.getName().equals(names.get(part.getField_id()))
                    : newNames.contains(part.getName()) && !hasId(column, part.getField_id()));
  }

  private static void addStructFields(NumberedField field, Map<Integer, String> names) {
    for (NumberedField member : field.members()) {
      if (field.type().kind() == Type.Kind.STRUCT) {
        names.put(member.id(), member.name());
      }
      addStructFields(member, names);
    }
  }

  private static boolean hasId(NumberedField field, int id) {
    return field.id() == id || field.members().stream().anyMatch(member -> hasId(member, id));
  }

  private static PenstockException unreadable(String file, String why) {
    return new PenstockException(
        "the table's file %s %s. Rewrite the table's files with the engine that changed it, or reload with --full-refresh."
            .formatted(file, why));
  }
}
