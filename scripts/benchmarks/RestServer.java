import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/**
 * An API of made-up orders on a free loopback port, which it prints. It ends with its standard
 * input. The parameters are total, offset, limit and delay, in milliseconds.
 */
public class RestServer {
  public static void main(String[] arguments) throws IOException {
    // Otherwise each reply waits 40 ms for the acknowledgement of its headers.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/orders", RestServer::orders);
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
    System.out.println(server.getAddress().getPort());
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }

  private static void orders(HttpExchange exchange) throws IOException {
    Map<String, Long> asked = new HashMap<>();
    for (String pair : exchange.getRequestURI().getQuery().split("&")) {
      asked.put(pair.split("=")[0], Long.valueOf(pair.split("=")[1]));
    }
    long total = asked.get("total");
    long first = asked.getOrDefault("offset", 0L);
    long end = Math.min(total, first + asked.getOrDefault("limit", total));
    LockSupport.parkNanos(asked.getOrDefault("delay", 0L) * 1_000_000);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(200, 0);
    try (Writer out =
        new BufferedWriter(
            new OutputStreamWriter(exchange.getResponseBody(), StandardCharsets.UTF_8), 1 << 16)) {
      out.write("{\"data\":[");
      for (long id = first; id < end; id++) {
        out.write(id == first ? order(id) : "," + order(id));
      }
      out.write("],\"total\":" + total + "}");
    }
  }

  /** About 250 bytes. */
  private static String order(long id) {
    return "{\"id\":"
        + id
        + ",\"price\":"
        + id % 1000
        + ".25,\"updated_at\":\"2024-03-"
        + (10 + id % 20)
        + "T10:15:30Z\",\"paid\":"
        + (id % 2 == 0)
        + ",\"customer\":{\"id\":"
        + id % 9973
        + ",\"city\":\"Lisbon\"},\"reference\":\""
        + Long.toHexString(id * 0x9E3779B97F4A7C15L)
        + "\",\"comment\":\"Leave it with the neighbour on the second floor if nobody answers the"
        + " door by noon.\"}";
  }
}
