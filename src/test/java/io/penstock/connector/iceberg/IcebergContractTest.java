package io.penstock.connector.iceberg;

import io.penstock.contract.ModesContract;
import io.penstock.contract.NestedValuesContract;
import io.penstock.contract.RemovalContract;
import io.penstock.contract.SchemaChangesContract;
import io.penstock.contract.UnnestContract;
import io.penstock.contract.WarehouseContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Nested;

/**
 * The contracts that reach code of the lake's own. The others, such as those of numbers and key
 * ranges, are about SQL that DuckDB runs here as it does in its own target.
 */
class IcebergContractTest {
  private static final String LINES = "target: {type: iceberg, path: lake}";

  @Nested
  class Loads extends WarehouseContract {
    @Override
    protected String descriptorLines() {
      return LINES;
    }

    @Override
    protected void raiseFormatVersion() throws IOException {
      Path file = project.folder().resolve("lake/default/items/metadata/v1.metadata.json");
      Files.writeString(
          file,
          Files.readString(file).replace("\\\"format_version\\\":1", "\\\"format_version\\\":99"));
    }
  }

  @Nested
  class Modes extends ModesContract {
    @Override
    protected String descriptorLines() {
      return LINES;
    }
  }

  @Nested
  class SchemaChanges extends SchemaChangesContract {
    @Override
    protected String descriptorLines() {
      return LINES;
    }
  }

  @Nested
  class NestedValues extends NestedValuesContract {
    @Override
    protected String descriptorLines() {
      return LINES;
    }
  }

  @Nested
  class Unnest extends UnnestContract {
    @Override
    protected String descriptorLines() {
      return LINES;
    }
  }

  @Nested
  class Removal extends RemovalContract {
    @Override
    protected String descriptorLines() {
      return LINES;
    }
  }
}
