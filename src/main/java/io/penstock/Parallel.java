package io.penstock;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Runs the numbered parts of a task at the same time. */
public final class Parallel {
  /** One part of a task. */
  public interface Part<T, E extends Exception> {
    T run(int number) throws E;
  }

  private Parallel() {}

  /**
   * Returns the results in order, once every part has ended. If parts failed, it throws the failure
   * of the first, as that part threw it.
   */
  public static <T, E extends Exception> List<T> run(int parts, Class<E> checked, Part<T, E> part)
      throws E {
    if (parts == 1) {
      return List.of(part.run(0));
    }
    List<Callable<T>> tasks =
        IntStream.range(0, parts).<Callable<T>>mapToObj(number -> () -> part.run(number)).toList();
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      List<T> results = new ArrayList<>();
      for (Future<T> result : threads.invokeAll(tasks)) {
        results.add(result.get());
      }
      return results;
    } catch (ExecutionException e) {
      Throwable cause = requireNonNull(e.getCause());
      Throwables.throwIfInstanceOf(cause, checked);
      Throwables.throwIfUnchecked(cause);
      throw new IllegalStateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PenstockException("the run was stopped. Run again to resume.", e);
    } finally {
      threads.shutdownNow();
    }
  }
}
