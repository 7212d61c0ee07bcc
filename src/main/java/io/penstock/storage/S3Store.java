package io.penstock.storage;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import io.penstock.descriptor.settings.Settings;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A folder in an S3 bucket. An object's ETag is its version. */
public final class S3Store implements ObjectStore {
  private final String bucket;
  private final String folder;
  private final StoreLogin login;
  private final S3Client client;

  /** A null timeout keeps the SDK's default. */
  public S3Store(StoreUrl url, Settings settings, @Nullable Duration timeout) {
    this(url, StoreLogin.of(settings), timeout);
  }

  S3Store(StoreUrl url, StoreLogin login, @Nullable Duration timeout) {
    bucket = url.authority();
    folder = url.folder();
    UrlConnectionHttpClient.Builder http = UrlConnectionHttpClient.builder();
    if (timeout != null) {
      http.socketTimeout(timeout).connectionTimeout(timeout);
    }
    // With an initial region, the SDK skips the metadata server and finds the bucket's own.
    String fallback = requireNonNullElse(System.getenv("AWS_REGION"), "us-east-1");
    String endpoint =
        login.endpoint() != null ? login.endpoint() : System.getenv("AWS_ENDPOINT_URL");
    S3ClientBuilder builder =
        S3Client.builder()
            .httpClientBuilder(http)
            .region(Region.of(requireNonNullElse(login.region(), fallback)))
            .crossRegionAccessEnabled(endpoint == null)
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED);
    if (endpoint != null) {
      builder.endpointOverride(URI.create(endpoint)).forcePathStyle(true);
    }
    if (login.accessKey() != null) {
      builder.credentialsProvider(
          StaticCredentialsProvider.create(
              login.sessionToken() == null
                  ? AwsBasicCredentials.create(login.accessKey(), login.secretKey())
                  : AwsSessionCredentials.create(
                      login.accessKey(), login.secretKey(), login.sessionToken())));
    }
    this.login = login;
    client = builder.build();
  }

  @Override
  public List<StoredFile> list(NameFilter filter) throws IOException {
    try {
      return client
          .listObjectsV2Paginator(
              request -> request.bucket(bucket).prefix(folder + filter.prefix()))
          .contents()
          .stream()
          .filter(object -> !object.key().endsWith("/"))
          .map(this::file)
          .filter(file -> filter.matches(file.name()))
          .toList();
    } catch (SdkException e) {
      throw failure(e);
    }
  }

  @Override
  public Optional<StoredFile> stat(String name) throws IOException {
    try {
      var head = client.headObject(request -> request.bucket(bucket).key(folder + name));
      String encoding = head.contentEncoding();
      return Optional.of(
          file(name, head.contentLength(), head.lastModified(), head.eTag(), encoding));
    } catch (SdkException e) {
      if (status(e) == HttpURLConnection.HTTP_NOT_FOUND) {
        return Optional.empty();
      }
      throw failure(e);
    }
  }

  private StoredFile file(S3Object object) {
    String name = object.key().substring(folder.length());
    return file(name, object.size(), object.lastModified(), object.eTag(), null);
  }

  private static StoredFile file(
      String name, long size, Instant time, String tag, @Nullable String encoding) {
    // Some servers quote the ETag in some responses but not in others.
    String version = tag.replace("\"", "");
    StoredFile.Access access = StoredFile.Access.of(encoding, true);
    return new StoredFile(name, size, StoredFile.micros(time), version, version, access);
  }

  @Override
  public InputStream open(StoredFile file, long offset) throws IOException {
    GetObjectRequest request =
        GetObjectRequest.builder()
            .bucket(bucket)
            .key(folder + file.name())
            .ifMatch('"' + file.version() + '"')
            .range(offset == 0 ? null : "bytes=" + offset + "-")
            .build();
    try {
      ResponseInputStream<GetObjectResponse> body = client.getObject(request);
      return new FilterInputStream(body) {
        /** A normal close would first download the rest of the object. */
        @Override
        public void close() {
          body.abort();
        }
      };
    } catch (SdkException e) {
      if (status(e) == HttpURLConnection.HTTP_NOT_FOUND
          || status(e) == HttpURLConnection.HTTP_PRECON_FAILED) {
        throw StoredFile.changed(file.name());
      }
      throw failure(e);
    }
  }

  @Override
  public void put(String name, long size, IOSupplier<InputStream> content) throws IOException {
    ContentStreamProvider provider =
        ContentStreamProvider.fromInputStreamSupplier(content.asSupplier());
    RequestBody body = RequestBody.fromContentProvider(provider, size, "application/octet-stream");
    try {
      client.putObject(request -> request.bucket(bucket).key(folder + name), body);
    } catch (SdkException e) {
      throw failure(e);
    }
  }

  @Override
  public boolean putIf(String name, byte[] content, String version) throws IOException {
    try {
      client.putObject(
          request ->
              request
                  .bucket(bucket)
                  .key(folder + name)
                  .ifNoneMatch(version.isEmpty() ? "*" : null)
                  .ifMatch(version.isEmpty() ? null : '"' + version + '"'),
          RequestBody.fromBytes(content));
      return true;
    } catch (SdkException e) {
      if (status(e) == HttpURLConnection.HTTP_PRECON_FAILED
          || status(e) == HttpURLConnection.HTTP_CONFLICT) {
        return false;
      }
      throw failure(e);
    }
  }

  @Override
  public boolean copyFrom(FileStore source, String name, String newName) throws IOException {
    if (!(source instanceof S3Store other)
        || !Objects.equals(other.login.endpoint(), login.endpoint())) {
      return false;
    }
    try {
      client.copyObject(
          request ->
              request
                  .sourceBucket(other.bucket)
                  .sourceKey(other.folder + name)
                  .destinationBucket(bucket)
                  .destinationKey(folder + newName));
      return true;
    } catch (SdkException e) {
      // This login may have no right to read the other folder.
      if (status(e) == HttpURLConnection.HTTP_FORBIDDEN) {
        return false;
      }
      throw failure(e);
    }
  }

  @Override
  public void delete(Collection<String> names) throws IOException {
    try {
      names.forEach(
          name -> client.deleteObject(request -> request.bucket(bucket).key(folder + name)));
    } catch (SdkException e) {
      throw failure(e);
    }
  }

  private static int status(SdkException failure) {
    return failure instanceof S3Exception refusal ? refusal.statusCode() : 0;
  }

  private static IOException failure(SdkException cause) {
    if (status(cause) >= HttpURLConnection.HTTP_INTERNAL_ERROR
        || Throwables.getRootCause(cause) instanceof IOException) {
      return new IOException(cause.getMessage(), cause);
    }
    return new RefusedException(
        String.valueOf(cause.getMessage()),
        "Check the bucket's name, `region` and the credentials.",
        cause);
  }

  @Override
  public void close() {
    client.close();
  }
}
