package io.penstock.connector.iceberg;

import io.penstock.contract.SqlContracts;

class IcebergContractTest extends SqlContracts {
  @Override
  protected String lines() {
    return "target: {type: iceberg, path: lake}";
  }
}
