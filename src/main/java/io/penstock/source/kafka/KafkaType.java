package io.penstock.source.kafka;

import io.penstock.descriptor.Option;
import io.penstock.descriptor.SourceSpec;
import io.penstock.source.Delivered;
import io.penstock.source.Feed;
import io.penstock.source.SharedResources;
import io.penstock.source.Source;
import io.penstock.source.SourceType;
import java.util.List;
import java.util.Optional;

/** The topics of a Kafka cluster. */
public final class KafkaType implements SourceType {
  @Override
  public String type() {
    return "kafka";
  }

  @Override
  public List<Option<?>> options() {
    return KafkaOptions.OF_SOURCE;
  }

  @Override
  public List<Option<?>> streamOptions() {
    return KafkaOptions.OF_STREAM;
  }

  @Override
  public Source open(SourceSpec spec, SharedResources shared) {
    return new KafkaSource(spec, Delivered.in(shared));
  }

  @Override
  public Optional<Feed> feed(SourceSpec spec) {
    return Optional.of(KafkaFeed.of(spec.settings()));
  }
}
