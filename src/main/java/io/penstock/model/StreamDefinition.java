package io.penstock.model;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.descriptor.Changes;
import io.penstock.descriptor.Mode;
import io.penstock.descriptor.StreamOptions;
import io.penstock.descriptor.settings.Settings;
import io.penstock.schema.Names;
import io.penstock.schema.Type;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A stream whose options have been resolved against the source's columns.
 *
 * @param sourceId the descriptor's source that reads it
 * @param object null for a stream that has its own query
 * @param changes how to read its change events, with target column names; null if its rows are not
 *     events
 */
public record StreamDefinition(
    String sourceId,
    StreamId id,
    @Nullable SourceObject object,
    Settings settings,
    Shape shape,
    List<Field> fields,
    Mode mode,
    List<Field> key,
    List<Field> cursor,
    List<Field> replaceBy,
    @Nullable Changes changes,
    StreamOptions.Deletes deletes,
    ZoneId zone)
    implements Serializable {

  /** The {@link #origin} of a transform's table. */
  public static final String TRANSFORM = "a transform";

  public boolean isTransform() {
    return sourceId.isEmpty();
  }

  /**
   * What the stream reads. The ledger keeps it, so that another stream cannot take over the table
   * by accident.
   */
  public String origin() {
    return object == null ? "a query" : object.origin();
  }

  /** Whether a load keeps rows that are already in the table. */
  public boolean keepsRows() {
    return mode != Mode.REPLACE || !replaceBy.isEmpty();
  }

  /**
   * Whether the table keeps closed versions or soft-deleted rows, which a reload could not bring
   * back.
   */
  public boolean keepsOldVersions() {
    return mode == Mode.HISTORY || deletes == StreamOptions.Deletes.SOFT;
  }

  /** Whether loaded rows are matched to existing rows by key. */
  public boolean isKeyed() {
    return mode != Mode.REPLACE && !key.isEmpty();
  }

  /**
   * Whether the source has at most one row for each key, so that a row that is read is the key's
   * current state.
   */
  public boolean hasUniqueKey() {
    return !shape.uniqueKey().isEmpty()
        && Field.sources(key).containsAll(shape.uniqueKey())
        && key.stream().noneMatch(this::mayCollapse);
  }

  /**
   * Whether the source table has a unique constraint on the key. The columns that are added to
   * change events are ignored.
   */
  public boolean isKeyEnforced() {
    List<SourceColumn> unique =
        shape.uniqueKey().stream().filter(column -> !column.isAdded()).toList();
    return !unique.isEmpty() && Field.sources(key).containsAll(unique);
  }

  private boolean mayCollapse(Field field) {
    Type target = field.target().type();
    return settings.map(StreamOptions.TYPES).containsKey(field.source().name())
        && !target.equals(Type.TEXT)
        && !field.source().type().widenedWith(target).equals(Optional.of(target));
  }

  /**
   * Whether rows are deleted by their file's name when that file leaves the source. A merge scans
   * its keys instead.
   */
  public boolean deletesByFile() {
    return mode != Mode.MERGE
        && isReplacedByFile()
        && settings.find(StreamOptions.DELETES).equals(Optional.of(StreamOptions.Deletes.HARD));
  }

  public boolean isReplacedByFile() {
    return replaceBy.size() == 1 && replaceBy.get(0).source().name().equals(Names.FILE);
  }

  public boolean isMasked() {
    return settings.has(StreamOptions.NESTED_MASKS)
        || fields.stream().anyMatch(field -> field.mask() != null);
  }

  public boolean isMasked(SourceColumn column) {
    return fields.stream()
        .anyMatch(field -> field.mask() != null && field.source().name().equals(column.name()));
  }

  /** Whether deletes are found by reading all of the source's keys. */
  public boolean scansKeys() {
    return changes == null && deletes != StreamOptions.Deletes.KEEP;
  }

  /**
   * Whether a row is removed from the table when it is missing from a complete read of the source.
   */
  public boolean followsDeletes() {
    return scansKeys() || (appliesOwnLog() && deletes != StreamOptions.Deletes.KEEP);
  }

  /**
   * Whether the rows are change events that are applied by key. They have every {@link
   * ChangeColumn}.
   */
  public boolean appliesLog() {
    return changes != null && changes.isLog();
  }

  /** Whether the events come from the database's own log, in which none is repeated or missing. */
  public boolean appliesOwnLog() {
    return appliesLog() && settings.find(StreamOptions.CHANGES).equals(Optional.of(Changes.LOG));
  }

  /**
   * Whether the field is staged but not stored in the table, because it only says how to apply the
   * row.
   */
  public boolean isStagingOnly(Field field) {
    if (appliesLog()) {
      return ChangeColumn.includes(field.source());
    }
    boolean isOrder = field.source().declared().equals(SourceColumn.ORDER);
    return isOrder && cursor.contains(field) && !key.contains(field) && !replaceBy.contains(field);
  }

  public boolean hidesOrder() {
    return cursor.stream().anyMatch(this::isStagingOnly);
  }

  /** The fields that are columns of the table. */
  public List<Field> tableFields() {
    return fields.stream().filter(field -> !isStagingOnly(field)).toList();
  }

  /**
   * Whether a side table stores the sequence of each key's last row, so that a late older row is
   * ignored.
   */
  public boolean keepsSequences() {
    return isKeyed() && (changes != null || hidesOrder());
  }

  public Field field(String targetName) {
    return fields.stream().filter(field -> field.name().equals(targetName)).findAny().orElseThrow();
  }

  /** The field that loads the source's column of this name. */
  public Field sourceField(String sourceName) {
    Predicate<Field> isNamed = field -> field.source().name().equals(sourceName);
    return fields.stream().filter(isNamed).findAny().orElseThrow();
  }

  /** The field that {@code partition_by} or {@code cluster_by} means by a name. */
  public Field layoutField(String name) {
    return Stream.concat(
            fields.stream().filter(field -> field.source().name().equals(name)),
            fields.stream()
                .filter(
                    field ->
                        field.name().equalsIgnoreCase(name)
                            || field.source().name().equalsIgnoreCase(name)))
        .findFirst()
        .orElseThrow(
            () ->
                new PenstockException(
                    "it loads no column " + name + ". Correct `partition_by` or `cluster_by`."));
  }

  public Field field(ChangeColumn column) {
    Predicate<Field> isOfColumn = field -> field.source().equals(column.column());
    return fields.stream().filter(isOfColumn).findAny().orElseThrow();
  }

  /** Whether child tables are made from the field's values. */
  public boolean isUnnested(Field field) {
    return settings.list(StreamOptions.CHILD_PATHS).stream()
        .anyMatch(path -> path.column().equals(field.source().name()));
  }

  /** Whether the mode cannot work without the field. */
  public boolean needs(Field field) {
    return key.contains(field)
        || cursor.contains(field)
        || replaceBy.contains(field)
        || (changes != null && changes.columns().contains(field.name()));
  }

  /** The same stream with retyped or fewer fields. Every field that it {@link #needs} must stay. */
  public StreamDefinition with(List<Field> changed) {
    Map<String, Field> byName = new HashMap<>();
    changed.forEach(field -> byName.put(field.name(), field));
    UnaryOperator<List<Field>> again =
        some -> some.stream().map(field -> requireNonNull(byName.get(field.name()))).toList();
    List<Field> all = List.copyOf(changed);
    List<Field> keys = again.apply(key);
    List<Field> order = again.apply(cursor);
    List<Field> group = again.apply(replaceBy);
    return new StreamDefinition(
        sourceId, id, object, settings, shape, all, mode, keys, order, group, changes, deletes,
        zone);
  }

  public StreamDefinition with(Settings changed) {
    return new StreamDefinition(
        sourceId, id, object, changed, shape, fields, mode, key, cursor, replaceBy, changes,
        deletes, zone);
  }

  /** Whether {@code compute} adds the column or replaces its values. */
  public boolean isComputed(Field field) {
    return field.source().declared().equals(SourceColumn.COMPUTED)
        || settings.map(StreamOptions.COMPUTE).keySet().stream()
            .anyMatch(field.name()::equalsIgnoreCase);
  }

  /** The fields that come from the source. Only these show whether a row has changed. */
  public List<Field> readFields() {
    return fields.stream()
        .filter(field -> !field.source().declared().equals(SourceColumn.COMPUTED))
        .toList();
  }

  /** The values of its {@code metadata} that the target fills in, such as {@code loaded_at}. */
  public List<String> loadMetadata() {
    return settings.list(StreamOptions.METADATA).stream()
        .filter(StreamOptions.STAMPS::contains)
        .toList();
  }

  /** The fields that a source writes for a chunk with this role. */
  public List<Field> fieldsOf(Chunk.Role role) {
    return stagedFieldsOf(role).stream().filter(field -> !field.source().isNanoseconds()).toList();
  }

  /** The fields in such a chunk's shards. */
  public List<Field> stagedFieldsOf(Chunk.Role role) {
    return role == Chunk.Role.SUMS ? KeyRanges.SUM_FIELDS : role == Chunk.Role.KEYS ? key : fields;
  }
}
