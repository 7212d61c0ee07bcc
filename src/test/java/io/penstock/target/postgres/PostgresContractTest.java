package io.penstock.target.postgres;

import io.penstock.target.SqlContracts;

class PostgresContractTest extends SqlContracts {
  @Override
  protected String lines() {
    return TargetDatabase.target(TargetDatabase.newSchema(), "");
  }
}
