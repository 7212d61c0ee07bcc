package io.penstock.format.infer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.descriptor.settings.Settings;
import io.penstock.format.FormatKeys;
import io.penstock.format.Spellings;
import io.penstock.schema.TextRowCollector;
import io.penstock.schema.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;

class NumberScannerTest {
  /** A sign after the number, or a Unicode minus, takes the general path. */
  @Test
  void theFastPathForAmountsAgreesWithTheGeneralOne() {
    Random random = new Random(1);
    int numbers = 0;
    for (int i = 0; i < 20_000; i++) {
      StringBuilder whole = new StringBuilder();
      random
          .ints(1 + random.nextInt(11), 0, 8)
          .forEach(pick -> whole.append("0127799,".charAt(pick)));
      String amount =
          (random.nextBoolean()
                  ? whole.toString()
                  : String.format(Locale.ROOT, "%,d", random.nextInt(1 << random.nextInt(31))))
              + "."
              + random.nextInt(10, 100);
      for (TextOrigin origin : List.of(TextOrigin.COMMA_CELL, TextOrigin.SEMICOLON_CELL)) {
        List<Object> fast = scan("$" + amount, origin);
        assertThat(fast).as(amount).isEqualTo(scan(amount + "$", origin));
        assertThat(scan("-$" + amount, origin))
            .as(amount)
            .isEqualTo(scan("\u2212$" + amount, origin));
        numbers += fast.isEmpty() ? 0 : 1;
      }
    }
    assertThat(numbers).isBetween(20_000, 39_000);
  }

  private static List<Object> scan(String text, TextOrigin origin) {
    NumberScanner scanner = new NumberScanner(FormatKeys.options(Settings.NONE));
    byte[] bytes = text.getBytes(UTF_8);
    int spellings = scanner.scan(bytes, 0, bytes.length, origin, -1);
    List<Object> found = new ArrayList<>();
    if (spellings != 0) {
      TextRowCollector row = new TextRowCollector(found::addAll);
      scanner.write(Type.decimal(18, 2), Spellings.DECIMAL_POINT, row.column(0));
      row.endRow();
      found.addAll(List.of(spellings, scanner.traits, scanner.digits, scanner.pointScale));
    }
    return found;
  }
}
