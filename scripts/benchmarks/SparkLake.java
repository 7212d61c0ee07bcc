import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Loads a table of PostgreSQL into a lake with Spark, or reads it back. Arguments: the action
 * ({@code parquet}, {@code iceberg}, {@code merge} or {@code sql}), the lake's folder, and then the
 * JDBC URL and the table, or else a query.
 */
public final class SparkLake {
  private static final String TABLE = "lake.default.lineitem";

  private SparkLake() {}

  public static void main(String[] arguments) throws Exception {
    SparkSession spark =
        SparkSession.builder()
            .master("local[*]")
            .config("spark.ui.enabled", false)
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.sql.shuffle.partitions", 8)
            .config(
                "spark.sql.extensions",
                "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
            .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
            .config("spark.sql.catalog.lake.type", "hadoop")
            .config("spark.sql.catalog.lake.warehouse", arguments[1])
            .getOrCreate();
    switch (arguments[0]) {
      case "parquet" -> read(spark, arguments).write().parquet(arguments[1] + "/lineitem");
      // As Penstock does: Snappy, and deletes that rewrite no file.
      case "iceberg" ->
          read(spark, arguments)
              .writeTo(TABLE)
              .tableProperty("write.parquet.compression-codec", "snappy")
              .tableProperty("write.merge.mode", "merge-on-read")
              .create();
      case "merge" -> {
        Object position = spark.sql("SELECT MAX(version) FROM " + TABLE).first().get(0);
        read(spark, arguments).where("version > " + position).createTempView("changes");
        spark.sql(
            "MERGE INTO "
                + TABLE
                + " t USING changes s ON t.l_orderkey = s.l_orderkey AND t.l_linenumber = s.l_linenumber"
                + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
      }
      default -> System.out.println(spark.sql(arguments[2]).first().mkString(" "));
    }
    spark.stop();
  }

  private static Dataset<Row> read(SparkSession spark, String[] arguments) {
    return spark
        .read()
        .format("jdbc")
        .options(
            Map.of(
                "url",
                arguments[2],
                "driver",
                "org.postgresql.Driver",
                "dbtable",
                arguments[3],
                "fetchsize",
                "10000"))
        .options(
            arguments[0].equals("merge")
                ? Map.of()
                : Map.of(
                    "partitionColumn",
                    "l_orderkey",
                    "lowerBound",
                    "1",
                    "upperBound",
                    "6000000",
                    "numPartitions",
                    "8"))
        .load();
  }
}
