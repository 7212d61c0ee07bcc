package io.penstock.format;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.CharArrayWriter;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Moves JSON values from a parser into slots. Numbers keep their digits. */
public final class JsonRecords {
  /** Parsers that hold to the limits. They take the NaN that Python writes, as text. */
  public static final JsonFactory PARSERS =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(Limits.NESTING)
                  .maxStringLength(Limits.RECORD_BYTES)
                  .maxNumberLength(Limits.RECORD_BYTES)
                  .build())
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(StreamReadFeature.AUTO_CLOSE_SOURCE)
          .build();

  /** The column of a record that is not an object. */
  static final String VALUE = "value";

  private static final class Nested extends CharArrayWriter {
    char[] chars() {
      return buf;
    }
  }

  private final Records records;
  private final boolean flatten;
  private final Nested nested = new Nested();
  private @Nullable Slot first;
  private @Nullable String repeated;

  public JsonRecords(Records records) {
    this.records = records;
    flatten = records.options().flatten();
  }

  /**
   * Reads the value at the parser's current token, and leaves the record open.
   *
   * @return a field that it has twice, or null as a rule
   */
  public @Nullable String read(JsonParser parser) throws IOException {
    repeated = null;
    if (!parser.isExpectedStartObjectToken()) {
      if (parser.currentToken() != JsonToken.VALUE_NULL) {
        put(parser, records.slot(VALUE));
      }
    } else if (flatten) {
      readFlattened(parser, "");
    } else {
      readFields(parser);
    }
    return repeated;
  }

  private void readFields(JsonParser parser) throws IOException {
    Slot previous = null;
    while (true) {
      Slot slot = previous == null ? first : previous.next;
      // Told which name to expect, the parser compares it in place and looks nothing up.
      if (slot == null || !parser.nextFieldName(slot.jsonName)) {
        if ((slot == null ? parser.nextToken() : parser.currentToken()) != JsonToken.FIELD_NAME) {
          return;
        }
        slot = records.slot(parser.currentName());
        if (previous == null) {
          first = slot;
        } else {
          previous.next = slot;
        }
      }
      parser.nextToken();
      put(parser, slot);
      previous = slot;
    }
  }

  private void readFlattened(JsonParser parser, String prefix) throws IOException {
    for (String name; (name = parser.nextFieldName()) != null; ) {
      JsonToken token = parser.nextToken();
      String path = prefix.isEmpty() ? name : prefix + name;
      if (token == JsonToken.START_OBJECT) {
        readFlattened(parser, path + FormatOptions.NAME_SEPARATOR);
      } else if (token != JsonToken.VALUE_NULL) {
        // A null may stand for an object, so it makes no column.
        put(parser, records.slot(path));
      }
    }
  }

  void put(JsonParser parser, Slot slot) throws IOException {
    if (slot.isSet()) {
      repeated = slot.name;
    }
    switch (parser.currentToken()) {
      case VALUE_NULL -> slot.writeNull();
      case VALUE_STRING -> spell(parser, slot, Origin.STRING);
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> spell(parser, slot, Origin.NUMBER);
      case VALUE_TRUE, VALUE_FALSE -> spell(parser, slot, Origin.BOOLEAN);
      default -> {
        copyNested(parser);
        slot.spell(nested.chars(), 0, nested.size(), Origin.JSON);
      }
    }
  }

  private static void spell(JsonParser parser, Slot slot, Origin origin) throws IOException {
    slot.spell(parser.getTextCharacters(), parser.getTextOffset(), parser.getTextLength(), origin);
  }

  private void copyNested(JsonParser parser) throws IOException {
    nested.reset();
    try (JsonGenerator out = PARSERS.createGenerator(nested)) {
      do {
        if (parser.isNaN()
            && Character.isLetter(parser.getText().charAt(parser.getTextLength() - 1))) {
          out.writeString(parser.getText());
        } else if (parser.currentToken().isNumeric()) {
          out.writeNumber(
              parser.getTextCharacters(), parser.getTextOffset(), parser.getTextLength());
        } else {
          out.copyCurrentEvent(parser);
        }
        if (nested.size() > Limits.RECORD_BYTES) {
          throw Limits.recordTooLarge();
        }
      } while (!out.getOutputContext().inRoot() && parser.nextToken() != null);
    }
  }

  /** Why a record with a repeated field is set aside. */
  static String twice(String field, String place) {
    return "is the record on " + place + ", which has the field `" + field + "` twice";
  }
}
