package io.penstock.connector.parquet;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.penstock.FileLocks;
import io.penstock.PenstockException;
import io.penstock.connector.lake.Lake;
import io.penstock.staging.parquet.ParquetLayout;
import io.penstock.storage.Storage;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * One table's files. {@code TABLE/} has only the published rows. The manifest and all work in
 * progress are in {@code _penstock/TABLE/}.
 *
 * <p>A commit replaces the manifest, and then makes the table's folder match it. Whoever opens the
 * table next finishes that if the run has crashed.
 */
record ParquetFolder(Storage root, String table) {
  static final String WORK = "_penstock/";
  static final String MANIFEST = "manifest.json";

  /** The name of a file has the version that it was written for, and the id of that commit. */
  private static final Pattern OWN_FILE =
      Pattern.compile("(?s)(?:.*/)?" + Lake.OWN_PREFIX + "(\\d{1,18})-(\\p{XDigit}+)-\\d+\\.\\w+");

  static String fileName(long version, String commit, int number, String extension) {
    return Lake.OWN_PREFIX + version + "-" + commit + "-" + number + extension;
  }

  String published(String file) {
    return table + "/" + file;
  }

  /**
   * Where a file waits for its commit. It has another extension there, so that even a glob over all
   * tables misses it.
   */
  String pending(String file) {
    return WORK
        + table
        + "/"
        + StringUtils.substringAfterLast("/" + file, "/")
            .replace(ParquetLayout.EXTENSION, ".pending");
  }

  private String manifest() {
    return WORK + table + "/" + MANIFEST;
  }

  Optional<String> readManifest() {
    return root.read(manifest());
  }

  boolean replaceManifest(@Nullable String expected, String text) {
    return root.compareAndSet(manifest(), expected, text, WORK + "lock");
  }

  /** The sizes of the files in the table's folder, by their paths from there. */
  Map<String, Long> listPublished() {
    return root.list(published("**")).stream()
        .collect(
            toMap(file -> file.name().substring(published("").length()), Storage.Entry::bytes));
  }

  private List<String> listPending() {
    return Lists.transform(
        root.list(WORK + table + "/" + Lake.OWN_PREFIX + "*"), Storage.Entry::name);
  }

  /**
   * Makes the table's folder match the manifest, and returns the files that are missing from both
   * folders. Old files go before new ones come, so that a reader never sees a row twice.
   */
  @CanIgnoreReturnValue
  Set<String> settle(ParquetManifest manifest) {
    // A run on another machine may move a file first.
    RetryPolicy<Set<String>> again =
        RetryPolicy.<Set<String>>builder().handle(PenstockException.class).build();
    synchronized (FileLocks.monitorOf(root.uri(table))) {
      return Failsafe.with(again).get(() -> trySettling(manifest));
    }
  }

  private Set<String> trySettling(ParquetManifest manifest) {
    // In this order, a file that another run is moving is seen in at least one of its places.
    Set<String> pending = Set.copyOf(listPending());
    Map<String, Long> present = listPublished();
    Set<String> wanted =
        manifest.files().stream().map(ParquetManifest.FileEntry::name).collect(toSet());
    deletePublished(
        Sets.difference(present.keySet(), wanted).stream()
            .filter(file -> isUpTo(manifest, file))
            .toList());
    Set<String> absent =
        manifest.files().stream()
            .filter(file -> !Objects.equals(present.get(file.name()), file.bytes()))
            .map(ParquetManifest.FileEntry::name)
            .collect(toSet());
    List<String> waiting = absent.stream().filter(file -> pending.contains(pending(file))).toList();
    if (!waiting.isEmpty()) {
      root.move(
          Lists.transform(waiting, this::pending), root, Lists.transform(waiting, this::published));
    }
    Set<String> moved = wanted.stream().map(this::pending).collect(toSet());
    String ofJournal = "-" + manifest.state().commit() + "-";
    List<String> spent =
        pending.stream()
            .filter(
                file ->
                    isUpTo(manifest, file) && (moved.contains(file) || !file.contains(ofJournal)))
            .toList();
    if (!spent.isEmpty()) {
      root.delete(spent);
    }
    return Sets.difference(absent, Set.copyOf(waiting));
  }

  /** Files of later versions belong to a run that is still working, or has just committed. */
  private static boolean isUpTo(ParquetManifest manifest, String file) {
    Matcher parts = OWN_FILE.matcher(file);
    return parts.matches() && Long.parseLong(parts.group(1)) <= manifest.version();
  }

  static boolean isOwn(String file) {
    return OWN_FILE.matcher(file).matches();
  }

  private void deletePublished(List<String> files) {
    if (!files.isEmpty()) {
      root.delete(Lists.transform(files, this::published));
      files.stream()
          .filter(file -> file.contains("/"))
          .map(file -> published(StringUtils.substringBeforeLast(file, "/")))
          .distinct()
          .forEach(root::deleteIfEmpty);
    }
  }

  /** The manifest goes last, so that an interrupted drop can be repeated. */
  void drop() {
    deletePublished(listPublished().keySet().stream().filter(ParquetFolder::isOwn).toList());
    root.delete(listPending());
    root.delete(List.of(manifest()));
    root.deleteIfEmpty(table);
    root.deleteIfEmpty(WORK + table);
  }
}
