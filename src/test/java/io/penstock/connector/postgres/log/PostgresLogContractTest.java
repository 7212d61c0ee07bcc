package io.penstock.connector.postgres.log;

import io.penstock.contract.SourceLogContract;
import io.penstock.testing.Postgres;
import io.penstock.testing.TestDatabase;

class PostgresLogContractTest extends SourceLogContract {
  @Override
  protected TestDatabase newDatabase() {
    return Postgres.newDatabase();
  }

  @Override
  protected String keysFor(TestDatabase database) {
    return database.keys().replace("user: " + TestDatabase.LOADER, "user: postgres");
  }
}
