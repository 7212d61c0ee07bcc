package io.penstock.connector.lake;

import io.penstock.PenstockException;
import io.penstock.storage.Storage;
import io.penstock.storage.StoreLogin;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/** Finds the file store for a full path or URL. A lake's files may be in any folder or bucket. */
public final class LakeStores {
  private static final Pattern BUCKET =
      Pattern.compile("(?s)(azfs://[^/]+/[^/]+/|[a-z0-9]+://[^/]*/)(.*)");

  /** A file or a folder in a store. */
  public record Place(Storage storage, String name) {
    public boolean exists() {
      return storage.size(name).isPresent();
    }

    public void delete() {
      storage.delete(List.of(name));
    }
  }

  private final StoreLogin login;
  private final Map<String, Storage> byRoot = new ConcurrentHashMap<>();

  public LakeStores(StoreLogin login) {
    this.login = login;
  }

  public Place at(String location) {
    String plain = location.replaceFirst("^file:/+", "/");
    Matcher parts = BUCKET.matcher(plain);
    return parts.matches()
        ? new Place(root(parts.group(1)), parts.group(2))
        : new Place(root("/"), Path.of(plain).toAbsolutePath().toString().substring(1));
  }

  private Storage root(String root) {
    return byRoot.computeIfAbsent(root, location -> new Storage(location, login));
  }

  public Storage folder(String location) {
    return new Storage(location, login);
  }

  /** For files that change no result if they stay. */
  public void deleteOrWarn(Collection<String> locations) {
    try {
      locations.forEach(location -> at(location).delete());
    } catch (PenstockException e) {
      LoggerFactory.getLogger(LakeStores.class)
          .warn("Cannot delete unused files: {}", e.getMessage());
    }
  }
}
