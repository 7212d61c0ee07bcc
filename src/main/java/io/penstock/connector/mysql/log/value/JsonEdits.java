package io.penstock.connector.mysql.log.value;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.penstock.connector.jdbc.log.UnusableLogException;
import io.penstock.connector.mysql.log.event.EventBytes;
import io.penstock.model.Json;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Applies what MySQL logs for {@code binlog_row_value_options = PARTIAL_JSON} to the old value. */
final class JsonEdits {
  private static final int REPLACE = 0;
  private static final int INSERT = 1;
  private static final int REMOVE = 2;

  /** One step of a path: a quoted key, a bare key, or an index from either end. */
  private static final Pattern STEP =
      Pattern.compile(
          "\\G(?:\\.(\"(?:[^\"\\\\]++|\\\\.)*+\")|\\.([^.\\[]+)|\\[(last)?-?(\\d{0,9})])");

  private JsonEdits() {}

  /** Each edit is an operation, a path and, unless it removes, a value. */
  static void apply(BinaryJson document, EventBytes edits) {
    while (edits.remaining() > 0) {
      int operation = edits.nextByte();
      String path = BinaryJson.chars(edits, edits.nextPacked());
      int length = operation == REMOVE ? 0 : edits.nextPacked();
      BinaryJson value = BinaryJson.parse(edits.array(), edits.skip(length), length);
      List<MatchResult> steps = STEP.matcher(path.substring(1)).results().toList();
      check(
          operation <= REMOVE
              && !steps.isEmpty()
              && steps.get(steps.size() - 1).end() == path.length() - 1);
      BinaryJson parent = document;
      for (MatchResult step : steps.subList(0, steps.size() - 1)) {
        parent = child(parent, step);
      }
      edit(parent, steps.get(steps.size() - 1), operation, value);
    }
  }

  private static BinaryJson child(BinaryJson parent, MatchResult step) {
    if (isIndex(step)) {
      List<BinaryJson> elements = present(parent.elements);
      int index = index(step, elements.size());
      check(index >= 0 && index < elements.size());
      return elements.get(index);
    }
    return present(present(parent.members).get(key(step)));
  }

  private static void edit(BinaryJson parent, MatchResult step, int operation, BinaryJson value) {
    if (operation != INSERT) {
      present(child(parent, step));
    }
    if (!isIndex(step)) {
      present(parent.members).compute(key(step), (key, old) -> operation == REMOVE ? null : value);
      return;
    }
    List<BinaryJson> elements = present(parent.elements);
    int index = index(step, elements.size());
    switch (operation) {
      case REPLACE -> elements.set(index, value);
      case INSERT -> elements.add(Math.max(0, Math.min(index, elements.size())), value);
      default -> elements.remove(index);
    }
  }

  private static boolean isIndex(MatchResult step) {
    return step.group(4) != null;
  }

  private static int index(MatchResult step, int size) {
    int number = Integer.parseInt("0" + step.group(4));
    return step.group(3) == null ? number : size - 1 - number;
  }

  private static String key(MatchResult step) {
    return step.group(1) == null ? step.group(2) : Json.read(step.group(1), String.class);
  }

  @CanIgnoreReturnValue
  private static <T> T present(@Nullable T part) {
    check(part != null);
    return requireNonNull(part);
  }

  private static void check(boolean fits) {
    if (!fits) {
      throw new UnusableLogException(
          "its log has a partial JSON update that does not fit the old value", null);
    }
  }
}
