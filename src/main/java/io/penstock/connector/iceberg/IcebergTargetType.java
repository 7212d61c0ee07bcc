package io.penstock.connector.iceberg;

import com.google.common.collect.ImmutableList;
import io.penstock.UsageException;
import io.penstock.connector.lake.Lake;
import io.penstock.connector.lake.LakeTargetType;
import io.penstock.descriptor.Span;
import io.penstock.descriptor.settings.DescriptorNode;
import io.penstock.descriptor.settings.Option;
import io.penstock.descriptor.settings.Secret;
import io.penstock.descriptor.settings.Settings;
import io.penstock.storage.StoreLogin;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Apache Iceberg tables, in a folder or in a catalog. */
public final class IcebergTargetType extends LakeTargetType {
  static final Option<String> PATH =
      Option.of(
          "path",
          DescriptorNode::location,
          "The warehouse folder. Without `catalog`, it also holds the catalog.");
  static final Option<Map<String, Secret>> CATALOG =
      Option.of(
          "catalog",
          IcebergTargetType::properties,
          "Iceberg's own catalog properties, such as {type: rest, uri: URL}.");
  static final Option<String> NAMESPACE =
      Option.of(
              "namespace",
              DescriptorNode::text,
              "The namespace of the tables, with dots between its levels.")
          .orElse("default");
  static final Option<Long> KEEP_SNAPSHOTS =
      Option.of(
              "keep_snapshots",
              node -> node.number(2, 100_000),
              "About how many of its own snapshots Penstock keeps in a table.")
          .orElse("50");
  static final Option<Span> KEEP_SNAPSHOTS_FOR =
      Option.of(
              "keep_snapshots_for",
              node -> node.parsed(Span::parse),
              "How long Penstock keeps its own snapshots.")
          .orElse("1d");

  private static Map<String, Secret> properties(DescriptorNode node) {
    Map<String, Secret> properties = new TreeMap<>(node.map(DescriptorNode::possibleSecret));
    node.entries()
        .forEach(
            (key, value) -> {
              if (key.matches("(?i).*(credential|connection-string|authorization).*")) {
                properties.put(key, value.secret());
              }
            });
    return properties;
  }

  @Override
  public String type() {
    return "iceberg";
  }

  @Override
  public List<Option<?>> options() {
    return ImmutableList.<Option<?>>builder()
        .add(PATH, CATALOG, NAMESPACE, KEEP_SNAPSHOTS, KEEP_SNAPSHOTS_FOR)
        .addAll(StoreLogin.OPTIONS)
        .build();
  }

  @Override
  protected Lake lake(Settings settings) {
    if (!settings.has(PATH) && !settings.has(CATALOG)) {
      throw new UsageException(
          "The iceberg target needs `path` for a warehouse folder, or `catalog` for a REST or JDBC catalog.");
    }
    return IcebergLake.of(settings);
  }

  @Override
  public void prepare() {
    super.prepare();
    IcebergLake.loadClasses();
  }

  @Override
  public String keptAfterDelete() {
    return "Snapshots, tags and files that other engines made, the files of runs that crashed, and backups.";
  }
}
