package io.penstock.testing;

import static com.google.common.base.Preconditions.checkState;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Stands between the product and a database of the tests, to drop or stall connections and to count
 * them.
 */
public final class Relay implements AutoCloseable {
  private static final Pattern PORT = Pattern.compile("127\\.0\\.0\\.1:(\\d+)");

  private final TestDatabase database;
  private final ServerSocket server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final AtomicInteger open = new AtomicInteger();
  private final AtomicInteger made = new AtomicInteger();
  private final AtomicInteger mostOpen = new AtomicInteger();
  private final AtomicInteger faultsLeft = new AtomicInteger();
  private volatile long faultAfterBytes = Long.MAX_VALUE;
  private volatile boolean stalls;

  public Relay(TestDatabase database) throws IOException {
    this.database = database;
    server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    Matcher port = PORT.matcher(database.url());
    checkState(port.find());
    int upstream = Integer.parseInt(port.group(1));
    inBackground(
        () -> {
          while (!server.isClosed()) {
            relay(server.accept(), new Socket(InetAddress.getLoopbackAddress(), upstream));
          }
        });
  }

  /** The same database, by way of this relay. */
  public TestDatabase database() {
    return new TestDatabase(
        PORT.matcher(database.url()).replaceFirst("127.0.0.1:" + server.getLocalPort()),
        database.owner());
  }

  /**
   * Drops, or stalls, the next so many connections that carry more than so many bytes to the
   * product.
   */
  public void fault(int connections, long afterBytes, boolean stall) {
    faultsLeft.set(connections);
    faultAfterBytes = afterBytes;
    stalls = stall;
  }

  public int connections() {
    return made.get();
  }

  public int mostOpenConnections() {
    return mostOpen.get();
  }

  private void relay(Socket product, Socket upstream) throws IOException {
    sockets.addAll(List.of(product, upstream));
    made.incrementAndGet();
    product.setTcpNoDelay(true);
    upstream.setTcpNoDelay(true);
    mostOpen.accumulateAndGet(open.incrementAndGet(), Math::max);
    inBackground(
        () -> {
          try (product;
              upstream) {
            product.getInputStream().transferTo(upstream.getOutputStream());
          } finally {
            open.decrementAndGet();
          }
        });
    inBackground(
        () -> {
          byte[] buffer = new byte[8192];
          long carried = 0;
          for (int length;
              (length = upstream.getInputStream().read(buffer)) >= 0;
              carried += length) {
            if (carried > faultAfterBytes
                && faultsLeft.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
              if (stalls) {
                return;
              }
              break;
            }
            product.getOutputStream().write(buffer, 0, length);
          }
          product.close();
        });
  }

  private void inBackground(Faults.Action work) {
    threads.execute(
        () -> {
          try {
            work.run();
          } catch (Exception closed) {
            // Either side may hang up at any time, and the test judges what the product makes of
            // that.
          }
        });
  }

  @Override
  public void close() throws IOException {
    server.close();
    for (Socket socket : sockets) {
      socket.close();
    }
    threads.shutdown();
  }
}
