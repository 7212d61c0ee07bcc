package io.penstock.connector.mysql.log;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.penstock.PenstockException;
import io.penstock.TransientException;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.dialect.JdbcOptions;
import io.penstock.connector.jdbc.read.ChunkQuery;
import io.penstock.connector.mysql.read.MySqlTableWatcher;
import io.penstock.descriptor.SourceSpec;
import io.penstock.model.Chunk;
import io.penstock.model.Plan;
import io.penstock.model.ReadResult;
import io.penstock.model.StreamDefinition;
import io.penstock.model.StreamId;
import io.penstock.spi.SharedResources;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Lends the connections of one {@link BinlogSnapshot} to the lanes that copy tables. */
final class SnapshotLender implements SharedResources.Resource {
  /** Reads a chunk on one of the snapshot's connections. */
  interface Work {
    Optional<ReadResult> on(Connection connection, BinlogSnapshot snapshot) throws SQLException;
  }

  private record Loan(BinlogSnapshot snapshot, SourceSession session) {}

  private static final int MAX_SNAPSHOTS = 8;

  private final SourceSession source;
  private final MySqlTableWatcher watcher;
  private final Map<StreamId, StreamDefinition> streams = new HashMap<>();
  private final SetMultimap<StreamId, Integer> unread = HashMultimap.create();
  private final int connections;
  private @Nullable BinlogSnapshot current;

  static SnapshotLender of(SharedResources shared, SourceSession session) {

    return shared.get(SnapshotLender.class, () -> new SnapshotLender(session, shared.plans()));
  }

  private SnapshotLender(SourceSession source, Collection<Plan> plans) {
    this.source = source;
    watcher = new MySqlTableWatcher(source.newSession());
    for (Plan plan : plans) {
      for (Chunk chunk : plan.chunks()) {
        if (JdbcOptions.readsLog(plan.stream().settings()) && chunk.cut() != Chunk.Cut.LOG) {
          streams.put(plan.stream().id(), plan.stream());
          unread.put(plan.stream().id(), chunk.id());
        }
      }
    }
    connections =
        Math.max(1, Math.min(source.spec().settings().get(SourceSpec.MAX_PARALLEL), unread.size()));
  }

  /** Takes a newer snapshot if the table was replaced since this one, or cannot be placed in it. */
  Optional<ReadResult> read(ChunkQuery query, Work work) {
    for (int i = 0; i < MAX_SNAPSHOTS; i++) {
      Loan loan = borrow(query.stream());
      BinlogSnapshot snapshot = loan.snapshot();
      boolean isSpent = false;
      try {
        boolean isMasked = query.stream().isMasked();
        isSpent =
            !loan.session().keepIfAlive()
                || !loan.session().call(isMasked, connection -> snapshot.enter(connection, query));
        if (!isSpent) {
          Optional<ReadResult> result =
              loan.session()
                  .call(
                      isMasked,
                      connection -> {
                        Optional<ReadResult> read = work.on(connection, snapshot);
                        snapshot.leave(connection);
                        return read;
                      });
          isSpent = result.isPresent() && wasLast(query);
          return result;
        }
      } catch (TransientException e) {
        isSpent = true;
        throw e;
      } finally {
        giveBack(loan, isSpent);
      }
    }
    throw new TransientException(
        "its table keeps being altered or replaced while it is read. Run again when that has ended.",
        null);
  }

  private synchronized Loan borrow(StreamDefinition stream) {
    streams.put(stream.id(), stream);
    while (true) {
      if (current == null || !current.serves(stream)) {
        retire();
        current = new BinlogSnapshot(source, watcher, List.copyOf(streams.values()), connections);
        watchLater(current);
      }
      Optional<SourceSession> idle = current.take(stream);
      if (idle.isPresent()) {
        return new Loan(current, idle.get());
      }
      try {
        wait();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new PenstockException("the run was interrupted. Run again.", e);
      }
    }
  }

  /** An open snapshot delays the server's purge and may hold up DDL, so it ends with its use. */
  private synchronized boolean wasLast(ChunkQuery query) {
    return unread.remove(query.stream().id(), query.chunk().id()) && unread.isEmpty();
  }

  private synchronized void giveBack(Loan loan, boolean isSpent) {
    loan.snapshot().giveBack(loan.session());
    if (!loan.snapshot().equals(current)) {
      loan.snapshot().closeIdle();
    } else if (isSpent) {
      retire();
    }
    notifyAll();
  }

  /**
   * MariaDB keeps a snapshot's locks between its chunks, which may be long while others are read.
   */
  private void watchLater(BinlogSnapshot snapshot) {
    CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS).execute(() -> watch(snapshot));
  }

  private synchronized void watch(BinlogSnapshot snapshot) {
    if (!snapshot.equals(current)) {
      return;
    }
    try {
      if (snapshot.blocksDdl()) {
        retire();
        notifyAll();
      }
    } catch (PenstockException e) {
      LoggerFactory.getLogger(SnapshotLender.class).debug("Cannot tell if DDL is waiting", e);
    }
    watchLater(snapshot);
  }

  @Override
  public synchronized void close() {
    retire();
    watcher.close();
  }

  /** The snapshot ends when the chunks that are using it finish. */
  private void retire() {
    if (current != null) {
      current.closeIdle();
      current = null;
    }
  }
}
