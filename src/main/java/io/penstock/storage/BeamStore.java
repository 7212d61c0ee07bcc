package io.penstock.storage;

import static org.apache.beam.sdk.io.fs.MoveOptions.StandardMoveOptions.IGNORE_MISSING_FILES;

import io.penstock.BeamOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.io.fs.EmptyMatchTreatment;
import org.apache.beam.sdk.io.fs.MatchResult.Metadata;
import org.apache.beam.sdk.io.fs.ResourceId;
import org.apache.beam.sdk.util.MimeTypes;

/** A folder on any of Beam's file systems, including those that a user adds to the class path. */
class BeamStore implements FileStore.Streaming {
  private final String url;

  /** {@code url} ends with a slash. */
  BeamStore(String url) {
    this.url = url;
  }

  /** Returns the folder's URL as Beam spells it, and registers Beam's file systems if necessary. */
  static String normalize(String url) {
    try {
      return FileSystems.matchNewResource(url, true).toString();
    } catch (IllegalArgumentException e) {
      FileSystems.registerFileSystemsOnce(BeamOptions.parse(List.of()));
      return FileSystems.matchNewResource(url, true).toString();
    }
  }

  final ResourceId resolve(String name) {
    return FileSystems.matchNewResource(url + name, false);
  }

  private static List<ResourceId> resources(Stream<String> urls) {
    return urls.map(file -> FileSystems.matchNewResource(file, false)).toList();
  }

  @Override
  public List<StoredFile> list(NameFilter filter) throws IOException {
    return match(filter.prefix(), "**").filter(file -> filter.matches(file.name())).toList();
  }

  @Override
  public Optional<StoredFile> stat(String name) throws IOException {
    return match(name, "").filter(file -> file.name().equals(name)).findAny();
  }

  private Stream<StoredFile> match(String prefix, String wildcard) throws IOException {
    // Beam's globs have no escapes, so each special character of the literal part becomes `?`.
    String glob = (url + prefix).replaceAll("[\\[\\]{}*]", "?") + wildcard;
    return FileSystems.match(glob, EmptyMatchTreatment.ALLOW).metadata().stream()
        .filter(file -> file.resourceId().toString().startsWith(url))
        .map(this::toStoredFile);
  }

  private StoredFile toStoredFile(Metadata file) {
    String name = file.resourceId().toString().substring(url.length());
    return StoredFile.onFileSystem(
        name, file.sizeBytes(), Instant.ofEpochMilli(file.lastModifiedMillis()), "");
  }

  @Override
  public InputStream open(StoredFile file, long offset) throws IOException {
    InputStream in = open(file.name());
    in.skipNBytes(offset);
    return in;
  }

  @Override
  public InputStream open(String name) throws IOException {
    return Channels.newInputStream(FileSystems.open(resolve(name)));
  }

  @Override
  public OutputStream create(String name) throws IOException {
    return Channels.newOutputStream(FileSystems.create(resolve(name), MimeTypes.BINARY));
  }

  @Override
  public boolean rename(List<String> from, List<String> to) throws IOException {
    FileSystems.rename(resources(from.stream()), resources(to.stream()), IGNORE_MISSING_FILES);
    return true;
  }

  @Override
  public void delete(Collection<String> names) throws IOException {
    FileSystems.delete(resources(names.stream().map(url::concat)), IGNORE_MISSING_FILES);
  }
}
