package io.penstock.staging.encode;

import io.penstock.schema.Column;
import io.penstock.schema.Interval;
import io.penstock.schema.Names;
import io.penstock.schema.ShardForm;
import io.penstock.schema.Type;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/** The Avro schema of a shard: one nullable field per column, with standard logical types. */
public final class AvroSchemas {
  /** The field property that holds a column's real name when that is not a legal Avro name. */
  private static final String COLUMN_NAME = "column";

  /**
   * The field property that marks values as canonical text. Its value is the prefix before that
   * text.
   */
  static final String TEXT_AFTER = "textAfter";

  private static final int MAX_NAME_BYTES = 300;
  private static final Pattern LEGAL = Pattern.compile("[A-Za-z_]\\w*");

  private AvroSchemas() {}

  /** Maps each column's name to its Avro field's name. */
  public static Map<String, String> fieldNames(List<Column> columns) {
    return Names.distinct(
        columns.stream().map(Column::name).toList(), AvroSchemas::legal, List.of(), MAX_NAME_BYTES);
  }

  private static String legal(String name) {
    if (LEGAL.matcher(name).matches()) {
      return name;
    }
    String unaccented = Normalizer.normalize(name, Normalizer.Form.NFD).replaceAll("\\p{M}", "");
    String ascii = unaccented.replaceAll("[^A-Za-z0-9_]", "_");
    return ascii.isEmpty() || Character.isDigit(ascii.charAt(0)) ? "_" + ascii : ascii;
  }

  public static Schema of(List<Column> columns, ShardForm form) {
    Map<String, String> names = fieldNames(columns);
    List<Schema.Field> fields = new ArrayList<>();
    ValueSchemas values = new ValueSchemas();
    for (Column column : columns) {
      boolean spelled = form.spells(column.type());
      Schema valueSchema = (spelled ? Type.TEXT : column.type()).accept(values);
      Schema.Field field = field(column, names, valueSchema);
      if (spelled) {
        field.addProp(TEXT_AFTER, form.marks(column.type()) ? String.valueOf(ShardForm.MARK) : "");
      }
      fields.add(field);
    }
    return Schema.createRecord("Row", null, "io.penstock", false, fields);
  }

  private static Schema.Field field(Column column, Map<String, String> names, Schema value) {
    Schema.Field field =
        new Schema.Field(
            names.get(column.name()), nullable(value), null, JsonProperties.NULL_VALUE);
    if (!field.name().equals(column.name())) {
      field.addProp(COLUMN_NAME, column.name());
    }
    return field;
  }

  private static Schema nullable(Schema value) {
    return Schema.createUnion(Schema.create(Schema.Type.NULL), value);
  }

  /** Avro's maps have text keys. Any other map is an array of records. */
  public static boolean isAvroMap(Type type) {
    return type.kind() == Type.Kind.MAP && type.member(0).equals(Type.TEXT);
  }

  /** The schemas of one file's values. Every member is nullable, and the records are numbered. */
  private static final class ValueSchemas implements Type.Visitor<Schema> {
    private int records;

    @Override
    public Schema scalar(Type type) {
      return type.equals(Type.INTERVAL)
          ? Interval.PARTS.accept(this)
          : ofScalar(type.equals(Type.UNBOUNDED_DECIMAL) ? Type.TEXT : type);
    }

    @Override
    public Schema list(Type list, Schema element) {
      return Schema.createArray(nullable(element));
    }

    @Override
    public Schema map(Type map, Schema key, Schema value) {
      return isAvroMap(map)
          ? Schema.createMap(nullable(value))
          : Schema.createArray(struct(map, List.of(key, value)));
    }

    @Override
    public Schema struct(Type struct, List<Schema> values) {
      Map<String, String> names = fieldNames(struct.members());
      List<Schema.Field> fields =
          IntStream.range(0, values.size())
              .mapToObj(i -> field(struct.members().get(i), names, values.get(i)))
              .toList();
      return Schema.createRecord("Record" + ++records, null, "io.penstock", false, fields);
    }
  }

  private static Schema ofScalar(Type type) {
    return switch (type.kind()) {
      case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
      case INT -> Schema.create(Schema.Type.INT);
      case BIGINT -> Schema.create(Schema.Type.LONG);
      case FLOAT -> Schema.create(Schema.Type.FLOAT);
      case DOUBLE -> Schema.create(Schema.Type.DOUBLE);
      case DECIMAL ->
          LogicalTypes.decimal(type.precision(), type.scale())
              .addToSchema(Schema.create(Schema.Type.BYTES));

      case JSON -> json();
      case UUID -> LogicalTypes.uuid().addToSchema(Schema.create(Schema.Type.STRING));
      case BYTES -> Schema.create(Schema.Type.BYTES);
      case DATE -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
      case TIME -> LogicalTypes.timeMicros().addToSchema(Schema.create(Schema.Type.LONG));
      case TIMESTAMP ->
          LogicalTypes.localTimestampMicros().addToSchema(Schema.create(Schema.Type.LONG));
      case TIMESTAMPTZ ->
          LogicalTypes.timestampMicros().addToSchema(Schema.create(Schema.Type.LONG));
      default -> Schema.create(Schema.Type.STRING);
    };
  }

  private static Schema json() {
    Schema text = Schema.create(Schema.Type.STRING);
    text.addProp("sqlType", "JSON");
    return text;
  }
}
