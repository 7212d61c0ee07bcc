package io.penstock.staging.parquet;

import static com.google.common.base.Preconditions.checkState;

import io.penstock.schema.Type;
import io.penstock.staging.encode.AvroSchemas;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.apache.parquet.format.SchemaElement;

/** Splits rows, in the Avro encoding of a {@code RowBuffer}, into Parquet's columns. */
final class RowShredder {
  /** A field with its levels. Its scalars are the columns from {@code first} up to {@code end}. */
  private static final class Node {
    Type.Kind kind = Type.Kind.STRUCT;
    Node[] members = {};
    int first;
    int end;
    int repetition;
    int definition;

    /** The bytes of a decimal. */
    int width;

    boolean isRequired;
    boolean hasPlainKeys;
  }

  private final List<ColumnPages> found = new ArrayList<>();
  private final Node[] fields;
  private final ColumnPages[] columns;
  private byte[] row = {};
  private int at;

  RowShredder(List<NumberedField> schema) {
    fields = schema.stream().map(field -> node(field, List.of(), 0, 1)).toArray(Node[]::new);
    columns = found.toArray(ColumnPages[]::new);
  }

  private Node node(NumberedField field, List<String> parent, int repetition, int definition) {
    Type type = field.type();
    List<String> path = new ArrayList<>(parent);
    path.add(field.name());
    Node node = new Node();
    node.kind = type.kind();
    node.first = found.size();
    node.definition = definition;
    node.repetition = repetition;
    if (type.isNested()) {
      int repeats = type.kind() == Type.Kind.STRUCT ? 0 : 1;
      if (repeats > 0) {
        path.add(ParquetSchemas.repeatedGroup(type));
      }
      node.repetition += repeats;
      node.hasPlainKeys = AvroSchemas.isAvroMap(type);
      node.members = new Node[field.members().size()];
      for (int i = 0; i < node.members.length; i++) {
        boolean isKey = type.kind() == Type.Kind.MAP && i == 0;
        int level = definition + repeats + (isKey ? 0 : 1);
        node.members[i] = node(field.members().get(i), path, node.repetition, level);
        node.members[i].isRequired = isKey;
      }
    } else {
      SchemaElement element = ParquetSchemas.element(field);
      node.width =
          element.isSetType_length()
              ? element.getType_length()
              : type.precision() <= ParquetSchemas.MAX_INT_DIGITS ? Integer.BYTES : Long.BYTES;
      found.add(new ColumnPages(element, path, repetition, definition));
    }
    node.end = found.size();
    return node;
  }

  List<ColumnPages> columns() {
    return found;
  }

  /** Adds the row that starts at this offset, and returns where it ends. */
  int add(byte[] bytes, int offset) {
    row = bytes;
    at = offset;
    for (Node field : fields) {
      nullable(field, 0);
    }
    return at;
  }

  /** The value of a date or a timestamp in a row, or {@code ifNull}. It adds nothing. */
  long peek(byte[] bytes, int field, long ifNull) {
    row = bytes;
    at = 0;
    for (int i = 0; i < field; i++) {
      skipNullable(fields[i]);
    }
    return row[at++] == 0 ? ifNull : readLong();
  }

  private void nullable(Node node, int repetition) {
    if (row[at++] != 0) {
      value(node, repetition);
    } else {
      checkState(!node.isRequired, "A map's key is NULL");
      absent(node, repetition, node.definition - 1);
    }
  }

  private void absent(Node node, int repetition, int definition) {
    for (int i = node.first; i < node.end; i++) {
      columns[i].addSlot(repetition, definition);
    }
  }

  private void value(Node node, int repetition) {
    if (node.members.length > 0) {
      nested(node, repetition);
      return;
    }
    ColumnPages column = columns[node.first];
    column.addSlot(repetition, node.definition);
    PageBuffer out = column.values;
    switch (node.kind) {
      case INT, DATE -> out.putInt((int) readLong());
      case BIGINT, TIME, TIMESTAMP, TIMESTAMPTZ -> out.putLong(readLong());
      case DECIMAL -> decimal(node.width, out);
      case BOOLEAN -> copy(1, out);
      case FLOAT -> copy(Float.BYTES, out);
      case DOUBLE -> copy(Double.BYTES, out);
      case UUID -> uuid(out);
      default -> {
        int length = (int) readLong();
        out.putInt(length);
        copy(length, out);
      }
    }
  }

  private void nested(Node node, int repetition) {
    if (node.kind == Type.Kind.STRUCT) {
      members(node, repetition);
      return;
    }
    long left = readLong();
    if (left == 0) {
      absent(node, repetition, node.definition);
    }
    for (int level = repetition; left > 0; level = node.repetition) {
      members(node, level);
      left = left > 1 ? left - 1 : readLong();
    }
  }

  private void members(Node node, int repetition) {
    for (Node member : node.members) {
      if (member.isRequired && node.hasPlainKeys) {
        value(member, repetition);
      } else {
        nullable(member, repetition);
      }
    }
  }

  private void copy(int length, PageBuffer out) {
    out.put(row, at, length);
    at += length;
  }

  /** Avro has big-endian two's complement, in as few bytes as possible. */
  private void decimal(int width, PageBuffer out) {
    int length = (int) readLong();
    if (width > Long.BYTES) {
      for (int i = length; i < width; i++) {
        out.putByte(row[at] >> Byte.SIZE);
      }
      copy(length, out);
      return;
    }
    long unscaled = row[at];
    for (int i = 1; i < length; i++) {
      unscaled = unscaled << Byte.SIZE | (row[at + i] & 0xff);
    }
    at += length;
    if (width == Long.BYTES) {
      out.putLong(unscaled);
    } else {
      out.putInt((int) unscaled);
    }
  }

  private void uuid(PageBuffer out) {
    int length = (int) readLong();
    for (int end = at + length; at < end; at += 2) {
      at += row[at] == '-' ? 1 : 0;
      out.putByte(HexFormat.fromHexDigit(row[at]) << 4 | HexFormat.fromHexDigit(row[at + 1]));
    }
  }

  private long readLong() {
    byte[] bytes = row;
    int next = at;
    long zigzag = 0;
    for (int shift = 0; ; shift += 7) {
      byte part = bytes[next++];
      zigzag |= (part & 0x7fL) << shift;
      if (part >= 0) {
        at = next;
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
    }
  }

  private void skipNullable(Node node) {
    if (row[at++] != 0) {
      skip(node);
    }
  }

  private void skip(Node node) {
    switch (node.kind) {
      case INT, DATE, BIGINT, TIME, TIMESTAMP, TIMESTAMPTZ -> readLong();
      case BOOLEAN -> at++;
      case FLOAT -> at += Float.BYTES;
      case DOUBLE -> at += Double.BYTES;
      case STRUCT -> skipMembers(node);
      case LIST, MAP -> {
        for (long left = readLong(); left > 0; left = left > 1 ? left - 1 : readLong()) {
          skipMembers(node);
        }
      }
      default -> {
        int length = (int) readLong();
        at += length;
      }
    }
  }

  private void skipMembers(Node node) {
    for (Node member : node.members) {
      if (member.isRequired && node.hasPlainKeys) {
        skip(member);
      } else {
        skipNullable(member);
      }
    }
  }
}
