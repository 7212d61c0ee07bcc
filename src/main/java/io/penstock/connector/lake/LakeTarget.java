package io.penstock.connector.lake;

import io.penstock.connector.duckdb.warehouse.EmbeddedDuckDb;
import io.penstock.descriptor.Mode;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Field;
import io.penstock.model.Plan;
import io.penstock.model.StreamDefinition;
import io.penstock.publish.engine.SchemaEvolution;
import io.penstock.publish.engine.Warehouse;
import io.penstock.publish.sql.SqlTarget;
import io.penstock.schema.Column;
import io.penstock.spi.feature.WritesParquet;
import io.penstock.staging.parquet.NumberedField;
import io.penstock.staging.parquet.ParquetLayout;
import io.penstock.staging.parquet.TimePartitions;
import java.util.List;
import java.util.Optional;

/** A lake as a SQL target. The embedded DuckDB runs the SQL, over the lake's files. */
public final class LakeTarget extends SqlTarget implements WritesParquet {
  private final Lake lake;

  private LakeTarget(Lake lake, Warehouse warehouse) {
    super(warehouse);
    this.lake = lake;
  }

  public static LakeTarget over(Lake lake) {
    LakeEngine engine = new LakeEngine(lake);
    LakeSession session = new LakeSession(engine);
    KeyPruning pruning = new KeyPruning(session);
    TableViews views = new TableViews(session, pruning);
    LakeLedger ledger = new LakeLedger(session);
    LakeCommitter committer = new LakeCommitter(session, views, ledger, pruning);
    LakeQueries queries = new LakeQueries(session, views, committer);
    return new LakeTarget(
        lake,
        new Warehouse(
            EmbeddedDuckDb.SQL,
            LakeTargetType.CAPABILITIES,
            new LakeCatalog(session),
            queries,
            queries,
            committer,
            ledger,
            lake::checkWritable,
            pruning));
  }

  /** This predicts the commit, which checks each file and rewrites the rows if it was wrong. */
  @Override
  public Optional<ParquetLayout> layout(Plan plan) {
    StreamDefinition stream = plan.stream();
    if (plan.kind().compares()
        || stream.keepsOldVersions()
        || stream.keepsSequences()
        || stream.changes() != null
        || !stream.id().scope().isEmpty()
        || stream.settings().has(StreamOptions.COMPUTE)
        || !stream.loadMetadata().isEmpty()) {
      return Optional.empty();
    }
    String table = stream.id().table();
    LakeTable base = lake.load(table).orElse(null);
    boolean changesRows = stream.mode() == Mode.MERGE || !stream.replaceBy().isEmpty();
    if (changesRows && !plan.replacesAll() && base != null && !base.files().isEmpty()) {
      return Optional.empty();
    }
    List<Column> columns = Field.targets(stream.fields());
    TableShape before = base == null ? TableShape.of(List.of()) : TableShape.of(base);
    TableShape after =
        before
            .after(
                SchemaEvolution.changeTo(
                    table, before.tableColumns(), columns, !plan.replacesAll()))
            .partitionedFor(stream);
    List<NumberedField> all = lake.draft(table, base, after.columns(), after.partitions()).fields();
    List<NumberedField> fields =
        columns.stream()
            .map(column -> NumberedField.named(all, column.name()).orElseThrow())
            .toList();
    TimePartitions by = after.partitions();
    return by == null || NumberedField.named(fields, by.column()).isPresent()
        ? Optional.of(new ParquetLayout(fields, by))
        : Optional.empty();
  }
}
