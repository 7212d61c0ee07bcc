package io.penstock.connector.postgres.log;

import io.penstock.Digests;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.postgres.catalog.PostgresOptions;
import io.penstock.descriptor.SourceSpec;
import io.penstock.model.Position;
import io.penstock.schema.Names;
import io.penstock.spi.LogSubscriber;
import io.penstock.spi.RetainedLog;
import io.penstock.sql.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The replication slot and publication that one source keeps for one target. */
final class RetainedSlot implements RetainedLog {
  private final SourceSpec spec;
  private final SourceSession session;
  private final LogSubscriber subscriber;
  private @Nullable String name;

  RetainedSlot(SourceSession session, LogSubscriber subscriber) {
    spec = session.spec();
    this.session = session;
    this.subscriber = subscriber;
  }

  /**
   * The name ends with a digest of the target, so a copy of the target never moves the original's
   * slot. A name saved in the ledger is kept when the descriptor or the source is renamed.
   */
  String name(Connection connection) throws SQLException {
    if (name == null) {

      String ofTarget = Digests.of(6, subscriber.target());
      String words = Names.foldCase(spec.name()).replaceAll("[^a-z0-9]+", "_");
      String database = Queries.row(connection, "SELECT current_database()").text(0);
      String ofSource = Digests.of(6, subscriber.descriptor(), spec.id(), database);
      String fresh = "penstock_" + StringUtils.left(words, 30) + "_" + ofSource + ofTarget;
      Stream<String> saved = positions(subscriber.positions()).map(WalPosition::slot);
      String derived =
          saved.filter(slot -> slot.endsWith(ofTarget)).sorted().findFirst().orElse(fresh);
      String ofScope =
          spec.scope().isEmpty() ? "" : "_" + Digests.of(6, new TreeMap<>(spec.scope()));
      name =
          spec.settings().find(PostgresOptions.SLOT).map(given -> given + ofScope).orElse(derived);
    }
    return name;
  }

  private static Stream<WalPosition> positions(List<Position> all) {
    return all.stream().flatMap(position -> WalPosition.of(position).stream());
  }

  /**
   * Ignores positions that the slot has passed, since those streams must be copied anyway. Never
   * advances past the end of the WAL, which a restored server's position may exceed.
   */
  @Override
  public void release(List<Position> needed) {
    if (positions(needed).findAny().isEmpty()) {
      return;
    }
    ReplicationSlot slot = session.call(this::slot);
    ReplicationSlot.State state = session.call(unused -> slot.state()).orElse(null);
    if (state == null) {
      return;
    }
    long lowest =
        positions(needed)
            .filter(position -> position.slot().equals(slot.name()))
            .mapToLong(WalPosition::lsn)
            .filter(state::holds)
            .min()
            .orElse(0);
    if (lowest > state.confirmed() && lowest <= session.call(ReplicationSlot::end)) {
      slot.advance(lowest, session);
    }
  }

  private ReplicationSlot slot(Connection connection) throws SQLException {
    return new ReplicationSlot(connection, name(connection));
  }

  @Override
  public Optional<Usage> usage() {
    String slot = session.call(this::name);
    boolean isNeeded =
        positions(subscriber.positions()).anyMatch(saved -> saved.slot().equals(slot));
    return session
        .call(connection -> new ReplicationSlot(connection, slot).state())
        .map(state -> usage(slot, state.heldBytes(), state.lost()))
        .or(() -> Optional.of(usage(slot, 0, true)).filter(lost -> isNeeded));
  }

  private Usage usage(String slot, long bytes, boolean lost) {
    String state =
        lost
            ? " is lost. The next run compares its tables with the source."
            : String.format(Locale.ROOT, " holds %,.1f MB of WAL.", bytes / 1e6);
    String summary = "Replication slot " + slot + " of " + spec.id() + state;
    return new Usage(spec.id(), slot, bytes, lost, null, null, summary);
  }

  @Override
  public List<String> drop() {
    return session.call(
        connection -> {
          List<String> dropped = new ArrayList<>();
          ReplicationSlot slot = slot(connection);
          if (slot.state().isPresent()) {
            slot.drop();
            dropped.add("replication slot " + slot.name());
          }
          if (new PostgresPublication(session.dialect(), connection, slot.name()).drop()) {
            dropped.add("publication " + slot.name());
          }
          return dropped;
        });
  }
}
