package io.penstock.connector.lake;

import io.penstock.model.Head;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What Penstock stores with each version of a table, in the same commit as its rows.
 *
 * @param commit the id of the commit that stored it
 * @param heads the table's rows in the ledger's table of heads, as text
 * @param journal the file that lists what the same transaction changes in other tables. It is
 *     deleted when that is done
 * @param applied for each other table, the last of its journals that was applied to this one
 * @param view the query, if the table only stands for a view
 * @param rolledBack whether another engine has undone a load, and no load has followed
 */
public record LakeState(
    int formatVersion,
    String commit,
    List<List<@Nullable String>> heads,
    @Nullable String journal,
    Map<String, String> applied,
    Map<String, String> comments,
    @Nullable String view,
    boolean rolledBack) {
  public static final LakeState NONE =
      new LakeState(Head.FORMAT_VERSION, "", List.of(), null, Map.of(), Map.of(), null, false);

  LakeState committedAs(String id, @Nullable String newJournal) {
    return new LakeState(formatVersion, id, heads, newJournal, applied, comments, view, rolledBack);
  }

  LakeState withHeads(List<List<@Nullable String>> others) {
    return new LakeState(
        formatVersion, commit, others, journal, applied, comments, view, rolledBack);
  }

  LakeState withApplied(String table, String id) {
    Map<String, String> all = new TreeMap<>(applied);
    all.put(table, id);
    return new LakeState(formatVersion, commit, heads, journal, all, comments, view, rolledBack);
  }

  LakeState withComments(Map<String, String> changed) {
    Map<String, String> all = new TreeMap<>(comments);
    all.putAll(changed);
    all.values().removeIf(String::isEmpty);
    return new LakeState(formatVersion, commit, heads, journal, applied, all, view, rolledBack);
  }

  LakeState withView(String query) {
    return new LakeState(
        formatVersion, commit, heads, journal, applied, comments, query, rolledBack);
  }

  public LakeState withRolledBack(boolean is) {
    return new LakeState(formatVersion, commit, heads, journal, applied, comments, view, is);
  }
}
