package io.penstock.format;

import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.input.SequenceReader;
import org.jspecify.annotations.Nullable;

/** Reads delimited text. An empty field is NULL, and a pair of quotes is the empty text. */
final class CsvFile extends CsvParser {
  /** A reject shows this many of the fields that have no column. */
  private static final int MAX_SURPLUS_FIELDS = 8;

  private final String name;
  private final TextFile text;
  private final CsvLayout layout;
  private final Records records;
  private final TableColumns columns;
  private final Origin origin;
  private final int width;
  private final long lastHeaderLine;
  private final List<String> surplus = new ArrayList<>();
  private boolean blank = true;

  /**
   * Whether a quote in this row is spaced otherwise than those of the first rows, and so was not
   * seen.
   */
  private boolean strayQuote;

  private CsvFile(String name, TextFile text, CsvLayout layout, Part part, Records records) {
    this.name = name;
    this.text = text;
    this.layout = layout;
    this.records = records;
    columns = new TableColumns(layout.header(), records);
    origin = layout.delimiter().startsWith(";") ? Origin.SEMICOLON_CELL : Origin.CELL;
    width = layout.header().names().size();
    lastHeaderLine = part.from() == 0 ? layout.header().lastLine() : 0;
  }

  static void read(Bytes file, Part part, @Nullable String delimiter, Records records)
      throws IOException {
    TextFile text = new TextFile(file, records.options());
    CsvLayout layout;
    try (Reader all = text.open()) {
      String head = CsvLayout.readHead(all, records.options().header());
      layout = CsvLayout.of(head, delimiter, records.options().header());
      boolean splits = layout.delimiter().length() == 1 && layout.delimiter().charAt(0) < 0x80;
      if (part.isWhole() || !splits) {
        if (part.from() == 0) {
          new CsvFile(file.name(), text, layout, part, records)
              .parse(
                  new SequenceReader(new StringReader(head), all), layout.delimiter(), text::place);
        }
        return;
      }
    }
    long data = text.afterLines(0, layout.header().lastLine());
    try (Reader rows =
        text.open(
            part,
            offset ->
                text.afterLines(
                    CsvBoundaries.nextRowEnd(
                        file, Math.max(offset, data), layout.delimiter().charAt(0)),
                    1))) {
      new CsvFile(file.name(), text, layout, part, records)
          .parse(rows, layout.delimiter(), text::place);
    }
  }

  @Override
  void field(char[] chars, int offset, int length, boolean quoted) {
    if (line <= lastHeaderLine) {
      return;
    }
    // In a table of one column, a pair of quotes is a row.
    blank = blank && isBlank(chars, offset, length) && !(quoted && width == 1);
    Slot slot = columns.existing(fields);
    if (slot == null && !isBlank(chars, offset, length)) {
      if (fields < width) {
        slot = columns.get(fields);
      } else if (surplus.size() < MAX_SURPLUS_FIELDS) {
        surplus.add(new String(chars, offset, length));
      }
    }
    int padding =
        layout.padded() && fields > 0 && !quoted && length > 0 && chars[offset] == ' ' ? 1 : 0;
    strayQuote |=
        !quoted
            && (padding == 1
                ? length > 1 && chars[offset + 1] == '"'
                : CsvLayout.hidesQuote(layout.delimiter(), chars, offset, length));
    if (slot != null && (length > padding || quoted)) {
      slot.spell(chars, offset + padding, length - padding, origin);
    }
  }

  private static boolean isBlank(char[] chars, int offset, int length) {
    for (int i = offset; i < offset + length; i++) {
      if (chars[i] != ' ' && chars[i] != '\t') {
        return false;
      }
    }
    return true;
  }

  @Override
  boolean endRow() {
    if (blank) {
      records.discard();
    } else if (strayQuote) {
      records.reject(
          rawRow(),
          "is the row on "
              + text.place(line)
              + " of "
              + name
              + ", whose quotes are spaced unlike those above (see `delimiter`)");
    } else if (surplus.isEmpty() && (fields == width || fields == layout.rowWidth())) {
      records.end();
    } else {
      records.reject(
          rawRow(),
          "is the row on "
              + text.place(line)
              + " of "
              + name
              + ", which has "
              + fields
              + (fields == 1 ? " field" : " fields")
              + " where the header has "
              + width
              + " (see `delimiter` and `header` if the row is right)");
    }
    surplus.clear();
    strayQuote = false;
    blank = true;
    return !records.isFull();
  }

  private String rawRow() {
    Stream<String> known =
        IntStream.range(0, Math.min(fields, width))
            .mapToObj(columns::existing)
            .map(slot -> slot == null ? "" : slot.text());
    return Stream.concat(known, surplus.stream()).collect(Collectors.joining(layout.delimiter()));
  }
}
