package io.penstock.target.duckdb;

import io.penstock.target.ModesContract;
import io.penstock.target.SchemaChangesContract;
import io.penstock.target.TransformsContract;
import io.penstock.target.VerifyContract;
import io.penstock.target.WarehouseContract;
import org.junit.jupiter.api.Nested;

class DuckDbContractTest {
  private static final String TARGET = "target: {type: duckdb, schema: raw}";

  @Nested
  class Loads extends WarehouseContract {
    @Override
    protected String descriptorLines() {
      return TARGET;
    }
  }

  @Nested
  class Modes extends ModesContract {
    @Override
    protected String descriptorLines() {
      return TARGET;
    }
  }

  @Nested
  class SchemaChanges extends SchemaChangesContract {
    @Override
    protected String descriptorLines() {
      return TARGET;
    }
  }

  @Nested
  class Verify extends VerifyContract {
    @Override
    protected String descriptorLines() {
      return TARGET;
    }
  }

  @Nested
  class Transforms extends TransformsContract {
    @Override
    protected String descriptorLines() {
      return TARGET;
    }
  }
}
