package io.penstock.connector.lake;

import static io.penstock.connector.lake.LakeEngine.SQL;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Iterables;
import io.penstock.model.Head;
import io.penstock.model.Json;
import io.penstock.model.Plan;
import io.penstock.model.StreamId;
import io.penstock.publish.engine.ConflictException;
import io.penstock.publish.engine.CountedStatement;
import io.penstock.publish.engine.LedgerStorage;
import io.penstock.publish.engine.LedgerTable;
import io.penstock.schema.Column;
import io.penstock.schema.Type;
import io.penstock.sql.SqlSyntax;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps each head in the state of its own table, so that it commits with the rows. The rest of the
 * ledger is tables of the lake.
 */
final class LakeLedger implements LedgerStorage {
  private static final List<Column> COLUMNS = LedgerTable.HEADS.columns();
  private static final int SCOPE =
      Iterables.indexOf(COLUMNS, column -> column.name().equals("scope"));
  private static final int LOAD =
      Iterables.indexOf(COLUMNS, column -> column.name().equals("load_id"));
  private static final int MEMORY =
      Iterables.indexOf(COLUMNS, column -> column.name().equals("memory"));

  /**
   * Replaces a stream's head, if it is still that of the load {@code before}.
   *
   * @param query returns the new head as text; null to remove the head
   */
  record HeadEdit(StreamId stream, @Nullable String before, @Nullable String query) {}

  private final LakeSession session;

  /** What the statements of the open attempt stand for. */
  private final Map<String, HeadEdit> edits = new HashMap<>();

  LakeLedger(LakeSession session) {
    this.session = session;
  }

  /** Each table is created with its first row. */
  @Override
  public void create(List<LedgerTable> missing) {}

  @Override
  public String heads() {
    return rows(session.states().stream().flatMap(state -> state.heads().stream()).toList());
  }

  @Override
  public String headsOf(String table) {
    return rows(session.state(table).heads());
  }

  private static String rows(List<List<@Nullable String>> heads) {
    if (heads.isEmpty()) {
      return "(SELECT * FROM " + SQL.rowOfNulls(COLUMNS) + " WHERE FALSE)";
    }
    Function<List<@Nullable String>, String> row =
        head ->
            IntStream.range(0, COLUMNS.size())
                .mapToObj(i -> SQL.literal(head.get(i), COLUMNS.get(i).type()))
                .collect(joining(", ", "(", ")"));
    return "(SELECT * FROM (VALUES %s) AS h(%s))"
        .formatted(
            SqlSyntax.list(heads, row),
            SqlSyntax.list(COLUMNS, column -> SQL.quote(column.name())));
  }

  @Override
  public CountedStatement saveHead(
      StreamId stream, @Nullable Head before, Map<String, String> values) {
    String query =
        "SELECT "
            + SqlSyntax.list(
                COLUMNS,
                column ->
                    SQL.cast(requireNonNull(values.get(SQL.quote(column.name()))), Type.TEXT));
    return claim(new HeadEdit(stream, before == null ? null : before.load(), query));
  }

  @Override
  public CountedStatement removeHead(Head head) {
    return claim(new HeadEdit(head.id(), head.load(), null));
  }

  private CountedStatement claim(HeadEdit edit) {
    String statement = "-- Change " + edits.size() + " to the heads, for " + edit.stream();
    edits.put(statement, edit);
    return CountedStatement.claim(statement);
  }

  Optional<HeadEdit> editOf(CountedStatement statement) {
    return Optional.ofNullable(edits.get(statement.sql()));
  }

  /** A table's heads after the edit. */
  List<List<@Nullable String>> apply(HeadEdit edit, List<List<@Nullable String>> heads) {
    Optional<List<@Nullable String>> present = find(edit.stream(), heads);
    if (!Objects.equals(present.map(head -> head.get(LOAD)).orElse(null), edit.before())) {
      throw new ConflictException("another load committed first", null);
    }
    List<List<@Nullable String>> after = new ArrayList<>(heads);
    present.ifPresent(after::remove);
    if (edit.query() != null) {
      after.add(session.engine().rows(edit.query()).get(0).values());
    }
    return after;
  }

  private static Optional<List<@Nullable String>> find(
      StreamId stream, List<List<@Nullable String>> heads) {
    return heads.stream().filter(head -> stream.scopeText().equals(head.get(SCOPE))).findAny();
  }

  /** Whether the table's rows were loaded with other rules than the plan's. */
  boolean changesRules(Plan plan) {
    StreamId stream = plan.stream().id();
    return find(stream, session.state(stream.table()).heads())
        .map(head -> Json.read(requireNonNull(head.get(MEMORY)), Head.State.class).rules())
        .filter(rules -> !rules.equals(plan.rules()))
        .isPresent();
  }

  void forget() {
    edits.clear();
  }

  @Override
  public LongTexts longTexts() {
    return SQL::string;
  }
}
