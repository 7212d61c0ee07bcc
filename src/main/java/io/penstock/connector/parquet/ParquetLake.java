package io.penstock.connector.parquet;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import io.penstock.PenstockException;
import io.penstock.connector.lake.Lake;
import io.penstock.connector.lake.LakeFile;
import io.penstock.connector.lake.LakeState;
import io.penstock.connector.lake.LakeStores;
import io.penstock.connector.lake.LakeTable;
import io.penstock.connector.lake.TableDraft;
import io.penstock.descriptor.Mode;
import io.penstock.model.Head;
import io.penstock.model.Json;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.Column;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.TimePartitions;
import io.penstock.storage.Storage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Tables that are plain folders of Parquet files. */
final class ParquetLake implements Lake {
  /**
   * A version of a table.
   *
   * @param text the manifest as it is stored
   * @param missing the files that someone has deleted or changed
   * @param byLocation the manifest's files
   */
  record Version(
      ParquetFolder folder,
      String text,
      ParquetManifest manifest,
      Set<String> missing,
      Map<String, ParquetManifest.FileEntry> byLocation)
      implements LakeTable {
    @Override
    public Optional<Bounds> bounds(LakeFile file, NumberedField column) {
      return Optional.ofNullable(
              requireNonNull(byLocation.get(file.location())).ranges().get(column.name()))
          .flatMap(range -> Bounds.of(range, column.type()));
    }

    @Override
    public String version() {
      return manifest.state().commit();
    }

    @Override
    public LakeState state() {
      return manifest.state();
    }

    @Override
    public List<NumberedField> fields() {
      return NumberedField.number(manifest.typedColumns());
    }

    @Override
    public @Nullable TimePartitions partitions() {
      return manifest.partitions();
    }

    /** A table whose files have all been deleted is empty, and so is loaded again. */
    List<ParquetManifest.FileEntry> entries() {
      return missing.size() == manifest.files().size()
          ? List.of()
          : manifest.files().stream().filter(file -> file.rows() > 0).toList();
    }

    String locationOf(ParquetManifest.FileEntry file) {
      return folder.root().uri(folder.published(file.name()));
    }

    @Override
    public List<LakeFile> files() {
      return entries().stream()
          .map(file -> new LakeFile(locationOf(file), file.rows(), file.bytes(), "", List.of(), 0))
          .toList();
    }
  }

  private final LakeStores stores;
  private final Supplier<Storage> root;

  ParquetLake(String path, LakeStores stores) {
    this.stores = stores;
    root = Suppliers.memoize(() -> stores.folder(path));
  }

  @Override
  public void check(StreamDefinition stream) {
    checkMode(stream);
  }

  static void checkMode(StreamDefinition stream) {
    if (stream.mode() == Mode.MERGE
        || stream.keepsOldVersions()
        || (stream.keepsRows() && (stream.followsDeletes() || stream.changes() != null))) {
      throw new PenstockException(
          "the parquet target only replaces and appends. Set `mode: replace` or `mode: append` with no `deletes` or `changes`, or use `type: iceberg`, which has every mode.");
    }
  }

  @Override
  public String identity() {
    return "parquet " + root.get();
  }

  @Override
  public LakeStores stores() {
    return stores;
  }

  @Override
  public boolean hasDeleteFiles() {
    return false;
  }

  @Override
  public List<String> tableNames() {
    return root.get().list(ParquetFolder.WORK + "*/" + ParquetFolder.MANIFEST).stream()
        .map(file -> StringUtils.substringBetween(file.name(), "/"))
        .toList();
  }

  @Override
  public Optional<LakeTable> load(String table) {
    ParquetFolder folder = new ParquetFolder(root.get(), table);
    for (String text = folder.readManifest().orElse(null); text != null; ) {
      ParquetManifest manifest = Json.read(text, ParquetManifest.class);
      Head.checkFormat(manifest.state().formatVersion());
      Set<String> missing = folder.settle(manifest);
      // Files also go missing when another run commits meanwhile.
      String now = missing.isEmpty() ? text : folder.readManifest().orElse(null);
      if (text.equals(now)) {
        return Optional.of(
            new Version(
                folder,
                text,
                manifest,
                missing,
                Maps.uniqueIndex(
                    manifest.files(), file -> folder.root().uri(folder.published(file.name())))));
      }
      text = now;
    }
    return Optional.empty();
  }

  @Override
  public TableDraft draft(
      String table,
      @Nullable LakeTable base,
      List<Column> columns,
      @Nullable TimePartitions partitions) {
    return new ParquetDraft(
        new ParquetFolder(root.get(), table), (Version) base, columns, partitions);
  }

  @Override
  public void drop(String table) {
    new ParquetFolder(root.get(), table).drop();
  }

  @Override
  public void checkWritable() {
    root.get().checkWritable();
  }
}
