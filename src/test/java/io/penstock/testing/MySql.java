package io.penstock.testing;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/**
 * A private MySQL at its default settings, started when the first test asks for a database. Its
 * tests are skipped unless {@code scripts/server-programs} has installed it.
 */
public enum MySql {
  V8_0("mysql-8.0"),
  V9_6("mysql-9.6");

  private final String server;

  @SuppressWarnings("ImmutableEnumChecker") // It gives the same value every time.
  private final Supplier<TestDatabase> started = Suppliers.memoize(() -> start().root());

  MySql(String server) {
    this.server = server;
  }

  static MySql named(String server) {
    return Stream.of(values()).filter(one -> one.server.equals(server)).findAny().orElseThrow();
  }

  /** An empty database, in which the loader can only SELECT. */
  public TestDatabase newDatabase() {

    return MariaDb.newDatabase(started.get());
  }

  private Path home() {
    return Path.of("target", "servers", server).toAbsolutePath();
  }

  OwnServer start(String... options) {
    assumeTrue(Files.isDirectory(home()), server + " is not installed; that needs micromamba");
    int port = Programs.freePort();
    AtomicReference<Process> running = new AtomicReference<>();
    Path folder = Servers.folder(server, running);
    try {
      FileUtils.copyDirectory(
          home().resolve("empty-data").toFile(), folder.resolve("data").toFile());
      // Each server makes itself a new UUID.
      Files.deleteIfExists(folder.resolve("data/auto.cnf"));
      List<String> command =
          List.of(
              home().toRealPath().resolve("bin/mysqld").toString(),
              "--no-defaults",
              "--user=" + System.getProperty("user.name"),
              "--datadir=" + folder.resolve("data"),
              "--socket=" + folder.resolve("socket"),
              "--port=" + port,
              "--bind-address=127.0.0.1",
              "--mysqlx=OFF",
              "--default-time-zone=+09:00",
              "--cte-max-recursion-depth=1000000",
              "--innodb-use-native-aio=0",
              "--innodb-flush-log-at-trx-commit=0",
              "--sync-binlog=0");
      Servers.start(
          folder, Stream.concat(command.stream(), Stream.of(options)).toList(), port, running);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    TestDatabase root =
        new TestDatabase("jdbc:mariadb://127.0.0.1:" + port + "/", "root")
            .execute(
                "CREATE USER "
                    + TestDatabase.LOADER
                    + " IDENTIFIED BY '"
                    + TestDatabase.PASSWORD
                    + "'",
                "GRANT SELECT ON *.* TO " + TestDatabase.LOADER);
    return new OwnServer(root, requireNonNull(running.get()));
  }
}
