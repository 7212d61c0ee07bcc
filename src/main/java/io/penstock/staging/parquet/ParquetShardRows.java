package io.penstock.staging.parquet;

import io.penstock.format.io.InputBytes;
import io.penstock.format.parquet.ParquetFiles;
import io.penstock.schema.Column;
import io.penstock.schema.NestedWriter;
import io.penstock.schema.RowWriter;
import io.penstock.schema.Type;
import io.penstock.schema.ValueWriter;
import io.penstock.staging.encode.ShardRows;
import io.penstock.storage.Storage;
import io.penstock.storage.StoredFile;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import org.apache.parquet.ParquetRuntimeException;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.api.Converter;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;

/** The rows of a shard in Parquet. A block is a row group. */
public final class ParquetShardRows implements ShardRows {
  private final ParquetFileReader file;
  private final List<Column> columns;
  private final RowWriter out;
  private List<ColumnReader> scalars = List.of();

  public ParquetShardRows(Storage storage, String name, List<Column> columns, RowWriter out)
      throws IOException {
    this.columns = columns;
    this.out = out;
    StoredFile stored = storage.existing(name);
    try {
      file = ParquetFiles.open(new InputBytes(name, stored.size(), at -> storage.open(stored, at)));
    } catch (RuntimeException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public long nextBlock() throws IOException {
    try {
      PageReadStore pages = file.readNextRowGroup();
      if (pages == null) {
        return 0;
      }
      MessageType schema = file.getFileMetaData().getSchema();
      ColumnReadStoreImpl store =
          new ColumnReadStoreImpl(
              pages, new NoConversion(schema), schema, file.getFileMetaData().getCreatedBy());
      scalars = schema.getColumns().stream().map(store::getColumnReader).toList();
      return pages.getRowCount();
    } catch (ParquetRuntimeException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public void decodeRow() {
    int first = 0;
    for (int i = 0; i < columns.size(); i++) {
      first = decode(columns.get(i).type(), first, 0, 1, out.column(i));
    }
    out.endRow();
  }

  /** Decodes a value whose scalars start at {@code first}, and returns where they end. */
  private int decode(Type type, int first, int repetition, int definition, ValueWriter value) {
    ColumnReader leader = scalars.get(first);
    if (leader.getCurrentDefinitionLevel() < definition) {
      value.writeNull();
      return skip(type, first);
    }
    if (!type.isNested()) {
      scalar(type, leader, value);
      leader.consume();
      return first + 1;
    }
    NestedWriter parts = value.begin(type);
    int end;
    if (type.kind() == Type.Kind.STRUCT) {
      end = members(type, first, repetition, definition, parts);
    } else if (leader.getCurrentDefinitionLevel() == definition) {
      end = skip(type, first);
    } else {
      do {
        end = members(type, first, repetition + 1, definition + 1, parts);
      } while (leader.getCurrentRepetitionLevel() > repetition);
    }
    parts.end();
    return end;
  }

  private int members(Type type, int first, int repetition, int definition, NestedWriter parts) {
    int next = first;
    for (int i = 0; i < type.members().size(); i++) {
      boolean isKey = type.kind() == Type.Kind.MAP && i == 0;
      next = decode(type.member(i), next, repetition, definition + (isKey ? 0 : 1), parts.next());
    }
    return next;
  }

  private int skip(Type type, int first) {
    if (!type.isNested()) {
      scalars.get(first).consume();
      return first + 1;
    }
    int next = first;
    for (Column member : type.members()) {
      next = skip(member.type(), next);
    }
    return next;
  }

  private static void scalar(Type type, ColumnReader in, ValueWriter out) {
    switch (type.kind()) {
      case BOOLEAN -> out.writeBoolean(in.getBoolean());
      case INT -> out.writeLong(in.getInteger());
      case BIGINT -> out.writeLong(in.getLong());
      case FLOAT -> out.writeFloat(in.getFloat());
      case DOUBLE -> out.writeDouble(in.getDouble());
      case DATE -> out.writeDate(in.getInteger());
      case TIME -> out.writeTime(in.getLong());
      case TIMESTAMP -> out.writeTimestamp(in.getLong());
      case TIMESTAMPTZ -> out.writeInstant(in.getLong());
      case DECIMAL -> {
        if (type.precision() > ParquetSchemas.MAX_LONG_DIGITS) {
          out.writeDecimal(new BigDecimal(new BigInteger(in.getBinary().getBytes()), type.scale()));
        } else {
          boolean isInt = type.precision() <= ParquetSchemas.MAX_INT_DIGITS;
          out.writeDecimal(isInt ? in.getInteger() : in.getLong(), type.scale());
        }
      }
      case UUID -> {
        ByteBuffer bytes = ByteBuffer.wrap(in.getBinary().getBytes());
        out.writeUuid(bytes.getLong(), bytes.getLong());
      }
      case BYTES -> out.writeBytes(in.getBinary().getBytes(), 0, in.getBinary().length());
      default -> out.writeUtf8(in.getBinary().getBytes(), 0, in.getBinary().length());
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  /** The library wants converters, although the values are taken from the columns directly. */
  private static final class NoConversion extends GroupConverter {
    private final GroupType group;

    NoConversion(GroupType group) {
      this.group = group;
    }

    @Override
    public Converter getConverter(int field) {
      return group.getType(field).isPrimitive()
          ? new PrimitiveConverter() {}
          : new NoConversion(group.getType(field).asGroupType());
    }

    @Override
    public void start() {}

    @Override
    public void end() {}
  }
}
