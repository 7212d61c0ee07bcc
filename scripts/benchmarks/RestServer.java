import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * An API on a free loopback port, which it prints. It ends with its standard input. /orders makes
 * up orders, by total, offset, limit and delay, in milliseconds. /lines/NAME pages through the file
 * NAME.jsonl, by offset and limit. /orders also pages by the id in `after`, and refuses the second
 * half of them while the file api.down exists. /hook accepts anything.
 */
public class RestServer {
  /** For each file, where its lines start, and then its length. */
  private static final Map<String, long[]> STARTS = new ConcurrentHashMap<>();

  public static void main(String[] arguments) throws IOException {
    // Otherwise each reply waits 40 ms for the acknowledgement of its headers.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/orders", RestServer::orders);
    server.createContext("/lines/", RestServer::lines);
    server.createContext("/hook", exchange -> answer(exchange, 204));
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
    System.out.println(server.getAddress().getPort());
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }

  private static Map<String, Long> parameters(HttpExchange exchange) {
    Map<String, Long> asked = new HashMap<>();
    for (String pair : exchange.getRequestURI().getQuery().split("&")) {
      asked.put(pair.split("=")[0], Long.valueOf(pair.split("=")[1]));
    }
    return asked;
  }

  private static void answer(HttpExchange exchange, int status) throws IOException {
    exchange.sendResponseHeaders(status, -1);
    exchange.close();
  }

  private static void lines(HttpExchange exchange) throws IOException {
    Map<String, Long> asked = parameters(exchange);
    String name = Path.of(exchange.getRequestURI().getPath()).getFileName() + ".jsonl";
    long[] starts = STARTS.computeIfAbsent(name, RestServer::starts);
    int total = starts.length - 1;
    int first = (int) Math.min(total, asked.getOrDefault("offset", 0L));
    int end = (int) Math.min(total, first + asked.get("limit"));
    byte[] page = new byte[(int) (starts[end] - starts[first])];
    try (RandomAccessFile file = new RandomAccessFile(name, "r")) {
      file.seek(starts[first]);
      file.readFully(page);
    }
    for (int line = first + 1; line < end; line++) {
      page[(int) (starts[line] - starts[first]) - 1] = ',';
    }
    byte[] opening = ("{\"total\":" + total + ",\"data\":[").getBytes(StandardCharsets.UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(200, opening.length + page.length + 2);
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(opening);
      out.write(page);
      out.write(new byte[] {']', '}'});
    }
  }

  private static long[] starts(String name) {
    try (Stream<String> lines = Files.lines(Path.of(name), StandardCharsets.ISO_8859_1)) {
      long[] starts =
          LongStream.concat(LongStream.of(0), lines.mapToLong(line -> line.length() + 1)).toArray();
      Arrays.parallelPrefix(starts, Long::sum);
      return starts;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void orders(HttpExchange exchange) throws IOException {
    Map<String, Long> asked = parameters(exchange);
    long total = asked.get("total");
    long first = asked.getOrDefault("offset", asked.getOrDefault("after", -1L) + 1);
    if (first >= total / 2 && Files.exists(Path.of("api.down"))) {
      answer(exchange, 403);
      return;
    }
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
