package io.penstock.connector.lake;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.penstock.PenstockException;
import io.penstock.publish.engine.ConflictException;
import io.penstock.schema.Names;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.LoggerFactory;

/**
 * Merges small files, and rewrites files with many deleted rows, in a commit of its own. It leaves
 * other engines' files alone.
 */
record Compactor(LakeEngine engine) {
  private static final long TINY_BYTES = 4 << 20;
  private static final int MAX_TINY_FILES = 10;
  private static final long SMALL_BYTES = 32 << 20;
  private static final int MAX_SMALL_FILES = 32;
  private static final int MAX_DELETED_PERCENT = 20;

  /** One run rewrites this much, or a tenth of the table if that is more. */
  private static final long BUDGET_BYTES = 256 << 20;

  /** A failure is only a warning, because the rows are the same either way. */
  void compactAfter(WorkingTable committed) {
    String name = committed.name();
    // In plain Parquet, readers would miss rows while their files are swapped.
    if (committed.isCleared()
        || committed.base() == null
        || !(engine.lake().hasDeleteFiles() || Names.isReserved(name))) {
      return;
    }
    try {
      LakeTable table = engine.lake().load(name).orElse(null);
      if (table != null && table.state().commit().equals(committed.draft().id())) {
        compact(name, table, committed);
      }
    } catch (ConflictException e) {
      LoggerFactory.getLogger(Compactor.class).debug("A later run will compact {}", name, e);
    } catch (PenstockException e) {
      LoggerFactory.getLogger(Compactor.class)
          .warn("Cannot compact {}; a later run will: {}", name, e.getMessage());
    }
  }

  private void compact(String name, LakeTable table, WorkingTable committed) {
    // The workers' files of this load are left to a later run, so that it stays parallel.
    Set<String> fresh =
        committed.adopted().stream().map(TableDraft.NewFile::location).collect(toSet());
    List<LakeFile> files =
        choose(
            table.files().stream()
                .filter(file -> Lake.isOwn(file.location()) && !fresh.contains(file.location()))
                .toList());
    if (!files.isEmpty()) {
      try (WorkingTable working = new WorkingTable(engine, name, table, TableShape.of(table))) {
        new TableCommit(engine, working).compact(files);
      }
    }
  }

  static List<LakeFile> choose(List<LakeFile> files) {
    Set<LakeFile> due = new LinkedHashSet<>();
    for (List<LakeFile> partition :
        files.stream().collect(groupingBy(LakeFile::partition)).values()) {
      due.addAll(ifMany(partition, 0, TINY_BYTES, MAX_TINY_FILES));
      due.addAll(ifMany(partition, TINY_BYTES, SMALL_BYTES, MAX_SMALL_FILES));
    }
    files.stream()
        .filter(
            file ->
                file.deletedRows() == LakeFile.UNKNOWN
                    || file.deletedRows() * 100 > file.rows() * MAX_DELETED_PERCENT)
        .forEach(due::add);
    long left = Math.max(BUDGET_BYTES, files.stream().mapToLong(LakeFile::bytes).sum() / 10);
    List<LakeFile> chosen = new ArrayList<>();
    for (Iterator<LakeFile> rest = due.iterator(); left > 0 && rest.hasNext(); ) {
      LakeFile file = rest.next();
      chosen.add(file);
      left -= file.bytes();
    }
    return chosen;
  }

  private static List<LakeFile> ifMany(List<LakeFile> files, long from, long below, int many) {
    List<LakeFile> sized =
        files.stream().filter(file -> file.bytes() >= from && file.bytes() < below).toList();
    return sized.size() >= many ? sized : List.of();
  }
}
