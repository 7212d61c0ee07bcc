package io.penstock.connector.lake;

import static java.util.Objects.requireNonNull;

import io.penstock.publish.engine.LedgerTable;
import io.penstock.schema.Names;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The versions of the tables that one session sees. During an attempt at a load, each table stays
 * at the version that was read first. At other times, each look finds the current one.
 */
final class LakeSession {
  static final String SCHEMA = "main";

  /**
   * A view is stored as an empty table with this prefix, which other engines do not mistake for it.
   */
  private static final String VIEW_PREFIX = Names.RESERVED_PREFIX + "view_";

  private final LakeEngine engine;
  private final Map<String, Optional<LakeTable>> seen = new HashMap<>();
  private final Map<String, WorkingTable> working = new LinkedHashMap<>();
  private boolean isInAttempt;

  LakeSession(LakeEngine engine) {
    this.engine = engine;
  }

  LakeEngine engine() {
    return engine;
  }

  static String qualified(String table) {
    return LakeEngine.SQL.quote(SCHEMA, table);
  }

  static String holderOfView(String name) {
    return VIEW_PREFIX + name;
  }

  static Optional<LedgerTable> ledgerTable(String name) {
    return Stream.of(LedgerTable.values())
        .filter(table -> table.tableName().equals(name))
        .findAny();
  }

  /** The names of the tables and views. */
  List<String> names() {
    return engine.lake().tableNames().stream()
        .map(name -> name.startsWith(VIEW_PREFIX) ? name.substring(VIEW_PREFIX.length()) : name)
        .toList();
  }

  /** It first finishes the table's last transaction, if a crash has interrupted that. */
  Optional<LakeTable> table(String name) {
    Optional<LakeTable> pinned = isInAttempt ? seen.get(name) : null;
    if (pinned != null) {
      return pinned;
    }
    Optional<LakeTable> current = engine.lake().load(name);
    current.ifPresent(table -> Journal.finish(engine, table.state().journal()));
    seen.put(name, current);
    return current;
  }

  Optional<String> view(String name) {
    return Names.isReserved(name) || table(name).isPresent()
        ? Optional.empty()
        : table(holderOfView(name)).map(holder -> holder.state().view());
  }

  /** The table that has the heads and the comments for a name. */
  String holderOf(String name) {
    return view(name).isPresent() ? holderOfView(name) : name;
  }

  LakeState state(String name) {
    return table(name)
        .or(() -> table(holderOfView(name)))
        .map(LakeTable::state)
        .orElse(LakeState.NONE);
  }

  /** The state of every table, after all interrupted transactions have been finished. */
  List<LakeState> states() {
    Supplier<List<LakeState>> read =
        () ->
            engine.lake().tableNames().stream()
                .filter(name -> !Names.isReserved(name) || name.startsWith(VIEW_PREFIX))
                .flatMap(name -> engine.lake().load(name).stream())
                .map(LakeTable::state)
                .toList();
    List<LakeState> states = read.get();
    boolean finishedAny = false;
    for (LakeState state : states) {
      finishedAny |= Journal.finish(engine, state.journal());
    }
    return finishedAny ? read.get() : states;
  }

  /** A table of the ledger has its columns even before its first row creates it. */
  Optional<TableShape> shape(String name) {
    return ledgerTable(name)
        .map(table -> TableShape.of(table.columns()))
        .or(() -> table(name).map(TableShape::of));
  }

  /** The tables that the open transaction changes, by name. */
  Map<String, WorkingTable> working() {
    return working;
  }

  void beginAttempt() {
    endAttempt();
    isInAttempt = true;
  }

  boolean isInAttempt() {
    return isInAttempt;
  }

  /** Drops the changes that were not committed, and lets the tables' versions move on. */
  void endAttempt() {
    List<WorkingTable> spent = List.copyOf(working.values());
    working.clear();
    seen.clear();
    isInAttempt = false;
    spent.forEach(WorkingTable::close);
  }

  /** Whether another run has changed any of these tables since this session read it. */
  boolean hasAnyMoved(Collection<String> names) {
    return names.stream()
        .filter(seen::containsKey)
        .anyMatch(
            name -> hasMoved(engine.lake(), name, requireNonNull(seen.get(name)).orElse(null)));
  }

  static boolean hasMoved(Lake lake, String name, @Nullable LakeTable known) {
    return !lake.load(name)
        .map(LakeTable::version)
        .equals(Optional.ofNullable(known).map(LakeTable::version));
  }
}
