package io.penstock.connector.mysql.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.math.LongMath;
import com.google.common.primitives.Booleans;
import io.penstock.connector.jdbc.dialect.JdbcColumn;
import io.penstock.connector.jdbc.log.ChangeEventSink;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.event.BinlogTransaction;
import io.penstock.connector.mysql.log.event.RowImage;
import io.penstock.connector.mysql.log.event.RowsEvent;
import io.penstock.connector.mysql.log.value.CatalogColumn;
import io.penstock.connector.mysql.log.value.ValueDecoders;
import io.penstock.model.ChangeColumn;
import io.penstock.model.ChangeColumn.Op;
import io.penstock.model.Field;
import io.penstock.model.SourceColumn;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.RowWriter;
import io.penstock.schema.ValueWriter;
import java.math.RoundingMode;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes one chunk's change events as rows. */
final class ChangeRowWriter implements RowsEvent.RowHandler {
  private static final byte[][] OP_LABELS =
      Stream.of(Op.values()).map(op -> op.label().getBytes(UTF_8)).toArray(byte[][]::new);

  /** Room for the four numbers of a sequence. */
  private static final int MAX_SEQUENCE_BYTES = 80;

  private final ChangeEventSink sink;
  private final RowWriter out;
  private final ValueDecoders values;
  private final boolean appliesLog;
  private final ChangeColumn[] added;
  private final ValueWriter[] writers;

  /** The loaded columns, followed by those of the key, which a raw log need not load. */
  private final List<SourceColumn> chosen;

  /** A delete that is applied needs only its key, and so cannot be rejected for another value. */
  private final boolean[] isInDeletes;

  private final byte[] sequence = new byte[MAX_SEQUENCE_BYTES];
  private int prefixLength;
  private long step;
  private long micros;
  private @Nullable RowImageDecoder decoder;

  ChangeRowWriter(
      StreamDefinition stream, RowWriter out, ChangeEventSink sink, ValueDecoders values) {
    this.sink = sink;
    this.out = out;
    this.values = values;
    appliesLog = stream.appliesLog();
    List<SourceColumn> columns = Field.sources(stream.fields());
    List<SourceColumn> key =
        JdbcColumn.inSource(appliesLog ? Field.sources(stream.key()) : stream.shape().uniqueKey());
    chosen = Stream.concat(columns.stream(), key.stream()).toList();
    added =
        columns.stream()
            .map(column -> ChangeColumn.of(column).orElse(null))
            .toArray(ChangeColumn[]::new);
    writers = IntStream.range(0, columns.size()).mapToObj(out::column).toArray(ValueWriter[]::new);
    isInDeletes =
        Booleans.toArray(
            columns.stream().map(column -> !appliesLog || key.contains(column)).toList());
  }

  void begin(long era, BinlogTransaction transaction) {
    byte[] prefix = BinlogPosition.sequencePrefix(era, transaction.place()).getBytes(UTF_8);
    System.arraycopy(prefix, 0, sequence, 0, prefix.length);
    prefixLength = prefix.length;
    micros = transaction.micros();
    step = 0;
  }

  void write(RowsEvent rows, List<CatalogColumn> columns) {
    if (decoder == null || !decoder.isFor(rows.table(), columns)) {
      decoder = new RowImageDecoder(rows.table(), columns, chosen, values);
      if (appliesLog && !IntStream.range(writers.length, chosen.size()).allMatch(decoder::has)) {
        throw new UnusableLogException("its log has rows from before it had its present key", null);
      }
    }
    rows.forEachRow(this);
  }

  /** A change of key becomes a delete and an insert. */
  @Override
  public void accept(@Nullable RowImage old, @Nullable RowImage row) {
    if (old == null) {
      write(Op.INSERT, row, null);
    } else if (row == null) {
      write(Op.DELETE, old, null);
    } else if (changesKey(old, row)) {
      write(Op.DELETE, old, null);
      write(Op.INSERT, row, old);
    } else {
      write(Op.UPDATE, row, old);
    }
  }

  private boolean changesKey(RowImage old, RowImage row) {
    for (int i = writers.length; i < chosen.size(); i++) {
      if (requireNonNull(decoder).isChanged(i, old, row)) {
        return true;
      }
    }
    return false;
  }

  void truncate() {
    write(Op.TRUNCATE, null, null);
  }

  private void write(Op op, @Nullable RowImage row, @Nullable RowImage old) {
    for (int i = 0; i < writers.length; i++) {
      if (added[i] != null) {
        writeAdded(added[i], op, writers[i]);
      } else if (row == null || (op == Op.DELETE && !isInDeletes[i])) {
        writers[i].writeNull();
      } else {
        requireNonNull(decoder).write(i, row, old, writers[i]);
      }
    }
    out.endRow();
    sink.countRow();
  }

  @SuppressWarnings("EnumOrdinal") // The labels are in the same order.
  private void writeAdded(ChangeColumn column, Op op, ValueWriter writer) {
    switch (column) {
      case OP -> writer.writeUtf8(OP_LABELS[op.ordinal()], 0, OP_LABELS[op.ordinal()].length);
      case SEQUENCE -> writer.writeUtf8(sequence, 0, nextSequence());
      case CHANGED_AT -> writer.writeInstant(micros);
      case UNCHANGED, MOVE -> writer.writeNull();
    }
  }

  /** Appends the next step as {@link Numbers#sortable} would, and returns the sequence's length. */
  private int nextSequence() {
    int digits = LongMath.log10(++step, RoundingMode.DOWN) + 1;
    sequence[prefixLength] = (byte) ('a' + digits - 1);
    long rest = step;
    for (int at = prefixLength + digits; at > prefixLength; at--, rest /= 10) {
      sequence[at] = (byte) ('0' + rest % 10);
    }
    return prefixLength + 1 + digits;
  }
}
