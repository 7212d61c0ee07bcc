package io.penstock.testing;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** A private S3Proxy on a free loopback port, started when the first test uses this class. */
public final class S3Server {
  private static final int PORT = Programs.freePort();
  public static final String ENDPOINT = "http://127.0.0.1:" + PORT;

  /** For a YAML map in braces. */
  public static final String KEYS =
      "endpoint: \"" + ENDPOINT + "\", access_key: test-id, secret_key: test-secret";

  public static final S3Client CLIENT = start();

  private S3Server() {}

  private static S3Client start() {
    System.setProperty("aws.disableEc2Metadata", "true");
    AtomicReference<Process> running = new AtomicReference<>();
    Path folder = Servers.folder("s3", running);
    try {
      Files.write(
          folder.resolve("s3proxy.conf"),
          List.of(
              "s3proxy.endpoint=" + ENDPOINT,
              "s3proxy.authorization=aws-v2-or-v4",
              "s3proxy.identity=test-id",
              "s3proxy.credential=test-secret",
              "s3proxy.ignore-unknown-headers=true",
              "jclouds.provider=transient-nio2",
              "jclouds.identity=none",
              "jclouds.credential=none"));
      Servers.start(
          folder,
          List.of(
              Path.of(System.getProperty("java.home"), "bin", "java").toString(),
              "-Xmx256m",
              "-XX:TieredStopAtLevel=1",
              "-Daws.disableEc2Metadata=true",
              "-jar",
              Path.of("target/servers/s3proxy.jar").toAbsolutePath().toString(),
              "--properties",
              "s3proxy.conf"),
          PORT,
          running);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    S3Client client =
        S3Client.builder()
            .endpointOverride(URI.create(ENDPOINT))
            .forcePathStyle(true)
            .region(Region.US_EAST_1)
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .credentialsProvider(
                StaticCredentialsProvider.create(
                    AwsBasicCredentials.create("test-id", "test-secret")))
            .build();
    // It listens a moment before it answers.
    Failsafe.with(
            RetryPolicy.builder().withDelay(Duration.ofMillis(200)).withMaxRetries(150).build())
        .run(() -> client.listBuckets());
    return client;
  }
}
