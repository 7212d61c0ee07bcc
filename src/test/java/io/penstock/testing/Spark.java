package io.penstock.testing;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.Digests;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

/** Spark in a JVM of its own, started when the first test uses this class. */
public final class Spark {
  private static final AtomicReference<Process> RUNNING = new AtomicReference<>();
  private static final Path FOLDER = Servers.folder("spark", RUNNING);
  private static final Process PROCESS = start();
  private static final BufferedReader OUT = PROCESS.inputReader(UTF_8);
  private static final PrintStream IN = new PrintStream(PROCESS.getOutputStream(), true, UTF_8);

  private Spark() {}

  private static Process start() {
    ProcessBuilder builder =
        new ProcessBuilder(
                Servers.command(
                    "spark",
                    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                    "--add-opens=java.base/java.nio=ALL-UNNAMED",
                    "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED",
                    "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED",
                    Path.of("src/test/servers/SparkShell.java").toAbsolutePath().toString()))
            .directory(FOLDER.toFile())
            .redirectError(FOLDER.resolve("log").toFile());
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    try {
      RUNNING.set(builder.start());
      return RUNNING.get();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Adds an Iceberg catalog with these properties, and returns its name. */
  public static String catalog(Map<String, String> properties) {
    return catalog("c" + Digests.random(8), properties);
  }

  @CanIgnoreReturnValue
  public static String catalog(String name, Map<String, String> properties) {
    rows("SET spark.sql.catalog." + name + "=org.apache.iceberg.spark.SparkCatalog");
    rows("SET `spark.sql.catalog." + name + ".cache-enabled`=false");
    properties.forEach(
        (key, value) -> rows("SET `spark.sql.catalog.%s.%s`=`%s`".formatted(name, key, value)));
    return name;
  }

  /** Each row is its values between bars, with {@code NULL} for NULL. */
  @CanIgnoreReturnValue
  public static synchronized List<String> rows(String sql) {
    IN.println(sql.replace('\n', ' '));
    List<String> rows = new ArrayList<>();
    try {
      for (String line = OUT.readLine(); !"done".equals(line); line = OUT.readLine()) {
        if (line == null) {
          throw new IllegalStateException(
              "Spark ended:\n" + Files.readString(FOLDER.resolve("log")));
        }
        checkState(!line.startsWith("failed "), "Spark %s", line);
        if (line.startsWith("row ")) {
          rows.add(line.substring("row ".length()).replaceAll("(?<![^|])null(?![^|])", "NULL"));
        }
      }
      return rows;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
