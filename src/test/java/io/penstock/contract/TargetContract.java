package io.penstock.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.model.ReadResult;
import io.penstock.model.Receipt;
import io.penstock.model.result.Status;
import io.penstock.model.result.StreamResult;
import io.penstock.testing.Postgres;
import io.penstock.testing.Project;
import io.penstock.testing.Ran;
import io.penstock.testing.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What every kind of target must do. A connector's test extends this or, for a SQL engine, {@link
 * WarehouseContract}.
 */
public abstract class TargetContract {
  protected Project project;
  protected TestDatabase source;

  @BeforeEach
  void createProject(@TempDir Path folder) {
    project = new Project(folder);
    project.with(descriptorLines());
    source = Postgres.newDatabase();
  }

  /**
   * The descriptor's {@code target} line, and its {@code staging} if that matters. The target must
   * be empty.
   */
  protected abstract String descriptorLines();

  /** A table's values in these whole-number and text columns, each row between bars. */
  protected abstract List<String> rows(String table, String... columns);

  protected final void givenItems(int count) {
    source.execute(
        "CREATE TABLE items (id int PRIMARY KEY, name text)",
        "INSERT INTO items SELECT n, 'item ' || n FROM generate_series(1, " + count + ") n");
  }

  protected final void assertItemsEqualSource() {
    assertThat(rows("items", "id", "name"))
        .containsExactlyInAnyOrderElementsOf(source.rows("SELECT id, name FROM items"));
  }

  @Test
  void replacesEveryRow() {
    givenItems(1000);
    project.reading(source, "{from: items, chunks: {count: 5}}").load();
    source.execute("DELETE FROM items WHERE id > 10", "UPDATE items SET name = NULL WHERE id = 1");
    assertThat(project.load().rowsInserted()).isEqualTo(10);
    assertItemsEqualSource();
    assertThat(project.stagedFiles()).isEmpty();
  }

  @Test
  void replacesWithNothingAndKeepsTheColumns() {
    givenItems(3);
    project.reading(source, "items").load();
    List<String> columns = project.columns("items");
    source.execute("DELETE FROM items");
    project.load();
    assertThat(rows("items", "id")).isEmpty();
    assertThat(project.columns("items")).hasSize(2).isEqualTo(columns);
  }

  @Test
  void keepsTheOldRowsWhenARowIsRejected() {
    givenItems(1000);
    project.reading(source, "items").load();
    source.execute("UPDATE items SET name = id WHERE id <> 500");
    project
        .reading(source, "{from: items, types: {name: int}, chunks: {count: 4}}")
        .run()
        .failed("Cannot load items", "column name", "'item 500'");
    assertThat(rows("items", "name")).hasSize(1000).allMatch(name -> name.startsWith("item "));
  }

  @Test
  void setsRejectsAsideWithinTheAllowance() {
    givenItems(100);
    source.execute("UPDATE items SET name = id WHERE id > 2");
    project
        .reading(source, "{from: items, types: {name: int}, max_rejects: 1%}")
        .run()
        .failed("max_rejects: 1%");
    assertThat(project.columns("items")).isEmpty();
    StreamResult result =
        project.reading(source, "{from: items, types: {name: int}, max_rejects: 2}").load();
    assertThat(List.of(result.rowsRead(), result.rowsRejected(), result.rowsInserted()))
        .containsExactly(100L, 2L, 98L);
    assertThat(rows("items", "id")).hasSize(98);
  }

  @Test
  void keepsTenKindsOfAlmostNothingApart() {
    source.execute(
        "CREATE TABLE items (id serial, name text)",
        "INSERT INTO items (name) VALUES (''), (' '), ('NULL'), ('\\N'), ('\\.'), ('NA'), ('a\\'), (E'\\r\\n'), ('🌊'), (NULL)",
        "ALTER TABLE items ADD bytes int",
        "UPDATE items SET bytes = octet_length(name)");
    project.reading(source, "items").load();
    assertThat(rows("items", "id", "name", "bytes"))
        .containsExactlyInAnyOrderElementsOf(source.rows("SELECT * FROM items"));
  }

  @Test
  void followsTheColumnsOfAReplacedTable() {
    givenItems(3);
    project.reading(source, "items").load();
    source.execute("ALTER TABLE items DROP name, ADD size int DEFAULT 7");
    project.load();
    assertThat(rows("items", "id", "size")).containsExactlyInAnyOrder("1|7", "2|7", "3|7");
    assertThat(project.columns("items")).hasSize(2);
  }

  @Test
  void leavesAnotherStreamsTableAloneWithoutAdopt() {
    givenItems(3);
    source.execute("CREATE TABLE others AS SELECT 9 AS id, 'other' AS name");
    project.reading(source, "items").load();
    project
        .reading(source, "{from: others, to: items}")
        .run()
        .failed("filled by another stream, from items", "--adopt");
    assertItemsEqualSource();
    project.load("--adopt");
    assertThat(rows("items", "id")).containsExactly("9");
  }

  @Test
  void skipsWhatARepeatedRunIdHasFinished() {
    givenItems(3);
    project.reading(source, "items", "later").run("--run-id", "nightly").failed("later");
    source.execute("CREATE TABLE later AS SELECT 1 AS id", "DELETE FROM items");
    Ran again = project.run("--run-id", "nightly").succeeded();
    assertThat(again.stream("items").status()).isEqualTo(Status.SKIPPED);
    assertThat(again.stream("later").status()).isEqualTo(Status.SUCCEEDED);
    assertThat(rows("items", "id")).hasSize(3);
    project.run("--run-id", "nightly", "--restart").succeeded();
    assertThat(rows("items", "id")).isEmpty();
  }

  @Test
  void publishesALoadOnlyOnce() {
    givenItems(100);
    StagedLoad staged = new StagedLoad(project.reading(source, "items"));
    assertThat(staged.publish(staged.load())).isEqualTo(staged.publish(staged.load()));
    assertItemsEqualSource();
  }

  @Test
  void refusesTheSecondOfTwoLoadsFromOnePosition() {
    givenItems(100);
    StagedLoad slower = new StagedLoad(project.reading(source, "items"));
    source.execute("DELETE FROM items WHERE id > 5");
    StagedLoad faster = new StagedLoad(project);
    faster.publish(faster.load());
    assertThatThrownBy(() -> slower.publish(slower.load()))
        .hasMessageContaining("another run published");
    assertItemsEqualSource();
  }

  @Test
  void refusesALoadThatLacksAReceiptOrARow() {
    givenItems(100);
    StagedLoad staged =
        new StagedLoad(project.reading(source, "{from: items, chunks: {count: 2}}"));
    List<Receipt> receipts = staged.load().receipts();
    assertThatThrownBy(() -> staged.publish(staged.with(receipts.subList(0, 1))))
        .hasMessageContaining("were not staged, or were staged twice");
    Receipt last = receipts.get(1);
    Receipt oneMoreRead =
        new Receipt(
            1,
            ReadResult.of(last.reading().rows() + 1),
            last.shards(),
            List.of(),
            last.attempt(),
            false);
    assertThatThrownBy(() -> staged.publish(staged.with(List.of(receipts.get(0), oneMoreRead))))
        .hasMessageContaining("staged or rejected");
    assertThat(project.columns("items")).isEmpty();
  }

  @Test
  void loadsOneAttemptOfAChunkThatRanTwice() {
    givenItems(100);
    StagedLoad staged = new StagedLoad(project.reading(source, "items"));
    staged.read(staged.load().plan().chunks().get(0));
    assertThat(project.stagedFiles())
        .filteredOn(name -> name.matches(".*\\.(avro|parquet)"))
        .hasSize(2);
    staged.publish(staged.load());
    assertItemsEqualSource();
  }
}
