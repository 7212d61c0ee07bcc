package io.penstock.testing;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A command of {@code scripts/penstock}, in a process of its own. */
public final class Launched implements AutoCloseable {
  private final Process process;
  private final Path out;
  private final Path err;

  // A build's first command prepares for quick starts, which must not count against a test's waits.
  static {
    new Launched(Path.of("target"), Map.of(), "--version").finish().succeeded();
  }

  public Launched(Path folder, Map<String, String> environment, String... arguments) {
    try {
      out = Files.createTempFile(folder, "out", ".txt");
      err = Files.createTempFile(folder, "err", ".txt");
      ProcessBuilder builder =
          new ProcessBuilder(
              Lists.asList(Path.of("scripts/penstock").toAbsolutePath().toString(), arguments));
      builder.environment().putAll(environment);
      process =
          builder
              .directory(folder.toFile())
              .redirectOutput(out.toFile())
              .redirectError(err.toFile())
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts {@code run} on a project's descriptor, with {@code --json}. */
  public static Launched run(Project project, String javaOptions, String... options) {
    String[] arguments =
        Stream.concat(Stream.of("run", project.file().toString(), "--json"), Stream.of(options))
            .toArray(String[]::new);
    return new Launched(project.folder(), Map.of("PENSTOCK_JAVA_OPTS", javaOptions), arguments);
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Waits until the command has printed this on either stream. */
  public void awaitOutput(String text) throws IOException {
    for (Instant end = Instant.now().plusSeconds(120); ; ) {
      String printed =
          Files.readString(out, StandardCharsets.ISO_8859_1)
              + Files.readString(err, StandardCharsets.ISO_8859_1);
      if (printed.contains(text)) {
        return;
      }
      checkState(process.isAlive() && Instant.now().isBefore(end), "No `%s` in: %s", text, printed);
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(50));
    }
  }

  /** Sends SIGTERM, and waits for the end. */
  public Ran terminate() {
    process.destroy();
    return finish();
  }

  public Ran finish() {
    try {
      checkState(process.waitFor(5, TimeUnit.MINUTES), "The command does not end");
      return new Ran(process.exitValue(), Files.readString(out), Files.readString(err));
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    } finally {
      close();
    }
  }

  /** As {@code kill -9} does. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
