package io.penstock.pipeline;

import io.penstock.sql.Queries;
import io.penstock.testing.MySqlFamily;
import io.penstock.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Seeded changes to a table {@code items} of MariaDB or MySQL: writes, transactions that stay open
 * across runs, and what the binary log has no rows for.
 */
final class BinlogWorkload implements AutoCloseable {
  private static final List<String> NAMES = List.of("a", "b", "c");
  private static final List<String> TYPES =
      List.of(
          "int",
          "int unsigned DEFAULT 7",
          "varchar(9) DEFAULT 'basic'",
          "enum('sad', 'glad') DEFAULT 'glad'",
          "enum('glad', 'sad') DEFAULT 'glad'");

  private final TestDatabase source;
  private final Random random;
  private final boolean isPartitioned;
  private final List<String> made = new ArrayList<>();
  private @Nullable Connection open;
  private List<String> ending = List.of();
  private int serial = 100;

  /** A partitioned table can have no foreign key, so the table has one or the other. */
  BinlogWorkload(MySqlFamily family, TestDatabase source, Random random) {
    this.source = source;
    this.random = random;
    isPartitioned = random.nextBoolean();
    source.execute(
        "CREATE TABLE kinds (id int PRIMARY KEY)",
        "INSERT INTO kinds VALUES (0), (1), (2)",
        "CREATE TABLE items (id int PRIMARY KEY, v int, kind int)",
        isPartitioned ? "ALTER TABLE items PARTITION BY HASH (id) PARTITIONS 3" : foreignKey(),
        "INSERT INTO items SELECT n, n, n % 3 FROM " + family.series(60));
  }

  private String foreignKey() {
    return "ALTER TABLE items ADD FOREIGN KEY (kind) REFERENCES kinds (id) ON DELETE "
        + pick(List.of("CASCADE", "SET NULL"));
  }

  List<String> made() {
    return made;
  }

  List<String> columns() {
    return source.rows("SHOW COLUMNS FROM items").stream()
        .map(row -> StringUtils.substringBefore(row, '|'))
        .toList();
  }

  synchronized void change() throws SQLException {
    close();
    for (int left = 1 + random.nextInt(6); left > 0; left--) {
      String statement = random.nextInt(3) == 0 ? migration() : write();
      made.add(statement);
      source.execute(statement);
    }
    if (random.nextBoolean()) {
      leaveOpen();
    }
  }

  private void leaveOpen() throws SQLException {
    List<String> statements =
        new ArrayList<>(List.of(write(), "SAVEPOINT undone", write(), "ROLLBACK TO undone"));
    String end = pick(List.of("COMMIT", "COMMIT", "ROLLBACK"));
    String id = " '" + source.url().replaceFirst(".*/", "") + "'";
    boolean isXa = random.nextBoolean();
    statements.add(0, isXa ? "XA START" + id : "BEGIN");
    statements.addAll(isXa ? List.of("XA END" + id, "XA PREPARE" + id) : List.of());
    ending = List.of(isXa ? "XA " + end + id : end);
    open = source.connect();
    run(open, statements);
  }

  private void run(Connection connection, List<String> statements) throws SQLException {
    made.addAll(statements);
    for (String statement : statements) {
      Queries.execute(connection, statement);
    }
  }

  private String write() {
    String some = " WHERE id % 11 = " + random.nextInt(11);
    serial += 2;
    return switch (random.nextInt(5)) {
      case 0 ->
          "INSERT INTO items (id, v, kind) VALUES (%s, 0, 1), (%s, 0, 2)"
              .formatted(serial, serial + 1);
      case 1 -> "DELETE FROM items" + some;
      case 2 -> "UPDATE items SET id = " + serial + some + " ORDER BY id LIMIT 1";
      default -> "UPDATE items SET v = " + serial + some;
    };
  }

  private String migration() {
    List<String> present = columns().stream().filter(NAMES::contains).toList();
    List<String> free = NAMES.stream().filter(name -> !present.contains(name)).toList();
    String definition = pick(TYPES) + pick(List.of("", " FIRST", " AFTER v"));
    List<String> possible =
        new ArrayList<>(
            List.of(
                "TRUNCATE items; INSERT INTO items (id, v) VALUES (1, 1), (2, 2); " + write(),
                "FLUSH BINARY LOGS",
                "OPTIMIZE TABLE items",
                "SET binlog_format = STATEMENT; UPDATE items SET v = v + 1 WHERE id % 3 = 0",
                "SET binlog_row_image = MINIMAL; " + write(),
                "ALTER TABLE items MODIFY v " + pick(List.of("bigint", "int", "int unsigned")),
                "ALTER TABLE items CHANGE v away bigint; UPDATE items SET away = 5 WHERE id % 7 = 0; ALTER TABLE items RENAME COLUMN away TO v",
                "CREATE TABLE shadow LIKE items; INSERT INTO shadow SELECT * FROM items WHERE id % 9 > 0; RENAME TABLE items TO former, shadow TO items; DROP TABLE former"
                    + (isPartitioned ? "" : "; " + foreignKey()),
                isPartitioned
                    ? "ALTER TABLE items TRUNCATE PARTITION p" + random.nextInt(3)
                    : "DELETE FROM kinds WHERE id = 1; INSERT INTO kinds VALUES (1)"));
    for (String name : free) {
      possible.add("ALTER TABLE items ADD " + name + " " + definition);
    }
    for (String name : present) {
      possible.add("ALTER TABLE items DROP " + name);
      possible.add("ALTER TABLE items DROP " + name + ", ADD " + name + " " + definition);
      possible.add("UPDATE items SET " + name + " = 1 WHERE id % 2 = 0");
      free.stream()
          .limit(1)
          .forEach(
              other -> possible.add("ALTER TABLE items RENAME COLUMN " + name + " TO " + other));
    }
    return pick(possible);
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Ends the open transaction. */
  @Override
  public synchronized void close() throws SQLException {
    try (Connection ended = open) {
      open = null;
      if (ended != null) {
        run(ended, ending);
      }
    }
  }
}
