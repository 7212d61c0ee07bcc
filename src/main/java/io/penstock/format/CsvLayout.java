package io.penstock.format;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the start of a CSV file shows.
 *
 * @param rowWidth the header's, unless a delimiter ends either it or all of the rows
 * @param padded whether a space follows each delimiter, except before a quote
 */
record CsvLayout(String delimiter, Header header, int rowWidth, boolean padded) {
  private static final List<String> DELIMITERS = List.of(",", ";", "\t", "|");
  private static final Pattern EXCEL_HINT = Pattern.compile("sep=(.)\\R");
  private static final int BLOCK_CHARS = 4096;

  /** The first rows under one delimiter. */
  private static final class Sample extends CsvParser {
    final String delimiter;
    final List<Header.Row> rows = new ArrayList<>();
    @Nullable Malformed failure;
    boolean spaced;
    boolean unspaced;
    boolean missesQuote;
    private final int firstLine;
    private List<String> cells = new ArrayList<>();

    Sample(String head, String delimiter, int firstLine) {
      this.delimiter = delimiter;
      this.firstLine = firstLine;
      try {
        parse(new StringReader(head), delimiter, number -> "line " + number);
      } catch (Malformed e) {
        failure = e;
      }
    }

    @Override
    void field(char[] text, int offset, int length, boolean quoted) {
      if (fields > 0 && !quoted && length > 0) {
        spaced |= rows.isEmpty() && text[offset] == ' ';
        unspaced |= text[offset] != ' ';
      }
      missesQuote |= !quoted && hidesQuote(delimiter, text, offset, length);
      cells.add(new String(text, offset, length));
    }

    @Override
    boolean endRow() {
      long breaks = 0;
      for (String cell : cells) {
        breaks +=
            cell.indexOf('\n') < 0 && cell.indexOf('\r') < 0 ? 0 : (cell + ".").lines().count() - 1;
      }
      Header.Row row = new Header.Row(line, line + breaks, cells);
      if (line >= firstLine && row.span() > 0) {
        rows.add(row);
      }
      cells = new ArrayList<>();
      return rows.size() < Header.SAMPLE_ROWS;
    }

    int width() {
      return rows.isEmpty() ? 0 : rows.get(Header.indexIn(rows)).cells().size();
    }

    /** How many rows are cut into as many fields as the header, if that is more than one. */
    long agreement() {
      int width = width();
      return width < 2 ? 0 : rows.stream().filter(row -> row.cells().size() == width).count();
    }
  }

  /** Reads enough of the text to find its layout. */
  static String readHead(Reader text, @Nullable Integer headerLine) throws IOException {
    StringBuilder head = new StringBuilder();
    char[] block = new char[BLOCK_CHARS];
    long lines = 2L * Header.SAMPLE_ROWS + requireNonNullElse(headerLine, 0);
    for (int count;
        lines > 0 && head.length() < Limits.RECORD_BYTES / 8 && (count = text.read(block)) >= 0; ) {
      head.append(block, 0, count);
      for (int i = 0; i < count; i++) {
        lines -= block[i] == '\n' ? 1 : 0;
      }
    }
    return head.toString();
  }

  static CsvLayout of(String head, @Nullable String statedDelimiter, @Nullable Integer headerLine) {
    Matcher hint = EXCEL_HINT.matcher(head);
    boolean hinted = hint.lookingAt();
    int firstLine = Math.max(hinted ? 2 : 1, requireNonNullElse(headerLine, 0));
    Sample sample =
        statedDelimiter != null
            ? new Sample(head, statedDelimiter, firstLine)
            : hinted ? new Sample(head, hint.group(1), firstLine) : best(head, firstLine);
    if (sample.rows.isEmpty() && sample.failure != null) {
      throw sample.failure;
    }
    Header found = Header.of(sample.rows, headerLine);
    Header header = new Header(found.names(), Math.max(found.lastLine(), hinted ? 1 : 0));
    return new CsvLayout(
        sample.delimiter,
        header,
        rowWidth(header, sample.rows),
        statedDelimiter == null && sample.spaced && !sample.unspaced);
  }

  private static Sample best(String head, int firstLine) {
    Sample best = new Sample(head, DELIMITERS.get(0), firstLine);
    for (String delimiter : DELIMITERS.subList(1, DELIMITERS.size())) {
      if (head.contains(delimiter)) {
        Sample other = new Sample(head, delimiter, firstLine);
        long lead = other.agreement() - best.agreement();
        best = lead > 0 || (lead == 0 && other.width() > best.width()) ? other : best;
      }
    }
    // A space after every delimiter, in the data too, is part of the delimiter.
    if (best.rows.size() > 1 && head.contains(best.delimiter + " ")) {
      Sample spaced = new Sample(head, best.delimiter + " ", firstLine);
      if (!spaced.missesQuote
          && spaced.agreement() > 1
          && spaced.agreement() >= best.agreement()
          && spaced.width() == best.width()) {
        return spaced;
      }
    }
    return best;
  }

  /**
   * Whether, under a delimiter that ends in a space, a field holds the start of a quoted one that
   * had none before it.
   */
  static boolean hidesQuote(String delimiter, char[] text, int offset, int length) {
    return delimiter.length() == 2
        && delimiter.endsWith(" ")
        && new String(text, offset, length).contains(delimiter.charAt(0) + "\"");
  }

  private static int rowWidth(Header header, List<Header.Row> rows) {
    List<Header.Row> data = rows.stream().filter(row -> row.line() > header.lastLine()).toList();
    int named = new Header.Row(0, 0, header.names()).span();
    int width = data.isEmpty() ? 0 : data.get(0).cells().size();
    boolean usual =
        width >= named
            && data.stream().allMatch(row -> row.cells().size() == width && row.span() <= named);
    return usual ? width : header.names().size();
  }
}
