package io.penstock.staging;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.penstock.Digests;
import io.penstock.model.Field;
import io.penstock.model.ReadResult;
import io.penstock.model.Receipt;
import io.penstock.model.Reject;
import io.penstock.model.Shard;
import io.penstock.schema.Column;
import io.penstock.schema.RejectKind;
import io.penstock.schema.RowWriter;
import io.penstock.schema.ShardForm;
import io.penstock.schema.ValueWriter;
import io.penstock.staging.encode.EncodingSettings;
import io.penstock.staging.encode.FieldEncoder;
import io.penstock.staging.encode.NanosecondSplitter;
import io.penstock.staging.encode.NeedsMeter;
import io.penstock.staging.encode.RowBuffer;
import io.penstock.staging.encode.ShardSink;
import io.penstock.staging.parquet.ParquetLayout;
import io.penstock.staging.parquet.ParquetShards;
import io.penstock.storage.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes one attempt at a chunk. Good rows and rejected rows go to separate shards. */
public final class ShardWriter implements RowWriter, AutoCloseable {
  private static final int ROWS_PER_REPORT = 4096;

  /** Watches an attempt, and may end it by throwing. */
  public interface Observer {
    void rowsWritten(int rows);

    void rowRejected(Reject reject);
  }

  private final int chunk;
  private final Observer observer;
  private final RowBuffer row;
  private final ValueWriter[] columns;
  private final Map<Integer, NeedsMeter> meters = new HashMap<>();
  private final List<NanosecondSplitter> splitters = new ArrayList<>();
  private final List<Field> fields;
  private final ShardSink shards;
  private final NeedsMeter[] allMeters;
  private final RejectWriter rejects;
  private int unreportedRows;
  private Supplier<String> place = () -> "";

  public ShardWriter(
      Storage staging,
      String planId,
      int chunk,
      List<Field> fields,
      EncodingSettings encoding,
      Observer observer) {
    this(staging, planId, chunk, fields, encoding, null, observer);
  }

  /** With a layout, good rows are written in Parquet instead of Avro. */
  public ShardWriter(
      Storage staging,
      String planId,
      int chunk,
      List<Field> fields,
      EncodingSettings encoding,
      @Nullable ParquetLayout layout,
      Observer observer) {
    this.chunk = chunk;
    this.observer = observer;
    ShardForm form = encoding.target().shards();
    row = new RowBuffer(fields.size(), form);
    columns = new ValueWriter[fields.size()];
    this.fields = fields;
    for (int i = 0; i < columns.length; i++) {
      FieldEncoder encoder = new FieldEncoder(fields.get(i), row, i, encoding);
      columns[i] = encoder.writer();
      if (encoder.meter() != null) {
        meters.put(i, encoder.meter());
      }
      for (int time = 0; time < i && fields.get(i).source().isNanoseconds(); time++) {
        if (fields.get(time).source().nanoseconds().equals(fields.get(i).source())) {
          splitters.add(new NanosecondSplitter(columns[time], columns[i]));
          columns[time] = Iterables.getLast(splitters);
        }
      }
    }
    allMeters = meters.values().toArray(NeedsMeter[]::new);
    // Each attempt has its own file names, so that two concurrent attempts never write the same
    // file.
    String prefix = planId + "." + chunk + "." + Digests.random(8);
    shards =
        layout == null
            ? new ShardFiles(staging, prefix, Field.targets(fields), form)
            : new ParquetShards(staging, prefix, layout);
    rejects = new RejectWriter(staging, prefix + ".rejects", fields, encoding);
  }

  /** Writes a shard with no rows, for readers that take the schema from a file. */
  public static Shard writeEmpty(Storage storage, String prefix, List<Column> columns) {
    try (ShardFiles files = new ShardFiles(storage, prefix, columns, ShardForm.STANDARD)) {
      return files.writeEmpty();
    }
  }

  @Override
  public ValueWriter column(int index) {
    return columns[index];
  }

  @Override
  public void endRow() {
    for (int i = 0; i < splitters.size(); i++) {
      splitters.get(i).writeRest();
    }
    if (!row.badValues().isEmpty() && row.badValues().stream().allMatch(this::fitsAsText)) {
      row.badValues().forEach(bad -> requireNonNull(meters.get(bad.column())).needText());
    }
    // From then on, rows are only measured. The counts cannot add up to a valid load.
    if (!isOutgrown() && !shards.append(row)) {
      observer.rowRejected(rejects.write(chunk, row, place));
    }
    row.badValues().clear();
    row.reset();
    if (++unreportedRows == ROWS_PER_REPORT) {
      report();
    }
  }

  @Override
  public void locateBy(Supplier<String> where) {
    place = where;
  }

  private boolean fitsAsText(RowBuffer.BadValue bad) {
    return bad.fault() == RejectKind.MISFIT && meters.containsKey(bad.column());
  }

  private boolean isOutgrown() {
    for (NeedsMeter meter : allMeters) {
      if (meter.isExceeded()) {
        return true;
      }
    }
    return false;
  }

  private void report() {
    observer.rowsWritten(unreportedRows);
    unreportedRows = 0;
  }

  /** Closes the files, and returns the chunk's receipt. */
  public Receipt finish(ReadResult reading, Supplier<Receipt.Attempt> attempt) {
    report();
    Map<String, Receipt.Measure> measures = new TreeMap<>();
    meters.forEach(
        (column, meter) ->
            measures.put(
                fields.get(column).source().name(),
                new Receipt.Measure(meter.needs(), meter.isExceeded())));
    return new Receipt(
        chunk, reading, shards.finish(), rejects.finish(), attempt.get(), false, measures);
  }

  @Override
  public void close() {
    try (rejects) {
      shards.close();
    }
  }
}
