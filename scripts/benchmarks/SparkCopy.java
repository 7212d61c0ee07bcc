import java.util.Map;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Copies {@code lineitem} to Avro with Spark. Arguments: a JDBC URL or a CSV or JSON Lines file,
 * and the folder to write.
 */
public final class SparkCopy {
  /** Given, since inferring it would make Spark read each file twice. */
  private static final String SCHEMA =
      "l_orderkey bigint, l_partkey bigint, l_suppkey bigint, l_linenumber int, l_quantity decimal(15,2), l_extendedprice decimal(15,2),"
          + " l_discount decimal(15,2), l_tax decimal(15,2), l_returnflag string, l_linestatus string, l_shipdate date, l_commitdate date,"
          + " l_receiptdate date, l_shipinstruct string, l_shipmode string, l_comment string";

  private SparkCopy() {}

  public static void main(String[] arguments) {
    SparkSession spark =
        SparkSession.builder()
            .master("local[*]")
            .config("spark.ui.enabled", false)
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .getOrCreate();
    DataFrameWriter<Row> rows = read(spark.read(), arguments[0]).write();
    if (arguments[1].startsWith("jdbc:")) {
      rows.format("jdbc")
          .option("url", arguments[1])
          .option("driver", "org.postgresql.Driver")
          .option("dbtable", "copies.lineitem")
          .option("batchsize", 10_000)
          .save();
    } else {
      rows.format("avro").option("compression", "snappy").save(arguments[1]);
    }
    spark.stop();
  }

  private static Dataset<Row> read(DataFrameReader reader, String source) {
    if (!source.startsWith("jdbc:")) {
      return reader
          .schema(SCHEMA)
          .option("header", true)
          .format(source.endsWith(".csv") ? "csv" : "json")
          .load(source);
    }
    String driver =
        source.startsWith("jdbc:postgresql:") ? "org.postgresql.Driver" : "org.mariadb.jdbc.Driver";
    return reader
        .format("jdbc")
        .options(
            Map.of(
                "url",
                source,
                "driver",
                driver,
                "dbtable",
                "lineitem",
                "fetchsize",
                "10000",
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
