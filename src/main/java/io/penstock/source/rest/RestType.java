package io.penstock.source.rest;

import io.penstock.descriptor.Option;
import io.penstock.descriptor.Settings;
import io.penstock.descriptor.SourceSpec;
import io.penstock.source.Parent;
import io.penstock.source.SharedResources;
import io.penstock.source.Source;
import io.penstock.source.SourceType;
import java.util.List;
import java.util.Optional;

/** HTTP APIs that answer with JSON, CSV or XML. */
public final class RestType implements SourceType {
  @Override
  public String type() {
    return "rest";
  }

  @Override
  public List<Option<?>> options() {
    return RestOptions.OF_SOURCE;
  }

  @Override
  public List<Option<?>> streamOptions() {
    return RestOptions.OF_STREAM;
  }

  @Override
  public void check(SourceSpec spec) {
    spec.streams().forEach(entry -> StreamRules.check(spec, entry));
  }

  @Override
  public Optional<Parent> parentOf(SourceSpec spec, Settings entry) {
    return Parentage.of(spec, entry);
  }

  @Override
  public Source open(SourceSpec spec, SharedResources shared) {
    return new RestSource(spec, shared);
  }

  @Override
  public List<Option<?>> filters() {
    return List.of(RestOptions.PARAMS, RestOptions.BODY);
  }

  @Override
  public boolean findsByNameAlone() {
    return true;
  }
}
