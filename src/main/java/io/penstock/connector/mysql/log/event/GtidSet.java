package io.penstock.connector.mysql.log.event;

/** The transactions that a server has logged, by ids that are the same on all its replicas. */
public interface GtidSet {
  /**
   * A transaction's id.
   *
   * @param origin on MySQL, a server's UUID and perhaps a tag; on MariaDB, a domain and a server id
   */
  record Gtid(String origin, long number) {}

  static GtidSet parse(String text, boolean isMariaDb) {
    return isMariaDb ? new MariaDbGtids(text) : new MySqlGtids(text);
  }

  void add(Gtid gtid);

  boolean containsAll(GtidSet other);

  /** Removes what a log holds before a place at which its state is {@code other}. */
  void removeAll(GtidSet other);

  /** Whether the next transaction of a log is in this set. The set keeps only those to come. */
  boolean passes(Gtid gtid);

  boolean isEmpty();

  /** In the server's own notation. */
  String text();
}
