package io.penstock.testing;

import static com.google.common.base.Preconditions.checkState;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/**
 * Starts a Java server on a class path of its own, which {@code scripts/server-jars} has fetched.
 */
final class Servers {
  private Servers() {}

  static List<String> command(String server, String... arguments) {
    Path jars = Path.of("target", "servers", server).toAbsolutePath();
    checkState(
        Files.isDirectory(jars),
        "Cannot find %s. Run the tests with scripts/test, which fetches it.",
        jars);
    return Stream.concat(
            Stream.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx768m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                jars + "/*"),
            Stream.of(arguments))
        .toList();
  }

  /** Runs until this JVM ends, and is ready once it listens on the port. */
  static void start(Path folder, List<String> command, int port, AtomicReference<Process> running)
      throws IOException {
    Path log = folder.resolve("log");
    Process process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    running.set(process);
    Programs.await(command.toString(), () -> !process.isAlive() || listens(port));
    checkState(process.isAlive(), "%s ended:\n%s", command, Files.readString(log));
  }

  static Path folder(String name, AtomicReference<Process> running) {
    return Programs.serverFolder(
        name,
        unused ->
            Optional.ofNullable(running.get())
                .ifPresent(server -> server.destroyForcibly().onExit().join()));
  }

  private static boolean listens(int port) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return socket.isConnected();
    } catch (IOException e) {
      return false;
    }
  }
}
