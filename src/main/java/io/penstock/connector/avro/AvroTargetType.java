package io.penstock.connector.avro;

import com.google.common.collect.ImmutableList;
import io.penstock.PenstockException;
import io.penstock.descriptor.Check;
import io.penstock.descriptor.StreamOptions;
import io.penstock.descriptor.settings.DescriptorNode;
import io.penstock.descriptor.settings.Option;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.LoadKind;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.Capabilities;
import io.penstock.schema.Capabilities.Feature;
import io.penstock.spi.Target;
import io.penstock.spi.TargetType;
import io.penstock.storage.Storage;
import io.penstock.storage.StoreLogin;
import java.util.EnumSet;
import java.util.List;

/** A target that publishes the shards themselves, in a folder of Avro files. */
public final class AvroTargetType implements TargetType {
  private static final Option<String> PATH =
      Option.of("path", DescriptorNode::location, "The output folder. Each table gets a subfolder.")
          .required();

  /** Avro has no infinite dates, and readers refuse decimals of more digits than this. */
  private static final Capabilities CAPABILITIES =
      new Capabilities(76, 200, false).with(EnumSet.complementOf(EnumSet.of(Feature.JSONB)));

  @Override
  public String type() {
    return "avro";
  }

  @Override
  public List<Option<?>> options() {
    return ImmutableList.<Option<?>>builder().add(PATH).addAll(StoreLogin.OPTIONS).build();
  }

  @Override
  public Target open(Settings settings) {
    return new AvroTarget(new Storage(settings.get(PATH), StoreLogin.of(settings)));
  }

  @Override
  public Capabilities capabilities() {
    return CAPABILITIES;
  }

  @Override
  public List<String> remarks() {
    return List.of(
        "it runs no SQL, so `erase` and `dbt` are refused, and it keeps no history for `report`");
  }

  @Override
  public int publishLanes() {
    return 2;
  }

  @Override
  public void check(StreamDefinition stream, LoadKind kind) {
    if (stream.settings().has(StreamOptions.COMPUTE) || !stream.loadMetadata().isEmpty()) {
      throw new PenstockException(
          "the avro target runs no SQL, which `compute`, `loaded_at` and `load_id` need. Remove them, or load a warehouse.");
    }
    if (stream.settings().has(StreamOptions.UNNEST)) {
      throw new PenstockException(
          "the avro target cannot commit a child table together with its parent. Remove `unnest`, since its files keep lists as arrays, or load a warehouse.");
    }
    if (kind.compares()) {
      throw new PenstockException(
          "the avro target runs no SQL, so it cannot compare. Use `verify` with a warehouse.");
    }
    if (stream.keepsRows() || !stream.id().scope().isEmpty()) {
      throw new PenstockException(
          "the avro target only replaces whole tables. Set `mode: replace` with no `replace_by` or `each`, or load a warehouse.");
    }
    if (stream.settings().has(Check.OPTION)) {
      throw new PenstockException(
          "the avro target runs no SQL, which `checks` need. Remove them, or load a warehouse.");
    }
    if (!stream.id().table().matches("[^/\\\\*?\\[\\]{}.][^/\\\\*?\\[\\]{}]*")) {
      throw new PenstockException(
          "its name is not valid as a folder name. Choose another with `to`.");
    }
  }
}
