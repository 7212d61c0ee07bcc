package io.penstock.connector.mysql.log;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.event.BinlogPlace;
import io.penstock.connector.mysql.log.event.BinlogServer;
import io.penstock.connector.mysql.log.event.BinlogTransaction;
import io.penstock.connector.mysql.log.event.QueryEvent;
import io.penstock.connector.mysql.log.event.RowsEvent;
import io.penstock.connector.mysql.log.event.TransactionReader;
import io.penstock.connector.mysql.log.statement.StatementParser;
import io.penstock.connector.mysql.log.statement.TableEffect;
import io.penstock.connector.mysql.log.statement.TableName;
import io.penstock.connector.mysql.log.value.ServerCharsets;
import io.penstock.connector.mysql.log.value.ValueDecoders;
import io.penstock.model.SourceObject;
import io.penstock.spi.log.LogChunkSink;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Reads the log once, and hands each change to the chunks of its table. */
final class BinlogPass implements TransactionReader.Listener {
  /** A chunk whose table a foreign key may change when another table changes. */
  private record Child(ChunkFollower chunk, LoggedTable.Cascade cascade) {}

  private final BinlogServer server;
  private final ServerCharsets charsets;
  private final Map<List<Object>, LoadProgress> progress = new HashMap<>();

  /** In the order in which they end. */
  private final List<ChunkFollower> chunks = new ArrayList<>();

  private final ListMultimap<TableName, ChunkFollower> byTable = ArrayListMultimap.create();
  private final ListMultimap<TableName, Child> byParent = ArrayListMultimap.create();
  private final Map<Long, Long> filesCreated = new HashMap<>();
  private final TransactionReader reader;
  private @Nullable BinlogTransaction transaction;
  private int ended;

  BinlogPass(
      BinlogServer server,
      ServerCharsets charsets,
      TransactionReader.RolledBack rolledBack,
      List<? extends LogChunkSink> sinks,
      int maxOpen) {
    this.server = server;
    this.charsets = charsets;
    Semaphore openStreams = new Semaphore(maxOpen);
    Map<SourceObject, ValueDecoders> values = new HashMap<>();
    for (LogChunkSink sink : sinks) {
      BinlogRange range = BinlogRange.of(sink.chunk());
      BinlogReader.checkIsPlanned(server, range.end().server());
      chunks.add(
          new ChunkFollower(
              sink,
              openStreams,
              range,
              progress.computeIfAbsent(
                  LoadProgress.keyOf(range.start()),
                  unused -> new LoadProgress(server, range.start())),
              values.computeIfAbsent(
                  requireNonNull(sink.stream().object()),
                  table -> new ValueDecoders(server.session(), charsets, table))));
    }
    chunks.sort(Comparator.comparing(chunk -> chunk.range.to()));
    for (ChunkFollower chunk : chunks) {
      byTable.put(comparable(chunk.table), chunk);
      chunk
          .cascades()
          .forEach(
              cascade -> byParent.put(comparable(cascade.parent()), new Child(chunk, cascade)));
    }
    BinlogPosition first =
        Collections.min(
            Lists.transform(chunks, ChunkFollower::start),
            Comparator.comparing(BinlogPosition::binlog));
    reader = new TransactionReader(server, first.binlog(), first.prepared(), rolledBack, this);
  }

  private TableName comparable(TableName table) {
    return table.map(server::comparable);
  }

  void read() {
    BinlogPlace end = chunks.get(chunks.size() - 1).range.to();
    LoggerFactory.getLogger(BinlogPass.class).debug("Reading the binary log up to {}", end);
    try {
      reader.readTo(end);
      endUpTo(end);
    } catch (UnusableLogException e) {
      abandon(String.valueOf(e.getMessage()));
    }
  }

  /** Chunks that start after the trouble get another pass, so that they need not suffer from it. */
  private void abandon(String cause) {
    BinlogPlace reached = reader.place();
    for (ChunkFollower chunk : chunks) {
      if (!reached.isBefore(chunk.start().binlog())) {
        chunk.sink.abandon(cause);
      }
    }
  }

  private void endUpTo(BinlogPlace place) {
    for (; ended < chunks.size() && !place.isBefore(chunks.get(ended).range.to()); ended++) {
      ChunkFollower chunk = chunks.get(ended);
      long created = filesCreated.getOrDefault(chunk.range.to().number(), 0L);
      chunk.sink.run(() -> chunk.end(created, reader.prepared()));
    }
  }

  @Override
  public void enterFile(BinlogPlace place, long created) {
    filesCreated.put(place.number(), created);
    for (ChunkFollower chunk : chunks) {
      BinlogPosition start = chunk.start();
      if (start.binlog().number() == place.number()
          && start.fileCreated() != 0
          && start.fileCreated() != created) {
        chunk.sink.abandon(
            "the server's log was reset or restored since the saved position " + start.binlog());
      }
    }
  }

  @Override
  public void begin(BinlogTransaction next) {
    endUpTo(next.place());
    transaction = next;
    progress.values().forEach(streams -> streams.begin(next));
  }

  @Override
  public boolean wantsTransaction() {
    return progress.values().stream().anyMatch(LoadProgress::isNew);
  }

  /** A position is never inside a transaction, unless the log is not the one that it came from. */
  private BinlogTransaction current() {
    if (transaction == null) {
      throw new UnusableLogException(
          "the saved position is not at the start of a transaction", null);
    }
    return transaction;
  }

  @Override
  public void rows(RowsEvent rows) {
    BinlogTransaction current = current();
    TableName table = comparable(new TableName(rows.table().schema(), rows.table().table()));
    for (ChunkFollower chunk : byTable.get(table)) {
      tell(chunk, () -> chunk.rows(current, rows));
    }
    for (Child child : byParent.get(table)) {
      tell(child.chunk(), () -> child.chunk().parentRows(child.cascade(), rows));
    }
  }

  @Override
  public void statement(QueryEvent statement) {
    BinlogTransaction current = current();
    for (TableEffect effect :
        StatementParser.effectsOf(
            charsets.textOf(statement), statement.database(), statement.sqlMode())) {
      TableName named = comparable(effect.table());
      for (ChunkFollower chunk : matching(byTable, named)) {
        tell(chunk, () -> chunk.statement(current, effect, statement.usesTemporaryTable()));
      }
      for (Child child : matching(byParent, named)) {
        tell(child.chunk(), () -> child.chunk().parentStatement(child.cascade(), effect));
      }
    }
  }

  private static <T> Collection<T> matching(ListMultimap<TableName, T> all, TableName named) {
    return named.table().isEmpty()
        ? Multimaps.filterKeys(all, named::includes).values()
        : all.get(named);
  }

  private static void tell(ChunkFollower chunk, Runnable action) {
    if (chunk.isReading()) {
      chunk.sink.run(action);
    }
  }

  @Override
  public void rolledBack() {
    BinlogTransaction current = current();
    chunks.stream().filter(chunk -> chunk.hasWritten(current)).forEach(chunk -> chunk.sink.defer());
  }
}
