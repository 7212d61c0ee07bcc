package io.penstock.connector.iceberg;

import io.penstock.PenstockException;
import io.penstock.connector.lake.LakeStores;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Deletes a table's old metadata files, but only those that Penstock wrote. Each of these has a
 * property that names the file before it. Another engine copies the property unchanged, so in its
 * files the name is wrong.
 */
final class MetadataFiles {
  private static final String FOLLOWS = "penstock.follows";

  private MetadataFiles() {}

  /** The properties for a version that follows this one. */
  static Map<String, String> markAsOwn(@Nullable IcebergTable base) {
    return Map.of(FOLLOWS, base == null ? "" : base.metadata().metadataFileLocation());
  }

  /** Deletes the files that the commit has dropped from the table's log of earlier versions. */
  static void deleteOld(LakeStores stores, IcebergTable base, TableMetadata committed) {
    for (TableMetadata.MetadataLogEntry old : base.metadata().previousFiles()) {
      try {
        if (!committed.previousFiles().contains(old)
            && isOwn(TableMetadataParser.read(base.operations().io(), old.file()))) {
          stores.deleteOrWarn(List.of(old.file()));
        }
      } catch (NotFoundException | UncheckedIOException | PenstockException e) {
        LoggerFactory.getLogger(MetadataFiles.class).debug("Cannot read {}", old.file(), e);
      }
    }
  }

  private static boolean isOwn(TableMetadata version) {
    List<TableMetadata.MetadataLogEntry> log = version.previousFiles();
    return (log.isEmpty() ? "" : log.get(log.size() - 1).file())
        .equals(version.properties().get(FOLLOWS));
  }
}
