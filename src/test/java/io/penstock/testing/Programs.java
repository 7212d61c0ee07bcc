package io.penstock.testing;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs the programs that tests need, such as database servers. */
public final class Programs {
  private static final Set<Integer> GIVEN_PORTS = ConcurrentHashMap.newKeySet();

  private Programs() {}

  public static boolean isRoot() {
    return "root".equals(System.getProperty("user.name"));
  }

  /** Never the same port twice, because its server may not have started yet. */
  public static int freePort() {
    int port;
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return GIVEN_PORTS.add(port) ? port : freePort();
  }

  /** The program's path, from {@code PATH} or the given folders. */
  public static Path find(String name, Stream<Path> folders) {
    return Stream.concat(
            folders,
            Splitter.on(File.pathSeparator).splitToStream(System.getenv("PATH")).map(Path::of))
        .map(folder -> folder.resolve(name))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "Cannot find "
                        + name
                        + ". Run the tests with scripts/test, which installs it."));
  }

  /** Runs a program to its end, and fails with its output unless it succeeds. */
  public static void run(Path folder, List<String> command) {
    try {
      Process process =
          new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      checkState(process.waitFor() == 0, "%s failed:\n%s", command, output);
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A folder that is removed when the JVM ends, after {@code stop} has run. */
  public static Path serverFolder(String name, Consumer<Path> stop) {
    try {
      Path folder = Files.createTempDirectory("penstock-" + name);
      Runtime.getRuntime()
          .addShutdownHook(
              new Thread(
                  () -> {
                    stop.accept(folder);
                    removeInBackground(folder);
                  }));
      return folder;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A server may hold a thousand databases, which take half a minute to delete. */
  private static void removeInBackground(Path folder) {
    try {
      new ProcessBuilder("rm", "-rf", folder.toString()).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits up to a minute for something that another thread or process does. */
  public static void await(String what, BooleanSupplier happened) {
    Instant deadline = Instant.now().plusSeconds(60);
    while (!happened.getAsBoolean()) {
      checkState(Instant.now().isBefore(deadline), "Gave up waiting for %s", what);
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(10));
    }
  }
}
