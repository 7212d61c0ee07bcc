package io.penstock.connector.lake;

import static io.penstock.connector.lake.LakeEngine.SQL;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import io.penstock.PenstockException;
import io.penstock.publish.engine.CountedStatement;
import io.penstock.publish.engine.LedgerTable;
import io.penstock.publish.engine.SchemaEvolution;
import io.penstock.schema.Column;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Commits a user's change to the lake. DuckDB alone would change only its own memory, so any
 * statement that is neither a query nor known here is refused.
 */
record UserStatement(LakeSession session, LakeQueries queries, LakeCommitter committer) {
  private static final Pattern READS =
      Pattern.compile(
          "(?is)[\\s(]*+(select|with|from|values|table|describe|show|summarize|explain|pivot|unpivot|copy)\\b.*");

  private static final Pattern CHANGE =
      Pattern.compile(
          "(?is)\\s*+(insert\\s+into|update|delete\\s+from|drop\\s+(?:table|view)|create\\s+(?:table|view))\\s+"
              + "(?:\"?main\"?\\.)?(?:\"([^\"]++)\"|(\\w++))(?![.\"])(.*)");

  private static final Pattern AS_QUERY = Pattern.compile("(?is)\\s+as\\s(.*)");

  /** Returns false for a query. */
  boolean runIfChange(String statement) {
    String code =
        SQL.opaqueText()
            .matcher(statement)
            .replaceAll(found -> found.group().matches("(?s)(--|/\\*).*") ? " " : "$0");
    if (READS.matcher(code).matches()) {
      return false;
    }
    Matcher change = CHANGE.matcher(code);
    if (!change.matches()) {
      throw unsupported();
    }
    String written = requireNonNullElse(change.group(2), change.group(3));
    Optional<String> known =
        Stream.concat(
                session.names().stream(),
                LakeSession.ledgerTable(written).map(LedgerTable::tableName).stream())
            .filter(written::equalsIgnoreCase)
            .findAny();
    String verb = Ascii.toUpperCase(change.group(1)).replaceAll("\\s+", " ");
    if (verb.startsWith("CREATE") == known.isPresent()) {
      throw new PenstockException(
          "the lake %s table or view named %s."
              .formatted(known.isPresent() ? "already has a" : "has no", written));
    }
    try {
      run(verb, known.orElse(written), change.group(4));
      return true;
    } finally {
      committer.end();
    }
  }

  private void run(String verb, String name, String rest) {
    String table = LakeSession.qualified(name);
    Matcher as = AS_QUERY.matcher(rest);
    if (name.equals(LedgerTable.HEADS.tableName())) {
      throw new PenstockException(
          "heads are stored with their tables. Change one with `position` or `drop`.");
    } else if (verb.startsWith("DROP") && rest.isBlank()) {
      committer.drop(name);
    } else if (verb.startsWith("CREATE") && as.matches()) {
      List<Column> columns = queries.describe(as.group(1));
      if (verb.endsWith("VIEW")) {
        committer.commitView(name, as.group(1), List.of());
      } else {
        committer.commit(
            List.of(SchemaEvolution.changeTo(name, null, columns, false)),
            List.of(CountedStatement.uncounted("INSERT INTO " + table + " " + as.group(1))));
      }
    } else if (verb.startsWith("INSERT")) {
      committer.commitRun(List.of(CountedStatement.uncounted(verb + " " + table + " " + rest)));
    } else if (verb.matches("UPDATE|DELETE FROM")
        && rest.matches("(?is)\\s*|\\s+(set|where)\\b.*")) {
      committer.commitRun(List.of(CountedStatement.uncounted(verb + " " + table + " AS t" + rest)));
    } else {
      throw unsupported();
    }
  }

  private static PenstockException unsupported() {
    return new PenstockException(
        "a lake runs queries, INSERT, UPDATE and DELETE with no alias, CREATE TABLE or VIEW with AS, and DROP. Use another engine for this statement.");
  }
}
