package io.penstock.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import com.google.common.util.concurrent.Futures;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A private Kafka broker on free loopback ports, started when the first test asks for it. */
public final class Kafka {
  private static final AtomicInteger TOPICS = new AtomicInteger();
  private static final Supplier<Kafka> BROKER = Suppliers.memoize(Kafka::start);

  private final Path folder;
  private final int port = Programs.freePort();
  private final int securePort = Programs.freePort();
  private final Admin admin;
  private final KafkaProducer<byte[], byte[]> producer;

  private Kafka() throws IOException, GeneralSecurityException {
    AtomicReference<Process> running = new AtomicReference<>();
    folder = Servers.folder("kafka", running);
    Files.writeString(
        certificate(),
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getMimeEncoder()
                .encodeToString(SelfSigned.create(folder, "kafka").certificate())
            + "\n-----END CERTIFICATE-----\n");
    Files.writeString(
        folder.resolve("server.properties"),
        """
        process.roles=broker,controller
        node.id=1
        controller.quorum.voters=1@127.0.0.1:%3$d
        listeners=PLAINTEXT://127.0.0.1:%1$d,SASL_SSL://127.0.0.1:%2$d,CONTROLLER://127.0.0.1:%3$d
        controller.listener.names=CONTROLLER
        listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
        sasl.enabled.mechanisms=PLAIN
        listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%4$s="%5$s";
        ssl.keystore.location=keys
        ssl.keystore.password=%6$s
        log.dirs=data
        log.cleaner.backoff.ms=100
        log.cleaner.dedupe.buffer.size=4000000
        offsets.topic.replication.factor=1
        offsets.topic.num.partitions=1
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        transaction.state.log.num.partitions=1
        """
            .formatted(
                port,
                securePort,
                Programs.freePort(),
                TestDatabase.LOADER,
                TestDatabase.PASSWORD,
                SelfSigned.PASSWORD));
    Programs.run(
        folder,
        Servers.command(
            "kafka",
            "kafka.tools.StorageTool",
            "format",
            "--cluster-id=" + Uuid.randomUuid(),
            "-c",
            "server.properties"));
    Servers.start(
        folder, Servers.command("kafka", "kafka.Kafka", "server.properties"), port, running);
    admin = Admin.create(Map.of("bootstrap.servers", address()));
    producer = producer(Map.of());
  }

  private static Kafka start() {
    try {
      return new Kafka();
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  public static Kafka broker() {
    return BROKER.get();
  }

  public String address() {
    return "127.0.0.1:" + port;
  }

  /** Where {@link TestDatabase#LOADER} logs in with SASL over TLS. */
  public String secureAddress() {
    return "127.0.0.1:" + securePort;
  }

  public Path certificate() {
    return folder.resolve("certificate.pem");
  }

  /** The keys of a source that reads this broker, for a YAML map in braces. */
  public String keys() {
    return "type: kafka, brokers: '" + address() + "'";
  }

  public Admin admin() {
    return admin;
  }

  public KafkaProducer<byte[], byte[]> producer(Map<String, Object> settings) {
    Map<String, Object> all = new HashMap<>(settings);
    all.putAll(Map.of("bootstrap.servers", address(), "retry.backoff.ms", 20));
    // A new partition that refuses the first batch and takes the second never takes the first.
    all.put("max.in.flight.requests.per.connection", 1);
    return new KafkaProducer<>(all, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** A name that no other test uses. */
  public static String newPrefix() {
    return "test" + TOPICS.incrementAndGet();
  }

  /** An empty topic, whose table is called {@code t}. */
  public String newTopic(int partitions) {
    return create(newPrefix() + ".t", partitions, Map.of());
  }

  @CanIgnoreReturnValue
  public String create(String topic, int partitions, Map<String, String> settings) {
    Futures.getUnchecked(
        admin
            .createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(settings)))
            .all());
    for (int partition = 0; partition < partitions; partition++) {
      awaitPartition(topic, partition);
    }
    return topic;
  }

  /** The broker learns of a new partition a moment after the controller has answered. */
  public void awaitPartition(String topic, int partition) {
    Programs.await(
        "topic " + topic,
        () -> {
          try {
            return end(topic, partition) >= 0;
          } catch (RuntimeException unknown) {
            return false;
          }
        });
  }

  public long end(String topic, int partition) {
    TopicPartition one = new TopicPartition(topic, partition);
    return Futures.getUnchecked(
            admin.listOffsets(Map.of(one, OffsetSpec.latest())).partitionResult(one))
        .offset();
  }

  /** As retention does. */
  public void deleteBefore(String topic, int partition, long offset) {
    Futures.getUnchecked(
        admin
            .deleteRecords(
                Map.of(new TopicPartition(topic, partition), RecordsToDelete.beforeOffset(offset)))
            .all());
  }

  public static ProducerRecord<byte[], byte[]> message(
      String topic, Integer partition, String key, String value) {
    return new ProducerRecord<>(
        topic,
        partition,
        key == null ? null : key.getBytes(UTF_8),
        value == null ? null : value.getBytes(UTF_8));
  }

  /** Sends values with no key to the first partition. */
  public void send(String topic, String... values) {
    send(Stream.of(values).map(value -> message(topic, 0, null, value)).toList());
  }

  public void send(List<ProducerRecord<byte[], byte[]>> messages) {
    List<? extends Future<?>> sent = messages.stream().map(producer::send).toList();
    producer.flush();
    sent.forEach(Futures::getUnchecked);
  }

  /** All that a partition holds. */
  public List<ConsumerRecord<byte[], byte[]>> messages(String topic, int partition) {
    TopicPartition one = new TopicPartition(topic, partition);
    List<ConsumerRecord<byte[], byte[]>> all = new ArrayList<>();
    try (KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(
            Map.of(
                "bootstrap.servers",
                address(),
                "auto.offset.reset",
                "earliest",
                "fetch.max.wait.ms",
                10),
            new ByteArrayDeserializer(),
            new ByteArrayDeserializer())) {
      consumer.assign(List.of(one));
      for (long end = end(topic, partition); consumer.position(one) < end; ) {
        consumer.poll(Duration.ofMillis(100)).forEach(all::add);
      }
    }
    return all;
  }
}
