package io.penstock.pipeline.plan;

import io.penstock.descriptor.Settings;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Shape;
import io.penstock.model.SourceColumn;
import io.penstock.model.SourceObject;
import io.penstock.schema.Names;
import io.penstock.schema.Type;
import io.penstock.source.ColumnFacts;
import io.penstock.source.SharedResources;
import io.penstock.source.Source;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a source shows of one of its objects, for a first descriptor.
 *
 * @param cursor a column whose name says that it holds the time of each change
 * @param advice on that column or, without one, on the next best
 */
public record Finding(
    String from, String table, List<String> key, @Nullable String cursor, List<String> advice) {
  private static final Pattern CHANGE_TIME =
      Pattern.compile(
          "(.*_)?(updated?|modified|modification|changed?|lastmod\\w*|mtime|upd|edited)(_.*)?");
  private static final Pattern CREATION_TIME =
      Pattern.compile("(.*_)?(created?|creation|inserted|added|ctime)(_.*)?");

  /** Looks at every object that a source's entries name. */
  public static List<Finding> in(SourceSpec spec) {
    List<Finding> findings = new ArrayList<>();
    try (Source source = Connectors.openSource(spec, SharedResources.NONE)) {
      source.lookOnly();
      for (Settings entry : spec.streams()) {
        String from = entry.get(StreamOptions.FROM);
        for (SourceObject object :
            source.isWildcard(from) ? source.match(from) : List.of(source.find(from))) {
          findings.add(of(source, object, source.settle(entry.over(spec.defaults()))));
        }
      }
    }
    return findings;
  }

  private static Finding of(Source source, SourceObject object, Settings stream) {
    String from = source.tracksPosition() ? object.origin() : object.qualifiedName();
    String table = Names.snakeCase(object.name());
    Shape shape = source.describe(object, stream, null);
    List<String> key = shape.uniqueKey().stream().map(SourceColumn::name).toList();
    SourceColumn best =
        shape.columns().stream()
            .filter(column -> column.type().isPointInTime())
            .min(Comparator.comparingInt(Finding::rank))
            .orElse(null);
    if (best == null || source.tracksPosition()) {
      return new Finding(from, table, key, null, List.of());
    }
    List<String> advice = new ArrayList<>();
    if (rank(best) == 1) {
      advice.add("`cursor: " + best.name() + "` would find new rows, and miss changed ones.");
    } else if (rank(best) > 1) {
      advice.add(
          best.name()
              + " may be a business date rather than a change time. As a cursor, it would miss rows that are entered or changed late.");
    } else if (key.isEmpty()) {
      advice.add("With a `key`, `cursor: " + best.name() + "` would read only what has changed.");
    }
    boolean isChosen = advice.isEmpty();
    ColumnFacts facts = source.factsOf(object).get(best.name());
    if (facts != null && !facts.leadsAnIndex()) {
      advice.add(best.name() + " has no index, so the source would scan the table on each run.");
    }
    if (facts != null && facts.mayBeNull()) {
      advice.add(best.name() + " may be NULL, and such rows would be read on each run.");
    }
    return new Finding(from, table, key, isChosen ? best.name() : null, advice);
  }

  /** 0 for a change time, 1 for a creation time, and 2 for any other. */
  private static int rank(SourceColumn column) {
    String name = Names.snakeCase(column.name());
    return CHANGE_TIME.matcher(name).matches() && !column.type().equals(Type.DATE)
        ? 0
        : CREATION_TIME.matcher(name).matches() ? 1 : 2;
  }
}
