package io.penstock.connector.parquet;

import com.google.common.collect.ImmutableList;
import io.penstock.connector.lake.Lake;
import io.penstock.connector.lake.LakeStores;
import io.penstock.connector.lake.LakeTargetType;
import io.penstock.descriptor.settings.DescriptorNode;
import io.penstock.descriptor.settings.Option;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.LoadKind;
import io.penstock.model.StreamDefinition;
import io.penstock.storage.StoreLogin;
import java.util.List;

/** Folders of Parquet files, which any engine reads with a glob. */
public final class ParquetTargetType extends LakeTargetType {
  private static final Option<String> PATH =
      Option.of("path", DescriptorNode::location, "The output folder. Each table gets a subfolder.")
          .required();

  @Override
  public String type() {
    return "parquet";
  }

  @Override
  public List<Option<?>> options() {
    return ImmutableList.<Option<?>>builder().add(PATH).addAll(StoreLogin.OPTIONS).build();
  }

  @Override
  protected Lake lake(Settings settings) {
    return new ParquetLake(settings.get(PATH), new LakeStores(StoreLogin.of(settings)));
  }

  @Override
  public String keptAfterDelete() {
    return "Backups of the folder, and old versions of its objects if the bucket keeps them.";
  }

  @Override
  public void check(StreamDefinition stream, LoadKind kind) {
    ParquetLake.checkMode(stream);
    super.check(stream, kind);
  }
}
