package io.penstock.connector.iceberg;

import io.penstock.PenstockException;
import io.penstock.schema.Column;
import io.penstock.schema.Type;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.TimePartitions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Converts between Penstock's columns and Iceberg's schemas. Iceberg stores JSON as a string. */
final class IcebergSchemas {
  private IcebergSchemas() {}

  /** {@code json} has the ids of the strings that hold JSON. */
  static List<NumberedField> fieldsOf(List<NestedField> fields, Set<Integer> json) {
    return fields.stream().map(field -> fieldOf(field, json)).toList();
  }

  private static NumberedField fieldOf(NestedField field, Set<Integer> json) {
    org.apache.iceberg.types.Type stored = field.type();
    if (field.initialDefault() != null) {
      throw unsupported(field, "a default value");
    }
    List<NumberedField> members =
        stored.isNestedType() ? fieldsOf(stored.asNestedType().fields(), json) : List.of();
    Type type =
        switch (stored.typeId()) {
          case BOOLEAN -> Type.BOOLEAN;
          case INTEGER -> Type.INT;
          case LONG -> Type.BIGINT;
          case FLOAT -> Type.FLOAT;
          case DOUBLE -> Type.DOUBLE;
          case DECIMAL ->
              Type.decimal(
                  ((Types.DecimalType) stored).precision(), ((Types.DecimalType) stored).scale());
          case STRING -> json.contains(field.fieldId()) ? Type.JSON : Type.TEXT;
          case UUID -> Type.UUID;
          case BINARY -> Type.BYTES;
          case DATE -> Type.DATE;
          case TIME -> Type.TIME;
          case TIMESTAMP ->
              ((Types.TimestampType) stored).shouldAdjustToUTC()
                  ? Type.TIMESTAMPTZ
                  : Type.TIMESTAMP;
          case LIST -> Type.list(members.get(0).type());
          case MAP -> Type.map(members.get(0).type(), members.get(1).type());
          case STRUCT -> Type.struct(NumberedField.columns(members));
          default -> throw unsupported(field, "the type " + stored);
        };
    return new NumberedField(field.fieldId(), field.name(), type, members);
  }

  private static PenstockException unsupported(NestedField field, String what) {
    return new PenstockException(
        "the table's column %s has %s, which Penstock cannot read. Drop the column, or choose another table with `to`."
            .formatted(field.name(), what));
  }

  /** Every field is optional. {@code comments} gives a field's comment by its id. */
  static Schema schemaOf(List<NumberedField> fields, IntFunction<@Nullable String> comments) {
    return new Schema(nested(fields, comments));
  }

  private static List<NestedField> nested(
      List<NumberedField> fields, IntFunction<@Nullable String> comments) {
    return fields.stream()
        .map(
            field ->
                NestedField.optional(
                    field.id(), field.name(), typeOf(field, comments), comments.apply(field.id())))
        .toList();
  }

  private static org.apache.iceberg.types.Type typeOf(
      NumberedField field, IntFunction<@Nullable String> comments) {
    List<NestedField> members = nested(field.members(), comments);
    return switch (field.type().kind()) {
      case LIST -> Types.ListType.ofOptional(members.get(0).fieldId(), members.get(0).type());
      case MAP ->
          Types.MapType.ofOptional(
              members.get(0).fieldId(),
              members.get(1).fieldId(),
              members.get(0).type(),
              members.get(1).type());
      case STRUCT -> Types.StructType.of(members);
      default -> scalar(field.type());
    };
  }

  private static org.apache.iceberg.types.Type.PrimitiveType scalar(Type type) {
    return switch (type.kind()) {
      case BOOLEAN -> Types.BooleanType.get();
      case INT -> Types.IntegerType.get();
      case BIGINT -> Types.LongType.get();
      case FLOAT -> Types.FloatType.get();
      case DOUBLE -> Types.DoubleType.get();
      case DECIMAL -> Types.DecimalType.of(type.precision(), type.scale());
      case TEXT, JSON -> Types.StringType.get();
      case UUID -> Types.UUIDType.get();
      case BYTES -> Types.BinaryType.get();
      case DATE -> Types.DateType.get();
      case TIME -> Types.TimeType.get();
      case TIMESTAMP -> Types.TimestampType.withoutZone();
      case TIMESTAMPTZ -> Types.TimestampType.withZone();
      default -> throw new IllegalArgumentException("Iceberg has no type for " + type);
    };
  }

  /**
   * Numbers a table's new columns. One keeps its id if Iceberg can read its old values as the new
   * type, and gets a new id otherwise.
   */
  static List<NumberedField> evolve(
      List<NumberedField> before, List<Column> after, IntSupplier ids) {
    List<NumberedField> fields = new ArrayList<>();
    for (Column column : after) {
      NumberedField old = NumberedField.named(before, column.name()).orElse(null);
      fields.add(
          old != null && isPromotion(old.type(), column.type())
              ? new NumberedField(
                  old.id(),
                  column.name(),
                  column.type(),
                  evolve(old.members(), column.type().members(), ids))
              : NumberedField.number(List.of(column), ids).get(0));
    }
    return fields;
  }

  private static boolean isPromotion(Type from, Type to) {
    if (!from.isNested() && !to.isNested()) {
      return (to.kind() != Type.Kind.JSON || from.kind() == Type.Kind.JSON)
          && TypeUtil.isPromotionAllowed(scalar(from), scalar(to));
    }
    return from.kind() == to.kind()
        && (from.kind() != Type.Kind.MAP || from.member(0).equals(to.member(0)))
        && from.members().stream()
            .allMatch(
                member ->
                    to.member(member.name())
                        .filter(type -> isPromotion(member.type(), type))
                        .isPresent());
  }

  static Stream<Integer> idsOfJson(List<NumberedField> fields) {
    return fields.stream()
        .flatMap(
            field ->
                field.type().kind() == Type.Kind.JSON
                    ? Stream.of(field.id())
                    : idsOfJson(field.members()));
  }

  /** Null unless the table is partitioned by one period of one top-level column. */
  static @Nullable TimePartitions partitionsOf(PartitionSpec spec) {
    if (spec.fields().size() != 1) {
      return null;
    }
    PartitionField field = spec.fields().get(0);
    NestedField column = spec.schema().asStruct().field(field.sourceId());
    return Stream.of(TimePartitions.Period.values())
        .filter(period -> column != null && period.label().equals(field.transform().toString()))
        .map(period -> new TimePartitions(column.name(), period))
        .findAny()
        .orElse(null);
  }
}
