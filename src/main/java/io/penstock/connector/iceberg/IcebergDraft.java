package io.penstock.connector.iceberg;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Joiner;
import com.google.common.base.Strings;
import io.penstock.Digests;
import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.connector.lake.Lake;
import io.penstock.connector.lake.LakeFile;
import io.penstock.connector.lake.LakeState;
import io.penstock.connector.lake.TableDraft;
import io.penstock.model.Comments;
import io.penstock.model.Json;
import io.penstock.publish.engine.ConflictException;
import io.penstock.schema.Column;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.ParquetLayout;
import io.penstock.staging.parquet.TimePartitions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** An Iceberg table's next version. Its schema, files, state and expiry are one commit. */
final class IcebergDraft implements TableDraft {
  /** The property with the sequence number of Penstock's last snapshot. */
  static final String SEQUENCE = "penstock.sequence-number";

  private static final Map<String, String> NEW_TABLE =
      Map.of(
          TableProperties.FORMAT_VERSION, "2",
          TableProperties.MANIFEST_MIN_MERGE_COUNT, "10",
          TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "20");

  private final IcebergLake lake;
  private final String name;
  private final @Nullable IcebergTable base;
  private final List<NumberedField> fields;
  private final @Nullable TimePartitions partitions;
  private final String id = Digests.random(16);
  private final List<String> written = new ArrayList<>();
  private @Nullable Start start;
  private boolean mayBeCommitted;

  /** The catalog's handle on the table, and the metadata that the changes build on. */
  private record Start(TableOperations catalog, DraftOperations draft) {}

  IcebergDraft(
      IcebergLake lake,
      String name,
      @Nullable IcebergTable base,
      List<Column> columns,
      @Nullable TimePartitions partitions) {
    this.lake = lake;
    this.name = name;
    this.base = base;
    this.partitions = partitions;
    fields =
        base == null
            ? NumberedField.number(columns)
            : IcebergSchemas.evolve(
                base.fields(),
                columns,
                new AtomicInteger(base.metadata().lastColumnId())::incrementAndGet);
  }

  private Start start() {
    if (start == null && base != null) {
      start = new Start(base.operations(), new DraftOperations(base.operations(), base.metadata()));
    } else if (start == null) {
      BaseTransaction creation =
          lake.beginCreating(name, IcebergSchemas.schemaOf(fields, field -> null), NEW_TABLE);
      start =
          new Start(
              creation.underlyingOps(),
              new DraftOperations(creation.underlyingOps(), creation.currentMetadata()));
    }
    return start;
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public List<NumberedField> fields() {
    return fields;
  }

  @Override
  public boolean keepsFiles() {
    return base == null
        || base.fields().stream()
            .allMatch(
                old ->
                    NumberedField.named(fields, old.name())
                        .map(now -> now.id() == old.id())
                        .orElse(true));
  }

  @Override
  public String newFile(@Nullable Integer partition) {
    String folder = partitions == null || partition == null ? "" : partitions.folder(partition);
    return remember(
        start()
            .draft()
            .locationProvider()
            .newDataLocation(folder + newName(ParquetLayout.EXTENSION)));
  }

  /** Iceberg's removal of orphan files skips folders whose names start with an underscore. */
  @Override
  public String newHiddenFile(String extension) {
    return remember(start().draft().current().location() + "/_penstock/" + newName(extension));
  }

  private String newName(String extension) {
    return Lake.OWN_PREFIX + id + "-" + written.size() + extension;
  }

  private String remember(String location) {
    written.add(location);
    return location;
  }

  @Override
  public void commit(Edits edits, LakeState state, Purpose purpose) {
    DraftOperations draft = start().draft();
    Set<String> unused;
    try {
      PartitionSpec spec = changeSchema(draft, state.comments());
      String stored = Json.write(state);
      SnapshotUpdate<?> snapshot = snapshot(draft.table(name), edits, spec, purpose);
      snapshot.set(IcebergTable.STATE, stored);
      snapshot.commit();
      written.addAll(lake.manifestsOfNewSnapshot(draft));
      Map<String, String> properties = new HashMap<>(MetadataFiles.markAsOwn(base));
      properties.put(IcebergTable.STATE, stored);
      properties.put(SEQUENCE, Long.toString(draft.current().lastSequenceNumber()));
      properties.put(
          IcebergTable.JSON_FIELDS, Joiner.on(',').join(IcebergSchemas.idsOfJson(fields).toList()));
      Optional.ofNullable(changedComment(state.comments(), Comments.TABLE))
          .ifPresent(text -> properties.put("comment", text));
      draft.change(table -> table.setProperties(properties));
      unused = lake.expiryOf(name).expire(draft, name, purpose == Purpose.ERASES_ROWS);
    } catch (RuntimeException e) {
      throw IcebergLake.failure("prepare the commit to " + name, e);
    }
    swap(draft.current());
    lake.stores().deleteOrWarn(unused);
    if (base != null && lake.writesMetadataFiles()) {
      MetadataFiles.deleteOld(lake.stores(), base, draft.current());
    }
  }

  private void swap(TableMetadata next) {
    mayBeCommitted = true;
    try {
      start().catalog().commit(base == null ? null : base.metadata(), next);
    } catch (CommitFailedException | AlreadyExistsException | NoSuchTableException e) {
      // A request that was sent twice also fails when its first try has succeeded.
      long snapshot = next.currentSnapshot().snapshotId();
      if (lake.load(name)
          .filter(now -> ((IcebergTable) now).metadata().snapshot(snapshot) != null)
          .isEmpty()) {
        mayBeCommitted = false;
        throw new ConflictException("another commit to " + name + " came first", e);
      }
    } catch (RuntimeException e) {
      PenstockException failure = IcebergLake.failure("commit to " + name, e);
      throw e instanceof CleanableFailure
          ? failure
          : new TransientException(String.valueOf(failure.getMessage()), e);
    }
  }

  /** Null if the source's comment is as it was, so that one from another engine stays. */
  private @Nullable String changedComment(Map<String, String> comments, String column) {
    String before = base == null ? "" : base.state().comments().getOrDefault(column, "");
    String now = comments.getOrDefault(column, "");
    return now.equals(before) ? null : now;
  }

  /** Returns the partitioning for new files. */
  private PartitionSpec changeSchema(DraftOperations draft, Map<String, String> comments) {
    Schema before = draft.current().schema();
    Map<Integer, String> changed = new HashMap<>();
    fields.forEach(
        field ->
            Optional.ofNullable(changedComment(comments, field.name()))
                .ifPresent(text -> changed.put(field.id(), text)));
    Schema after =
        IcebergSchemas.schemaOf(
            fields,
            field ->
                changed.containsKey(field)
                    ? Strings.emptyToNull(changed.get(field))
                    : Optional.ofNullable(before.findField(field))
                        .map(Types.NestedField::doc)
                        .orElse(null));
    checkState(
        base != null || before.idToName().equals(after.idToName()),
        "The catalog has renumbered the columns");
    PartitionSpec old = draft.current().spec();
    boolean losesSource =
        old.fields().stream().anyMatch(field -> after.findField(field.sourceId()) == null);
    boolean repartitions =
        partitions != null && (losesSource || !partitions.equals(IcebergSchemas.partitionsOf(old)));
    if ((repartitions || losesSource) && !old.fields().isEmpty()) {
      UpdatePartitionSpec removal = draft.table(name).updateSpec();
      old.fields().forEach(field -> removal.removeField(field.name()));
      removal.commit();
    }
    if (!before.sameSchema(after)) {
      int lastId = Math.max(after.highestFieldId(), draft.current().lastColumnId());
      draft.change(table -> table.setCurrentSchema(after, lastId));
    }
    if (partitions == null) {
      // Rows that another engine's partitioning would spread are written without one.
      draft.change(table -> table.addPartitionSpec(PartitionSpec.unpartitioned()));
      return draft.current().specs().stream()
          .filter(spec -> spec.fields().isEmpty())
          .findAny()
          .orElseThrow();
    }
    if (repartitions) {
      addPartitions(draft, partitions);
    }
    return draft.current().spec();
  }

  private void addPartitions(DraftOperations draft, TimePartitions by) {
    // A name that an earlier partitioning gave to a column with another id cannot be used again.
    int source = NumberedField.named(fields, by.column()).orElseThrow().id();
    boolean isTaken =
        draft.current().specs().stream()
            .flatMap(spec -> spec.fields().stream())
            .anyMatch(field -> field.name().equals(by.name()) && field.sourceId() != source);
    draft
        .table(name)
        .updateSpec()
        .addField(
            isTaken ? by.name() + "_" + source : by.name(),
            switch (by.period()) {
              case HOUR -> Expressions.hour(by.column());
              case DAY -> Expressions.day(by.column());
              case MONTH -> Expressions.month(by.column());
              case YEAR -> Expressions.year(by.column());
            })
        .commit();
  }

  private SnapshotUpdate<?> snapshot(
      Table table, Edits edits, PartitionSpec spec, Purpose purpose) {
    List<DataFile> added =
        edits.added().parallelStream().map(file -> dataFile(table, spec, file)).toList();
    if (edits.removed().isEmpty() && edits.deletes().isEmpty()) {
      AppendFiles append = table.newAppend();
      added.forEach(append::appendFile);
      return append;
    }
    IcebergTable before = requireNonNull(base);
    long from = before.metadata().currentSnapshot().snapshotId();
    List<DataFile> removed =
        edits.removed().stream().map(file -> before.entry(file).data()).toList();
    Collection<DeleteFile> spent = spentDeletes(before, edits);
    if (purpose == Purpose.COMPACTS) {
      RewriteFiles rewrite = table.newRewrite().validateFromSnapshot(from);
      added.forEach(rewrite::addFile);
      removed.forEach(rewrite::deleteFile);
      spent.forEach(rewrite::deleteFile);
      return rewrite;
    }
    RowDelta delta = table.newRowDelta().validateFromSnapshot(from);
    added.forEach(delta::addRows);
    removed.forEach(delta::removeRows);
    spent.forEach(delta::removeDeletes);
    edits
        .deletes()
        .forEach(file -> delta.addDeletes(deleteFile(table, before.entry(file.of()).data(), file)));
    return delta;
  }

  /** The delete files whose data files are all removed, or get a new delete file. */
  private static Collection<DeleteFile> spentDeletes(IcebergTable table, Edits edits) {
    Set<LakeFile> covered = new HashSet<>(edits.removed());
    edits.deletes().forEach(file -> covered.add(file.of()));
    Map<String, DeleteFile> spent = new HashMap<>();
    covered.forEach(
        file -> table.entry(file).deletes().forEach(list -> spent.put(list.location(), list)));
    table.files().stream()
        .filter(file -> !covered.contains(file))
        .forEach(file -> file.deleteFiles().forEach(spent::remove));
    return spent.values();
  }

  private static DataFile dataFile(Table table, PartitionSpec spec, NewFile file) {
    DataFiles.Builder builder =
        DataFiles.builder(spec)
            .withPath(file.location())
            .withFormat(FileFormat.PARQUET)
            .withFileSizeInBytes(file.bytes())
            .withMetrics(
                ParquetUtil.fileMetrics(
                    table.io().newInputFile(file.location()), MetricsConfig.forTable(table)));
    if (spec.isPartitioned()) {
      PartitionData partition = new PartitionData(spec.partitionType());
      partition.set(0, file.partition());
      builder.withPartition(partition);
    }
    return builder.build();
  }

  private static DeleteFile deleteFile(Table table, DataFile data, NewDeletes file) {
    return FileMetadata.deleteFileBuilder(table.specs().get(data.specId()))
        .ofPositionDeletes()
        .withPath(file.location())
        .withFormat(FileFormat.PARQUET)
        .withPartition(data.partition())
        .withFileSizeInBytes(file.bytes())
        .withRecordCount(file.rows())
        .withReferencedDataFile(data.location())
        .build();
  }

  @Override
  public void discard() {
    if (!mayBeCommitted) {
      lake.stores().deleteOrWarn(written);
    }
  }
}
