package io.penstock.connector.mysql.log.value;

import io.penstock.schema.ValueWriter;

/** Writes one value from its bytes in a row event, exactly as a query's result would be written. */
public interface ValueDecoder {
  void write(byte[] bytes, int start, int length, ValueWriter out);
}
