package io.penstock.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.PenstockException;
import io.penstock.model.ReadResult;
import io.penstock.model.Receipt;
import io.penstock.model.Shard;
import io.penstock.testing.Ran;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * What every target that runs SQL must do. A connector's test extends this, {@link ModesContract},
 * {@link SchemaChangesContract} and {@link VerifyContract}.
 */
public abstract class WarehouseContract extends TargetContract {
  @Override
  protected List<String> rows(String table, String... columns) {
    return project.rows("SELECT " + String.join(", ", columns) + " FROM " + table);
  }

  /** Large enough to cross the batches in which engines take rows. */
  @Test
  void keepsEveryCellAndTypeOfTenThousandRows() {
    source.execute(
        """
        CREATE TABLE cells AS SELECT n AS id, CASE WHEN n % 3 > 0 THEN repeat('é', n % 20) END AS label,
          (CASE WHEN n % 5 > 0 THEN (n - 5000) * 1234567890123456789012.123456789 END)::numeric(38,9) AS amount,
          CASE WHEN n % 7 > 0 THEN date '1960-01-01' + n END AS day, time '00:00:00' + n * interval '1 second' AS clock,
          timestamp '1969-12-31 23:00:00' + n * interval '1 second' AS wall, timestamptz '2024-03-10 06:00:00+00' + n * interval '1 second' AS moment,
          CASE WHEN n % 11 > 0 THEN int4send(n) END AS raw
        FROM generate_series(1, 10000) n""");
    project.reading(source, "cells").load();
    assertThat(project.columns("cells"))
        .endsWith(
            "label text",
            "amount decimal(38,9)",
            "day date",
            "clock time",
            "wall timestamp",
            "moment timestamptz",
            "raw bytes");
    assertThat(project.rows("SELECT * FROM cells ORDER BY id"))
        .isEqualTo(
            source.rows(
                "SELECT id, label, amount::text, day::text, clock::text, wall::text, (moment AT TIME ZONE 'UTC')::text || '+00', raw::text FROM cells ORDER BY id"));
  }

  @Test
  void failsWhenAShardHasFewerRowsThanItsReceipt() {
    givenItems(1000);
    StagedLoad staged = new StagedLoad(project.reading(source, "items"));
    Receipt receipt = staged.load().receipts().get(0);
    Shard shard = receipt.shards().get(0);
    Receipt inflated =
        new Receipt(
            0,
            ReadResult.of(1001),
            List.of(new Shard(shard.name(), 1001, shard.bytes())),
            List.of(),
            receipt.attempt(),
            false);
    assertThatThrownBy(() -> staged.publish(staged.with(List.of(inflated))))
        .isInstanceOf(PenstockException.class)
        .hasMessageContaining("1001");
    assertThat(project.command("status").succeeded().json().at("/streams/0/loaded_at").isNull())
        .isTrue();
  }

  @Test
  void leavesATableOfUnknownRowsAloneAndAdoptsItAsTheBase() {
    givenItems(2);
    project.reading(source, "{from: items, to: seed}").load();
    project.rows("CREATE TABLE items AS SELECT id + 1 AS id, 'mine' AS name FROM seed");
    project
        .reading(source, "{from: items, mode: merge}")
        .run()
        .failed("rows that Penstock did not load", "--adopt");
    assertThat(rows("items", "name")).containsOnly("mine");
    project.load("--adopt");
    assertThat(rows("items", "id", "name"))
        .containsExactlyInAnyOrder("1|item 1", "2|item 2", "3|mine");
  }

  @Test
  void keepsAViewOverAReplacedTable() {
    givenItems(2);
    project.reading(source, "items").load();
    project.rows("CREATE VIEW names AS SELECT name FROM items");
    source.execute("UPDATE items SET name = 'new'");
    project.load();
    assertThat(rows("names", "name")).containsExactly("new", "new");
  }

  @Test
  void startsAgainWhenItsTableWasDroppedOrEmptied() {
    givenItems(5);
    project.reading(source, "{from: items, cursor: id}").load();
    for (String loss : List.of("DROP TABLE items", "DELETE FROM items WHERE TRUE")) {
      project.rows(loss);
      assertThat(project.load().rowsInserted()).isEqualTo(5);
      assertItemsEqualSource();
    }
  }

  @Test
  void recordsLoadsChunksAndRunsInTheLedger() {
    givenItems(100);
    Ran ran =
        project
            .reading(source, "{from: items, cursor: id, chunks: {count: 2}}")
            .run("--run-id", "it's run 1")
            .succeeded();
    assertThat(rows("_penstock_heads", "table_name", "position", "format_version"))
        .containsExactly("items|100|1");
    assertThat(rows("_penstock_loads", "run_id", "mode", "rows_read", "rows_inserted", "chunks"))
        .containsExactly("it's run 1|merge|100|100|2");
    assertThat(rows("_penstock_chunks", "chunk", "chunk_range", "rows_read", "attempts"))
        .containsExactlyInAnyOrder("0|\"id\" < 51|50|1", "1|\"id\" >= 51|50|1");
    assertThat(rows("_penstock_runs", "report")).containsExactly(ran.out().strip());
  }

  @Test
  void recordsARejectOnceAndWithoutTheRowOfAMaskedStream() {
    source.execute(
        "CREATE TABLE items (id int PRIMARY KEY, size text, note text)",
        "INSERT INTO items VALUES (1, '5', 'a'), (2, 'big', 'private')");
    String options = "types: {size: int}, max_rejects: 1, cursor: id, lookback: 1d";
    project.reading(
        source,
        "{from: items, " + options + "}",
        "{from: items, to: masked, mask: {note: erase}, " + options + "}");
    project.run().succeeded();
    project.run().succeeded();
    assertThat(rows("_penstock_rejects", "table_name", "chunk", "column_name", "reason", "raw"))
        .containsExactlyInAnyOrder(
            "items|0|size|the value 'big' is not a finite number|{\"id\":\"2\",\"size\":\"big\",\"note\":\"private\"}",
            "masked|0|size|the value is not a finite number|NULL");
    assertThat(project.command("status").succeeded().json().at("/streams/0/rejects").asInt())
        .isEqualTo(1);
  }

  @Test
  void removesRejectsInTheClearWhenAMaskArrives() {
    givenItems(1);
    project.reading(source, "{from: items, types: {name: int}, max_rejects: 1}").load();
    assertThat(rows("_penstock_rejects", "raw")).hasSize(1);
    project.reading(source, "{from: items, mask: {name: erase}}").load("--full-refresh");
    assertThat(rows("_penstock_rejects", "raw")).isEmpty();
  }

  /** Makes the head of {@code items} look as if a later release had written it. */
  protected void raiseFormatVersion() throws IOException {
    project.rows("UPDATE _penstock_heads SET format_version = 99 WHERE TRUE");
  }

  @Test
  void refusesALedgerFromALaterRelease() throws IOException {
    givenItems(1);
    project.reading(source, "items").load();
    raiseFormatVersion();
    project.run().failed("format 99", "Upgrade");
  }
}
