package io.penstock.target.redshift;

import io.penstock.target.RealAccount;
import io.penstock.target.SqlContracts;
import io.penstock.target.ValuesContract;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.extension.RegisterExtension;

class RedshiftContractTest extends SqlContracts {
  @RegisterExtension final RealAccount account = new RealAccount("redshift", FakeRedshift::target);

  @Override
  protected String lines() {
    return account.target();
  }

  @Nested
  class Values extends ValuesContract {
    @Override
    protected String descriptorLines() {
      return lines();
    }
  }
}
