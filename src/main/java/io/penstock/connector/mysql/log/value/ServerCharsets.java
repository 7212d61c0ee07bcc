package io.penstock.connector.mysql.log.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Utf8;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Bytes;
import io.penstock.connector.jdbc.connection.SourceSession;
import io.penstock.connector.jdbc.dialect.ColumnReader;
import io.penstock.connector.mysql.log.event.EventBytes;
import io.penstock.connector.mysql.log.event.QueryEvent;
import io.penstock.schema.ValueWriter;
import io.penstock.sql.Queries;
import io.penstock.sql.SqlSyntax;
import java.io.ByteArrayOutputStream;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Converts text to UTF-8 with the server's own mappings. Java's differ from them in many places,
 * even for latin1, and some do not exist. The server is asked once for each distinct character.
 */
public final class ServerCharsets {
  private static final int CHARACTERS_PER_QUERY = 500;
  private static final String CONVERSION =
      "CAST(CONVERT(CAST(X'%s' AS CHAR CHARACTER SET %s) USING utf8mb4) AS BINARY)";

  /** The length of the character that starts at a byte. */
  private interface Widths {
    int at(byte[] bytes, int start);
  }

  private final SourceSession session;
  private final Map<String, Mapping> mappings = new HashMap<>();
  private final Map<Integer, String> byCollation = new HashMap<>();

  public ServerCharsets(SourceSession session) {
    this.session = session;
  }

  private static boolean isUtf8(String charset) {
    return charset.startsWith("utf8");
  }

  /** The text of a statement. Bytes that are not text, as in a binary literal, are replaced. */
  public String textOf(QueryEvent statement) {
    byte[] bytes = statement.bytes();
    if (!isAscii(bytes, 0, bytes.length)) {
      String charset = byCollation.computeIfAbsent(statement.collation(), this::charsetOf);
      if (!isUtf8(charset) && !charset.equals("binary")) {
        bytes = mapping(charset).convert(bytes, 0, bytes.length);
      }
    }
    return new String(bytes, UTF_8);
  }

  /** The collations that MariaDB lists elsewhere are all for Unicode. */
  private String charsetOf(int collation) {
    String query =
        "SELECT character_set_name FROM information_schema.collations WHERE id = " + collation;
    return session.call(connection -> Queries.rows(connection, query)).stream()
        .map(row -> row.text(0))
        .findAny()
        .orElse("utf8mb4");
  }

  ValueDecoder decoder(String charset) {
    if (isUtf8(charset)) {
      return ServerCharsets::writeUtf8;
    }
    Mapping mapping = mapping(charset);
    return (bytes, start, length, out) -> {
      if (mapping.extendsAscii && isAscii(bytes, start, length)) {
        out.writeUtf8(bytes, start, length);
      } else {
        ColumnReader.writeIfUtf8(out, mapping.convert(bytes, start, length));
      }
    };
  }

  private static void writeUtf8(byte[] bytes, int start, int length, ValueWriter out) {
    if (Utf8.isWellFormed(bytes, start, length)) {
      out.writeUtf8(bytes, start, length);
    } else {
      out.writeMalformedUtf8(Arrays.copyOfRange(bytes, start, start + length));
    }
  }

  private static boolean isAscii(byte[] bytes, int start, int length) {
    int all = 0;
    for (int i = start; i < start + length; i++) {
      all |= bytes[i];
    }
    return all >= 0;
  }

  private Mapping mapping(String charset) {
    return mappings.computeIfAbsent(charset, Mapping::new);
  }

  private static Widths widthsOf(String charset) {
    return switch (charset) {
      case "ucs2" -> (bytes, at) -> 2;
      case "utf32" -> (bytes, at) -> 4;
      case "utf16" -> (bytes, at) -> (bytes[at] & 0xFC) == 0xD8 ? 4 : 2;
      case "utf16le" -> (bytes, at) -> (bytes[at + 1] & 0xFC) == 0xD8 ? 4 : 2;
      case "big5", "euckr", "gb2312", "gbk" -> (bytes, at) -> bytes[at] < 0 ? 2 : 1;
      case "gb18030" ->
          (bytes, at) ->
              bytes[at] >= 0 ? 1 : at + 1 < bytes.length && (bytes[at + 1] & 0xF0) == '0' ? 4 : 2;
      // The bytes from A0 to DF are katakana.
      case "sjis", "cp932" ->
          (bytes, at) -> bytes[at] < (byte) 0xA0 || (bytes[at] & 0xE0) == 0xE0 ? 2 : 1;
      case "ujis", "eucjpms" ->
          (bytes, at) -> bytes[at] >= 0 ? 1 : bytes[at] == (byte) 0x8F ? 3 : 2;
      default -> (bytes, at) -> 1;
    };
  }

  private final class Mapping {
    private final String charset;
    private final Widths widths;
    private final boolean extendsAscii;

    /** By a character's bytes as a number, after a leading 1 that keeps their count. */
    private final Map<Long, byte[]> characters = new HashMap<>();

    Mapping(String charset) {
      this.charset = charset;
      widths = widthsOf(charset);
      extendsAscii = widths.at(new byte[4], 0) == 1 && keepsAscii();
    }

    private boolean keepsAscii() {
      byte[] ascii = Bytes.toArray(IntStream.range(0, 0x80).boxed().toList());
      return Arrays.equals(ascii, convert(ascii, 0, ascii.length));
    }

    byte[] convert(byte[] bytes, int start, int length) {
      Set<Long> unknown = new HashSet<>();
      ByteArrayOutputStream text = new ByteArrayOutputStream(length * 2);
      for (int at = start; at < start + length; ) {
        int width = Math.min(widths.at(bytes, at), start + length - at);
        long code = 1L << (width * Byte.SIZE) | EventBytes.bigEndian(bytes, at, width);
        byte[] character = characters.get(code);
        if (character == null) {
          unknown.add(code);
        } else {
          text.writeBytes(character);
        }
        at += width;
      }
      if (unknown.isEmpty()) {
        return text.toByteArray();
      }
      for (List<Long> some : Iterables.partition(unknown, CHARACTERS_PER_QUERY)) {
        characters.putAll(session.call(true, connection -> ask(connection, some)));
      }
      return convert(bytes, start, length);
    }

    /**
     * What a query returns for a character that MySQL stores but will not cast. A lone surrogate
     * arrives as malformed UTF-8, so that its row is rejected.
     */
    private byte[] invalid(long code) {
      if (!charset.equals("ucs2") && !charset.equals("utf32")) {
        return new byte[] {'?'};
      }
      return new byte[] {
        (byte) 0xED, (byte) (0x80 | ((code >> 6) & 0x3F)), (byte) (0x80 | (code & 0x3F))
      };
    }

    /** The query is not logged, because its characters may be those of a masked value. */
    private Map<Long, byte[]> ask(Connection connection, List<Long> codes) throws SQLException {
      String conversions =
          SqlSyntax.list(
              codes, code -> CONVERSION.formatted(Long.toHexString(code).substring(1), charset));
      Map<Long, byte[]> converted = new HashMap<>();
      try (Statement statement = connection.createStatement();
          ResultSet row = statement.executeQuery("SELECT " + conversions)) {
        row.next();
        for (int i = 0; i < codes.size(); i++) {
          converted.put(
              codes.get(i), requireNonNullElse(row.getBytes(i + 1), invalid(codes.get(i))));
        }
      }
      return converted;
    }
  }
}
