package io.penstock.target.duckdb;

import io.penstock.target.SqlContracts;

class DuckDbContractTest extends SqlContracts {
  @Override
  protected String lines() {
    return "target: {type: duckdb, schema: raw}";
  }
}
