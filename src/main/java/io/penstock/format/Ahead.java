package io.penstock.format;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Fetches each next lot on another thread while its caller works on the last one. */
final class Ahead<T> extends AbstractIterator<T> implements AutoCloseable {
  private static final ExecutorService THREADS =
      Executors.newCachedThreadPool(
          new ThreadFactoryBuilder().setDaemon(true).setNameFormat("penstock-ahead-%d").build());

  private static final int BYTES_PER_LOT = 256 << 10;

  private final Supplier<Optional<T>> fetch;
  private CompletableFuture<Optional<T>> coming;

  /** The supplier gives nothing at the end. What it throws reaches the caller as a cause. */
  Ahead(Supplier<Optional<T>> fetch) {
    this.fetch = fetch;
    coming = CompletableFuture.supplyAsync(fetch, THREADS);
  }

  /** The same bytes, and the same failures. */
  static InputStream of(InputStream in) {
    Ahead<InputStream> lots = new Ahead<>(() -> nextLot(in));
    return new SequenceInputStream(Iterators.asEnumeration(lots)) {
      /** The inherited method would read to the end. */
      @Override
      public void close() throws IOException {
        lots.close();
        in.close();
      }
    };
  }

  private static Optional<InputStream> nextLot(InputStream in) {
    try {
      byte[] lot = new byte[BYTES_PER_LOT];
      int length = in.readNBytes(lot, 0, lot.length);
      return length == 0 ? Optional.empty() : Optional.of(new ByteArrayInputStream(lot, 0, length));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  protected @Nullable T computeNext() {
    Optional<T> lot = coming.join();
    if (lot.isEmpty()) {
      return endOfData();
    }
    coming = CompletableFuture.supplyAsync(fetch, THREADS);
    return lot.get();
  }

  /** Waits for the other thread, so that what it reads from can be closed. */
  @Override
  public void close() {
    coming.exceptionally(unwanted -> Optional.empty()).join();
  }
}
