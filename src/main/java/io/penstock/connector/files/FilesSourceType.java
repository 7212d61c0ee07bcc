package io.penstock.connector.files;

import com.google.common.base.CharMatcher;
import io.penstock.connector.files.listing.FileOptions;
import io.penstock.connector.files.listing.FilePattern;
import io.penstock.descriptor.Glob;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.settings.Locations;
import io.penstock.descriptor.settings.Option;
import io.penstock.descriptor.settings.UnsetReferenceException;
import io.penstock.format.file.FileFormat;
import io.penstock.model.SourceObject;
import io.penstock.spi.Source;
import io.penstock.spi.SourceContext;
import io.penstock.spi.feature.ParsesLocations;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Files in a local folder, in a bucket or on a server. */
public final class FilesSourceType implements ParsesLocations {
  @Override
  public String type() {
    return "files";
  }

  @Override
  public List<Option<?>> options() {
    return FileOptions.OF_SOURCE;
  }

  @Override
  public List<Option<?>> streamOptions() {
    return FileOptions.OF_STREAM;
  }

  /** Accepts a pattern, a file of a known format, or a folder. */
  @Override
  public Optional<Map<String, Object>> shorthand(String location, List<String> names) {
    boolean web = location.matches("(?s)https?://.*");
    boolean remote = web || location.matches("(?s)(gs|s3|az|azfs|abfss?|sftp|hdfs)://.*");
    if (Locations.isUri(location) && !remote) {
      return Optional.empty();
    }
    boolean namesFiles = web || Glob.isPattern(location) || FileFormat.isKnown(location);
    if (namesFiles || (!remote && new File(location, "_delta_log").isDirectory())) {
      String path = location.replaceFirst("/+$", "");
      int wildcard = CharMatcher.anyOf("*?").indexIn(path);
      int slash = path.lastIndexOf('/', wildcard < 0 ? path.length() : wildcard);
      String folder = slash < 0 ? "." : path.substring(0, slash + 1);
      return Optional.of(Map.of("url", folder, "streams", List.of(path.substring(slash + 1))));
    }
    return remote || new File(location).isDirectory()
        ? Optional.of(Map.of("url", location, "streams", names.isEmpty() ? List.of("*") : names))
        : Optional.empty();
  }

  @Override
  public Source open(SourceContext context) {
    return new FilesSource(context);
  }

  @Override
  public Optional<SourceObject> findByName(SourceSpec spec, String from) {
    String url;
    try {
      url = spec.settings().get(FileOptions.URL);
    } catch (UnsetReferenceException e) {
      // A table that is named after the folder could have any name.
      url = "*";
    }
    return Optional.of(new SourceObject(null, new FilePattern(from).tableName(url), from))
        .filter(unused -> !from.equals("*"));
  }
}
