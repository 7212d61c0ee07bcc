package io.penstock.target;

import io.penstock.UsageException;
import io.penstock.descriptor.Node;
import io.penstock.descriptor.Option;
import io.penstock.descriptor.Secret;
import io.penstock.descriptor.Settings;
import java.util.List;
import java.util.stream.Stream;

/** The keys of a target whose shards pass through S3. */
public final class S3Folder {
  public static final Option<String> BUCKET =
      Option.of(
          "bucket",
          S3Folder::bucket,
          "It is the folder that shards pass through, such as s3://BUCKET/FOLDER.");
  public static final Option<String> REGION =
      Option.of("region", Node::text, "The bucket's region, if it is not the warehouse's.");
  static final Option<String> ENDPOINT =
      Option.of("endpoint", Node::text, "The URL of S3, for a private endpoint.");
  static final Option<Secret> ACCESS_KEY =
      Option.of(
          "access_key",
          Node::secret,
          "The key that writes to `bucket`, if not AWS's own settings.");
  static final Option<Secret> SECRET_KEY = Option.of("secret_key", Node::secret, "Its secret.");

  private S3Folder() {}

  /** A target's own keys, then these. */
  public static List<Option<?>> after(List<Option<?>> own, boolean isRequired) {
    return Stream.concat(
            own.stream(),
            Stream.<Option<?>>of(
                isRequired ? BUCKET.required() : BUCKET, REGION, ENDPOINT, ACCESS_KEY, SECRET_KEY))
        .toList();
  }

  public static void check(Settings settings) {
    if (settings.has(ACCESS_KEY) != settings.has(SECRET_KEY)) {
      throw new UsageException(
          "The target has only one of `access_key` and `secret_key`. Give both, or neither to use AWS's own settings.");
    }
  }

  private static String bucket(Node node) {
    if (!node.text().matches("s3://[a-z0-9.-]+(/.*)?")) {
      throw node.error("`bucket` is not a folder on S3. Write it like s3://BUCKET/FOLDER.");
    }
    return node.text().replaceFirst("/*$", "/");
  }
}
