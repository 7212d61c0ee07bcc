package io.penstock.connector.files.listing;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.penstock.UsageException;
import io.penstock.descriptor.Mode;
import io.penstock.descriptor.Span;
import io.penstock.descriptor.StreamOptions;
import io.penstock.descriptor.settings.DescriptorNode;
import io.penstock.descriptor.settings.Option;
import io.penstock.descriptor.settings.Settings;
import io.penstock.format.FormatKeys;
import io.penstock.format.file.FileFormat;
import io.penstock.schema.Names;
import io.penstock.storage.LoginOptions;
import io.penstock.storage.StoreLogin;
import java.net.URL;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The options of a files source and its streams. */
public final class FileOptions {

  enum Pick {
    ALL,
    LATEST
  }

  private static final String DELTA = "delta";
  private static final Map<String, String> FORMAT_ALIASES =
      Map.of("ndjson", "jsonl", "xlsx", "excel");

  public static final Option<String> URL =
      Option.of(
              "url",
              FileOptions::url,
              "The folder to read: a path, or a gs, s3, az, sftp, hdfs or https URL.")
          .required();

  public static final Option<String> NOTIFICATIONS =
      Option.of(
          "notifications",
          node -> node.parsed(FileOptions::subscription),
          "A Pub/Sub subscription with the bucket's events.");
  static final Option<String> NOTIFICATIONS_ENDPOINT =
      Option.of(
          "notifications_endpoint",
          DescriptorNode::text,
          "The URL of a Pub/Sub emulator or private endpoint.");

  public static final List<Option<?>> OF_SOURCE =
      ImmutableList.copyOf(
          Iterables.concat(
              List.of(URL, NOTIFICATIONS, NOTIFICATIONS_ENDPOINT),
              LoginOptions.ALL,
              StoreLogin.OPTIONS));

  public static final Option<String> FORMAT =
      Option.of(
          "format",
          node -> node.parsed(FileOptions::formatName),
          "The format, if extensions do not show it.");
  public static final Option<Pick> PICK =
      Option.of("pick", node -> node.choice(Pick.class), "Read all files, or the latest.");
  static final Option<Span> MIN_AGE =
      Option.of(
          "min_age",
          node -> node.parsed(Span::parse),
          "Skips files modified more recently than this.");

  public static final List<Option<?>> OF_STREAM =
      Stream.concat(
              Stream.<Option<?>>of(FORMAT, PICK, MIN_AGE, FormatKeys.SHEET, FormatKeys.RANGE),
              FormatKeys.OF_TEXT.stream())
          .toList();

  private FileOptions() {}

  public static boolean saysDelta(Settings stream) {
    return stream.find(FORMAT).equals(Optional.of(DELTA));
  }

  /** Returns null if each file's extension decides. */
  public static @Nullable FileFormat format(Settings stream) {
    return stream
        .find(FORMAT)
        .map(name -> FileFormat.valueOf(name.toUpperCase(Locale.ROOT)))
        .orElse(null);
  }

  private static String url(DescriptorNode node) {
    String location = node.location();
    if (location.matches("(?s)[a-z0-9]+://[^/@]*:[^/]*@.*|https?://.*\\?.*")) {
      throw node.error(
          "`url` names a folder, with no password or query. Use `password`, or put the query in `from`.");
    }
    return location;
  }

  private static String subscription(String text) {
    if (!text.matches("projects/[^/]+/subscriptions/[^/]+")) {
      throw new UsageException(
          "`" + text + "` is not a subscription. Write it like projects/acme/subscriptions/drops.");
    }
    return text;
  }

  private static String formatName(String text) {
    String name = FORMAT_ALIASES.getOrDefault(Names.foldCase(text), Names.foldCase(text));
    Stream<String> formats =
        Stream.of(FileFormat.values()).map(format -> Names.foldCase(format.name()));
    List<String> known = Stream.concat(formats, Stream.of(DELTA)).toList();
    if (!known.contains(name)) {
      throw new UsageException(
          "`" + text + "` is not a format. Choose from: " + String.join(", ", known) + ".");
    }
    return name;
  }

  public static boolean isIncremental(Settings stream) {
    boolean isImplied = stream.has(StreamOptions.CURSOR) || stream.has(StreamOptions.CHANGES);
    return stream.find(StreamOptions.MODE).map(mode -> mode != Mode.REPLACE).orElse(isImplied);
  }
}
