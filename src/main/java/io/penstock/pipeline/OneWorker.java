package io.penstock.pipeline;

import io.penstock.pipeline.plan.Planned;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The graph's steps from Extract to Review, for a caller that runs them itself. */
final class OneWorker {
  private OneWorker() {}

  static List<News> read(Execution execution, List<Planned> planned) {
    List<News> news = new ArrayList<>();
    List<Planned> again = Reviewer.review(execution, extract(execution, planned), news::add);
    news.addAll(extract(execution, again));
    return news;
  }

  private static List<News> extract(Execution execution, List<Planned> streams) {
    List<News> news = new ArrayList<>();
    List<Lane> lanes = LoadStreams.lanes(execution, streams, stream -> "", news::add);
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      lanes.stream()
          .map(
              lane ->
                  CompletableFuture.supplyAsync(() -> LaneReader.read(execution, lane), threads))
          .toList()
          .forEach(read -> news.addAll(read.join()));
      return news;
    } finally {
      threads.shutdown();
    }
  }
}
