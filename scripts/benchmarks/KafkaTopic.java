import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * {@code fill BROKER TOPIC...} sends each line of its input as a message. {@code discard BROKER
 * TOPIC} consumes all messages, and prints their count.
 */
public final class KafkaTopic {
  private KafkaTopic() {}

  public static void main(String[] arguments) {
    if (arguments[0].equals("fill")) {
      fill(arguments[1], List.of(arguments).subList(2, arguments.length));
    } else {
      System.out.println(discard(arguments[1], arguments[2]));
    }
  }

  private static void fill(String broker, List<String> topics) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            broker,
            "batch.size",
            1 << 17,
            "max.request.size",
            16_000_000,
            "linger.ms",
            50,
            "compression.type",
            "lz4");
    try (KafkaProducer<byte[], byte[]> producer =
        new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      new BufferedReader(new InputStreamReader(System.in, UTF_8))
          .lines()
          .map(line -> line.getBytes(UTF_8))
          .forEach(
              line -> topics.forEach(topic -> producer.send(new ProducerRecord<>(topic, line))));
    }
  }

  /** With the settings that Penstock's own consumers have. */
  private static long discard(String broker, String topic) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            broker,
            "auto.offset.reset",
            "earliest",
            "isolation.level",
            "read_committed",
            "fetch.max.wait.ms",
            1,
            "max.poll.records",
            5000,
            "receive.buffer.bytes",
            -1);
    try (KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream()
              .map(one -> new TopicPartition(topic, one.partition()))
              .toList();
      consumer.assign(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      long count = 0;
      while (partitions.stream().anyMatch(one -> consumer.position(one) < ends.get(one))) {
        count += consumer.poll(Duration.ofMillis(100)).count();
      }
      return count;
    }
  }
}
