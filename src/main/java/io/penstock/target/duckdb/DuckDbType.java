package io.penstock.target.duckdb;

import io.penstock.descriptor.Node;
import io.penstock.descriptor.Option;
import io.penstock.descriptor.Settings;
import io.penstock.descriptor.Span;
import io.penstock.schema.Capabilities;
import io.penstock.target.Dialect;
import io.penstock.target.SqlTarget;
import io.penstock.target.Target;
import io.penstock.target.TargetType;
import java.util.List;
import java.util.Optional;

/** A DuckDB file on this machine. */
public final class DuckDbType implements TargetType {
  static final Option<String> PATH =
      Option.of("path", Node::location, "The database file.").orElse("warehouse.duckdb");
  static final Option<String> SCHEMA =
      Option.of("schema", Node::text, "The schema of the tables.").orElse("main");
  static final Option<Span> LOCK_TIMEOUT =
      Option.of(
              "lock_timeout",
              node -> node.parsed(Span::parse),
              "How long to wait for another process to let go of the file.")
          .orElse("5m");

  static final Capabilities CAPABILITIES = new Capabilities(38, 255, true);

  @Override
  public String type() {
    return "duckdb";
  }

  @Override
  public List<Option<?>> options() {
    return List.of(PATH, SCHEMA, LOCK_TIMEOUT);
  }

  @Override
  public Target open(Settings settings) {
    return new SqlTarget(new DuckDbWarehouse(settings));
  }

  @Override
  public Capabilities capabilities() {
    return CAPABILITIES;
  }

  @Override
  public Optional<Dialect> dialect() {
    return Optional.of(new DuckDbDialect());
  }

  /** A large load uses every core by itself, but a small one mostly waits for its commit. */
  @Override
  public int publishLanes() {
    return 3;
  }
}
