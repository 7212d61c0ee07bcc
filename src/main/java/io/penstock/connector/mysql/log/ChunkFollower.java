package io.penstock.connector.mysql.log;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import io.penstock.PenstockException;
import io.penstock.connector.jdbc.log.ChangeEventSink;
import io.penstock.connector.jdbc.log.UnloggedChanges;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.event.BinlogPlace;
import io.penstock.connector.mysql.log.event.BinlogTransaction;
import io.penstock.connector.mysql.log.event.RowsEvent;
import io.penstock.connector.mysql.log.statement.TableEffect;
import io.penstock.connector.mysql.log.statement.TableName;
import io.penstock.connector.mysql.log.value.CatalogColumn;
import io.penstock.connector.mysql.log.value.ValueDecoders;
import io.penstock.model.ChangeColumn;
import io.penstock.model.Json;
import io.penstock.model.StreamDefinition;
import io.penstock.spi.log.LogChunkSink;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows one chunk's table through a pass over the log, and notes what the log leaves out. */
final class ChunkFollower {
  final ChangeEventSink sink;
  final BinlogRange range;
  final TableName table;

  private final boolean appliesLog;
  private final LoadProgress progress;
  private final ColumnTracker columns;
  private final ChangeRowWriter rows;
  private final Set<String> unlogged = new LinkedHashSet<>();

  /** The parents that have had updates, which were judged by the indexes of their columns. */
  private final Set<TableName> updatedParents = new HashSet<>();

  private final Set<TableName> alteredParents = new HashSet<>();
  private @Nullable BinlogTransaction written;
  private boolean isNamedInStatement;

  ChunkFollower(
      LogChunkSink chunkSink,
      Semaphore openStreams,
      BinlogRange range,
      LoadProgress progress,
      ValueDecoders values) {
    StreamDefinition stream = chunkSink.stream();
    this.range = range;
    this.progress = progress;
    sink = new ChangeEventSink(chunkSink, openStreams);
    table = TableName.of(requireNonNull(stream.object()));
    appliesLog = stream.appliesLog();
    Set<String> loaded = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    stream.fields().forEach(field -> loaded.add(field.source().name()));
    columns = new ColumnTracker(start().layout(), range.end().layout(), loaded::contains);
    rows = new ChangeRowWriter(stream, chunkSink.out(), sink, values);
  }

  BinlogPosition start() {
    return range.start().position();
  }

  boolean isReading() {
    return progress.isNew() && !sink.isDone();
  }

  /** A foreign key that has been dropped since may have cascaded before that. */
  List<LoggedTable.Cascade> cascades() {
    return !range.isLast()
        ? List.of()
        : Stream.of(start(), range.end())
            .flatMap(position -> position.layout().cascades().stream())
            .distinct()
            .toList();
  }

  void rows(BinlogTransaction transaction, RowsEvent event) {
    List<CatalogColumn> present = columns.columnsForRows();
    if (opens(transaction)) {
      rows.write(event, present);
    }
  }

  /** Whether this chunk writes the transaction's changes. */
  private boolean opens(BinlogTransaction transaction) {
    if (transaction.place().isBefore(range.from()) || !sink.tryOpen()) {
      return false;
    }
    if (!hasWritten(transaction)) {
      written = transaction;
      rows.begin(start().era(), transaction);
    }
    return true;
  }

  boolean hasWritten(BinlogTransaction transaction) {
    return transaction.equals(written);
  }

  void parentRows(LoggedTable.Cascade cascade, RowsEvent event) {
    if (event.op() == ChangeColumn.Op.INSERT || !event.mayCascade() || !unlogged.isEmpty()) {
      return;
    }
    if (event.op() == ChangeColumn.Op.DELETE) {
      cascadesIf(cascade.onDelete(), cascade);
    } else if (!cascade.onUpdateOf().isEmpty()) {
      updatedParents.add(cascade.parent());
      event.forEachRow(
          (old, row) ->
              cascadesIf(
                  cascade.onUpdateOf().stream()
                      .anyMatch(
                          column -> requireNonNull(row).differsFrom(requireNonNull(old), column)),
                  cascade));
    }
  }

  private void cascadesIf(boolean may, LoggedTable.Cascade cascade) {
    if (may) {
      lacksWrites("a foreign key may have cascaded a change of " + cascade.parent());
    }
  }

  void parentStatement(LoggedTable.Cascade cascade, TableEffect effect) {
    if (effect.kind() == TableEffect.Kind.REPLACES) {
      unlogged.add(cascade.parent() + ", which its foreign keys lead to, was replaced");
    } else if (effect.edits().stream()
        .anyMatch(edit -> edit.to() == null || edit.after() != null)) {
      alteredParents.add(cascade.parent());
    }
  }

  void statement(BinlogTransaction transaction, TableEffect effect, boolean usesTemporaryTable) {
    isNamedInStatement = true;
    switch (effect.kind()) {
      case WRITES -> lacksWrites("a write was logged as a statement (binlog_format was not ROW)");
      case TRUNCATES -> {
        if (usesTemporaryTable) {
          unlogged.add("its table, or a temporary one of the same name, was truncated");
        } else if (opens(transaction)) {
          rows.truncate();
        }
      }
      case REPLACES -> {
        unlogged.add("its table was replaced or rewritten");
        columns.replaceTable();
      }
      case CHANGES_ROWS, KEEPS_ROWS -> {
        if (effect.kind() == TableEffect.Kind.CHANGES_ROWS) {
          unlogged.add("its partitions or keys were altered");
        }
        for (TableEffect.ColumnEdit edit : effect.edits()) {
          if (columns.apply(edit)) {
            unlogged.add("column " + edit.from() + " was altered");
          }
        }
      }
    }
  }

  /** A raw log that lacks ordinary writes is wrong, and nothing can repair it. */
  private void lacksWrites(String cause) {
    if (!appliesLog) {
      throw new UnusableLogException(cause, null);
    }
    unlogged.add(cause);
  }

  /** The load's last chunk has followed all of it, and so speaks for the others. */
  void end(long fileCreated, Map<String, BinlogPlace> prepared) {
    if (!range.isLast()) {
      sink.finish();
      return;
    }
    BinlogPosition end = range.end().with(fileCreated, progress.gtids(), prepared);
    if (!columns.isAsCatalogShows()) {
      String cause = "its columns changed in a way that the log does not show";
      throw appliesLog
          ? new UnusableLogException(cause, null)
          : new PenstockException(
              cause
                  + ". Run again. If that fails too, begin again from a copy with `run --full-refresh --allow-loss`.");
    }
    Sets.intersection(updatedParents, alteredParents)
        .forEach(parent -> unlogged.add(parent + ", which its foreign keys lead to, was altered"));
    if (!isNamedInStatement
        && range.start().loaded() == null
        && !start().layout().created().equals(end.layout().created())) {
      unlogged.add("its table was altered or created again without logging");
    }
    String causes = String.join("; ", unlogged);
    if (appliesLog && !unlogged.isEmpty() && !range.isCompared()) {
      UnloggedChanges.report(sink, causes);
    } else {
      sink.finish(
          Json.write(end),
          appliesLog || unlogged.isEmpty() ? List.of() : List.of(UnloggedChanges.notice(causes)));
    }
  }
}
