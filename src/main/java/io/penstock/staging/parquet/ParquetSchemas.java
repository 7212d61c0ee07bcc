package io.penstock.staging.parquet;

import static org.apache.parquet.format.Type.BOOLEAN;
import static org.apache.parquet.format.Type.BYTE_ARRAY;
import static org.apache.parquet.format.Type.DOUBLE;
import static org.apache.parquet.format.Type.FIXED_LEN_BYTE_ARRAY;
import static org.apache.parquet.format.Type.FLOAT;
import static org.apache.parquet.format.Type.INT32;
import static org.apache.parquet.format.Type.INT64;

import io.penstock.schema.Type;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.DateType;
import org.apache.parquet.format.DecimalType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.ListType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.MapType;
import org.apache.parquet.format.MicroSeconds;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.StringType;
import org.apache.parquet.format.TimeType;
import org.apache.parquet.format.TimeUnit;
import org.apache.parquet.format.TimestampType;
import org.apache.parquet.format.UUIDType;

/** The Parquet schema of a shard, with the physical types that Iceberg's specification asks for. */
final class ParquetSchemas {
  static final int MAX_INT_DIGITS = 9;
  static final int MAX_LONG_DIGITS = 18;
  private static final int UUID_BYTES = 16;

  private ParquetSchemas() {}

  /** The schema's tree in depth-first order, as a footer has it. Only map keys are required. */
  static List<SchemaElement> of(List<NumberedField> fields) {
    List<SchemaElement> elements = new ArrayList<>();
    elements.add(new SchemaElement("table").setNum_children(fields.size()));
    fields.forEach(field -> elements.addAll(of(field)));
    return elements;
  }

  static List<SchemaElement> of(NumberedField field) {
    List<SchemaElement> elements = new ArrayList<>(List.of(element(field)));
    Type.Kind kind = field.type().kind();
    if (kind == Type.Kind.LIST || kind == Type.Kind.MAP) {
      elements.add(
          new SchemaElement(repeatedGroup(field.type()))
              .setRepetition_type(FieldRepetitionType.REPEATED)
              .setNum_children(field.members().size()));
    }
    field.members().forEach(member -> elements.addAll(of(member)));
    if (kind == Type.Kind.MAP) {
      elements.get(2).setRepetition_type(FieldRepetitionType.REQUIRED);
    }
    return elements;
  }

  static String repeatedGroup(Type type) {
    return type.kind() == Type.Kind.LIST ? "list" : "key_value";
  }

  static SchemaElement element(NumberedField field) {
    SchemaElement element =
        new SchemaElement(field.name())
            .setField_id(field.id())
            .setRepetition_type(FieldRepetitionType.OPTIONAL);
    TimeUnit micros = TimeUnit.MICROS(new MicroSeconds());
    return switch (field.type().kind()) {
      case BOOLEAN -> element.setType(BOOLEAN);
      case INT -> element.setType(INT32);
      case BIGINT -> element.setType(INT64);
      case FLOAT -> element.setType(FLOAT);
      case DOUBLE -> element.setType(DOUBLE);
      case DECIMAL -> decimal(element, field.type());
      case BYTES -> element.setType(BYTE_ARRAY);
      case TEXT, JSON ->
          element
              .setType(BYTE_ARRAY)
              .setConverted_type(ConvertedType.UTF8)
              .setLogicalType(LogicalType.STRING(new StringType()));
      case UUID ->
          element
              .setType(FIXED_LEN_BYTE_ARRAY)
              .setType_length(UUID_BYTES)
              .setLogicalType(LogicalType.UUID(new UUIDType()));
      case DATE ->
          element
              .setType(INT32)
              .setConverted_type(ConvertedType.DATE)
              .setLogicalType(LogicalType.DATE(new DateType()));
      case TIME ->
          element
              .setType(INT64)
              .setConverted_type(ConvertedType.TIME_MICROS)
              .setLogicalType(LogicalType.TIME(new TimeType(false, micros)));
      case TIMESTAMP, TIMESTAMPTZ ->
          element
              .setType(INT64)
              .setConverted_type(ConvertedType.TIMESTAMP_MICROS)
              .setLogicalType(
                  LogicalType.TIMESTAMP(
                      new TimestampType(field.type().kind() == Type.Kind.TIMESTAMPTZ, micros)));
      case LIST ->
          element
              .setNum_children(1)
              .setConverted_type(ConvertedType.LIST)
              .setLogicalType(LogicalType.LIST(new ListType()));
      case MAP ->
          element
              .setNum_children(1)
              .setConverted_type(ConvertedType.MAP)
              .setLogicalType(LogicalType.MAP(new MapType()));
      case STRUCT -> element.setNum_children(field.members().size());
      case INTERVAL -> throw new IllegalArgumentException("A lake stores intervals as text");
    };
  }

  private static SchemaElement decimal(SchemaElement element, Type type) {
    int digits = type.precision();
    if (digits <= MAX_LONG_DIGITS) {
      element.setType(digits <= MAX_INT_DIGITS ? INT32 : INT64);
    } else {
      int bytes = BigInteger.TEN.pow(digits).bitLength() / Byte.SIZE + 1;
      element.setType(FIXED_LEN_BYTE_ARRAY).setType_length(bytes);
    }
    return element
        .setConverted_type(ConvertedType.DECIMAL)
        .setPrecision(digits)
        .setScale(type.scale())
        .setLogicalType(LogicalType.DECIMAL(new DecimalType(type.scale(), digits)));
  }
}
