package io.penstock.connector.iceberg;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import io.penstock.google.LoopbackApi;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTCatalogProperties;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.requests.CreateNamespaceRequest;
import org.apache.iceberg.rest.requests.CreateTableRequest;
import org.apache.iceberg.rest.requests.UpdateTableRequest;

/** A REST catalog: Iceberg's own request handlers, over a JDBC catalog in a folder. */
final class RestCatalogServer extends LoopbackApi {
  private static final ObjectMapper MAPPER =
      new ObjectMapper()
          .setVisibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
          .setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);

  static {
    RESTSerializers.registerAll(MAPPER);
  }

  private final JdbcCatalog catalog = new JdbcCatalog();

  RestCatalogServer(Path folder) {
    catalog.initialize(
        "rest",
        Map.of(
            "uri",
            "jdbc:sqlite:" + folder.resolve("rest.db"),
            "clients",
            "1",
            "warehouse",
            folder.resolve("rest").toString(),
            "io-impl",
            StoreFileIo.class.getName()));
  }

  @Override
  protected Reply serve(Request request) {
    try {
      Object body = route(request, request.path().subList(1, request.path().size()));
      return body == null ? Reply.empty(204) : json(200, body);
    } catch (NoSuchTableException | NoSuchNamespaceException e) {
      return error(404, e);
    } catch (CommitFailedException | AlreadyExistsException e) {
      return error(409, e);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Object route(Request request, List<String> path) throws IOException {
    boolean posts = request.method().equals("POST");
    if (path.size() == 1) {
      return posts
          ? CatalogHandlers.createNamespace(
              catalog, MAPPER.readValue(request.body(), CreateNamespaceRequest.class))
          : Map.of("defaults", Map.of(), "overrides", Map.of());
    }
    Namespace namespace = Namespace.of(path.get(1));
    if (path.size() == 2) {
      return CatalogHandlers.loadNamespace(catalog, namespace);
    }
    if (path.size() == 3) {
      return posts
          ? CatalogHandlers.stageTableCreate(
              catalog, namespace, MAPPER.readValue(request.body(), CreateTableRequest.class))
          : CatalogHandlers.listTables(catalog, namespace);
    }
    TableIdentifier table = TableIdentifier.of(namespace, path.get(3));
    if (request.method().equals("DELETE")) {
      CatalogHandlers.dropTable(catalog, table);
      return null;
    }
    return posts
        ? CatalogHandlers.updateTable(
            catalog, table, MAPPER.readValue(request.body(), UpdateTableRequest.class))
        : CatalogHandlers.loadTable(catalog, table, RESTCatalogProperties.SnapshotMode.ALL);
  }

  private static Reply error(int status, RuntimeException cause) {
    return json(
        status,
        Map.of(
            "error",
            Map.of(
                "code",
                status,
                "type",
                cause.getClass().getSimpleName(),
                "message",
                cause.getMessage())));
  }

  private static Reply json(int status, Object body) {
    try {
      return new Reply(
          status, Map.of("Content-Type", "application/json"), MAPPER.writeValueAsBytes(body));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
