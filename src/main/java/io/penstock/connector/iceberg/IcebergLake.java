package io.penstock.connector.iceberg;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Suppliers;
import com.google.common.base.Throwables;
import io.penstock.FileLocks;
import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.UsageException;
import io.penstock.connector.lake.Lake;
import io.penstock.connector.lake.LakeStores;
import io.penstock.connector.lake.LakeTable;
import io.penstock.connector.lake.TableDraft;
import io.penstock.descriptor.settings.Secret;
import io.penstock.descriptor.settings.Settings;
import io.penstock.publish.engine.ConflictException;
import io.penstock.schema.Column;
import io.penstock.schema.Names;
import io.penstock.schema.Type;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.TimePartitions;
import io.penstock.storage.StoreLogin;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.exceptions.ServiceUnavailableException;
import org.apache.iceberg.rest.RESTCatalog;
import org.jspecify.annotations.Nullable;

/** The Iceberg tables in one namespace of a catalog. */
final class IcebergLake implements Lake {
  /** Nobody reads the ledger as of an earlier time. */
  private static final int LEDGER_SNAPSHOTS = 10;

  private final Settings settings;
  private final Namespace namespace;
  private final Supplier<Map<String, String>> properties = Suppliers.memoize(this::readProperties);
  private final Supplier<LakeStores> stores =
      Suppliers.memoize(() -> new LakeStores(StoreFileIo.loginOf(properties.get())));

  /** Each table's last version, whose list of files need not be read again. */
  private final Map<String, IcebergTable> known = new HashMap<>();

  private @Nullable Catalog catalog;

  private IcebergLake(Settings settings) {
    this.settings = settings;
    namespace = Namespace.of(settings.get(IcebergTargetType.NAMESPACE).split("\\.", -1));
    if (Stream.of(namespace.levels()).anyMatch(level -> !level.matches("[^/\\\\*]+"))) {
      throw new UsageException("`namespace` takes names with dots between them, such as raw.shop.");
    }
  }

  /** It returns the interface, so that its caller loads no class of Iceberg until it is used. */
  static Lake of(Settings settings) {
    return new IcebergLake(settings);
  }

  /** Loads the library while the rows are being read. It touches no file. */
  static void loadClasses() {
    Schema schema =
        IcebergSchemas.schemaOf(
            NumberedField.number(List.of(new Column("id", Type.INT))), id -> null);
    TableMetadataParser.fromJson(
        TableMetadataParser.toJson(
            TableMetadata.newTableMetadata(schema, PartitionSpec.unpartitioned(), "/", Map.of())));
  }

  private Map<String, String> readProperties() {
    Map<String, String> all = StoreFileIo.propertiesOf(StoreLogin.of(settings));
    settings
        .find(IcebergTargetType.PATH)
        .ifPresent(path -> all.put(CatalogProperties.WAREHOUSE_LOCATION, path));
    settings.map(IcebergTargetType.CATALOG).forEach((key, value) -> all.put(key, value.reveal()));
    all.put(CatalogProperties.FILE_IO_IMPL, StoreFileIo.class.getName());
    all.putIfAbsent("rest-metrics-reporting-enabled", "false");
    return all;
  }

  private boolean isEmbedded() {
    return !settings.has(IcebergTargetType.CATALOG)
        || "hadoop".equals(properties.get().get("type"));
  }

  private String warehouse() {
    return properties.get().getOrDefault(CatalogProperties.WAREHOUSE_LOCATION, "");
  }

  private Catalog catalog() {
    if (catalog == null) {
      catalog = call("open the catalog", this::connect);
    }
    return catalog;
  }

  private Catalog connect() {
    Map<String, String> all = properties.get();
    if (isEmbedded() && !warehouse().isEmpty()) {
      StoreFileIo io = new StoreFileIo();
      io.initialize(all);
      return new FolderCatalog(stores().folder(warehouse()), io);
    }
    if (!all.containsKey(CatalogProperties.CATALOG_IMPL)
        && !all.getOrDefault("type", "").matches("rest|jdbc")) {
      throw new PenstockException(
          "`catalog` needs `type: rest`, `type: jdbc`, or `type: hadoop` with a `warehouse`.");
    }
    // The lanes of a run would race to create a JDBC catalog's own tables.
    synchronized (FileLocks.monitorOf(identity())) {
      return CatalogUtil.buildIcebergCatalog(all.getOrDefault("name", "penstock"), all, null);
    }
  }

  private static <T> T call(String action, Supplier<T> work) {
    try {
      return work.get();
    } catch (RuntimeException e) {
      throw failure(action, e);
    }
  }

  static PenstockException failure(String action, Exception cause) {
    if (cause instanceof PenstockException own) {
      return own;
    }
    if (cause instanceof AlreadyExistsException) {
      return new ConflictException("another run created it first", cause);
    }
    Throwable root = Throwables.getRootCause(cause);
    String reason =
        root.equals(cause)
            ? String.valueOf(cause.getMessage())
            : cause.getMessage() + ": " + root.getMessage();
    String message =
        "Iceberg cannot %s (%s). Check the target's `catalog` or `path`, then run again."
            .formatted(action, Secret.withoutPasswords(reason));
    return cause instanceof ServiceUnavailableException
            || cause instanceof ServiceFailureException
            || root instanceof SocketException
        ? new TransientException(message, cause)
        : new PenstockException(message, cause);
  }

  @Override
  public String identity() {
    String address =
        properties
            .get()
            .getOrDefault(CatalogProperties.URI, "")
            .replaceAll("[?;].*|(?<=//)[^/@]*@", "");
    return Stream.of("iceberg", address, warehouse(), namespace.toString())
        .filter(part -> !part.isEmpty())
        .collect(joining(" "));
  }

  @Override
  public LakeStores stores() {
    return stores.get();
  }

  @Override
  public boolean hasDeleteFiles() {
    return true;
  }

  /** A REST catalog writes them itself. */
  boolean writesMetadataFiles() {
    return !(catalog() instanceof RESTCatalog);
  }

  SnapshotExpiry expiryOf(String table) {
    int keep =
        Names.isReserved(table)
            ? LEDGER_SNAPSHOTS
            : settings.get(IcebergTargetType.KEEP_SNAPSHOTS).intValue();
    return new SnapshotExpiry(keep, settings.get(IcebergTargetType.KEEP_SNAPSHOTS_FOR));
  }

  @Override
  public List<String> tableNames() {
    try {
      return catalog().listTables(namespace).stream().map(TableIdentifier::name).toList();
    } catch (NoSuchNamespaceException e) {
      return List.of();
    } catch (RuntimeException e) {
      throw failure("list the tables", e);
    }
  }

  @Override
  public Optional<LakeTable> load(String table) {
    try {
      // For a missing table with a name such as "history", a catalog may return a metadata table.
      if (!(catalog().loadTable(TableIdentifier.of(namespace, table)) instanceof BaseTable found)) {
        return Optional.empty();
      }
      IcebergTable current = new IcebergTable(table, found.operations());
      return Optional.of(
          known.merge(
              table, current, (old, fresh) -> old.version().equals(fresh.version()) ? old : fresh));
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      return Optional.empty();
    } catch (RuntimeException e) {
      throw failure("open the table " + table, e);
    }
  }

  @Override
  public TableDraft draft(
      String table,
      @Nullable LakeTable base,
      List<Column> columns,
      @Nullable TimePartitions partitions) {
    return new IcebergDraft(this, table, (IcebergTable) base, columns, partitions);
  }

  /** The table becomes visible only with its first commit. */
  BaseTransaction beginCreating(String table, Schema schema, Map<String, String> tableProperties) {
    return call(
        "create the table " + table,
        () -> {
          if (catalog() instanceof SupportsNamespaces namespaces
              && !namespaces.namespaceExists(namespace)) {
            namespaces.createNamespace(namespace);
          }
          return (BaseTransaction)
              catalog()
                  .buildTable(TableIdentifier.of(namespace, table), schema)
                  .withProperties(tableProperties)
                  .createTransaction();
        });
  }

  /** The manifests and the manifest list that were written for the draft's snapshot. */
  List<String> manifestsOfNewSnapshot(DraftOperations draft) {
    Snapshot snapshot = draft.current().currentSnapshot();
    return Stream.concat(
            Stream.of(snapshot.manifestListLocation()),
            snapshot.allManifests(draft.io()).stream()
                .filter(manifest -> Objects.equals(manifest.snapshotId(), snapshot.snapshotId()))
                .map(ManifestFile::path))
        .toList();
  }

  @Override
  public void drop(String table) {
    IcebergTable last = (IcebergTable) load(table).orElse(null);
    if (last != null
        && call(
            "drop the table " + table,
            () -> catalog().dropTable(TableIdentifier.of(namespace, table), false))) {
      CatalogUtil.dropTableData(last.operations().io(), last.metadata());
    }
  }

  @Override
  public void checkWritable() {
    tableNames();
    if (writesMetadataFiles() && !warehouse().isEmpty()) {
      stores().folder(warehouse()).checkWritable();
    }
  }

  @Override
  public void close() {
    try {
      if (catalog instanceof Closeable connection) {
        connection.close();
      }
    } catch (IOException e) {
      throw failure("close the catalog", e);
    }
  }
}
