package io.penstock.pipeline.plan;

import io.penstock.model.Plan;
import io.penstock.model.Position;
import io.penstock.source.Watermark;
import org.jspecify.annotations.Nullable;

/**
 * A stream's load with all but its chunks.
 *
 * @param header a plan with no id and no chunks yet
 * @param position where reading starts; null for the very start
 * @param tableHasRows whether there are rows that a key scan could find gone
 */
record Intent(Plan header, @Nullable Position position, boolean tableHasRows) {
  /** The same load, from where the stream first began. */
  Intent fromOrigin() {
    String origin = position == null ? null : Watermark.of(position).origin();
    return new Intent(header, origin == null ? null : Watermark.movedTo(origin), tableHasRows);
  }
}
