package io.penstock.connector.iceberg;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import io.penstock.connector.lake.Lake;
import io.penstock.descriptor.Span;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/** Removes Penstock's own old snapshots, in the same commit as a new one. */
record SnapshotExpiry(int keep, Span keepFor) {
  /** Expiry reads every manifest, so it waits until this share more than the limit is due. */
  private static final int SLACK_DIVISOR = 5;

  /**
   * Returns the files that are unused once the draft is committed.
   *
   * @param all whether even the snapshot before the new one goes, which a query may be reading
   */
  Set<String> expire(DraftOperations draft, String name, boolean all) {
    TableMetadata table = draft.current();
    Set<Long> named = table.refs().values().stream().map(SnapshotRef::snapshotId).collect(toSet());
    List<Snapshot> newestFirst =
        table.snapshots().stream()
            .filter(
                snapshot -> IcebergTable.isOwn(snapshot) && !named.contains(snapshot.snapshotId()))
            .sorted(Comparator.comparingLong(Snapshot::sequenceNumber).reversed())
            .toList();
    long oldest = keepFor.before(Instant.now()).toEpochMilli();
    Set<Long> due =
        IntStream.range(0, newestFirst.size())
            .filter(
                i ->
                    all
                        || i + 1 >= keep
                        || (i > 0 && newestFirst.get(i).timestampMillis() < oldest))
            .mapToObj(i -> newestFirst.get(i).snapshotId())
            .collect(toSet());
    Set<String> unused = ConcurrentHashMap.newKeySet();
    if (due.size() <= (all ? 0 : (newestFirst.size() - due.size()) / SLACK_DIVISOR)
        || !table.propertyAsBoolean(TableProperties.GC_ENABLED, true)) {
      return unused;
    }
    ExpireSnapshots expiry =
        draft.table(name).expireSnapshots().expireOlderThan(0).deleteWith(unused::add);
    due.forEach(expiry::expireSnapshotId);
    // The retention rules of a branch or a tag may select others' snapshots too.
    if (expiry.apply().stream().allMatch(IcebergTable::isOwn)) {
      expiry.commit();
    }
    return Sets.filter(unused, Lake::isOwn);
  }
}
