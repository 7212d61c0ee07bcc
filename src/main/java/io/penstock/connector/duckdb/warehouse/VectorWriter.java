package io.penstock.connector.duckdb.warehouse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.penstock.PrivateApi;
import io.penstock.publish.engine.WarehouseDialect;
import io.penstock.schema.Column;
import io.penstock.schema.Interval;
import io.penstock.schema.JsonRenderer;
import io.penstock.schema.NestedWriter;
import io.penstock.schema.RowWriter;
import io.penstock.schema.Temporals;
import io.penstock.schema.Type;
import io.penstock.schema.ValueWriter;
import java.lang.reflect.Field;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBDataChunkWriter;
import org.duckdb.DuckDBLogicalType;
import org.duckdb.DuckDBWritableVector;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows into a batch of DuckDB vectors. Some types travel as another type, and SQL converts
 * them back.
 */
final class VectorWriter implements RowWriter {
  /**
   * Access to the memory of the driver's vectors. Its public setters take a lock for each value,
   * which costs a fifth of a load. Without this access, all values travel as text.
   */
  record VectorMemory(Field data, Field validity) {
    static Optional<VectorMemory> find() {
      return buffer("data")
          .flatMap(data -> buffer("validity").map(validity -> new VectorMemory(data, validity)));
    }

    private static Optional<Field> buffer(String name) {
      return PrivateApi.field(DuckDBWritableVector.class, name)
          .filter(field -> field.getType().equals(ByteBuffer.class));
    }

    private static ByteBuffer read(Field buffer, DuckDBWritableVector vector) {
      try {
        return (ByteBuffer) buffer.get(vector);
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  private final Vector[] columns;
  private int rows;
  private long bytes;

  VectorWriter(List<Column> schema, @Nullable VectorMemory memory) {
    columns =
        schema.stream()
            .map(
                column ->
                    memory == null || carrier(column.type(), memory) == DuckDBColumnType.VARCHAR
                        ? new TextVector(memory)
                        : new FixedWidthVector(memory))
            .toArray(Vector[]::new);
  }

  /** DuckDB also counts days and microseconds from 1970, and has the same values for infinity. */
  private static DuckDBColumnType carrier(Type type, @Nullable VectorMemory memory) {
    return switch (memory == null ? Type.Kind.TEXT : type.kind()) {
      case BOOLEAN -> DuckDBColumnType.BOOLEAN;
      case INT -> DuckDBColumnType.INTEGER;
      case BIGINT, TIME -> DuckDBColumnType.BIGINT;
      case FLOAT -> DuckDBColumnType.FLOAT;
      case DOUBLE -> DuckDBColumnType.DOUBLE;
      case DECIMAL -> DuckDBColumnType.DECIMAL;
      case DATE -> DuckDBColumnType.DATE;
      case TIMESTAMP -> DuckDBColumnType.TIMESTAMP;
      case TIMESTAMPTZ -> DuckDBColumnType.TIMESTAMP_WITH_TIME_ZONE;
      default -> DuckDBColumnType.VARCHAR;
    };
  }

  /** The type of a column's vectors. The caller closes it. */
  static DuckDBLogicalType typeOfVectors(Type type, @Nullable VectorMemory memory)
      throws SQLException {
    DuckDBColumnType carrier = carrier(type, memory);
    return carrier == DuckDBColumnType.DECIMAL
        ? DuckDBLogicalType.decimal(type.precision(), type.scale())
        : DuckDBLogicalType.of(carrier);
  }

  /** The SQL that converts a vector's value to its column's type, if the two differ. */
  static Optional<String> restore(
      WarehouseDialect sql, String value, Type type, @Nullable VectorMemory memory) {
    if (type.isNested()) {
      return Optional.of(DuckDbJsonRenderer.parse(sql, value, type));
    }
    if (type.equals(Type.BYTES)) {
      return Optional.of("from_base64(" + value + ")");
    }
    if (carrier(type, memory) == DuckDBColumnType.VARCHAR && !type.equals(Type.TEXT)) {
      // DuckDB writes the era after the date, not after the time.
      String withEra = "regexp_replace(" + value + ", '^(\\S+)(.*) BC$', '\\1 (BC)\\2')";
      return Optional.of(sql.cast(type.isPointInTime() ? withEra : value, type));
    }
    return type.kind() == Type.Kind.TIME
        ? Optional.of(
            "CASE %s WHEN %s THEN TIME '24:00:00' ELSE CAST(make_timestamp(%s) AS TIME) END"
                .formatted(value, Temporals.MICROS_PER_DAY, value))
        : Optional.empty();
  }

  void begin(DuckDBDataChunkWriter batch) {
    rows = 0;
    bytes = 0;
    for (int i = 0; i < columns.length; i++) {
      columns[i].start(batch.vector(i), (int) batch.capacity());
    }
  }

  int rows() {
    return rows;
  }

  long bytes() {
    return bytes;
  }

  /** Finishes the batch, and returns its number of rows. */
  int end() {
    for (Vector column : columns) {
      column.flush();
    }
    return rows;
  }

  @Override
  public ValueWriter column(int index) {
    return columns[index];
  }

  @Override
  public void endRow() {
    rows++;
  }

  private abstract class Vector extends ValueWriter {
    final @Nullable VectorMemory memory;
    ByteBuffer data = ByteBuffer.allocate(0);
    private ByteBuffer validity = ByteBuffer.allocate(0);

    Vector(@Nullable VectorMemory memory) {
      this.memory = memory;
    }

    void start(DuckDBWritableVector next, int capacity) {
      if (memory != null) {
        data = VectorMemory.read(memory.data(), next);
        validity = VectorMemory.read(memory.validity(), next);
        for (int i = 0; i < validity.limit(); i += Long.BYTES) {
          validity.putLong(i, -1);
        }
      }
    }

    void flush() {}

    @Override
    public void writeNull() {
      int word = rows / Long.SIZE * Long.BYTES;
      validity.putLong(word, validity.getLong(word) & ~(1L << rows));
    }

    @Override
    public void reject(String text, String reason) {
      throw new IllegalStateException("A shard holds only valid values");
    }
  }

  /**
   * Short values go straight into the vector, as the C API's {@code duckdb_string_t} defines them:
   * a length and up to 12 bytes, padded with zeros. From the batch's first longer value on, the
   * driver copies them.
   */
  private final class TextVector extends Vector {
    private static final int MAX_INLINE_BYTES = 12;
    private static final int WIDTH = Integer.BYTES + MAX_INLINE_BYTES;

    private final List<byte @Nullable []> forDriver = new ArrayList<>();
    private @Nullable DuckDBWritableVector vector;
    private final JsonRenderer json = new DuckDbJsonRenderer(this);

    TextVector(@Nullable VectorMemory memory) {
      super(memory);
    }

    @Override
    public NestedWriter begin(Type type) {
      return json.begin(type);
    }

    @Override
    public void writeInterval(Interval value) {
      writeText(DuckDbJsonRenderer.text(value));
    }

    @Override
    void start(DuckDBWritableVector next, int capacity) {
      super.start(next, capacity);
      vector = next;
    }

    @Override
    void flush() {
      if (!forDriver.isEmpty()) {
        requireNonNull(vector)
            .setStringUtf8Batch(rows - forDriver.size(), forDriver.toArray(byte[][]::new));
        forDriver.clear();
      }
    }

    private boolean writesDirectly() {
      return memory != null && forDriver.isEmpty();
    }

    @Override
    public void writeNull() {
      if (writesDirectly()) {
        super.writeNull();
      } else {
        forDriver.add(null);
      }
    }

    @Override
    public void writeText(String text) {
      put(text.getBytes(UTF_8));
    }

    @Override
    public void writeUtf8(byte[] value, int offset, int length) {
      if (length <= MAX_INLINE_BYTES && writesDirectly()) {
        // The driver has filled the vector with zeros.
        data.putInt(rows * WIDTH, length).put(rows * WIDTH + Integer.BYTES, value, offset, length);
      } else {
        put(Arrays.copyOfRange(value, offset, offset + length));
      }
    }

    private void put(byte[] utf8) {
      forDriver.add(utf8);
      bytes += utf8.length;
    }

    @Override
    public void writeBytes(byte[] value, int offset, int length) {
      put(Base64.getEncoder().encode(Arrays.copyOfRange(value, offset, offset + length)));
    }
  }

  private final class FixedWidthVector extends Vector {

    /** The bytes of one value. For a decimal, they depend on its precision. */
    private int width;

    FixedWidthVector(VectorMemory memory) {
      super(memory);
    }

    @Override
    void start(DuckDBWritableVector next, int capacity) {
      super.start(next, capacity);
      width = data.capacity() / capacity;
    }

    @Override
    public void writeText(String text) {
      throw new IllegalStateException("A shard holds numbers and times in their own types");
    }

    @Override
    public void writeBoolean(boolean value) {
      data.put(rows, (byte) (value ? 1 : 0));
    }

    @Override
    public void writeLong(long value) {
      switch (width) {
        case Long.BYTES -> data.putLong(rows * width, value);
        case Integer.BYTES -> data.putInt(rows * width, (int) value);
        case Short.BYTES -> data.putShort(rows * width, (short) value);
        default -> putHalves(value, value >> (Long.SIZE - 1));
      }
    }

    private void putHalves(long lower, long upper) {
      data.putLong(rows * width, lower).putLong(rows * width + Long.BYTES, upper);
    }

    @Override
    public void writeFloat(float value) {
      data.putFloat(rows * Float.BYTES, value);
    }

    @Override
    public void writeDouble(double value) {
      data.putDouble(rows * Double.BYTES, value);
    }

    @Override
    public void writeDecimal(long unscaled, int scale) {
      writeLong(unscaled);
    }

    @Override
    public void writeDecimal(BigDecimal value) {
      BigInteger unscaled = value.unscaledValue();
      if (width > Long.BYTES) {
        putHalves(unscaled.longValue(), unscaled.shiftRight(Long.SIZE).longValue());
      } else {
        writeLong(unscaled.longValueExact());
      }
    }

    @Override
    public void writeDate(int days) {
      writeLong(days);
    }

    @Override
    public void writeTime(long micros) {
      writeLong(micros);
    }

    @Override
    public void writeTimestamp(long micros) {
      writeLong(micros);
    }

    @Override
    public void writeInstant(long micros) {
      writeLong(micros);
    }
  }
}
