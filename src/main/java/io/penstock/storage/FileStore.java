package io.penstock.storage;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Collection;
import java.util.List;
import org.apache.commons.io.function.IOSupplier;

/** A folder of files that can also be written. */
public interface FileStore extends ReadableStore {
  /** Creates or overwrites a file. {@code content} may be opened again for a retry. */
  void put(String name, long size, IOSupplier<InputStream> content) throws IOException;

  /** Ignores files that do not exist. */
  void delete(Collection<String> names) throws IOException;

  /** A store that can write files whose size is not known in advance, as staging requires. */
  interface Streaming extends FileStore {
    OutputStream create(String name) throws IOException;

    /** Opens the current version, or throws {@link FileNotFoundException}. */
    InputStream open(String name) throws IOException;

    /**
     * Renames files, given their full names, and skips those that do not exist. Returns false if
     * the store has no renames.
     */
    boolean rename(List<String> from, List<String> to) throws IOException;

    /** Copies a file without reading it on this machine. Returns false if that is not possible. */
    default boolean copyFrom(FileStore source, String name, String newName) throws IOException {
      return false;
    }

    @Override
    default void put(String name, long size, IOSupplier<InputStream> content) throws IOException {
      try (InputStream in = content.get();
          OutputStream out = create(name)) {
        in.transferTo(out);
      }
    }
  }

  /** A store with compare-and-swap writes. */
  interface Conditional extends FileStore {
    /** Writes a file only if it still has this version, which is empty for a missing file. */
    boolean putIf(String name, byte[] content, String version) throws IOException;
  }
}
