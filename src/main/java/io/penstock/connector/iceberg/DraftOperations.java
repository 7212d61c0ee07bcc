package io.penstock.connector.iceberg;

import io.penstock.connector.lake.Lake;
import java.util.function.UnaryOperator;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * Collects changes to one version of a table in memory. Iceberg's own transactions would replay
 * them on a newer version after a conflict, but a load's changes are right only for the version
 * that it read.
 */
final class DraftOperations implements TableOperations {
  private final TableOperations real;
  private TableMetadata metadata;

  DraftOperations(TableOperations real, TableMetadata metadata) {
    this.real = real;
    this.metadata = metadata;
  }

  BaseTable table(String name) {
    return new BaseTable(this, name, report -> {});
  }

  void change(UnaryOperator<TableMetadata.Builder> change) {
    metadata = change.apply(TableMetadata.buildFrom(metadata)).build();
  }

  @Override
  public TableMetadata current() {
    return metadata;
  }

  @Override
  public TableMetadata refresh() {
    return metadata;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata next) {
    metadata = next;
  }

  @Override
  public FileIO io() {
    return real.io();
  }

  /** Manifests get Penstock's prefix too, so that it knows which ones it may delete. */
  @Override
  public String metadataFileLocation(String name) {
    return real.temp(metadata).metadataFileLocation(Lake.OWN_PREFIX + name);
  }

  @Override
  public LocationProvider locationProvider() {
    return LocationProviders.locationsFor(metadata.location(), metadata.properties());
  }
}
