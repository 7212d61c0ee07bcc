package io.penstock.source;

import io.penstock.PenstockException;
import io.penstock.model.Chunk;
import io.penstock.model.Reading;
import io.penstock.model.StreamDefinition;
import io.penstock.schema.RowWriter;

/**
 * One stream's chunk of a log that several streams read together. Each share ends or fails alone.
 */
public interface Share {
  StreamDefinition stream();

  Chunk chunk();

  RowWriter out();

  void end(Reading reading);

  void fail(PenstockException failure);
}
