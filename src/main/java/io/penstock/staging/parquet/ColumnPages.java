package io.penstock.staging.parquet;

import com.google.common.io.CountingOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/**
 * Collects one scalar column's pages for a row group. Parquet's own writer needs an object for each
 * text value, and several virtual calls for every value. Here a value is only appended, and
 * statistics and dictionaries are worked out for a whole page at a time.
 */
final class ColumnPages {
  /** Memory that all columns of a file use in turn. */
  static final class Scratch {
    private final PageBuffer page = new PageBuffer();
    private final PageBuffer compressed = new PageBuffer();
    private int[] numbers = new int[0];

    private int[] numbers(int count) {
      numbers = numbers.length < count ? new int[count] : numbers;
      return numbers;
    }
  }

  /** The open page's values in the plain encoding, but with one byte for each boolean. */
  final PageBuffer values = new PageBuffer();

  private final SchemaElement column;
  private final List<String> path;
  private final int maxRepetition;
  private final int maxDefinition;
  private final List<byte[]> pages = new ArrayList<>();

  /**
   * For each of the open page's slots, its repetition level and then how far it is from being fully
   * defined. Most are 0, and are not written.
   */
  private short[] levels = new short[0];

  private boolean hasLevels;

  private int slots;
  private ChunkBounds bounds;
  private @Nullable PageDictionary dictionary;
  private boolean isPlain;
  private long slotsInChunk;
  private long nulls;
  private long uncompressedBytes;

  ColumnPages(SchemaElement column, List<String> path, int maxRepetition, int maxDefinition) {
    this.column = column;
    this.path = path;
    this.maxRepetition = maxRepetition;
    this.maxDefinition = maxDefinition;
    bounds = new ChunkBounds(column);
  }

  /** Adds a slot. If it is fully defined, the caller adds its value to {@link #values}. */
  void addSlot(int repetition, int definition) {
    int level = repetition << Byte.SIZE | (maxDefinition - definition);
    if (level != 0) {
      levels = slots < levels.length ? levels : Arrays.copyOf(levels, slots * 2 + 1);
      levels[slots] = (short) level;
      hasLevels = true;
    }
    slots++;
  }

  /** Compresses the open page, and returns its size. It must end with a whole row. */
  int endPage(Scratch scratch) throws IOException {
    PageBuffer page = scratch.page;
    page.size = 0;
    int[] numbers = scratch.numbers(slots);
    int present = putLevels(page, numbers);
    Encoding encoding = putValues(page, numbers, present);
    PageHeader header =
        new PageHeader()
            .setType(PageType.DATA_PAGE)
            .setData_page_header(new DataPageHeader(slots, encoding, Encoding.RLE, Encoding.RLE));
    byte[] ended = compress(header, page, scratch);
    pages.add(ended);
    nulls += slots - present;
    slotsInChunk += slots;
    slots = 0;
    values.size = 0;
    return ended.length;
  }

  /** Returns the number of slots that have a value. */
  private int putLevels(PageBuffer page, int[] numbers) {
    int written = hasLevels ? Math.min(slots, levels.length) : 0;
    if (maxRepetition > 0) {
      Arrays.fill(numbers, written, slots, 0);
      for (int i = 0; i < written; i++) {
        numbers[i] = levels[i] >> Byte.SIZE;
      }
      page.putLevels(numbers, slots, maxRepetition);
    }
    int present = slots;
    Arrays.fill(numbers, written, slots, maxDefinition);
    for (int i = 0; i < written; i++) {
      numbers[i] = maxDefinition - (levels[i] & 0xff);
      present -= numbers[i] == maxDefinition ? 0 : 1;
    }
    page.putLevels(numbers, slots, maxDefinition);
    Arrays.fill(levels, 0, written, (short) 0);
    hasLevels = false;
    return present;
  }

  private Encoding putValues(PageBuffer page, int[] numbers, int count) {
    if (column.getType() == org.apache.parquet.format.Type.BYTE_ARRAY && !isPlain && count > 0) {
      dictionary = dictionary == null ? new PageDictionary() : dictionary;
      if (dictionary.encode(values, numbers)) {
        int width = Math.max(1, PageBuffer.widthOf(dictionary.count() - 1));
        page.putByte(width);
        page.putRuns(numbers, count, width);
        return Encoding.PLAIN_DICTIONARY;
      }
      isPlain = true;
    }
    bounds.include(values);
    if (column.getType() == org.apache.parquet.format.Type.BOOLEAN) {
      for (int i = 0; i < count; i++) {
        numbers[i] = values.bytes[i];
      }
      page.putPacked(numbers, count, 1);
    } else {
      page.put(values.bytes, 0, values.size);
    }
    return Encoding.PLAIN;
  }

  private byte[] compress(PageHeader header, PageBuffer page, Scratch scratch) throws IOException {
    PageBuffer compressed = scratch.compressed;
    compressed.reserve(Snappy.maxCompressedLength(page.size));
    int length = Snappy.compress(page.bytes, 0, page.size, compressed.bytes, 0);
    CRC32 checksum = new CRC32();
    checksum.update(compressed.bytes, 0, length);
    header.setUncompressed_page_size(page.size).setCompressed_page_size(length);
    ByteArrayOutputStream start = new ByteArrayOutputStream();
    Util.writePageHeader(header.setCrc((int) checksum.getValue()), start);
    uncompressedBytes += start.size() + page.size;
    byte[] whole = Arrays.copyOf(start.toByteArray(), start.size() + length);
    System.arraycopy(compressed.bytes, 0, whole, start.size(), length);
    return whole;
  }

  /** Writes the ended pages as one column chunk, and starts the next. */
  ColumnChunk writeChunk(CountingOutputStream out, Scratch scratch) throws IOException {
    long start = out.getCount();
    List<Encoding> encodings = new ArrayList<>(List.of(Encoding.RLE, Encoding.PLAIN));
    ColumnMetaData chunk = new ColumnMetaData();
    if (dictionary != null && dictionary.count() > 0) {
      PageHeader header =
          new PageHeader()
              .setType(PageType.DICTIONARY_PAGE)
              .setDictionary_page_header(
                  new DictionaryPageHeader(dictionary.count(), Encoding.PLAIN_DICTIONARY));
      out.write(compress(header, dictionary.entries, scratch));
      bounds.include(dictionary.entries);
      encodings.add(Encoding.PLAIN_DICTIONARY);
      chunk.setDictionary_page_offset(start);
    }
    chunk.setData_page_offset(out.getCount());
    for (byte[] page : pages) {
      out.write(page);
    }
    chunk
        .setType(column.getType())
        .setEncodings(encodings)
        .setPath_in_schema(path)
        .setCodec(CompressionCodec.SNAPPY)
        .setNum_values(slotsInChunk)
        .setTotal_uncompressed_size(uncompressedBytes)
        .setTotal_compressed_size(out.getCount() - start)
        .setStatistics(bounds.toStatistics(nulls));
    pages.clear();
    bounds = new ChunkBounds(column);
    dictionary = null;
    isPlain = false;
    slotsInChunk = 0;
    nulls = 0;
    uncompressedBytes = 0;
    return new ColumnChunk(0).setMeta_data(chunk);
  }
}
