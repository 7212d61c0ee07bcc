package io.penstock.storage;

import static java.util.Objects.requireNonNullElse;

import com.google.api.client.http.ByteArrayContent;
import com.google.api.client.http.HttpResponse;
import com.google.api.services.storage.Storage;
import com.google.api.services.storage.model.Objects;
import com.google.api.services.storage.model.StorageObject;
import io.penstock.BeamOptions;
import io.penstock.amazon.S3Keys;
import io.penstock.descriptor.settings.Settings;
import io.penstock.google.GoogleApis;
import io.penstock.google.MissingPermissions;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.beam.sdk.extensions.gcp.options.GcsOptions;
import org.apache.beam.sdk.extensions.gcp.storage.GcsCreateOptions;
import org.apache.beam.sdk.extensions.gcp.util.Transport;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.util.MimeTypes;

/**
 * A folder in a Cloud Storage bucket. An object's generation is its version. Whole-file transfers,
 * renames and deletes are left to Beam, which resumes, retries and batches them.
 */
final class GcsStore extends BeamStore implements FileStore.Conditional {
  private static final String FIELDS =
      "name,size,generation,timeCreated,crc32c,md5Hash,contentEncoding";

  /** Each upload allocates its buffer at once, and Beam's 64 MB per lane would fill the heap. */
  private static final int UPLOAD_BUFFER_BYTES = 8 << 20;

  private static final List<String> USE_OBJECTS =
      List.of(
          "storage.objects.create",
          "storage.objects.get",
          "storage.objects.list",
          "storage.objects.delete");

  private final String bucket;
  private final String folder;
  private final Supplier<Storage> client;

  private GcsStore(StoreUrl url, Supplier<Storage> client) {
    super("gs://" + url.authority() + "/" + url.folder());
    bucket = url.authority();
    folder = url.folder();
    this.client = client;
  }

  /** Connects as a source's {@code endpoint} says, with the login of Beam's options. */
  static ReadableStore ofSource(StoreUrl url, Settings settings) {
    String endpoint = settings.find(S3Keys.ENDPOINT).orElse(Storage.DEFAULT_ROOT_URL);
    Storage client =
        new Storage.Builder(GoogleApis.TRANSPORT, GoogleApis.JSON, GoogleApis.requests(endpoint))
            .setRootUrl(endpoint)
            .setApplicationName(GoogleApis.APPLICATION)
            .build();
    return new GcsStore(url, () -> client);
  }

  /** Connects as Beam's pipeline options say. */
  static FileStore.Streaming ofPipeline(StoreUrl url) {
    return new GcsStore(
        url,
        () -> Transport.newStorageClient(BeamOptions.registered().as(GcsOptions.class)).build());
  }

  @Override
  public List<StoredFile> list(NameFilter filter) throws IOException {
    List<StoredFile> files = new ArrayList<>();
    String token = null;
    do {
      Storage.Objects.List request = client.get().objects().list(bucket);
      request.setPrefix(folder + filter.prefix()).setFields("nextPageToken,items(" + FIELDS + ")");
      Objects page;
      try {
        page = request.setPageToken(token).execute();
      } catch (IOException e) {
        throw failure(e);
      }
      requireNonNullElse(page.getItems(), List.<StorageObject>of()).stream()
          .map(this::file)
          .filter(file -> !file.name().endsWith("/") && filter.matches(file.name()))
          .forEach(files::add);
      token = page.getNextPageToken();
    } while (token != null);
    return files;
  }

  @Override
  public Optional<StoredFile> stat(String name) throws IOException {
    try {
      return Optional.of(
          file(client.get().objects().get(bucket, folder + name).setFields(FIELDS).execute()));
    } catch (IOException e) {
      if (GoogleApis.status(e) == HttpURLConnection.HTTP_NOT_FOUND) {
        return Optional.empty();
      }
      throw failure(e);
    }
  }

  /** Uses the creation time, which a change of metadata does not affect. */
  private StoredFile file(StorageObject object) {
    return new StoredFile(
        object.getName().substring(folder.length()),
        object.getSize().longValue(),
        object.getTimeCreated().getValue() * 1000,
        object.getGeneration().toString(),
        object.getMd5Hash() != null ? object.getMd5Hash() : object.getCrc32c(),
        StoredFile.Access.of(object.getContentEncoding(), true));
  }

  @Override
  public InputStream open(StoredFile file, long offset) throws IOException {
    Storage.Objects.Get request = client.get().objects().get(bucket, folder + file.name());
    request.setGeneration(Long.valueOf(file.version()));
    // In both cases the bytes arrive as stored, and so match the listed size.
    String encoding = file.access() == StoredFile.Access.GZIPPED ? "gzip" : "identity";
    String range = offset == 0 ? null : "bytes=" + offset + "-";
    request.getRequestHeaders().setAcceptEncoding(encoding).setRange(range);
    request.setReturnRawInputStream(true);
    try {
      HttpResponse reply = request.executeMedia();
      return new FilterInputStream(reply.getContent()) {
        @Override
        public void close() throws IOException {
          reply.disconnect();
        }
      };
    } catch (IOException e) {
      if (GoogleApis.status(e) == HttpURLConnection.HTTP_NOT_FOUND) {
        throw StoredFile.changed(file.name());
      }
      throw failure(e);
    }
  }

  @Override
  public OutputStream create(String name) throws IOException {
    GcsCreateOptions options =
        GcsCreateOptions.builder()
            .setMimeType(MimeTypes.BINARY)
            .setGcsUploadBufferSizeBytes(UPLOAD_BUFFER_BYTES)
            .build();
    return Channels.newOutputStream(FileSystems.create(resolve(name), options));
  }

  @Override
  public boolean putIf(String name, byte[] content, String version) throws IOException {
    long generation = version.isEmpty() ? 0 : Long.parseLong(version);
    StorageObject object = new StorageObject().setName(folder + name);
    ByteArrayContent media = new ByteArrayContent(MimeTypes.BINARY, content);
    Storage.Objects.Insert insert = client.get().objects().insert(bucket, object, media);
    try {
      insert.setIfGenerationMatch(generation).setDisableGZipContent(true).execute();
      return true;
    } catch (IOException e) {
      if (GoogleApis.status(e) == HttpURLConnection.HTTP_PRECON_FAILED) {
        return false;
      }
      throw e;
    }
  }

  @Override
  public boolean copyFrom(FileStore source, String name, String newName) throws IOException {
    if (source instanceof GcsStore other) {
      FileSystems.copy(List.of(other.resolve(name)), List.of(resolve(newName)));
    }
    return source instanceof GcsStore;
  }

  void checkObjectPermissions() throws IOException {
    checkPermissions(USE_OBJECTS, "storage.objectUser");
  }

  void checkBucketPermission() throws IOException {
    checkPermissions(List.of("storage.buckets.get"), "storage.bucketViewer");
  }

  private void checkPermissions(List<String> needed, String role) throws IOException {
    List<String> held =
        client.get().buckets().testIamPermissions(bucket, needed).execute().getPermissions();
    MissingPermissions missing = new MissingPermissions();
    missing.addUnlessHeld(needed, held, role, "gs://" + bucket);
    missing.failIfAny();
  }

  private static IOException failure(IOException cause) {
    String remedy =
        "Check the bucket's name, and that the account has the role Storage Object Viewer.";
    return GoogleApis.mayPass(cause)
        ? new IOException(GoogleApis.message(cause), cause)
        : new RefusedException(GoogleApis.message(cause), remedy, cause);
  }
}
