package io.penstock.connector.lake;

import com.google.common.collect.Maps;
import io.penstock.PenstockException;
import io.penstock.model.Comments;
import io.penstock.publish.engine.WarehouseCatalog;
import io.penstock.spi.TableColumn;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Looks up a lake's tables. */
record LakeCatalog(LakeSession session) implements WarehouseCatalog {
  @Override
  public String identity() {
    return session.engine().lake().identity();
  }

  @Override
  public String qualified(String table) {
    return LakeSession.qualified(table);
  }

  @Override
  public boolean exists(String table) {
    return columns(table).isPresent();
  }

  @Override
  public boolean isView(String name) {
    return session.view(name).isPresent();
  }

  @Override
  public Optional<List<TableColumn>> columns(String table) {
    Optional<TableShape> shape = session.shape(table);
    if (shape.isEmpty() && isView(table)) {
      throw new PenstockException(
          "the target has a view named " + table + ". Drop it, or choose another table with `to`.");
    }
    return shape.map(TableShape::tableColumns);
  }

  @Override
  public OptionalLong knownRows(String table) {
    return session.table(table).map(LakeTable::rows).orElse(OptionalLong.empty());
  }

  @Override
  public Namespace namespace() {
    return new Namespace("memory", LakeSession.SCHEMA);
  }

  @Override
  public Map<String, Comments> comments(Collection<String> tables) {
    return Maps.toMap(tables, table -> new Comments(session.state(table).comments()));
  }

  @Override
  public void setComments(String name, Comments comments) {
    session
        .table(name)
        .ifPresent(
            table ->
                TableCommit.ofState(
                    session.engine(),
                    name,
                    table,
                    table.state().withComments(comments.byColumn())));
  }
}
