package io.penstock.connector.bigquery;

import io.penstock.PenstockException;
import io.penstock.UsageException;
import io.penstock.descriptor.StreamOptions;
import io.penstock.descriptor.settings.DescriptorNode;
import io.penstock.descriptor.settings.Option;
import io.penstock.descriptor.settings.Secret;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.LoadKind;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.Capabilities;
import io.penstock.schema.Capabilities.Feature;
import io.penstock.schema.ShardForm;
import io.penstock.schema.Type;
import io.penstock.spi.feature.RunsSql;
import io.penstock.spi.feature.WorksInBulk;
import io.penstock.sql.SqlSyntax;
import java.time.Duration;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A BigQuery dataset, loaded from staging in Cloud Storage. */
public final class BigQueryTargetType implements RunsSql.Type, WorksInBulk.Type {
  private static final String PROJECT_FORM = "([a-z0-9.-]+:)?[a-z][a-z0-9-]*";
  private static final String LABEL_TEXT = "[\\p{Ll}\\p{Lo}\\p{N}_-]";
  private static final int MAX_LABELS = 64;
  private static final int MAX_COLUMNS = 10_000;

  static final Option<String> PROJECT =
      Option.of(
              "project",
              node -> matching(node, PROJECT_FORM, "a project id, such as acme-data"),
              "The project that holds the dataset.")
          .required();
  static final Option<String> DATASET =
      Option.of(
              "dataset",
              node -> matching(node, "\\w{1,1024}", "letters, digits and underscores"),
              "The dataset of the tables. It is created if it is missing.")
          .required();
  static final Option<String> LOCATION =
      Option.of(
          "location",
          node -> matching(node, "[\\w-]+", "a location, such as EU or us-central1"),
          "The location of a new dataset.");
  static final Option<String> JOB_PROJECT =
      Option.of(
          "job_project",
          node -> matching(node, PROJECT_FORM, "a project id, such as acme-data"),
          "The project that runs the jobs and pays for them.");
  static final Option<Map<String, String>> LABELS =
      Option.of("labels", BigQueryTargetType::labels, "Labels for jobs and for new tables.");
  static final Option<Long> MAX_BYTES_BILLED =
      Option.of(
          "max_bytes_billed",
          node -> node.number(1, Long.MAX_VALUE),
          "The most bytes that one query may be billed for.");
  static final Option<String> ENDPOINT =
      Option.of(
              "endpoint",
              node -> matching(node, "https?://[^\\s@?#]+", "a URL that starts with https://"),
              "The root URL of the API, for a private endpoint.")
          .orElse("https://bigquery.googleapis.com/");

  /** JSON is text because BigQuery's own JSON rounds numbers and drops repeated keys. */
  static final Capabilities CAPABILITIES =
      new Capabilities(
          76,
          300,
          false,
          38,
          true,
          new LinkedHashMap<>(
              Map.of(
                  Type.INT,
                  Type.BIGINT,
                  Type.FLOAT,
                  Type.DOUBLE,
                  Type.UUID,
                  Type.TEXT,
                  Type.JSON,
                  Type.TEXT)),
          ShardForm.typed(16_000_000),
          EnumSet.of(Feature.LISTS, Feature.STRUCTS));

  private static String matching(DescriptorNode node, String form, String wanted) {
    return node.parsed(
        text -> {
          if (!text.matches(form)) {
            throw new UsageException(
                "BigQuery does not accept `"
                    + Secret.withoutPasswords(text)
                    + "` here. Write "
                    + wanted
                    + ".");
          }
          return text;
        });
  }

  private static Map<String, String> labels(DescriptorNode map) {
    String allowed = "up to 63 lower-case letters, digits, dashes and underscores";
    Map<String, String> labels = map.map(value -> matching(value, LABEL_TEXT + "{0,63}", allowed));
    if (labels.size() > MAX_LABELS
        || !labels.keySet().stream()
            .allMatch(key -> key.matches("[\\p{Ll}\\p{Lo}]" + LABEL_TEXT + "{0,62}"))) {
      throw map.error(
          "BigQuery takes up to "
              + MAX_LABELS
              + " labels. Start each name with a letter, and write "
              + allowed
              + ".");
    }
    return labels;
  }

  @Override
  public String type() {
    return "bigquery";
  }

  @Override
  public List<Option<?>> options() {
    return List.of(PROJECT, DATASET, LOCATION, JOB_PROJECT, LABELS, MAX_BYTES_BILLED, ENDPOINT);
  }

  @Override
  public RunsSql open(Settings settings) {
    return BigQueryWarehouse.open(settings);
  }

  @Override
  public Capabilities capabilities() {
    return CAPABILITIES;
  }

  /** A lane mostly waits for BigQuery, so there can be many. */
  @Override
  public String keptAfterDelete() {
    return "BigQuery's time travel and fail-safe storage, for up to 14 days, its snapshots, and the condition in its job history.";
  }

  @Override
  public int publishLanes() {
    return 16;
  }

  /**
   * BigQuery allows 1,500 load jobs a day for each table, and 100,000 for each project. This uses
   * at most half.
   */
  @Override
  public Duration followInterval(int tables) {
    return Duration.ofSeconds(Math.max(120, Duration.ofDays(1).toSeconds() * tables / 50_000));
  }

  @Override
  public SqlSyntax syntax() {
    return BigQueryDialect.SQL;
  }

  @Override
  public boolean readsStagingBucket() {
    return true;
  }

  /** BigQuery would read a star as a wildcard. */
  @Override
  public void checkStaging(String location) {
    if (!location.startsWith("gs://") || location.contains("*")) {
      throw new UsageException(
          "BigQuery cannot load from "
              + location
              + ". Set `staging: gs://BUCKET/FOLDER`, in the dataset's location.");
    }
  }

  @Override
  public void check(StreamDefinition stream, LoadKind kind) {
    if (stream.fields().size() > MAX_COLUMNS) {
      throw new PenstockException(
          "a BigQuery table has at most " + MAX_COLUMNS + " columns. Leave some out with `omit`.");
    }
    BigQueryNames.checkTable(stream.id().table());
    stream.fields().forEach(BigQueryNames::checkColumn);
    TableLayout.check(stream);
  }

  @Override
  public Optional<PartitionLimit> partitionLimit(StreamDefinition stream) {
    return stream
        .settings()
        .find(StreamOptions.PARTITION_BY)
        .map(
            by ->
                new PartitionLimit(
                    stream.layoutField(by.column()), by.every(), PartitionPruning.MAX_PER_TABLE));
  }
}
