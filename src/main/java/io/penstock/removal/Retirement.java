package io.penstock.removal;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.penstock.UsageException;
import io.penstock.descriptor.Descriptor;
import io.penstock.descriptor.Transform;
import io.penstock.inspect.StoredTables;
import io.penstock.job.Connectors;
import io.penstock.job.Selection;
import io.penstock.model.Head;
import io.penstock.model.StreamId;
import io.penstock.pipeline.alerts.FailureLog;
import io.penstock.plan.RetainedLogs;
import io.penstock.spi.Target;
import io.penstock.spi.removal.DropsTables;
import io.penstock.sql.SqlSyntax;
import io.penstock.staging.Staging;
import io.penstock.staging.StagingInventory;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The result of {@code drop}.
 *
 * @param dropped false if the tables were only listed
 */
public record Retirement(boolean dropped, List<String> tables, List<String> remarks) {
  /**
   * Lists the selected streams' tables with their child tables and samples, and removes them if
   * {@code isConfirmed}.
   */
  public static Retirement of(Descriptor descriptor, Selection selection, boolean isConfirmed) {
    StagingInventory inventory =
        new Staging(descriptor.settings().get(Descriptor.STAGING)).inventory();
    try (Target opened = Connectors.openTarget(descriptor)) {
      if (!(opened instanceof DropsTables target)) {
        throw new UsageException(
            "The %s target cannot drop tables. Remove them with its own tools."
                .formatted(descriptor.targetType()));
      }
      SelectedTables selected = SelectedTables.of(descriptor, target, inventory, selection);
      StoredTables stored = selected.stored();
      // A view goes before the tables that it reads.
      List<StreamId> ids =
          Lists.reverse(selected.all()).stream()
              .flatMap(
                  id ->
                      Streams.concat(
                          stored.childrenOfSampleOf(id).stream().map(Head::id),
                          Stream.of(stored.sampleOf(id), id),
                          stored.childrenOf(id).stream().map(Head::id)))
              .filter(stored.heads()::containsKey)
              .distinct()
              .toList();
      List<StreamId> tables = selected.asWholeTables(ids);
      if (isConfirmed) {
        selected.clearStaging(inventory, target);
        tables.forEach(target::drop);
        Set<StreamId> gone = Set.copyOf(selected.all());
        new FailureLog(descriptor, target)
            .update(
                true,
                failures ->
                    failures.stream().filter(failure -> !gone.contains(failure.stream())).toList());
      }
      return new Retirement(
          isConfirmed,
          tables.stream().map(StreamId::toString).sorted().toList(),
          remarks(descriptor, selected));
    }
  }

  private static List<String> remarks(Descriptor descriptor, SelectedTables selected) {
    List<String> remarks = new ArrayList<>();
    List<String> named =
        selected.stored().named().stream()
            .filter(Set.copyOf(selected.all())::contains)
            .map(StreamId::table)
            .distinct()
            .toList();
    if (!named.isEmpty()) {
      remarks.add(
          "The descriptor still names %s. Take that out of it, or the next run loads it again from the start."
              .formatted(String.join(", ", named)));
    }
    List<Transform> readers = selected.downstream(descriptor);
    if (!readers.isEmpty()) {
      remarks.add(
          "These transforms read a selected table, and are kept: "
              + SqlSyntax.list(readers, Transform::name)
              + ". Select NAME+ to drop them too.");
    }
    if (selected.streams().stream()
        .flatMap(id -> Stream.ofNullable(selected.stored().sourceOf(id)))
        .anyMatch(RetainedLogs.sources(descriptor)::contains)) {
      remarks.add(
          "Before you take a PostgreSQL source's last `changes: log` stream out of the descriptor, remove its replication slot with `drop-slot`.");
    }
    return remarks;
  }
}
