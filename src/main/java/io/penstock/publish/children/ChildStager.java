package io.penstock.publish.children;

import com.google.common.collect.Lists;
import io.penstock.Parallel;
import io.penstock.RefusedRowsException;
import io.penstock.format.infer.InferredShapes;
import io.penstock.format.infer.TypeGuess;
import io.penstock.model.Chunk;
import io.penstock.model.ReadResult;
import io.penstock.model.Receipt;
import io.penstock.model.Reject;
import io.penstock.model.Shape;
import io.penstock.model.Shard;
import io.penstock.model.StreamDefinition;
import io.penstock.publish.modes.LoadDraft;
import io.penstock.schema.RejectKind;
import io.penstock.schema.Type;
import io.penstock.staging.ShardWriter;
import io.penstock.staging.encode.EncodingSettings;
import io.penstock.staging.mask.NestedMasks;
import io.penstock.storage.Storage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Writes the rows of a child table to staging, again and again until their types hold every value.
 */
final class ChildStager implements ShardWriter.Observer {
  /** The child's columns, and its shards. */
  record Staged(StreamDefinition stream, Receipt receipt) {}

  private static final Chunk ALL = new Chunk(0, "", 0, Chunk.Cut.KEY, Chunk.Role.ROWS);

  private final LoadDraft draft;
  private final ChildDefinition definition;
  private final Storage staging;
  private final List<String> files;

  /** The columns with a value that their declared type does not hold in the target. */
  private final Set<String> misfits = ConcurrentHashMap.newKeySet();

  /** The names of the files that it writes are added to {@code files}. */
  ChildStager(LoadDraft draft, ChildDefinition definition, Storage staging, List<String> files) {
    this.draft = draft;
    this.definition = definition;
    this.staging = staging;
    this.files = files;
  }

  /** The parts pass on each parent's key and JSON, and are read in parallel. */
  Staged stage(Shape first, Map<String, String> keptNames, List<ParentLists.Part> parents) {
    for (Shape shape = first; ; ) {
      StreamDefinition child = definition.define(shape, keptNames);
      misfits.clear();
      Receipt receipt = write(child, parents);
      receipt
          .measures()
          .forEach(
              (column, measure) -> {
                if (measure.exceeded()) {
                  refuseIfStated(column, "a value does not fit its type");
                  misfits.add(column);
                }
              });
      Shape wanted = receipt.reading().wanted();
      if (wanted == null && misfits.isEmpty()) {
        return new Staged(child, receipt);
      }
      Map<String, TypeGuess> wider =
          InferredShapes.guesses(
              wanted == null ? shape : InferredShapes.join(shape, List.of(wanted)));
      misfits.forEach(
          column ->
              wider.computeIfPresent(
                  column,
                  (name, guess) ->
                      guess.join(TypeGuess.of(guess.type().isNested() ? Type.JSON : Type.TEXT))));
      Shape next = InferredShapes.of(wider, InferredShapes.metadata(shape));
      if (next.equals(shape)) {
        throw new RefusedRowsException(
            "no type holds the values of %s in %s. Fix them, or remove the list from `unnest`."
                .formatted(misfits, child.id().table()));
      }
      shape = next;
    }
  }

  private Receipt write(StreamDefinition child, List<ParentLists.Part> parents) {
    return joined(
        child,
        Parallel.run(
            parents.size(), RuntimeException.class, part -> write(child, part, parents.get(part))));
  }

  private static Receipt joined(StreamDefinition child, List<Receipt> parts) {
    List<ReadResult> readings = Lists.transform(parts, Receipt::reading);
    List<Shape> wanted =
        readings.stream().map(ReadResult::wanted).filter(Objects::nonNull).toList();
    Map<String, Receipt.Measure> measures = new HashMap<>();
    parts.forEach(
        part ->
            part.measures()
                .forEach(
                    (column, measure) -> measures.merge(column, measure, Receipt.Measure::join)));
    return new Receipt(
        0,
        new ReadResult(
                readings.stream().mapToLong(ReadResult::rows).sum(),
                null,
                null,
                wanted.isEmpty() ? null : InferredShapes.join(child.shape(), wanted))
            .withNotices(readings.stream().flatMap(reading -> reading.notices().stream()).toList()),
        parts.stream().flatMap(part -> part.shards().stream()).toList(),
        parts.stream().flatMap(part -> part.rejects().stream()).toList(),
        parts.get(0).attempt(),
        false,
        measures);
  }

  private Receipt write(StreamDefinition child, int part, ParentLists.Part parents) {
    EncodingSettings encoding =
        new EncodingSettings(
            draft.warehouse().capabilities(),
            child.settings(),
            child.zone(),
            null,
            NestedMasks.NONE);
    long start = System.currentTimeMillis();
    try (ShardWriter out =
        new ShardWriter(
            staging, draft.load().plan().id() + ".child", part, child.fields(), encoding, this)) {
      ReadResult read =
          InferredShapes.read(
              child, ALL, null, out, records -> parents.read(definition.reader(records)::read));
      Receipt receipt =
          out.finish(
              read,
              () ->
                  new Receipt.Attempt(draft.load().id(), 0, 1, start, System.currentTimeMillis()));
      synchronized (files) {
        Stream.concat(receipt.shards().stream(), receipt.rejects().stream())
            .map(Shard::name)
            .forEach(files::add);
      }
      return receipt;
    }
  }

  @Override
  public void rowsWritten(int rows) {}

  /** The parent's row has been accepted, so its child row is never left out. */
  @Override
  public void rowRejected(Reject reject) {
    String column = String.valueOf(reject.column());
    if (reject.fault() != RejectKind.MISFIT) {
      throw new RefusedRowsException(
          "in the field %s of an unnested list, %s. Fix the row, or remove the list from `unnest`."
              .formatted(column, reject.reason()));
    }
    refuseIfStated(column, reject.reason());
    misfits.add(column);
  }

  private void refuseIfStated(String column, String reason) {
    if (definition.isStated()) {
      throw new RefusedRowsException(
          "in the field %s of an unnested list, %s. Fix the row, or give the field another type in `types`."
              .formatted(column, reason));
    }
  }

  static List<Chunk> chunks() {
    return List.of(ALL);
  }
}
