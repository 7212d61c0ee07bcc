package io.penstock.runners;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.penstock.google.LoopbackApi;
import io.penstock.testing.Programs;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A Flink session cluster on loopback: one JobManager, and TaskManagers of two slots each. */
final class FlinkCluster {
  private static final String CONFIGURATION =
      """
      jobmanager.rpc.address: 127.0.0.1
      jobmanager.bind-host: 127.0.0.1
      jobmanager.rpc.port: %d
      rest.address: 127.0.0.1
      rest.bind-address: 127.0.0.1
      rest.port: %d
      io.tmp.dirs: %s
      web.tmpdir: %3$s
      taskmanager.host: 127.0.0.1
      taskmanager.bind-host: 127.0.0.1
      taskmanager.numberOfTaskSlots: 2
      taskmanager.load-balance.mode: SLOTS
      taskmanager.cpu.cores: 2
      taskmanager.memory.task.heap.size: 512m
      taskmanager.memory.task.off-heap.size: 0m
      taskmanager.memory.framework.heap.size: 128m
      taskmanager.memory.framework.off-heap.size: 128m
      taskmanager.memory.network.min: 256m
      taskmanager.memory.network.max: 256m
      taskmanager.memory.managed.size: 128m
      taskmanager.memory.jvm-metaspace.size: 256m
      taskmanager.memory.jvm-overhead.min: 192m
      taskmanager.memory.jvm-overhead.max: 192m
      heartbeat.interval: 1 s
      heartbeat.timeout: 20 s
      restart-strategy.type: fixed-delay
      restart-strategy.fixed-delay.attempts: 4
      restart-strategy.fixed-delay.delay: 2 s
      """;

  /** What Flink's distribution holds. Beam, the drivers and the product come with each job. */
  private static final Pattern FLINKS_OWN =
      Pattern.compile(
          "org.apache.flink|org.slf4j|(org.apache.)?commons|com.esotericsoftware|com.twitter|org.objenesis|org.javassist|org.lz4|org.snakeyaml|org.xerial.snappy|tools.profiler");

  private final Jvms jvms;
  private final Path folder;
  private final int restPort;
  private final Process jobManager;

  FlinkCluster(Jvms jvms, Path folder) throws IOException {
    this.jvms = jvms;
    this.folder = folder;
    restPort = Programs.freePort();
    Files.writeString(
        folder.resolve("config.yaml"),
        CONFIGURATION.formatted(Programs.freePort(), restPort, folder));
    jobManager = start("entrypoint.StandaloneSessionClusterEntrypoint", Map.of()).process();
  }

  Jvms.Program addTaskManager(Map<String, String> environment) throws IOException {
    return start("taskexecutor.TaskManagerRunner", environment);
  }

  private Jvms.Program start(String main, Map<String, String> environment) throws IOException {
    String classPath;
    try (Stream<Path> jars = Files.list(jvms.jars)) {
      classPath =
          jars.filter(jar -> FLINKS_OWN.matcher(jar.getFileName().toString()).lookingAt())
              .map(Path::toString)
              .collect(joining(File.pathSeparator));
    }
    return jvms.java(
        classPath,
        environment,
        List.of("org.apache.flink.runtime." + main, "--configDir", folder.toString()));
  }

  void awaitTaskManagers(int count) {
    await(() -> !jobManager.isAlive() || get("overview").path("taskmanagers").asInt() == count);
    assertThat(jobManager.isAlive()).as("the JobManager runs; see target/runner-logs").isTrue();
  }

  private JsonNode get(String path) throws IOException {
    return LoopbackApi.JSON.readTree(
        URI.create("http://127.0.0.1:" + restPort + "/" + path).toURL());
  }

  static void await(dev.failsafe.function.CheckedSupplier<Boolean> condition) {
    RetryPolicy<Boolean> patience =
        RetryPolicy.<Boolean>builder()
            .handleResult(false)
            .withDelay(Duration.ofMillis(200))
            .withMaxRetries(600)
            .build();
    assertThat(Failsafe.with(patience).get(condition)).isTrue();
  }

  void cancelJobs() throws IOException, InterruptedException {
    for (JsonNode job : get("jobs").path("jobs")) {
      URI uri = URI.create("http://127.0.0.1:" + restPort + "/jobs/" + job.path("id").asText());
      HttpClient.newHttpClient()
          .send(
              HttpRequest.newBuilder(uri)
                  .method("PATCH", HttpRequest.BodyPublishers.noBody())
                  .build(),
              HttpResponse.BodyHandlers.discarding());
    }
  }

  List<String> beamOptions(int parallelism) {
    return List.of(
        "--runner=FlinkRunner",
        "--flinkMaster=127.0.0.1:" + restPort,
        "--parallelism=" + parallelism);
  }
}
