package io.penstock.testing;

/** A MariaDB or MySQL server that belongs to one test. */
public record OwnServer(TestDatabase root, Process process) implements AutoCloseable {
  public TestDatabase newDatabase() {
    return MariaDb.newDatabase(root);
  }

  public int port() {
    return Integer.parseInt(root.url().replaceAll(".*:|/", ""));
  }

  /** The database that has the same name here. */
  public TestDatabase twinOf(TestDatabase other) {
    return new TestDatabase(root.url() + other.url().replaceFirst(".*/", ""), root.owner());
  }

  /** As {@code kill -9} does. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
  }
}
