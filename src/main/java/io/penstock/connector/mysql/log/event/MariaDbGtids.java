package io.penstock.connector.mysql.log.event;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import java.util.Map;
import java.util.TreeMap;

/** The last transaction of each replication domain, such as {@code 0-1-100,7-2-5}. */
final class MariaDbGtids implements GtidSet {
  private final Map<String, Gtid> last = new TreeMap<>();

  MariaDbGtids(String text) {
    for (String gtid : Splitter.on(',').trimResults().omitEmptyStrings().split(text)) {
      int dash = gtid.lastIndexOf('-');
      add(new Gtid(gtid.substring(0, dash), Long.parseUnsignedLong(gtid.substring(dash + 1))));
    }
  }

  private static String domain(Gtid gtid) {
    return gtid.origin().substring(0, gtid.origin().indexOf('-'));
  }

  @Override
  public void add(Gtid gtid) {
    last.put(domain(gtid), gtid);
  }

  @Override
  public boolean containsAll(GtidSet other) {
    return ((MariaDbGtids) other).last.values().stream().allMatch(this::hasReached);
  }

  private boolean hasReached(Gtid gtid) {
    Gtid own = last.get(domain(gtid));
    return own != null
        && (own.equals(gtid) || Long.compareUnsigned(own.number(), gtid.number()) > 0);
  }

  @Override
  public void removeAll(GtidSet other) {
    last.values().removeAll(((MariaDbGtids) other).last.values());
  }

  /** A domain's transactions have one order on all servers, but their numbers need not rise. */
  @Override
  public boolean passes(Gtid gtid) {
    return last.remove(domain(gtid), gtid) || last.containsKey(domain(gtid));
  }

  @Override
  public boolean isEmpty() {
    return last.isEmpty();
  }

  @Override
  public String text() {
    return last.values().stream()
        .map(gtid -> gtid.origin() + "-" + Long.toUnsignedString(gtid.number()))
        .collect(joining(","));
  }
}
