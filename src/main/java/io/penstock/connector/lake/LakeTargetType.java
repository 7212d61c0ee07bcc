package io.penstock.connector.lake;

import io.penstock.PenstockException;
import io.penstock.connector.duckdb.warehouse.DuckDbTargetType;
import io.penstock.connector.duckdb.warehouse.EmbeddedDuckDb;
import io.penstock.descriptor.settings.Settings;
import io.penstock.model.LoadKind;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.Capabilities;
import io.penstock.spi.feature.RunsSql;
import io.penstock.spi.feature.WritesParquet;
import io.penstock.sql.SqlSyntax;
import java.util.EnumSet;

/** What the kinds of lake target have in common. */
public abstract class LakeTargetType implements RunsSql.Type, WritesParquet.Type {
  /** Parquet's readers have no infinite times, and no interval that keeps every value. */
  static final Capabilities CAPABILITIES =
      new Capabilities(38, 200, false)
          .with(
              EnumSet.complementOf(
                  EnumSet.of(Capabilities.Feature.JSONB, Capabilities.Feature.INTERVALS)));

  /** It must not connect yet. */
  protected abstract Lake lake(Settings settings);

  @Override
  public LakeTarget open(Settings settings) {
    return LakeTarget.over(lake(settings));
  }

  @Override
  public Capabilities capabilities() {
    return CAPABILITIES;
  }

  @Override
  public SqlSyntax syntax() {
    return EmbeddedDuckDb.SQL;
  }

  @Override
  public void prepare() {
    new DuckDbTargetType().prepare();
  }

  @Override
  public int publishLanes() {
    return 2;
  }

  @Override
  public void check(StreamDefinition stream, LoadKind kind) {
    checkName(stream.id().table());
    TableShape.partitionsOf(stream);
  }

  /** A table's name is also that of its folder. */
  static void checkName(String table) {
    if (table.equals("_penstock") || !table.matches("[^/\\\\*?\\[\\]{}.][^/\\\\*?\\[\\]{}]*")) {
      throw new PenstockException(
          "the name %s is not valid as a folder name. Choose another with `to`.".formatted(table));
    }
  }
}
