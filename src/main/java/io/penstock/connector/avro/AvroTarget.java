package io.penstock.connector.avro;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.base.Strings;
import io.penstock.PenstockException;
import io.penstock.RefusedRowsException;
import io.penstock.descriptor.Allowance;
import io.penstock.descriptor.StreamOptions;
import io.penstock.model.Chunk;
import io.penstock.model.Comments;
import io.penstock.model.Field;
import io.penstock.model.Head;
import io.penstock.model.Json;
import io.penstock.model.Load;
import io.penstock.model.Plan;
import io.penstock.model.Reject;
import io.penstock.model.Shard;
import io.penstock.model.StreamId;
import io.penstock.model.result.PublishResult;
import io.penstock.publish.engine.SchemaEvolution;
import io.penstock.schema.Column;
import io.penstock.schema.RejectKind;
import io.penstock.schema.Type;
import io.penstock.spi.Erasure;
import io.penstock.spi.LoadExplanation;
import io.penstock.spi.LoadRecord;
import io.penstock.spi.TableColumn;
import io.penstock.spi.TableState;
import io.penstock.spi.removal.DropsTables;
import io.penstock.sql.Row;
import io.penstock.staging.ShardReader;
import io.penstock.staging.ShardWriter;
import io.penstock.staging.encode.AvroSchemas;
import io.penstock.storage.Storage;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * Publishes a load by moving its shards into a new folder, and then listing them in the table's
 * manifest.
 */
final class AvroTarget implements DropsTables {
  private static final String LOAD_FOLDER = "load-";

  /** The path of a shard or a reject file in one of Penstock's load folders. */
  private static final Pattern OWN_FILE =
      Pattern.compile("[^/]+/(" + LOAD_FOLDER + "\\p{XDigit}{16})/(part|rejects)-\\d+\\.avro");

  private final Storage folder;

  AvroTarget(Storage folder) {
    this.folder = folder;
  }

  @Override
  public String identity() {
    return "avro " + folder;
  }

  private Optional<AvroManifest> manifest(String table) {
    String name = table + "/" + AvroManifest.FILE;
    try {
      Optional<AvroManifest> manifest =
          folder
              .read(name)
              .map(json -> Json.read(json, AvroManifest.class))
              .filter(read -> read.formatVersion() > 0);
      manifest.ifPresent(read -> Head.checkFormat(read.formatVersion()));
      return manifest;
    } catch (UncheckedIOException e) {
      throw new PenstockException(
          folder + name + " is not a Penstock manifest. Move it away, or choose another `path`.",
          e);
    }
  }

  private Stream<AvroManifest> manifests() {
    return folder.list("*/" + AvroManifest.FILE).stream()
        .flatMap(file -> manifest(StringUtils.substringBefore(file.name(), "/")).stream());
  }

  @Override
  public List<Head> heads() {
    return manifests().map(AvroManifest::head).toList();
  }

  @Override
  public Optional<TableState> table(StreamId stream) {
    Optional<AvroManifest> manifest = manifest(stream.table());
    if (manifest.isEmpty()) {
      boolean othersFiles =
          folder.list(stream.table() + "/**").stream()
              .map(Storage.Entry::name)
              .anyMatch(name -> !isOwn(name));
      return othersFiles ? Optional.of(new TableState(List.of(), true)) : Optional.empty();
    }
    List<TableColumn> columns =
        manifest.get().columns().stream()
            .map(column -> new TableColumn(column.name(), Type.named(column.type()).orElse(null)))
            .toList();
    return Optional.of(new TableState(columns, manifest.get().rows() > 0));
  }

  private static boolean isOwn(String name) {
    return OWN_FILE.matcher(name).matches() || name.contains("/" + AvroManifest.FILE + ".");
  }

  @Override
  public PublishResult publish(Load load, Storage staging) {
    load.checkComplete();
    String table = load.stream().id().table();
    return folder.whileLocked(
        table + "/" + AvroManifest.FILE + ".lock", () -> publish(load, staging, table));
  }

  private PublishResult publish(Load load, Storage staging, String table) {
    String name = table + "/" + AvroManifest.FILE;
    String version = folder.version(name);
    AvroManifest before = manifest(table).orElse(null);
    if (before != null && before.head().load().equals(load.id())) {
      return before.outcome();
    }
    if (!Objects.equals(before == null ? null : before.head().base(), load.plan().base())) {
      throw Load.overtakenByAnotherRun();
    }
    checkRejects(load, staging);
    String own = LOAD_FOLDER + load.id();
    List<Column> columns = Field.targets(load.stream().fields());
    List<Shard> shards = load.shards(Chunk.Role.ROWS);
    if (shards.isEmpty()) {
      shards =
          List.of(
              ShardWriter.writeEmpty(staging, load.plan().id() + ".empty." + load.id(), columns));
    }
    Map<String, String> fields = AvroSchemas.fieldNames(columns);
    Map<String, String> comments = Comments.of(load.stream().settings()).byColumn();
    AvroManifest after =
        new AvroManifest(
            Head.FORMAT_VERSION,
            load.plan().id(),
            load.runId(),
            load.plan().kind(),
            load.plan().startedAt().toString(),
            Instant.now().toString(),
            load.rowsStaged(),
            before == null ? 0 : before.rows(),
            comments.get(Comments.TABLE),
            columns.stream()
                .map(
                    column ->
                        new AvroManifest.ColumnEntry(
                            column.name(),
                            requireNonNull(fields.get(column.name())),
                            column.type().toString(),
                            comments.get(column.name())))
                .toList(),
            move(staging, shards, table, own + "/part-"),
            move(staging, load.rejects(), table, own + "/rejects-"),
            Head.after(
                before == null ? null : before.head(), load, load.rowsStaged() > 0, List.of()));
    // List the old files before replacing the manifest. The runs that wrote them can no longer
    // publish after that, but files that appear later may belong to a run that builds on this load.
    List<String> superseded = filesOf(table, other -> !other.equals(own));
    // The write also fails if it was retried and its first try succeeded, so check whose manifest
    // is there.
    if (!folder.replace(name, Json.write(after), version)
        && manifest(table).filter(now -> now.head().load().equals(load.id())).isEmpty()) {
      clear(filesOf(table, own::equals));
      throw Load.overtakenByAnotherRun();
    }
    clear(superseded);
    return after.outcome();
  }

  private static void checkRejects(Load load, Storage staging) {
    Allowance allowed = load.stream().settings().get(StreamOptions.MAX_REJECTS);
    if (Shard.totalRows(load.rejects()) > allowed.maxRows(load.rowsRead())) {
      Row first = new Row(ShardReader.firstRow(staging, load.rejects(), Reject.COLUMNS));
      throw Reject.tooMany(
          allowed, first.orNull(1), first.text(2), RejectKind.valueOf(first.text(5)));
    }
  }

  private List<Shard> move(Storage staging, List<Shard> shards, String table, String prefix) {
    List<Shard> moved = new ArrayList<>();
    shards.forEach(
        shard ->
            moved.add(
                new Shard(
                    prefix + Strings.padStart(Integer.toString(moved.size()), 5, '0') + ".avro",
                    shard.rows(),
                    shard.bytes())));
    staging.move(
        shards.stream().map(Shard::name).toList(),
        folder,
        moved.stream().map(shard -> table + "/" + shard.name()).toList());
    for (Shard shard : moved) {
      if (!folder.size(table + "/" + shard.name()).equals(Optional.of(shard.bytes()))) {
        throw new RefusedRowsException(
            "a shard in " + staging + " is missing or damaged. Run again.");
      }
    }
    return moved;
  }

  /** The files in the table's load folders whose names pass the test. */
  private List<String> filesOf(String table, Predicate<String> loadFolder) {
    return folder.list(table + "/" + LOAD_FOLDER + "*/*").stream()
        .map(file -> OWN_FILE.matcher(file.name()))
        .filter(parts -> parts.matches() && loadFolder.test(parts.group(1)))
        .map(Matcher::group)
        .toList();
  }

  private void clear(List<String> files) {
    folder.delete(files);
    files.stream()
        .map(file -> StringUtils.substringBeforeLast(file, "/"))
        .distinct()
        .forEach(folder::deleteIfEmpty);
  }

  /** Deletes the table. Every load here is a replace, so only a sample can have values to erase. */
  @Override
  public void erase(Plan plan, Erasure erasure) {
    drop(erasure.head().id());
  }

  @Override
  public void drop(StreamId stream) {
    String table = stream.table();
    // Delete the manifest last, so that an interrupted erasure is repeated.
    clear(filesOf(table, load -> true));
    folder.delete(
        List.of(table + "/" + AvroManifest.FILE + ".lock", table + "/" + AvroManifest.FILE));
    folder.deleteIfEmpty(table);
  }

  @Override
  public List<LoadRecord> lastLoads() {
    return manifests().map(AvroManifest::toRecord).toList();
  }

  @Override
  public Map<StreamId, Long> rejects() {
    return manifests()
        .collect(
            toMap(
                manifest -> manifest.head().id(), manifest -> Shard.totalRows(manifest.rejects())));
  }

  @Override
  public LoadExplanation explain(Plan plan, Storage staging) {
    List<Column> columns = Field.targets(plan.stream().fields());
    List<TableColumn> before = table(plan.stream().id()).map(TableState::columns).orElse(null);
    return new LoadExplanation(
        columns,
        SchemaEvolution.changeTo(plan.stream().id().table(), before, columns, false).descriptions(),
        List.of(),
        null,
        null);
  }

  @Override
  public void checkRights() {
    folder.checkWritable();
  }
}
