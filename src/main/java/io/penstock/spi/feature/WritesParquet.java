package io.penstock.spi.feature;

import io.penstock.descriptor.settings.Settings;
import io.penstock.model.Plan;
import io.penstock.spi.Target;
import io.penstock.spi.TargetType;
import io.penstock.staging.parquet.ParquetLayout;
import java.util.Optional;

/** A target whose tables are Parquet files, and which can publish Parquet shards as they are. */
public interface WritesParquet extends Target {
  /** The kind of target that does. */
  interface Type extends TargetType {
    @Override
    WritesParquet open(Settings settings);
  }

  /**
   * How a worker should write the plan's rows. Empty if the target must rework them anyway, for
   * which Avro is quicker.
   */
  Optional<ParquetLayout> layout(Plan plan);
}
