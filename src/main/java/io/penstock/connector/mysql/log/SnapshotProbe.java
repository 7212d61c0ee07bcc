package io.penstock.connector.mysql.log;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.dialect.ColumnReader;
import io.penstock.connector.jdbc.dialect.JdbcColumn;
import io.penstock.connector.jdbc.dialect.JdbcDialect;
import io.penstock.connector.jdbc.dialect.SqlRelation;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.event.RowImage;
import io.penstock.connector.mysql.log.event.RowsEvent;
import io.penstock.connector.mysql.log.value.ServerCharsets;
import io.penstock.connector.mysql.log.value.ValueDecoders;
import io.penstock.model.Field;
import io.penstock.model.SourceColumn;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.ValueWriter;
import io.penstock.sql.SqlSyntax;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds how many of a few transactions a snapshot sees. It reads the rows that they wrote, and
 * compares them with what the log says these rows were before and after each transaction.
 */
final class SnapshotProbe {
  private static final int KEYS_PER_QUERY = 200;

  /**
   * A row's values as canonical text, with its key first. No values mean that it does not exist.
   */
  private record Write(
      int transaction, List<Optional<String>> key, List<Optional<String>> values) {}

  private final SourceSession snapshot;
  private final JdbcDialect sql;
  private final StreamDefinition stream;
  private final LoggedTable layout;
  private final List<SourceColumn> key;
  private final List<SourceColumn> columns;
  private final List<Write> writes = new ArrayList<>();

  /** The written rows before the first transaction, and then after each. */
  private final Map<List<Optional<String>>, List<Optional<String>>> expected = new HashMap<>();

  SnapshotProbe(SourceSession snapshot, StreamDefinition stream, LoggedTable layout) {
    this.snapshot = snapshot;
    this.stream = stream;
    this.layout = layout;
    sql = snapshot.dialect();
    key = keyOf(stream);
    columns =
        Stream.concat(key.stream(), JdbcColumn.inSource(Field.sources(stream.fields())).stream())
            .toList();
  }

  /** Empty if nothing tells the table's rows apart. */
  static List<SourceColumn> keyOf(StreamDefinition stream) {
    List<SourceColumn> primary = JdbcColumn.inSource(stream.shape().uniqueKey());
    return primary.isEmpty() ? JdbcColumn.inSource(Field.sources(stream.key())) : primary;
  }

  /** The events are by the index of their transaction, in order. Empty if no number fits. */
  OptionalInt transactionsSeen(ListMultimap<Integer, RowsEvent> events) {
    try {
      ValueDecoders values =
          new ValueDecoders(
              snapshot, new ServerCharsets(snapshot), requireNonNull(stream.object()));
      events.forEach(
          (transaction, event) ->
              note(
                  transaction,
                  event,
                  new RowImageDecoder(event.table(), layout.columns(), columns, values)));
    } catch (UnusableLogException e) {
      return OptionalInt.empty();
    }
    Map<List<Optional<String>>, List<Optional<String>>> seen = new HashMap<>();
    for (List<List<Optional<String>>> keys :
        Iterables.partition(expected.keySet(), KEYS_PER_QUERY)) {
      snapshot
          .call(stream.isMasked(), connection -> read(connection, keys))
          .forEach(row -> seen.put(row.subList(0, key.size()), row));
    }
    Predicate<List<Optional<String>>> differs =
        one -> !seen.getOrDefault(one, List.of()).equals(expected.get(one));
    Set<List<Optional<String>>> differing =
        new HashSet<>(Sets.filter(expected.keySet(), differs::test));
    int applied = 0;
    for (Write write : writes) {
      if (write.transaction() >= applied && differing.isEmpty()) {
        break;
      }
      applied = write.transaction() + 1;
      expected.put(write.key(), write.values());
      differing.remove(write.key());
      Optional.of(write.key()).filter(differs).ifPresent(differing::add);
    }
    return differing.isEmpty() ? OptionalInt.of(applied) : OptionalInt.empty();
  }

  private void note(int transaction, RowsEvent event, RowImageDecoder decoder) {
    event.forEachRow(
        (old, row) -> {
          if (old != null) {
            note(transaction, decode(decoder, old, null), true);
          }
          if (row != null) {
            note(transaction, decode(decoder, row, old), false);
          }
        });
  }

  private void note(int transaction, List<Optional<String>> row, boolean isOld) {
    List<Optional<String>> ownKey = row.subList(0, key.size());
    expected.putIfAbsent(ownKey, isOld ? row : List.of());
    writes.add(new Write(transaction, ownKey, isOld ? List.of() : row));
  }

  private List<Optional<String>> decode(
      RowImageDecoder decoder, RowImage row, @Nullable RowImage old) {
    Texts texts = new Texts();
    for (int i = 0; i < columns.size(); i++) {
      decoder.write(i, row, old, texts);
    }
    return texts.values;
  }

  /** The query is not logged, because its keys may be masked. */
  private List<List<Optional<String>>> read(
      Connection connection, List<List<Optional<String>>> keys) throws SQLException {
    String select =
        SqlSyntax.list(
            columns, column -> sql.types().selectExpression(sql.quote(column.name()), column));
    String hasKey = keys.stream().map(this::condition).collect(joining(" OR ", "(", ")"));
    List<ColumnReader> readers = columns.stream().map(sql.types()::reader).toList();
    List<List<Optional<String>>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet results =
            statement.executeQuery(SqlRelation.of(sql, stream).where(hasKey).select(select))) {
      while (results.next()) {
        Texts texts = new Texts();
        for (int i = 0; i < readers.size(); i++) {
          readers.get(i).read(results, i + 1, texts);
        }
        rows.add(texts.values);
      }
    }
    return rows;
  }

  private String condition(List<Optional<String>> values) {
    return Streams.zip(
            key.stream(),
            values.stream(),
            (column, value) ->
                sql.quote(column.name())
                    + value.map(text -> " = " + sql.literal(text, column)).orElse(" IS NULL"))
        .collect(joining(" AND "));
  }

  private static final class Texts extends ValueWriter {
    final List<Optional<String>> values = new ArrayList<>();

    @Override
    public void writeNull() {
      values.add(Optional.empty());
    }

    @Override
    public void writeText(String text) {
      values.add(Optional.of(text));
    }

    @Override
    public void reject(String text, String reason) {
      writeText(text);
    }
  }
}
