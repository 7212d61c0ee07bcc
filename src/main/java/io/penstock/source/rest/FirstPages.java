package io.penstock.source.rest;

import io.penstock.source.SharedResources;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The replies that planning looked at, so that no lane in this JVM asks for them again. */
final class FirstPages implements SharedResources.Resource {
  private static final int MAX_KEPT = 64;

  private final Map<String, Reply> kept = new ConcurrentHashMap<>();

  /** Replies that are left here for a lane. */
  Replies keeping(Replies api) {
    return request -> {
      Reply reply = kept.get(request.identity());
      if (reply != null) {
        return reply.lent();
      }
      reply = api.to(request);
      return kept.size() < MAX_KEPT && kept.putIfAbsent(request.identity(), reply) == null
          ? reply.lent()
          : reply;
    };
  }

  /** Replies that are taken from here once, so that a second try asks anew. */
  Replies taking(Replies api) {
    return request -> {
      Reply reply = kept.isEmpty() ? null : kept.remove(request.identity());
      return reply != null ? reply : api.to(request);
    };
  }

  @Override
  public void close() {
    kept.values().forEach(Reply::close);
    kept.clear();
  }
}
