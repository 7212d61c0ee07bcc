package io.penstock.connector.lake;

import static org.assertj.core.api.Assertions.assertThat;

import com.azure.core.util.BinaryData;
import com.azure.storage.blob.BlobContainerClient;
import com.google.common.collect.Iterables;
import io.penstock.Digests;
import io.penstock.storage.Storage;
import io.penstock.storage.StoreLogin;
import io.penstock.testing.Azurite;
import io.penstock.testing.Launched;
import io.penstock.testing.ParquetGlob;
import io.penstock.testing.Postgres;
import io.penstock.testing.Project;
import io.penstock.testing.S3Server;
import io.penstock.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Lakes, sources and staging on S3 and Azure. */
class LakeBucketsTest {
  @TempDir Path folder;

  private static String newBucket(String scheme) {
    if (scheme.equals("az")) {
      return "az://" + Azurite.newContainer().getBlobContainerName();
    }
    String name = "b" + Digests.random(8);
    S3Server.CLIENT.createBucket(request -> request.bucket(name));
    return "s3://" + name;
  }

  private static StoreLogin login() {
    return new StoreLogin(
        S3Server.ENDPOINT, null, "test-id", "test-secret", null, Azurite.CONNECTION_STRING);
  }

  @ParameterizedTest
  @CsvSource({
    "s3, parquet, append",
    "s3, iceberg, merge",
    "az, parquet, append",
    "az, iceberg, merge"
  })
  void loadsErasesAndDrops(String scheme, String type, String mode) {
    TestDatabase source =
        Postgres.newDatabase()
            .execute(
                "CREATE TABLE t (id int PRIMARY KEY, n serial, day date)",
                "INSERT INTO t (id, day) SELECT i, date '2024-01-01' + i % 2 FROM generate_series(1, 20) i");
    String bucket = newBucket(scheme);
    Project project =
        new Project(folder)
            .with(
                "target: {type: %s, path: '%s/my lake', %s}"
                    .formatted(type, bucket, scheme.equals("az") ? Azurite.KEYS : S3Server.KEYS))
            .reading(source, "{from: t, cursor: n, partition_by: day, mode: " + mode + "}");
    project.load();
    source.execute(
        "INSERT INTO t (id) VALUES (21)",
        "UPDATE t SET n = DEFAULT WHERE id = 1 AND 'merge' = '" + mode + "'");
    project.load();
    assertThat(project.rows("SELECT id, n FROM t"))
        .containsExactlyInAnyOrderElementsOf(source.rows("SELECT id, n FROM t"));
    project.command("erase", "--select", "t", "--where", "id > 1", "--yes").succeeded();
    assertThat(project.rows("SELECT id FROM t")).containsExactly("1");
    project.command("drop", "--select", "t", "--yes").succeeded();
    assertThat(new Storage(bucket, login()).list("**"))
        .isNotEmpty()
        .noneMatch(file -> file.name().contains("/t/"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"s3", "az"})
  void theSecondOfTwoConditionalWritesFails(String scheme) {
    Storage storage = new Storage(newBucket(scheme), login());
    assertThat(storage.replace("a", "first", "")).isTrue();
    assertThat(storage.replace("a", "rival", "")).isFalse();
    String version = storage.version("a");
    assertThat(storage.replace("a", "second", version)).isTrue();
    assertThat(storage.replace("a", "rival", version)).isFalse();
    assertThat(storage.read("a")).contains("second");
  }

  @Test
  void readsOnlyNewBlobsAndForgetsThemWhenTheTableIsDropped() {
    BlobContainerClient container = Azurite.newContainer();
    container.getBlobClient("in/t/a 1.csv").upload(BinaryData.fromString("id\n1\n"));
    Project project =
        new Project(folder)
            .with("target: {type: iceberg, path: lake}")
            .reading(
                "type: files, url: 'azfs://devstoreaccount1/%s/in', %s"
                    .formatted(container.getBlobContainerName(), Azurite.KEYS),
                "{from: 't/*.csv', to: t, mode: append}");
    project.load();
    container.getBlobClient("in/t/b.csv").upload(BinaryData.fromString("id\n2\n"));
    assertThat(project.load().rowsRead()).isEqualTo(1);
    project.rows("DROP TABLE t");
    project.load();
    assertThat(project.rows("SELECT id FROM t")).containsExactlyInAnyOrder("1", "2");
    assertThat(project.rows("SELECT file_name FROM _penstock_files")).hasSize(2);
  }

  @Test
  void namesWhatIsWrongWithAnAzureLogin() {
    Project project = new Project(folder);
    project
        .reading("type: files, url: 'az://missing', " + Azurite.KEYS, "t.csv")
        .run()
        .failed("Cannot load t");
    project
        .reading("type: files, url: 'az://c', connection_string: nonsense", "t.csv")
        .run()
        .failed("connection string for Azure is not valid");
    project
        .reading(
            "type: files, url: 'abfss://c@other.dfs.core.windows.net', " + Azurite.KEYS, "t.csv")
        .run()
        .failed("storage account other");
  }

  @ParameterizedTest
  @ValueSource(strings = {"s3", "az"})
  void stagesInABucketWithTheEnvironmentsLogin(String scheme) throws IOException {
    String bucket = newBucket(scheme);
    Files.writeString(folder.resolve("t.csv"), "id\n1\n2\n");
    Project project =
        new Project(folder)
            .with(
                "target: {type: parquet, path: '%1$s/out'}\nstaging: '%1$s/staging'"
                    .formatted(bucket))
            .reading("type: files, url: .", "t.csv");
    Map<String, String> environment =
        Map.of(
            "AZURE_STORAGE_CONNECTION_STRING",
            Azurite.CONNECTION_STRING,
            "AWS_ENDPOINT_URL",
            S3Server.ENDPOINT,
            "AWS_ACCESS_KEY_ID",
            "test-id",
            "AWS_SECRET_ACCESS_KEY",
            "test-secret");
    assertThat(
            new Launched(folder, environment, "run", project.file().toString(), "--json")
                .finish().succeeded().stream().rowsInserted())
        .isEqualTo(2);
    Storage storage = new Storage(bucket, login());
    assertThat(storage.list("staging/**")).isEmpty();
    storage.copy(
        Iterables.getOnlyElement(storage.list("out/t/*")).name(),
        new Storage(folder.toString()),
        "copy/t.parquet");
    assertThat(ParquetGlob.rows(folder.resolve("copy"), "SELECT id FROM FILES"))
        .containsExactly("1", "2");
  }
}
