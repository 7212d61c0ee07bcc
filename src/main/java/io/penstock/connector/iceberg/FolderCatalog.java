package io.penstock.connector.iceberg;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.storage.Storage;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.BaseMetastoreCatalog;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * The embedded catalog. It has the layout of Iceberg's Hadoop catalog, so other engines open it as
 * one: a table's version N is {@code NAMESPACE/TABLE/metadata/vN.metadata.json}. A commit creates
 * that file only if it is missing, which unlike Hadoop's rename is also atomic in a bucket.
 */
final class FolderCatalog extends BaseMetastoreCatalog {
  private static final Pattern VERSION = Pattern.compile(".*/v(\\d{1,9})\\.metadata\\.json");
  private static final String HINT = "version-hint.text";

  private final Storage warehouse;
  private final FileIO io;

  FolderCatalog(Storage warehouse, FileIO io) {
    this.warehouse = warehouse;
    this.io = io;
  }

  @Override
  public String name() {
    return "penstock";
  }

  private static String folderOf(Namespace namespace) {
    return String.join("/", namespace.levels()) + "/";
  }

  private static String folderOf(TableIdentifier table) {
    return folderOf(table.namespace()) + table.name();
  }

  @Override
  protected String defaultWarehouseLocation(TableIdentifier table) {
    return warehouse.uri(folderOf(table));
  }

  /** A table may have the name of one of Iceberg's metadata tables, such as "history". */
  @Override
  protected boolean isValidMetadataIdentifier(TableIdentifier table) {
    return false;
  }

  @Override
  protected TableOperations newTableOps(TableIdentifier table) {
    return new Versions(folderOf(table) + "/metadata/");
  }

  @Override
  public List<TableIdentifier> listTables(Namespace namespace) {
    String folder = folderOf(namespace);
    return warehouse.list(folder + "*/metadata/v*.metadata.json").stream()
        .map(file -> StringUtils.substringBefore(file.name().substring(folder.length()), "/"))
        .distinct()
        .map(name -> TableIdentifier.of(namespace, name))
        .toList();
  }

  /** The newest version goes last, so that an interrupted drop does not turn the table back. */
  @Override
  public boolean dropTable(TableIdentifier table, boolean purge) {
    Versions versions = new Versions(folderOf(table) + "/metadata/");
    List<Integer> all = versions.list();
    warehouse.delete(List.of(versions.folder + HINT));
    all.forEach(version -> warehouse.delete(List.of(versions.file(version))));
    return !all.isEmpty();
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    throw new UnsupportedOperationException("A table's name is its folder");
  }

  private final class Versions implements TableOperations {
    private final String folder;
    private @Nullable TableMetadata current;
    private boolean isRead;
    private int version;

    Versions(String folder) {
      this.folder = folder;
    }

    String file(int number) {
      return folder + "v" + number + ".metadata.json";
    }

    List<Integer> list() {
      return warehouse.list(folder + "v*.metadata.json").stream()
          .map(file -> VERSION.matcher(file.name()))
          .filter(Matcher::matches)
          .map(name -> Integer.valueOf(name.group(1)))
          .sorted()
          .toList();
    }

    /** It lists, because the hint may be behind and old versions may have been deleted. */
    private int latest() {
      return list().stream().max(Integer::compare).orElse(0);
    }

    @Override
    public @Nullable TableMetadata current() {
      return isRead ? current : refresh();
    }

    @Override
    public @Nullable TableMetadata refresh() {
      version = latest();
      if (version == 0 && !warehouse.list(folder + "*.metadata.json").isEmpty()) {
        throw new PenstockException(
            "%s holds a table of another catalog, or one with compressed metadata. Name its `catalog`, or choose another `path`."
                .formatted(warehouse.uri(folder)));
      }
      checkNotCompressed(version + 1);
      current = version == 0 ? null : TableMetadataParser.read(io, warehouse.uri(file(version)));
      isRead = true;
      return current;
    }

    private void checkNotCompressed(int number) {
      String name = folder + "v" + number + ".gz.metadata.json";
      if (warehouse.size(name).isPresent()) {
        throw new PenstockException(
            "another engine has compressed %s. Set the table's write.metadata.compression-codec to none."
                .formatted(warehouse.uri(name)));
      }
    }

    @Override
    public void commit(@Nullable TableMetadata base, TableMetadata metadata) {
      int next = version + 1;
      // The table may have been dropped and created again, and so reached the same number.
      Versions now = new Versions(folder);
      TableMetadata found = now.refresh();
      boolean isCurrent =
          base == null
              ? found == null
              : found != null && now.version == version && found.uuid().equals(base.uuid());
      if (!isCurrent
          || !warehouse.compareAndSet(
              file(next), null, TableMetadataParser.toJson(metadata), ".penstock.lock")) {
        throw new CommitFailedException("another commit came first");
      }
      // A run that was paused may have taken a number whose file had been used and deleted since.
      int kept =
          metadata.propertyAsInt(
              TableProperties.METADATA_PREVIOUS_VERSIONS_MAX,
              TableProperties.METADATA_PREVIOUS_VERSIONS_MAX_DEFAULT);
      if (latest() - next > kept) {
        throw new TransientException("many other commits overtook this one.", null);
      }
      warehouse.replace(folder + HINT, Integer.toString(next));
    }

    @Override
    public FileIO io() {
      return io;
    }

    @Override
    public String metadataFileLocation(String name) {
      return warehouse.uri(folder + name);
    }

    @Override
    public LocationProvider locationProvider() {
      TableMetadata table = requireNonNull(current());
      return LocationProviders.locationsFor(table.location(), table.properties());
    }
  }
}
