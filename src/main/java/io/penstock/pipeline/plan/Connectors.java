package io.penstock.pipeline.plan;

import com.google.common.collect.ImmutableList;
import io.penstock.descriptor.Connector;
import io.penstock.descriptor.Descriptor;
import io.penstock.descriptor.DescriptorReader;
import io.penstock.descriptor.SourceSpec;
import io.penstock.source.SharedResources;
import io.penstock.source.Source;
import io.penstock.source.SourceType;
import io.penstock.target.Target;
import io.penstock.target.TargetType;
import java.util.List;
import java.util.ServiceLoader;

/** The kinds of source and target on the class path. */
public final class Connectors {
  private static final List<SourceType> SOURCES =
      ImmutableList.copyOf(ServiceLoader.load(SourceType.class, Connectors.class.getClassLoader()));
  private static final List<TargetType> TARGETS =
      ImmutableList.copyOf(ServiceLoader.load(TargetType.class, Connectors.class.getClassLoader()));

  private Connectors() {}

  public static DescriptorReader descriptorReader() {
    return new DescriptorReader(SOURCES, TARGETS);
  }

  public static List<SourceType> sources() {
    return SOURCES;
  }

  public static List<TargetType> targets() {
    return TARGETS;
  }

  public static SourceType source(SourceSpec spec) {
    return named(SOURCES, spec.type());
  }

  public static Source openSource(SourceSpec spec, SharedResources shared) {
    return source(spec).open(spec, shared);
  }

  public static TargetType target(Descriptor descriptor) {
    return named(TARGETS, descriptor.targetType());
  }

  public static Target openTarget(Descriptor descriptor) {
    return target(descriptor).open(descriptor.target());
  }

  private static <T extends Connector> T named(List<T> connectors, String type) {
    return connectors.stream()
        .filter(connector -> connector.type().equals(type))
        .findAny()
        .orElseThrow();
  }
}
