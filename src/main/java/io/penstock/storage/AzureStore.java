package io.penstock.storage;

import com.azure.core.http.HttpClient;
import com.azure.core.http.jdk.httpclient.JdkHttpClientBuilder;
import com.azure.core.util.BinaryData;
import com.azure.core.util.Context;
import com.azure.core.util.polling.LongRunningOperationStatus;
import com.azure.storage.blob.BlobClient;
import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.BlobServiceClient;
import com.azure.storage.blob.BlobServiceClientBuilder;
import com.azure.storage.blob.models.BlobErrorCode;
import com.azure.storage.blob.models.BlobItem;
import com.azure.storage.blob.models.BlobItemProperties;
import com.azure.storage.blob.models.BlobListDetails;
import com.azure.storage.blob.models.BlobProperties;
import com.azure.storage.blob.models.BlobRange;
import com.azure.storage.blob.models.BlobRequestConditions;
import com.azure.storage.blob.models.BlobStorageException;
import com.azure.storage.blob.models.ListBlobsOptions;
import com.azure.storage.blob.options.BlobInputStreamOptions;
import com.azure.storage.blob.options.BlockBlobSimpleUploadOptions;
import com.google.common.base.Throwables;
import io.penstock.PenstockException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A folder in a container of Azure Blob Storage. A blob's ETag is its version. It logs in only with
 * a connection string, so it never asks a metadata address.
 */
final class AzureStore implements ObjectStore {
  private static final HttpClient HTTP = new JdkHttpClientBuilder().build();
  private static final String VARIABLE = "AZURE_STORAGE_CONNECTION_STRING";

  private final BlobContainerClient container;
  private final String folder;

  /**
   * Takes {@code az://CONTAINER/FOLDER}, {@code azfs://ACCOUNT/CONTAINER/FOLDER} or {@code
   * abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/FOLDER}.
   */
  AzureStore(StoreUrl url, StoreLogin login) {
    boolean startsWithAccount = url.scheme().equals("azfs");
    String name =
        startsWithAccount
            ? StringUtils.substringBefore(url.folder(), "/")
            : StringUtils.substringBefore(url.authority(), "@");
    String account =
        startsWithAccount
            ? url.authority()
            : StringUtils.substringBefore(StringUtils.substringAfter(url.authority(), "@"), ".");
    folder = startsWithAccount ? StringUtils.substringAfter(url.folder(), "/") : url.folder();
    BlobServiceClient service = connect(login);
    if (!account.isEmpty() && !account.equals(service.getAccountName())) {
      throw new PenstockException(
          "the URL names the storage account %s, but the connection string is for %s. Correct one of them."
              .formatted(account, service.getAccountName()));
    }
    container = service.getBlobContainerClient(name);
  }

  private static BlobServiceClient connect(StoreLogin login) {
    String text =
        login.connectionString() != null ? login.connectionString() : System.getenv(VARIABLE);
    if (text == null) {
      throw new PenstockException(
          "Azure Blob Storage needs a connection string. Set %s, or `connection_string` of the source or the target."
              .formatted(VARIABLE));
    }
    try {
      return new BlobServiceClientBuilder().httpClient(HTTP).connectionString(text).buildClient();
    } catch (RuntimeException e) {
      // The library's message may quote the key.
      throw new PenstockException(
          "the connection string for Azure is not valid. It needs AccountName and AccountKey, or BlobEndpoint and SharedAccessSignature.");
    }
  }

  private BlobClient blob(String name) {
    return container.getBlobClient(folder + name);
  }

  @Override
  public List<StoredFile> list(NameFilter filter) throws IOException {
    ListBlobsOptions options =
        new ListBlobsOptions()
            .setPrefix(folder + filter.prefix())
            .setDetails(new BlobListDetails().setRetrieveMetadata(true));
    try {
      return container.listBlobs(options, null).stream()
          .filter(item -> !item.getName().endsWith("/") && !isFolder(item.getMetadata()))
          .map(this::file)
          .filter(file -> filter.matches(file.name()))
          .toList();
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  /** An account with a hierarchical namespace lists its folders as empty blobs. */
  private static boolean isFolder(@Nullable Map<String, String> metadata) {
    return metadata != null && "true".equals(metadata.get("hdi_isfolder"));
  }

  private StoredFile file(BlobItem item) {
    BlobItemProperties blob = item.getProperties();
    return file(
        item.getName().substring(folder.length()),
        blob.getContentLength(),
        blob.getLastModified(),
        blob.getETag(),
        blob.getContentMd5(),
        blob.getContentEncoding());
  }

  private static StoredFile file(
      String name,
      long size,
      OffsetDateTime time,
      String tag,
      byte @Nullable [] md5,
      @Nullable String encoding) {
    return new StoredFile(
        name,
        size,
        StoredFile.micros(time.toInstant()),
        tag.replace("\"", ""),
        md5 == null || md5.length == 0 ? null : Base64.getEncoder().encodeToString(md5),
        StoredFile.Access.of(encoding, true));
  }

  @Override
  public Optional<StoredFile> stat(String name) throws IOException {
    try {
      BlobProperties blob = blob(name).getProperties();
      return isFolder(blob.getMetadata())
          ? Optional.empty()
          : Optional.of(
              file(
                  name,
                  blob.getBlobSize(),
                  blob.getLastModified(),
                  blob.getETag(),
                  blob.getContentMd5(),
                  blob.getContentEncoding()));
    } catch (RuntimeException e) {
      if (status(e) == HttpURLConnection.HTTP_NOT_FOUND) {
        return Optional.empty();
      }
      throw failure(e);
    }
  }

  @Override
  public InputStream open(StoredFile file, long offset) throws IOException {
    if (offset >= file.size()) {
      return InputStream.nullInputStream();
    }
    BlobInputStreamOptions options =
        new BlobInputStreamOptions()
            .setRange(new BlobRange(offset))
            .setRequestConditions(hasVersion(file.version()));
    try {
      return new FilterInputStream(blob(file.name()).openInputStream(options)) {
        @Override
        public int read() throws IOException {
          byte[] one = new byte[1];
          return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        /** The library reports a failed transfer with an unchecked exception. */
        @Override
        public int read(byte[] buffer, int from, int length) throws IOException {
          try {
            return in.read(buffer, from, length);
          } catch (RuntimeException e) {
            throw readFailure(file, e);
          }
        }
      };
    } catch (RuntimeException e) {
      throw readFailure(file, e);
    }
  }

  private static IOException readFailure(StoredFile file, RuntimeException cause) {
    if (status(cause) == HttpURLConnection.HTTP_NOT_FOUND
        || status(cause) == HttpURLConnection.HTTP_PRECON_FAILED) {
      throw StoredFile.changed(file.name());
    }
    return failure(cause);
  }

  private static BlobRequestConditions hasVersion(String version) {
    return version.isEmpty()
        ? new BlobRequestConditions().setIfNoneMatch("*")
        : new BlobRequestConditions().setIfMatch('"' + version + '"');
  }

  @Override
  public void put(String name, long size, IOSupplier<InputStream> content) throws IOException {
    try (InputStream in = content.get()) {
      blob(name).upload(in, size, true);
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  @Override
  public boolean putIf(String name, byte[] content, String version) throws IOException {
    BlockBlobSimpleUploadOptions options =
        new BlockBlobSimpleUploadOptions(BinaryData.fromBytes(content))
            .setRequestConditions(hasVersion(version));
    try {
      blob(name).getBlockBlobClient().uploadWithResponse(options, null, Context.NONE);
      return true;
    } catch (RuntimeException e) {
      if (status(e) == HttpURLConnection.HTTP_PRECON_FAILED
          || (e instanceof BlobStorageException refusal
              && BlobErrorCode.BLOB_ALREADY_EXISTS.equals(refusal.getErrorCode()))) {
        return false;
      }
      throw failure(e);
    }
  }

  @Override
  public boolean copyFrom(FileStore source, String name, String newName) throws IOException {
    if (!(source instanceof AzureStore other)
        || !other.container.getAccountUrl().equals(container.getAccountUrl())) {
      return false;
    }
    try {
      return blob(newName)
          .beginCopy(other.blob(name).getBlobUrl(), Duration.ofMillis(100))
          .waitForCompletion()
          .getStatus()
          .equals(LongRunningOperationStatus.SUCCESSFULLY_COMPLETED);
    } catch (RuntimeException e) {
      // A shared access signature does not extend to the source of a copy.
      if (status(e) != 0 && status(e) < HttpURLConnection.HTTP_INTERNAL_ERROR) {
        return false;
      }
      throw failure(e);
    }
  }

  @Override
  public void delete(Collection<String> names) throws IOException {
    try {
      names.forEach(name -> blob(name).deleteIfExists());
    } catch (RuntimeException e) {
      throw failure(e);
    }
  }

  private static int status(Throwable failure) {
    return Throwables.getCausalChain(failure).stream()
        .filter(BlobStorageException.class::isInstance)
        .mapToInt(refusal -> ((BlobStorageException) refusal).getStatusCode())
        .findFirst()
        .orElse(0);
  }

  /** The service's own message may quote a signature, so only its code is kept. */
  private static IOException failure(RuntimeException cause) {
    if (cause instanceof BlobStorageException refusal
        && refusal.getStatusCode() < HttpURLConnection.HTTP_INTERNAL_ERROR) {
      String message = "Azure answers " + refusal.getStatusCode() + " " + refusal.getErrorCode();
      return new RefusedException(
          message,
          "Check the container's name and the connection string.",
          new IOException(message));
    }
    return new IOException(cause.getMessage(), cause);
  }
}
