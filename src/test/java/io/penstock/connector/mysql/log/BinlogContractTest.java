package io.penstock.connector.mysql.log;

import io.penstock.contract.SourceLogContract;
import io.penstock.testing.MySqlFamily;
import io.penstock.testing.TestDatabase;
import org.junit.jupiter.api.Nested;

class BinlogContractTest {
  private abstract static class OnServer extends SourceLogContract {
    private final MySqlFamily server;

    OnServer(MySqlFamily server) {
      this.server = server;
    }

    @Override
    protected TestDatabase newDatabase() {
      return server.newDatabase();
    }

    @Override
    protected String keysFor(TestDatabase database) {
      return MySqlFamily.keysForLog(database);
    }
  }

  @Nested
  class OnMariaDb extends OnServer {
    OnMariaDb() {
      super(MySqlFamily.MARIADB);
    }
  }

  @Nested
  class OnMySql8 extends OnServer {
    OnMySql8() {
      super(MySqlFamily.MYSQL_8);
    }
  }

  @Nested
  class OnMySql9 extends OnServer {
    OnMySql9() {
      super(MySqlFamily.MYSQL_9);
    }
  }
}
