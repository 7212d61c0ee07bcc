package io.penstock.connector.mysql.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.penstock.testing.MySqlFamily;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Columns of every type that a server has, each with a seeded source of SQL literals. */
final class RandomValues {
  /** {@code asText} is for values that only a text column accepts, such as zero dates. */
  record Sample(String type, Supplier<String> literals, boolean asText) {}

  private final Random random;
  private final List<Sample> samples = new ArrayList<>();

  RandomValues(long seed) {
    random = new Random(seed);
  }

  List<Sample> samples(MySqlFamily server) {
    addNumbers();
    addTimes();
    addStrings();
    if (server == MySqlFamily.MARIADB) {
      add(
          "uuid",
          () ->
              "'"
                  + pick(
                      new UUID(random.nextLong(), random.nextLong()).toString(),
                      "123e4567-e89b-12d3-a456-426655440000",
                      "00000000-0000-0000-0000-000000000000")
                  + "'");
      add("inet4", () -> "'" + pick("0.0.0.0", "10.1.0.0", "255.2.3." + random.nextInt(256)) + "'");
      add(
          "inet6",
          () -> "X'" + repeat(8, "", () -> pick("0000", "0000", "0000", "ffff", "0a0b")) + "'");
      add("inet6", () -> "'" + pick("::", "::1", "::1.2.3.4", "::ffff:1.2.3.4", "1::") + "'");
      add("text COMPRESSED", () -> "REPEAT(" + text(5) + ", " + random.nextInt(90) + ")");
      add(
          "varbinary(900) COMPRESSED",
          () -> "REPEAT(" + bytes(5) + ", " + random.nextInt(90) + ")");
      add("json", () -> "JSON_OBJECT('a', " + text(5) + ")");
      add("year(2)", () -> pick("0", "1970", "2069", "2001"));
    } else {
      add("json", () -> "CAST(" + json(0) + " AS JSON)");
      add("json", () -> "JSON_ARRAY(" + repeat(20, ", ", this::floating) + ")");
      add(
          "json",
          () ->
              "JSON_OBJECT('large', REPEAT('x', "
                  + pick("9", "200", "70000")
                  + "), 'n', "
                  + json(1)
                  + ", 'i', -70000)");
    }
    if (server == MySqlFamily.MYSQL_9) {
      add(
          "vector(3)",
          () -> "TO_VECTOR('[" + repeat(3, ",", () -> Float.toString(random.nextFloat())) + "]')");
    }
    return samples;
  }

  /** Random characters, and random bytes that the server makes what it can of. */
  List<Sample> inEachOf(List<String> charsets) {
    for (String charset : charsets) {
      Supplier<String> literals =
          () ->
              pick(
                  "CONVERT(" + text(12) + " USING " + charset + ")",
                  "CAST(" + bytes(pick(2, 4, 12)) + " AS CHAR CHARACTER SET " + charset + ")");
      add(pick("varchar(20)", "char(20)", "text") + " CHARACTER SET " + charset, literals);
    }
    return samples;
  }

  private void add(String type, Supplier<String> literals) {
    samples.add(new Sample(type, literals, false));
  }

  private void addNumbers() {
    for (String type : List.of("tinyint", "smallint", "mediumint", "int", "bigint")) {
      // The server clamps these to the ends of each range.
      Supplier<String> whole =
          () ->
              pick(
                  "-9223372036854775808",
                  "18446744073709551615",
                  Long.toString(random.nextLong() >> random.nextInt(64)),
                  Long.toUnsignedString(random.nextLong()));
      add(type, whole);
      add(type + " unsigned", whole);
    }
    add("int(7) zerofill", () -> digits(3));
    add("boolean", () -> pick("0", "1", "-5"));
    for (int[] size :
        new int[][] {
          {1, 0}, {4, 4}, {9, 0}, {10, 1}, {15, 2}, {18, 9}, {19, 10}, {38, 19}, {65, 30}, {65, 0}
        }) {
      Supplier<String> literals =
          () ->
              pick("", "-")
                  + "0"
                  + digits(random.nextInt(size[0] - size[1] + 1))
                  + "."
                  + digits(size[1])
                  + "0";
      samples.add(new Sample("decimal(%s,%s)".formatted(size[0], size[1]), literals, size[0] > 38));
    }
    for (String type :
        List.of("float", "double", "float(9,3)", "double(20,7)", "double unsigned")) {
      add(type, this::floating);
    }
    for (int bits : List.of(1, 7, 8, 9, 33, 64)) {
      add("bit(" + bits + ")", () -> Long.toUnsignedString(random.nextLong() >>> (64 - bits)));
    }
  }

  private void addTimes() {
    add("year", () -> pick("0", "1901", "2155", "2024"));
    add("date", () -> "'" + date() + "'");
    samples.add(new Sample("date", () -> "'" + oddDate() + "'", true));
    for (int scale = 0; scale <= 6; scale++) {
      add(
          "time(" + scale + ")",
          () ->
              "'"
                  + pick("", "-")
                  + pick(
                      "838:59:59",
                      "00:00:00." + digits(6),
                      random.nextInt(838) + ":" + clock().substring(3))
                  + "'");
      add("datetime(" + scale + ")", () -> "'" + date() + " " + clock() + "'");
      add(
          "timestamp(" + scale + ") NULL",
          () -> "'" + (1971 + random.nextInt(66)) + date().substring(4) + " " + clock() + "'");
    }
    for (int scale : List.of(0, 3)) {
      samples.add(
          new Sample("datetime(" + scale + ")", () -> "'" + oddDate() + " " + clock() + "'", true));
      samples.add(
          new Sample(
              "timestamp(" + scale + ") NULL",
              () -> pick("'0000-00-00'", "'2024-03-10 02:30:00.5'"),
              true));
    }
  }

  private void addStrings() {
    for (String type :
        List.of(
            "char(3)",
            "char(100)",
            "varchar(20)",
            "varchar(300)",
            "tinytext",
            "mediumtext",
            "longtext")) {
      add(type, () -> "CONCAT(" + text(20) + ", '" + pick("", "  ") + "')");
    }
    for (String type :
        List.of("binary(6)", "varbinary(9)", "varbinary(300)", "tinyblob", "blob", "longblob")) {
      add(
          type,
          () -> "CONCAT(" + bytes(random.nextInt(6)) + ", " + pick("''", "X'00'", "X'20'") + ")");
    }
    add("geometry", () -> "ST_GeomFromText('LINESTRING(0 0, 1 " + digits(3) + ")')");
    add("point", () -> "POINT(1, " + digits(3) + ")");
    String labels = "('a', 'it''s', 'back\\\\slash', 'line\\nbreak', 'é', '\"q\"', 'why?', '')";
    add("enum" + labels + " CHARACTER SET latin1", () -> Integer.toString(random.nextInt(9)));
    add("set" + labels + " CHARACTER SET latin1", () -> Integer.toString(random.nextInt(256)));
    add("set('', 'a', 'b')", () -> Integer.toString(random.nextInt(8)));
    add("enum('plain', '😀', '😎 too') COLLATE utf8mb4_bin", () -> pick("1", "2", "3"));
    add("enum('a', 'é') CHARACTER SET binary", () -> pick("1", "2"));
    add(
        "enum(" + IntStream.range(0, 300).mapToObj(i -> "'e" + i + "'").collect(joining(",")) + ")",
        () -> Integer.toString(1 + random.nextInt(300)));
    add(
        "set(" + IntStream.range(0, 64).mapToObj(i -> "'s" + i + "'").collect(joining(",")) + ")",
        () -> Long.toUnsignedString(random.nextLong()));
  }

  private String json(int depth) {
    int count = random.nextInt(5);
    return switch (random.nextInt(depth > 2 ? 8 : 14)) {
      case 0 -> Long.toString(random.nextLong() >> random.nextInt(64));
      case 1 ->
          pick(
              "18446744073709551615",
              "CAST(70000 AS UNSIGNED)",
              "CAST(7 AS UNSIGNED)",
              "TRUE",
              "FALSE",
              "CAST('null' AS JSON)");
      case 2 -> floating();
      case 3 -> pick("", "-") + pick("0", digits(12)) + "." + digits(1 + random.nextInt(12));
      case 4 ->
          pick(
              "DATE '" + date() + "'",
              "TIMESTAMP '" + date() + " " + clock() + "'",
              "TIME '-1" + clock() + "'");
      case 5 -> depth == 0 ? "1" : bytes(pick(3, 90));
      case 6, 7 -> depth == 0 ? "JSON_QUOTE(" + text(9) + ")" : text(9);
      case 8, 9, 10 -> "JSON_ARRAY(" + repeat(count, ", ", () -> json(depth + 1)) + ")";
      default -> "JSON_OBJECT(" + repeat(count, ", ", () -> text(3) + ", " + json(depth + 1)) + ")";
    };
  }

  private String floating() {
    double any = Double.longBitsToDouble(random.nextLong() & ~(1L << 52));
    double near = random.nextGaussian() * Math.pow(10, random.nextInt(40) - 20);
    String number =
        pick(
            Double.toString(any),
            Double.toString(near),
            Double.toString(random.nextGaussian()),
            digits(2) + "E" + (random.nextInt(40) - 20),
            pick("0", "-0.0", "4.9E-324", "1.7976931348623157E308"));
    return number.contains("E") ? number : number + "E0";
  }

  private String date() {
    return LocalDate.of(
            pick(1, 1582, 1969, 9998, 1 + random.nextInt(9998)),
            1 + random.nextInt(12),
            1 + random.nextInt(28))
        .toString();
  }

  private String oddDate() {
    return pick("0000-00-00", "2024-00-10", "2024-05-00", "2023-02-31", "0000-01-01", date());
  }

  private String clock() {
    return String.format(
        Locale.ROOT,
        "%02d:%02d:%02d.%s",
        random.nextInt(24),
        random.nextInt(60),
        random.nextInt(60),
        digits(6));
  }

  private String digits(int count) {
    return repeat(count, "", () -> Integer.toString(random.nextInt(10)));
  }

  private String text(int longest) {
    Supplier<String> character =
        () ->
            Character.toString(
                pick(
                    random.nextInt(0x80),
                    0x20 + random.nextInt(0x5F),
                    0x80 + random.nextInt(0x500),
                    0x3041 + random.nextInt(0x50),
                    0x4E00 + random.nextInt(0x5000),
                    0xAC00 + random.nextInt(99),
                    0xFF61 + random.nextInt(60),
                    0x1F600 + random.nextInt(9)));
    return "_utf8mb4 X'"
        + HexFormat.of()
            .formatHex(repeat(random.nextInt(longest + 1), "", character).getBytes(UTF_8))
        + "'";
  }

  private String bytes(int count) {
    byte[] bytes = new byte[count];
    random.nextBytes(bytes);
    return "X'" + HexFormat.of().formatHex(bytes) + "'";
  }

  private static String repeat(int count, String separator, Supplier<String> part) {
    return Stream.generate(part).limit(count).collect(joining(separator));
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
