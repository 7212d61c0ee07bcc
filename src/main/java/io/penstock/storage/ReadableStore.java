package io.penstock.storage;

import io.penstock.PenstockException;
import io.penstock.descriptor.SourceSpec;
import io.penstock.descriptor.settings.Locations;
import io.penstock.descriptor.settings.Settings;
import io.penstock.http.CompleteBodyStream.SeenEnds;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A folder of files that can be read, on a disk, in a bucket or on a server. Names are relative to
 * the folder and use slashes. An {@link IOException} may be temporary, unless it is a {@link
 * RefusedException} or an {@link AccessDeniedException}.
 */
public interface ReadableStore extends AutoCloseable {
  /** Selects files by name. */
  interface NameFilter {
    /** The text that all matching names start with. */
    String prefix();

    boolean matches(String name);

    /** Whether a file inside this folder could match. */
    boolean mayMatchIn(String folder);

    /** The deepest folder that contains all matches. It is empty or ends with a slash. */
    default String folder() {
      return prefix().substring(0, prefix().lastIndexOf('/') + 1);
    }
  }

  /** A failure that a retry will not fix, such as a missing bucket. */
  final class RefusedException extends IOException {
    private static final long serialVersionUID = 1;
    public final String remedy;

    RefusedException(String message, String remedy, Throwable cause) {
      super(message, cause);
      this.remedy = remedy;
    }
  }

  /** Connects to a source's {@code url}. Only that kind of store's libraries are loaded. */
  static ReadableStore connect(String url, Settings source, SeenEnds ends) throws IOException {
    StoreUrl parts = StoreUrl.of(url);
    return switch (parts.scheme()) {
      case "file" ->
          LocalStore.ofExistingFolder(Path.of(Locations.isUri(url) ? "/" + parts.folder() : url));
      case "gs" -> GcsStore.ofSource(parts, source);
      case "s3" -> new S3Store(parts, source, source.get(SourceSpec.TIMEOUT).toDuration());
      case "az", "azfs", "abfs", "abfss" -> new AzureStore(parts, StoreLogin.of(source));
      case "sftp" -> new SftpStore(parts, source);
      case "hdfs" -> new HdfsStore(parts, source);
      case "http", "https" -> new WebStore(url, source.get(SourceSpec.TIMEOUT).toDuration(), ends);
      default ->
          throw new PenstockException(
              parts.scheme()
                  + ":// is not supported. Use a path, or a gs, s3, az, sftp, hdfs or https URL.");
    };
  }

  /** The matching files, in any order. */
  List<StoredFile> list(NameFilter filter) throws IOException;

  /** Returns empty if there is no such file, or if it is a folder. */
  Optional<StoredFile> stat(String name) throws IOException;

  InputStream open(StoredFile file, long offset) throws IOException;

  /** Whether a file can be seen half-written. If not, {@link #open} checks the file's version. */
  default boolean writesInPlace() {
    return false;
  }

  @Override
  default void close() {}
}
