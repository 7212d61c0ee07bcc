package io.penstock.testing;

import static com.google.common.base.Preconditions.checkState;

import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.BlobServiceClientBuilder;
import io.penstock.Digests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/** Microsoft's emulator of Blob Storage on a free loopback port, started on first use. */
public final class Azurite {
  private static final int PORT = Programs.freePort();

  /** The account and the key are those that Azurite's documentation publishes. */
  public static final String CONNECTION_STRING =
      "DefaultEndpointsProtocol=http;AccountName=devstoreaccount1;"
          + "AccountKey=Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==;"
          + "BlobEndpoint=http://127.0.0.1:"
          + PORT
          + "/devstoreaccount1";

  /** For a YAML map in braces. */
  public static final String KEYS = "connection_string: \"" + CONNECTION_STRING + "\"";

  static {
    Path program =
        Path.of("target/servers/azurite/node_modules/.bin/azurite-blob").toAbsolutePath();
    checkState(
        Files.exists(program),
        "Cannot find %s. Run the tests with scripts/test, which fetches it.",
        program);
    AtomicReference<Process> running = new AtomicReference<>();
    try {
      Servers.start(
          Servers.folder("azurite", running),
          List.of(
              program.toString(),
              "--disableTelemetry",
              "--inMemoryPersistence",
              "--silent",
              "--skipApiVersionCheck",
              "--blobHost",
              "127.0.0.1",
              "--blobPort",
              Integer.toString(PORT)),
          PORT,
          running);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Azurite() {}

  public static BlobContainerClient newContainer() {
    return new BlobServiceClientBuilder()
        .connectionString(CONNECTION_STRING)
        .buildClient()
        .createBlobContainer("c" + Digests.random(8));
  }
}
