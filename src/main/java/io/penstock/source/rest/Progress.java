package io.penstock.source.rest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.penstock.format.Guess;
import io.penstock.model.Json;
import io.penstock.model.Position;
import io.penstock.source.Watermark;
import java.util.LinkedHashMap;
import java.util.Map;

/** A stream's position: a watermark, and what its records have shown of each column. */
record Progress(Watermark watermark, Map<String, Guess> columns) {
  private static final String COLUMNS = "columns";

  /** One that was moved by hand has no columns. */
  static Progress of(Position position) {
    Map<String, Guess> columns = new LinkedHashMap<>();
    Json.read(position.state(), JsonNode.class)
        .path(COLUMNS)
        .properties()
        .forEach(column -> columns.put(column.getKey(), Guess.decode(column.getValue().asText())));
    return new Progress(Watermark.of(position), columns);
  }

  /** Its state reads as a watermark's too. */
  Position position() {
    Position plain = watermark.toPosition();
    ObjectNode state = Json.read(plain.state(), ObjectNode.class);
    ObjectNode guesses = state.putObject(COLUMNS);
    columns.forEach((name, guess) -> guesses.put(name, guess.encode()));
    return new Position(plain.value(), Json.write(state));
  }
}
