package io.penstock.storage;

import java.io.BufferedOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.function.IOSupplier;

/** A bucket that takes whole objects of a known size, and can write them conditionally. */
interface ObjectStore extends FileStore.Streaming, FileStore.Conditional {
  /** Collects the content in a temporary file, and uploads it when it is closed. */
  @Override
  default OutputStream create(String name) throws IOException {
    Path spool = Files.createTempFile("penstock-", ".upload");
    return new BufferedOutputStream(Files.newOutputStream(spool)) {
      @Override
      public void close() throws IOException {
        try {
          super.close();
          if (Files.exists(spool)) {
            put(name, Files.size(spool), () -> Files.newInputStream(spool));
          }
        } finally {
          Files.deleteIfExists(spool);
        }
      }
    };
  }

  @Override
  default InputStream open(String name) throws IOException {
    return open(stat(name).orElseThrow(() -> new FileNotFoundException(name)), 0);
  }

  @Override
  void put(String name, long size, IOSupplier<InputStream> content) throws IOException;

  @Override
  default boolean rename(List<String> from, List<String> to) {
    return false;
  }
}
