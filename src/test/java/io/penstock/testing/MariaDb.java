package io.penstock.testing;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A private MariaDB on a free loopback port, started when the first test asks for a database. */
public final class MariaDb {
  /** A MySQL to run MariaDB's tests on instead, such as {@code mysql-9.6}. */
  static final String STAND_IN = System.getenv("PENSTOCK_TEST_MARIADB");

  private static final AtomicInteger DATABASES = new AtomicInteger();
  private static final Supplier<MariaDb> WITH_LOG =
      Suppliers.memoize(() -> new MariaDb("--log-bin=binlog"));
  private static final Supplier<MariaDb> WITHOUT_LOG =
      Suppliers.memoize(() -> new MariaDb("--skip-log-bin"));

  private final int port = Programs.freePort();
  private final AtomicReference<Process> running = new AtomicReference<>();
  private final Path folder = Servers.folder("mariadb", running);
  private final TestDatabase root =
      new TestDatabase("jdbc:mariadb://127.0.0.1:" + port + "/", "root");
  private final List<String> options;

  private MariaDb(String... options) {
    this.options = List.of(options);
    Programs.run(
        folder,
        command(
            "mariadb-install-db", "--auth-root-authentication-method=normal", "--skip-test-db"));
    start();
    root.execute(
        "GRANT SELECT ON *.* TO "
            + TestDatabase.LOADER
            + " IDENTIFIED BY '"
            + TestDatabase.PASSWORD
            + "'");
  }

  /** An empty database, in which the loader can only SELECT. */
  public static TestDatabase newDatabase() {
    return STAND_IN != null
        ? MySql.named(STAND_IN).newDatabase()
        : newDatabase(WITH_LOG.get().root);
  }

  /** The same on a second server, which has no binary log. */
  static TestDatabase newDatabaseWithoutLog() {
    return newDatabase(WITHOUT_LOG.get().root);
  }

  static OwnServer startOwn(String... options) {
    MariaDb server = new MariaDb(Lists.asList("--log-bin=binlog", options).toArray(String[]::new));
    return new OwnServer(server.root, requireNonNull(server.running.get()));
  }

  static TestDatabase newDatabase(TestDatabase server) {
    String name = "test" + DATABASES.incrementAndGet();
    server.execute("CREATE DATABASE " + name + " CHARACTER SET utf8mb4");
    return new TestDatabase(server.url() + name, server.owner());
  }

  public static void restartServerWithoutLog() {
    MariaDb server = WITHOUT_LOG.get();
    Process process = requireNonNull(server.running.get());
    process.destroy();
    process.onExit().join();
    server.start();
  }

  private void start() {
    List<String> serve =
        command(
            "mariadbd",
            "--socket=" + folder.resolve("socket"),
            "--port=" + port,
            "--bind-address=127.0.0.1",
            "--skip-name-resolve",
            "--default-time-zone=+09:00",
            "--binlog-format=ROW",
            "--server-id=1",
            "--innodb-flush-log-at-trx-commit=0");
    try {
      running.set(
          new ProcessBuilder(Stream.concat(serve.stream(), options.stream()).toList())
              .redirectErrorStream(true)
              .redirectOutput(folder.resolve("log").toFile())
              .start());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Programs.await("MariaDB to start", () -> Files.exists(folder.resolve("socket")));
  }

  private List<String> command(String program, String... more) {
    return Stream.concat(
            Stream.of(
                Programs.find(program, Stream.of(Path.of("/usr/sbin"))).toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + folder.resolve("data"),
                // A server that starts deletes all temporary tables in this folder, even those of
                // others.
                "--tmpdir=" + folder,
                "--innodb-log-file-size=32M"),
            Stream.of(more))
        .toList();
  }
}
