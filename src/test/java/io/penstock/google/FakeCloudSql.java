package io.penstock.google;

import io.penstock.google.LoopbackApi.Refusal;
import io.penstock.testing.SelfSigned;
import io.penstock.testing.TestDatabase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/**
 * Cloud SQL's Admin API, the token service before it, and one instance: TLS in front of a real
 * database. One certificate stands for the authority's, the server's and the client's.
 */
final class FakeCloudSql extends LoopbackApi {
  static final String INSTANCE = "acme:europe-west1:shop";

  /** The connector's port is fixed, so the instance takes a loopback address of its own. */
  private static final int PORT = 3307;

  private final String address = "127.0.0." + (2 + ProcessHandle.current().pid() % 250);
  private final String certificate;
  private final ServerSocket listener;
  private final Path credentials;
  private volatile int databasePort;

  FakeCloudSql(Path folder) throws IOException, GeneralSecurityException {
    SelfSigned keys = SelfSigned.create(folder, "acme:shop");
    certificate = pem("CERTIFICATE", keys.certificate());
    credentials =
        Files.writeString(
            folder.resolve("account.json"),
            JSON.writeValueAsString(
                Map.of(
                    "type",
                    "service_account",
                    "client_id",
                    "1",
                    "client_email",
                    "etl@acme.invalid",
                    "private_key_id",
                    "1",
                    "private_key",
                    pem("PRIVATE KEY", keys.privateKey()),
                    "token_uri",
                    url() + "token")));
    listener =
        keys.context()
            .getServerSocketFactory()
            .createServerSocket(PORT, 50, InetAddress.getByName(address));
    inBackground(
        () -> {
          while (true) {
            Socket client = listener.accept();
            Socket database = new Socket(InetAddress.getLoopbackAddress(), databasePort);
            inBackground(() -> relay(client, database));
            inBackground(() -> relay(database, client));
          }
        });
  }

  private static String pem(String kind, byte[] bytes) {
    return "-----BEGIN "
        + kind
        + "-----\n"
        + Base64.getMimeEncoder().encodeToString(bytes)
        + "\n-----END "
        + kind
        + "-----\n";
  }

  private static long relay(Socket from, Socket to) throws IOException {
    try (to) {
      return from.getInputStream().transferTo(to.getOutputStream());
    }
  }

  /** The work ends, by a failure that nobody needs, when its socket is closed. */
  private static void inBackground(Callable<?> work) {
    Thread thread = new Thread(new FutureTask<>(work));
    thread.setDaemon(true);
    thread.start();
  }

  void frontFor(TestDatabase database) {
    databasePort = URI.create(database.url().substring("jdbc:".length())).getPort();
  }

  /** A source's {@code properties} that lead the connector here. */
  String properties() {
    return "{cloudSqlAdminRootUrl: \""
        + url()
        + "\", cloudSqlGoogleCredentialsPath: \""
        + credentials
        + "\"}";
  }

  @Override
  protected Reply serve(Request request) {
    String path = request.uri().getPath();
    if (path.equals("/token")) {
      return Reply.json(Map.of("access_token", "token", "expires_in", 3600));
    }
    if (path.endsWith("/projects/acme/instances/shop:generateEphemeralCert")) {
      return Reply.json(Map.of("ephemeralCert", Map.of("cert", certificate)));
    }
    if (!path.endsWith("/projects/acme/instances/shop/connectSettings")) {
      throw new Refusal(404, "instanceDoesNotExist", "The Cloud SQL instance does not exist.");
    }
    return Reply.json(
        Map.of(
            "region",
            "europe-west1",
            "backendType",
            "SECOND_GEN",
            "databaseVersion",
            "POSTGRES_15",
            "ipAddresses",
            List.of(Map.of("type", "PRIMARY", "ipAddress", address)),
            "serverCaCert",
            Map.of("cert", certificate)));
  }

  @Override
  public void close() {
    super.close();
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
