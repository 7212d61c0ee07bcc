package io.penstock.testing;

/** The servers that one dialect reads. */
public enum MySqlFamily {
  MARIADB,
  MARIADB_WITHOUT_LOG,
  MYSQL_8,
  MYSQL_9;

  public TestDatabase newDatabase() {
    return switch (this) {
      case MARIADB -> MariaDb.newDatabase();
      case MARIADB_WITHOUT_LOG -> MariaDb.newDatabaseWithoutLog();
      case MYSQL_8 -> MySql.V8_0.newDatabase();
      case MYSQL_9 -> MySql.V9_6.newDatabase();
    };
  }

  /** Starts a server with a binary log, for a test that does it harm. */
  public OwnServer startServer(String... options) {
    return switch (this) {
      case MARIADB, MARIADB_WITHOUT_LOG -> MariaDb.startOwn(options);
      case MYSQL_8 -> MySql.V8_0.start(options);
      case MYSQL_9 -> MySql.V9_6.start(options);
    };
  }

  /** The keys of a source whose login has just the privileges that {@code changes: log} needs. */
  public static String keysForLog(TestDatabase database) {
    database.execute(
        "CREATE USER IF NOT EXISTS follower IDENTIFIED BY '" + TestDatabase.PASSWORD + "'",
        "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO follower");
    return database.keys().replace("user: " + TestDatabase.LOADER, "user: follower");
  }

  /** What stands after FROM for the numbers {@code n} from 1 to {@code last}. */
  public String series(int last) {
    return this == MYSQL_8 || this == MYSQL_9
        ? Engine.recursiveSeries(last)
        : Engine.MARIADB.series(last);
  }
}
