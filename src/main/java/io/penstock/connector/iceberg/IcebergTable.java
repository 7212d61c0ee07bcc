package io.penstock.connector.iceberg;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import io.penstock.PenstockException;
import io.penstock.connector.lake.Lake;
import io.penstock.connector.lake.LakeFile;
import io.penstock.connector.lake.LakeState;
import io.penstock.connector.lake.LakeTable;
import io.penstock.model.Head;
import io.penstock.model.Json;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.TimePartitions;
import io.penstock.staging.parquet.ValueRange;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** One version of an Iceberg table's main branch. */
final class IcebergTable implements LakeTable {
  /**
   * The key of Penstock's state in a snapshot's summary. The table's properties have a copy, for
   * when another engine has expired all of Penstock's snapshots.
   */
  static final String STATE = "penstock.state";

  /** The property with the ids of the strings that hold JSON. */
  static final String JSON_FIELDS = "penstock.json-fields";

  private static final int FORMAT_VERSION = 2;

  /** A data file, and the delete files that apply to it. */
  record Entry(DataFile data, List<DeleteFile> deletes) {}

  private final String name;
  private final TableOperations operations;
  private final TableMetadata metadata;
  private final Supplier<Map<String, Entry>> entries = Suppliers.memoize(this::plan);
  private final Supplier<List<LakeFile>> files =
      Suppliers.memoize(() -> entries.get().values().stream().map(IcebergTable::fileOf).toList());
  private final Supplier<LakeState> state = Suppliers.memoize(this::findState);

  IcebergTable(String name, TableOperations operations) {
    this.name = name;
    this.operations = operations;
    metadata = operations.current();
  }

  TableOperations operations() {
    return operations;
  }

  TableMetadata metadata() {
    return metadata;
  }

  static boolean isOwn(Snapshot snapshot) {
    return snapshot.summary() != null && snapshot.summary().containsKey(STATE);
  }

  @Override
  public String version() {
    return metadata.uuid() + " " + metadata.metadataFileLocation();
  }

  @Override
  public LakeState state() {
    Head.checkFormat(state.get().formatVersion());
    return state.get();
  }

  /** After a rollback, the state is that of the snapshot whose rows are current again. */
  private LakeState findState() {
    String latest = metadata.properties().get(STATE);
    Snapshot current = metadata.currentSnapshot();
    Iterable<Snapshot> ancestors =
        current == null
            ? List.of()
            : SnapshotUtil.ancestorsOf(current.snapshotId(), metadata::snapshot);
    for (Snapshot snapshot : ancestors) {
      if (isOwn(snapshot)) {
        String own = requireNonNull(snapshot.summary().get(STATE));
        LakeState found = Json.read(own, LakeState.class);
        return latest == null || latest.equals(own) ? found : found.withRolledBack(true);
      }
    }
    if (latest == null || current == null) {
      return LakeState.NONE;
    }
    boolean isOlder = current.sequenceNumber() < metadata.propertyAsLong(IcebergDraft.SEQUENCE, 0);
    return isOlder ? LakeState.NONE : Json.read(latest, LakeState.class);
  }

  @Override
  public List<NumberedField> fields() {
    if (metadata.formatVersion() != FORMAT_VERSION) {
      throw new PenstockException(
          "the table %s has Iceberg's format version %s, and Penstock works with version %s. Choose another table with `to`."
              .formatted(name, metadata.formatVersion(), FORMAT_VERSION));
    }
    Set<Integer> json =
        Splitter.on(',')
            .omitEmptyStrings()
            .splitToStream(metadata.property(JSON_FIELDS, ""))
            .map(Integer::valueOf)
            .collect(toSet());
    return IcebergSchemas.fieldsOf(metadata.schema().columns(), json);
  }

  @Override
  public @Nullable TimePartitions partitions() {
    return IcebergSchemas.partitionsOf(metadata.spec());
  }

  @Override
  public List<LakeFile> files() {
    return files.get();
  }

  Entry entry(LakeFile file) {
    return requireNonNull(entries.get().get(file.location()));
  }

  private Map<String, Entry> plan() {
    Map<String, Entry> found = new TreeMap<>();
    BaseTable table = new DraftOperations(operations, metadata).table(name);
    try (CloseableIterable<FileScanTask> tasks = table.newScan().includeColumnStats().planFiles()) {
      tasks.forEach(
          task -> found.put(task.file().location(), new Entry(task.file(), task.deletes())));
    } catch (IOException | RuntimeException e) {
      throw IcebergLake.failure("read the files of " + name, e);
    }
    for (Entry entry : found.values()) {
      if (entry.data().format() != FileFormat.PARQUET
          || entry.deletes().stream()
              .anyMatch(
                  file ->
                      file.content() != FileContent.POSITION_DELETES
                          || file.format() != FileFormat.PARQUET)) {
        throw new PenstockException(
            "another engine has written equality deletes, or files that are not Parquet, to the table %s. Rewrite its data files with that engine, then run again."
                .formatted(name));
      }
    }
    return found;
  }

  private static LakeFile fileOf(Entry entry) {
    DataFile data = entry.data();
    List<DeleteFile> deletes = entry.deletes();
    boolean isCounted =
        deletes.size() <= 1
            && deletes.stream()
                .allMatch(
                    file -> ContentFileUtil.isFileScoped(file) && Lake.isOwn(file.location()));
    return new LakeFile(
        data.location(),
        data.recordCount(),
        data.fileSizeInBytes(),
        data.specId() + " " + data.partition(),
        deletes.stream().map(DeleteFile::location).toList(),
        isCounted ? deletes.stream().mapToLong(DeleteFile::recordCount).sum() : LakeFile.UNKNOWN);
  }

  @Override
  public Optional<Bounds> bounds(LakeFile file, NumberedField column) {
    DataFile data = entry(file).data();
    Object low = value(data.lowerBounds(), column);
    Object high = value(data.upperBounds(), column);
    if (low == null || high == null) {
      return Optional.empty();
    }
    return switch (column.type().kind()) {
      case INT, BIGINT, DATE, TIMESTAMP, TIMESTAMPTZ ->
          Bounds.of(
              new ValueRange(((Number) low).longValue(), ((Number) high).longValue()),
              column.type());
      case DECIMAL ->
          Optional.of(
              new Bounds(((BigDecimal) low).toPlainString(), ((BigDecimal) high).toPlainString()));
      case TEXT -> Optional.of(new Bounds(low.toString(), high.toString()));
      default -> Optional.empty();
    };
  }

  private @Nullable Object value(@Nullable Map<Integer, ByteBuffer> bounds, NumberedField column) {
    ByteBuffer bound = bounds == null ? null : bounds.get(column.id());
    return bound == null
        ? null
        : Conversions.fromByteBuffer(metadata.schema().findType(column.id()), bound);
  }
}
