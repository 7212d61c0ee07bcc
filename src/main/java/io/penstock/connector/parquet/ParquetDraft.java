package io.penstock.connector.parquet;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.penstock.Digests;
import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.connector.lake.LakeFile;
import io.penstock.connector.lake.LakeState;
import io.penstock.connector.lake.TableDraft;
import io.penstock.model.Json;
import io.penstock.model.Shard;
import io.penstock.publish.engine.ConflictException;
import io.penstock.schema.Column;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.ParquetLayout;
import io.penstock.staging.parquet.ParquetShards;
import io.penstock.staging.parquet.TimePartitions;
import io.penstock.staging.parquet.ValueRange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The next version of a table in plain Parquet. */
final class ParquetDraft implements TableDraft {
  private final ParquetFolder folder;
  private final ParquetLake.@Nullable Version base;
  private final List<Column> columns;
  private final @Nullable TimePartitions partitions;
  private final String id = Digests.random(16);
  private final long version;
  private final List<String> written = new ArrayList<>();

  /** For the location of each new data file, the path that it will have in the table's folder. */
  private final Map<String, String> paths = new HashMap<>();

  private boolean mayBeCommitted;

  ParquetDraft(
      ParquetFolder folder,
      ParquetLake.@Nullable Version base,
      List<Column> columns,
      @Nullable TimePartitions partitions) {
    this.folder = folder;
    this.base = base;
    this.columns = columns;
    this.partitions = partitions;
    version = base == null ? 1 : base.manifest().version() + 1;
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public List<NumberedField> fields() {
    return NumberedField.number(columns);
  }

  /** A glob takes the columns of one file for all, so every file must have the same. */
  @Override
  public boolean keepsFiles() {
    return base == null
        || (base.fields().equals(fields()) && Objects.equals(base.partitions(), partitions));
  }

  @Override
  public String newFile(@Nullable Integer partition) {
    String name = newName(ParquetLayout.EXTENSION);
    String location = folder.root().uri(folder.pending(name));
    paths.put(location, (partitions == null ? "" : partitions.folder(partition)) + name);
    return location;
  }

  @Override
  public String newHiddenFile(String extension) {
    return folder.root().uri(folder.pending(newName(extension)));
  }

  private String newName(String extension) {
    String name = ParquetFolder.fileName(version, id, written.size(), extension);
    written.add(folder.pending(name));
    return name;
  }

  @Override
  public void commit(Edits edits, LakeState state, Purpose purpose) {
    List<ParquetManifest.FileEntry> files = new ArrayList<>(keptFiles(edits));
    edits
        .added()
        .forEach(
            file ->
                files.add(
                    new ParquetManifest.FileEntry(
                        requireNonNull(paths.get(file.location())),
                        file.rows(),
                        file.bytes(),
                        rangesOf(file))));
    if (files.isEmpty()) {
      // Readers take the columns from a file.
      String name = newName(ParquetLayout.EXTENSION);
      Shard empty = ParquetShards.writeEmpty(folder.root(), folder.pending(name), fields());
      files.add(new ParquetManifest.FileEntry(name, 0, empty.bytes(), Map.of()));
    }
    ParquetManifest manifest =
        new ParquetManifest(
            version,
            columns.stream()
                .map(
                    column ->
                        new ParquetManifest.ColumnEntry(column.name(), column.type().toString()))
                .toList(),
            partitions,
            files,
            state);
    // Whatever happens now, the next look at the table deletes the files that lost.
    mayBeCommitted = true;
    try {
      if (!folder.replaceManifest(base == null ? null : base.text(), Json.write(manifest))) {
        throw new ConflictException("another run changed " + folder.table(), null);
      }
      folder.settle(manifest);
    } catch (ConflictException e) {
      throw e;
    } catch (PenstockException e) {
      throw new TransientException(String.valueOf(e.getMessage()), e);
    }
  }

  private Map<String, ValueRange> rangesOf(NewFile file) {
    Map<String, ValueRange> ranges = new TreeMap<>();
    columns.forEach(
        column -> file.footer().range(column).ifPresent(range -> ranges.put(column.name(), range)));
    return ranges;
  }

  private List<ParquetManifest.FileEntry> keptFiles(Edits edits) {
    if (base == null) {
      checkNoOtherFiles();
      return List.of();
    }
    Set<String> removed = edits.removed().stream().map(LakeFile::location).collect(toSet());
    List<ParquetManifest.FileEntry> kept =
        base.entries().stream().filter(file -> !removed.contains(base.locationOf(file))).toList();
    for (ParquetManifest.FileEntry file : kept) {
      if (base.missing().contains(file.name())) {
        throw new PenstockException(
            "the table's file %s is missing or damaged. Restore it, or reload the table with --full-refresh."
                .formatted(base.locationOf(file)));
      }
    }
    return kept;
  }

  private void checkNoOtherFiles() {
    Optional<String> other =
        folder.listPublished().keySet().stream()
            .filter(file -> file.endsWith(ParquetLayout.EXTENSION))
            .findAny();
    if (other.isPresent()) {
      throw new PenstockException(
          "its folder has the file %s, of which Penstock has no record. Move the folder away, or choose another table with `to`."
              .formatted(folder.root().uri(folder.published(other.get()))));
    }
  }

  @Override
  public void discard() {
    if (!mayBeCommitted) {
      folder.root().deleteOrWarn(written);
    }
  }
}
