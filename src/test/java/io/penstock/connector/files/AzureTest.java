package io.penstock.connector.files;

import static org.assertj.core.api.Assertions.assertThat;

import com.azure.core.util.BinaryData;
import com.azure.storage.blob.BlobContainerClient;
import com.azure.storage.blob.models.BlobHttpHeaders;
import com.azure.storage.blob.sas.BlobContainerSasPermission;
import com.azure.storage.blob.sas.BlobServiceSasSignatureValues;
import io.penstock.testing.Azurite;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.junit.jupiter.api.Test;

/** Runs against Azurite, Microsoft's emulator. */
class AzureTest extends StoreContract {
  private final BlobContainerClient container = Azurite.newContainer();

  @Override
  String newFolder() {
    return keys(Azurite.KEYS);
  }

  private String keys(String login) {
    return "url: 'az://" + container.getBlobContainerName() + "/in', " + login;
  }

  @Override
  void put(String name, byte[] content) {
    container.getBlobClient("in/" + name).upload(BinaryData.fromBytes(content), true);
  }

  @Test
  void aBlobStoredWithAGzipEncodingIsReadOnceToItsEnd() throws Exception {
    put("a.csv", Drop.gzip(Drop.numbered(1000)));
    container
        .getBlobClient("in/a.csv")
        .setHttpHeaders(new BlobHttpHeaders().setContentEncoding("gzip"));
    assertThat(drop.stream("from: '*.csv', chunks: {count: 3}").rowsRead()).isEqualTo(1000);
  }

  @Test
  void aWrongKeyIsNamedAsTheCause() throws Exception {
    String wrong = Azurite.KEYS.replace("Eby8vdM0", "mistaken");
    assertThat(drop.source(keys(wrong)).stream("from: '*.csv'").failure())
        .contains("403", "connection string")
        .doesNotContain("mistaken");
  }

  @Test
  void logsInWithASharedAccessSignature() throws Exception {
    put("a.csv", "id\n1\n");
    String signature =
        container.generateSas(
            new BlobServiceSasSignatureValues(
                OffsetDateTime.now(ZoneOffset.UTC).plusHours(1),
                BlobContainerSasPermission.parse("rl")));
    String login =
        "connection_string: 'BlobEndpoint=%s;SharedAccessSignature=%s'"
            .formatted(container.getAccountUrl(), signature);
    assertThat(drop.source(keys(login)).stream("from: '*.csv'").rowsRead()).isEqualTo(1);
  }
}
