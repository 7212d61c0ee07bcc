package io.penstock.storage;

import com.google.common.collect.ImmutableList;
import io.penstock.amazon.S3Keys;
import io.penstock.descriptor.settings.DescriptorNode;
import io.penstock.descriptor.settings.Option;
import io.penstock.descriptor.settings.Secret;
import io.penstock.descriptor.settings.Settings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How to log in to S3 or Azure. What is null comes from the environment. */
public record StoreLogin(
    @Nullable String endpoint,
    @Nullable String region,
    @Nullable String accessKey,
    @Nullable String secretKey,
    @Nullable String sessionToken,
    @Nullable String connectionString) {
  public static final StoreLogin FROM_ENVIRONMENT =
      new StoreLogin(null, null, null, null, null, null);

  static final Option<Secret> CONNECTION_STRING =
      Option.of(
          "connection_string",
          DescriptorNode::secret,
          "The connection string of an Azure storage account. Without it, AZURE_STORAGE_CONNECTION_STRING is used.");

  public static final List<Option<?>> OPTIONS =
      ImmutableList.<Option<?>>builder().addAll(S3Keys.ALL).add(CONNECTION_STRING).build();

  public static StoreLogin of(Settings settings) {
    S3Keys.check(settings);
    return new StoreLogin(
        settings.find(S3Keys.ENDPOINT).orElse(null),
        settings.find(S3Keys.REGION).orElse(null),
        settings.find(S3Keys.ACCESS_KEY).map(Secret::reveal).orElse(null),
        settings.find(S3Keys.SECRET_KEY).map(Secret::reveal).orElse(null),
        null,
        settings.find(CONNECTION_STRING).map(Secret::reveal).orElse(null));
  }

  @Override
  public String toString() {
    return "a login";
  }
}
