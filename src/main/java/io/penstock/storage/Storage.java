package io.penstock.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import io.penstock.Digests;
import io.penstock.FileLocks;
import io.penstock.PenstockException;
import io.penstock.descriptor.settings.Locations;
import io.penstock.google.GoogleLogin;
import java.io.ByteArrayInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The folder of staging or of a file target, with errors that users can act on. */
public final class Storage {
  /** A file in the folder. */
  public record Entry(String name, long bytes, Instant modified) {}

  /** The folder's absolute path or URL, with a trailing slash. */
  private final String folder;

  private final FileStore.Streaming store;

  public Storage(String location) {
    this(location, StoreLogin.FROM_ENVIRONMENT);
  }

  public Storage(String location, StoreLogin login) {
    String place = location.replaceFirst("^file://(?=/)", "");
    if (!Locations.isUri(place)) {
      folder = Path.of(place).toAbsolutePath().normalize().toString().replaceFirst("/?$", "/");
      store = new LocalStore(Path.of(folder));
      return;
    }
    StoreUrl bucket = StoreUrl.of(place.replaceFirst("/+$", ""));
    boolean isS3 = bucket.scheme().matches("s3a?");
    if (isS3 || bucket.scheme().matches("az|azfs|abfss?")) {
      folder = place.replaceFirst("/*$", "/");
      store = isS3 ? new S3Store(bucket, login, null) : new AzureStore(bucket, login);
      return;
    }
    try {
      folder = BeamStore.normalize(place);
    } catch (IllegalArgumentException e) {
      throw new PenstockException(
          "no file system here serves " + location + ". Use a local folder, or a gs, s3 or az URL.",
          e);
    }
    StoreUrl url = StoreUrl.of(folder.replaceFirst("/$", ""));
    store = url.scheme().equals("gs") ? GcsStore.ofPipeline(url) : new BeamStore(folder);
  }

  /** A file's full name, by which another program can read it. */
  public String uri(String name) {
    return folder + name;
  }

  public OutputStream create(String name) throws IOException {
    return store.create(name);
  }

  public InputStream open(String name) throws IOException {
    return store.open(name);
  }

  /** The file's current version, or a {@link FileNotFoundException}. */
  public StoredFile existing(String name) throws IOException {
    return store.stat(name).orElseThrow(() -> new FileNotFoundException(uri(name) + " is missing"));
  }

  public InputStream open(StoredFile file, long offset) throws IOException {
    return store.open(file, offset);
  }

  public void write(String name, String text) {
    byte[] bytes = text.getBytes(UTF_8);
    run("write to", () -> store.put(name, bytes.length, () -> new ByteArrayInputStream(bytes)));
  }

  public Optional<String> read(String name) {
    try (InputStream in = open(name)) {
      return Optional.of(new String(in.readAllBytes(), UTF_8));
    } catch (IOException e) {
      // Java also reports an unreadable file as not found.
      if (e instanceof FileNotFoundException && size(name).isEmpty()) {
        return Optional.empty();
      }
      throw failure("read from", e);
    }
  }

  public Optional<Long> size(String name) {
    return call("list", () -> store.stat(name)).map(StoredFile::size);
  }

  /** The files that match a glob. Unlike {@code *}, {@code **} also matches across folders. */
  public List<Entry> list(String glob) {
    return call("list", () -> store.list(new GlobFilter(glob))).stream()
        .map(file -> new Entry(file.name(), file.size(), file.modified()))
        .toList();
  }

  private final class GlobFilter implements ReadableStore.NameFilter {
    private final String glob;
    private final Pattern regex;

    GlobFilter(String glob) {
      this.glob = glob;
      String deep = Pattern.quote(glob).replace("**", "\\E.{0,}\\Q");
      regex = Pattern.compile(deep.replace("*", "\\E[^/]*\\Q"), Pattern.DOTALL);
    }

    @Override
    public String prefix() {
      return glob.substring(0, (glob + "*").indexOf('*'));
    }

    @Override
    public boolean matches(String name) {
      return regex.matcher(name).matches();
    }

    /** Skips unreadable folders, such as lost+found at the top of a disk. */
    @Override
    public boolean mayMatchIn(String subfolder) {
      Matcher start = regex.matcher(subfolder + "/");
      return (start.matches() || start.hitEnd()) && Files.isReadable(Path.of(uri(subfolder)));
    }
  }

  /** Moves files to another folder. A rename skips those that an earlier attempt already moved. */
  public void move(List<String> names, Storage destination, List<String> newNames) {
    destination.run(
        "write to",
        () -> {
          if (!tryRename(names, destination, newNames)) {
            for (int i = 0; i < names.size(); i++) {
              transfer(names.get(i), destination, newNames.get(i));
            }
          }
        });
  }

  /** Copies a file that never changes, if possible without reading it on this machine. */
  public void copy(String name, Storage destination, String newName) {
    destination.run("write to", () -> transfer(name, destination, newName));
  }

  private void transfer(String name, Storage destination, String newName) throws IOException {
    if (!destination.store.copyFrom(store, name, newName)) {
      // Given the size, a bucket refuses a transfer that breaks off.
      destination.store.put(newName, existing(name).size(), () -> open(name));
    }
  }

  /** Waits until a local file would survive a power cut. A bucket's files always do. */
  public void sync(String name) {
    if (store instanceof LocalStore disk) {
      run("write to", () -> disk.sync(name));
    }
  }

  /** Returns false if the destination is on another file system or another disk. */
  private boolean tryRename(List<String> names, Storage destination, List<String> newNames)
      throws IOException {
    if (!StoreUrl.of(folder).scheme().equals(StoreUrl.of(destination.folder).scheme())) {
      return false;
    }
    try {
      return store.rename(
          Lists.transform(names, this::uri), Lists.transform(newNames, destination::uri));
    } catch (AtomicMoveNotSupportedException e) {
      return false;
    }
  }

  public void delete(Collection<String> names) {
    run("delete from", () -> store.delete(names));
  }

  /** A file's version in a bucket, or else empty. Local disks use {@link #whileLocked}. */
  public String version(String name) {
    return store instanceof FileStore.Conditional
        ? call("read from", () -> store.stat(name)).map(StoredFile::version).orElse("")
        : "";
  }

  /** Replaces a file only if it still has this {@link #version}. Returns whether it did. */
  public boolean replace(String name, String text, String version) {
    if (store instanceof FileStore.Conditional conditional) {
      return call("write to", () -> conditional.putIf(name, text.getBytes(UTF_8), version));
    }
    replace(name, text);
    return true;
  }

  /** Writes a file atomically: readers see either its old text or its new text. */
  public void replace(String name, String text) {
    if (store instanceof FileStore.Conditional) {
      write(name, text);
      return;
    }
    String draft = name + "." + Digests.random(8);
    write(draft, text);
    sync(draft);
    move(List.of(draft), this, List.of(name));
  }

  /**
   * Writes a file only if it still has the expected text, which is null for a missing file. Returns
   * whether it has the new text afterwards.
   *
   * @param lock the file that writers on a local disk lock
   */
  public boolean compareAndSet(String name, @Nullable String expected, String text, String lock) {
    return whileLocked(
        lock,
        () -> {
          if (expected == null && store instanceof LocalStore disk) {
            return call("write to", () -> disk.createNew(name, text.getBytes(UTF_8)));
          }
          String version = version(name);
          // The write also fails if it was retried and its first try succeeded.
          return read(name).equals(Optional.ofNullable(expected))
              && (replace(name, text, version) || read(name).equals(Optional.of(text)));
        });
  }

  /** Only a local disk has real folders and locks. */
  public boolean isLocal() {
    return store instanceof LocalStore;
  }

  public void deleteIfEmpty(String subfolder) {
    if (isLocal() && list(subfolder + "/**").isEmpty()) {
      delete(List.of(subfolder));
    }
  }

  /** Runs the work under a file lock on a local disk, and without a lock elsewhere. */
  public <T> T whileLocked(String name, Supplier<T> work) {
    return isLocal()
        ? call("write to", () -> FileLocks.holding(Path.of(uri(name)), work))
        : work.get();
  }

  /** Fails unless files can be created here. It leaves nothing behind, not even a local folder. */
  public void checkWritable() {
    if (isLocal()) {
      Locations.checkWritable(folder);
    } else {
      String probe = "penstock.probe." + Digests.random(8);
      try {
        write(probe, "");
        try {
          size(probe);
          list(probe);
        } finally {
          delete(List.of(probe));
        }
      } catch (PenstockException e) {
        // Asked only now, because a grant on one folder does not show in the bucket's answer.
        if (store instanceof GcsStore bucket) {
          explain(e, bucket);
        }
        throw e;
      }
    }
  }

  private static void explain(PenstockException failure, GcsStore bucket) {
    try {
      bucket.checkObjectPermissions();
    } catch (IOException e) {
      failure.addSuppressed(e);
    }
  }

  /** Fails if this is a Cloud Storage bucket whose own settings the account may not read. */
  public void checkBucketVisible() {
    if (store instanceof GcsStore bucket) {
      run("test the permissions on", bucket::checkBucketPermission);
    }
  }

  private <T> T call(String action, IOSupplier<T> operation) {
    try {
      return operation.get();
    } catch (IOException e) {
      throw failure(action, e);
    }
  }

  private void run(String action, IORunnable operation) {
    try {
      operation.run();
    } catch (IOException e) {
      throw failure(action, e);
    }
  }

  public PenstockException failure(String action, IOException cause) {
    Optional<PenstockException> refusal =
        store instanceof GcsStore ? GoogleLogin.refusal(cause) : Optional.empty();
    if (refusal.isPresent()) {
      return refusal.get();
    }
    return new PenstockException(
        "cannot %s %s (%s). Check its free space and permissions, then run again."
            .formatted(action, folder, Throwables.getRootCause(cause).getMessage()),
        cause);
  }

  @Override
  public String toString() {
    return folder;
  }

  /** For leftovers that change no result, and that a later run deletes too. */
  public void deleteOrWarn(List<String> names) {
    try {
      if (!names.isEmpty()) {
        delete(names);
      }
    } catch (PenstockException e) {
      LoggerFactory.getLogger(Storage.class)
          .warn("Cannot clean up staging; a later run will: {}", e.getMessage());
    }
  }
}
