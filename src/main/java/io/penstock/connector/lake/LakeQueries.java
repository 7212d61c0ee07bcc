package io.penstock.connector.lake;

import static io.penstock.connector.lake.LakeEngine.SQL;

import io.penstock.PenstockException;
import io.penstock.connector.duckdb.warehouse.EmbeddedDuckDb;
import io.penstock.model.Shard;
import io.penstock.publish.engine.QueryRunner;
import io.penstock.publish.engine.ScratchSpace;
import io.penstock.schema.Column;
import io.penstock.schema.Type;
import io.penstock.sql.QueryResults;
import io.penstock.sql.Row;
import io.penstock.sql.UserSql;
import io.penstock.storage.Storage;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs queries over a lake's files, and keeps their results in scratch tables. */
record LakeQueries(LakeSession session, TableViews views, LakeCommitter committer)
    implements QueryRunner, ScratchSpace {
  private static final Pattern COUNT =
      Pattern.compile("SELECT COUNT\\(\\*\\) FROM \"main\"\\.\"([^\"]++)\" AS t");

  /** DuckDB's integers that no lake has, with the types that hold their values. */
  private static final Map<String, Type> INTEGERS =
      Map.of(
          "UTINYINT",
          Type.INT,
          "USMALLINT",
          Type.INT,
          "UINTEGER",
          Type.BIGINT,
          "UBIGINT",
          Type.decimal(20, 0),
          "HUGEINT",
          Type.decimal(38, 0),
          "UHUGEINT",
          Type.decimal(38, 0));

  private EmbeddedDuckDb duckDb() {
    return session.engine().duckDb();
  }

  /** A whole table is counted from its metadata, so that a replace reads none of the old files. */
  @Override
  public List<Row> rows(String query) {
    Matcher count = COUNT.matcher(query);
    OptionalLong known =
        count.matches() ? new LakeCatalog(session).knownRows(count.group(1)) : OptionalLong.empty();
    return known.isPresent()
        ? List.of(new Row(List.of(Long.toString(known.getAsLong()))))
        : views.withRows(query, query, () -> session.engine().rows(query));
  }

  @Override
  public List<Column> describe(String query) {
    views.noteUserSql(query);
    return views.withColumns(query, () -> duckDb().describe(query)).stream()
        .map(column -> new Column(column.name(), storable(column.type())))
        .toList();
  }

  private static Type storable(Type type) {
    return type.isForeign()
        ? INTEGERS.getOrDefault(type.detail(), Type.TEXT)
        : LakeTargetType.CAPABILITIES.fit(type);
  }

  @Override
  public void query(String sql, QueryResults results) {
    UserSql statement = new UserSql(sql, SQL);
    if (!statement.isOneStatement()) {
      throw new PenstockException("a lake runs one statement at a time. Run each on its own.");
    }
    views.noteUserSql(sql);
    if (!new UserStatement(session, this, committer).runIfChange(statement.text())) {
      // Defining the views is safe to repeat, but printing rows is not.
      views.withRows(sql, sql, () -> sql);
      duckDb().stream(sql, results);
    }
  }

  @Override
  public String stage(Storage staging, List<Shard> shards, List<Column> columns) {
    return duckDb().scratchSpace().stage(staging, shards, columns);
  }

  @Override
  public String store(String query) {
    return views.withRows(query, query, () -> duckDb().scratchSpace().store(query));
  }

  @Override
  public String rereadable(String rows) {
    return store("SELECT * FROM " + rows);
  }

  @Override
  public void drop() {
    duckDb().scratchSpace().drop();
  }

  @Override
  public void close() {
    try (LakeEngine engine = session.engine()) {
      session.endAttempt();
      engine.forgetFiles();
    }
  }
}
