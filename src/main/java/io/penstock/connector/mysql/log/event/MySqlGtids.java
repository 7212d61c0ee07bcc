package io.penstock.connector.mysql.log.event;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Ranges of numbers for each server and tag, such as {@code UUID:1-5:9:tag:1-2}. */
final class MySqlGtids implements GtidSet {
  private final Map<String, RangeSet<Long>> numbers = new TreeMap<>();

  MySqlGtids(String text) {
    for (String ofServer : Splitter.on(',').trimResults().omitEmptyStrings().split(text)) {
      List<String> parts = Splitter.on(':').splitToList(ofServer);
      String origin = parts.get(0);
      for (String part : parts.subList(1, parts.size())) {
        if (Character.isDigit(part.charAt(0))) {
          List<Long> ends = Splitter.on('-').splitToStream(part).map(Long::valueOf).toList();
          of(origin).add(Range.closedOpen(ends.get(0), ends.get(ends.size() - 1) + 1));
        } else {
          origin = parts.get(0) + ":" + part;
        }
      }
    }
  }

  private RangeSet<Long> of(String origin) {
    return numbers.computeIfAbsent(origin, unused -> TreeRangeSet.create());
  }

  @Override
  public void add(Gtid gtid) {
    of(gtid.origin()).add(Range.closedOpen(gtid.number(), gtid.number() + 1));
  }

  @Override
  public boolean containsAll(GtidSet other) {
    return ((MySqlGtids) other)
        .numbers.entrySet().stream()
            .allMatch(theirs -> of(theirs.getKey()).enclosesAll(theirs.getValue()));
  }

  @Override
  public void removeAll(GtidSet other) {
    ((MySqlGtids) other).numbers.forEach((origin, ranges) -> of(origin).removeAll(ranges));
  }

  @Override
  public boolean passes(Gtid gtid) {
    boolean isContained = of(gtid.origin()).contains(gtid.number());
    of(gtid.origin()).remove(Range.closedOpen(gtid.number(), gtid.number() + 1));
    return isContained;
  }

  @Override
  public boolean isEmpty() {
    return numbers.values().stream().allMatch(RangeSet::isEmpty);
  }

  @Override
  public String text() {
    StringJoiner text = new StringJoiner(",");
    numbers.forEach(
        (origin, ranges) -> {
          if (!ranges.isEmpty()) {
            text.add(
                origin
                    + ranges.asRanges().stream()
                        .map(
                            range ->
                                ":" + range.lowerEndpoint() + "-" + (range.upperEndpoint() - 1))
                        .collect(joining()));
          }
        });
    return text.toString();
  }
}
