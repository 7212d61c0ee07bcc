# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# The lake targets beside Spark. BENCH_LAKES_SCALE (1) makes the table smaller or larger.

# Arguments: a name for the time, the target's type, and a stream.
lake_load() {
  fresh
  echo "{target: {type: $2, path: lake}, sources: {bench: {type: jdbc, url: \"$postgres_url\", streams: [$3]}}}" >run/bench.yaml
  timed "$1" penstock run run/bench.yaml
}

# Arguments: what stands after FROM in Spark, and the table of PostgreSQL that it must equal.
check_lake() {
  local in_spark=${sums/"l_shipdate - DATE '1970-01-01'"/unix_date(l_shipdate)}
  check "$(peer SparkLake sql "$work/run/lake" "SELECT $in_spark FROM $1" 2>"$work/log")" "$2"
}

# Changes one row in a hundred, all over the table.
change_lake_source() {
  in_postgres -c "UPDATE lake_changing SET l_extendedprice = l_extendedprice + 1, version = nextval('lake_changing_version_seq') WHERE l_partkey % 100 = 7" \
    -c "VACUUM (ANALYZE) lake_changing"
}

round_lakes() {
  local scale=${BENCH_LAKES_SCALE:-1} table=lineitem format from
  [ "$scale" = 1 ] || table=lineitem_${scale/./_}
  postgres_lineitem "$table" "$scale"
  peer SparkLake
  floor "$table" "floor"
  for format in Parquet Iceberg; do
    from=lake.default.lineitem
    [ $format = Iceberg ] || from="parquet.\`$work/run/lake/lineitem\`"
    lake_load "PostgreSQL to $format" "${format,}" "{from: $table, to: lineitem}"
    check_lake "$from" "$table"
    fresh
    timed "Spark to $format" peer SparkLake "${format,}" "$work/run/lake" "$postgres_url" "$table"
    check_lake "$from" "$table"
  done

  in_postgres -c "SET client_min_messages = warning" -c "DROP TABLE IF EXISTS lake_changing" \
    -c "CREATE TABLE lake_changing (LIKE $table, version bigserial)" -c "INSERT INTO lake_changing SELECT * FROM $table" \
    -c "ALTER TABLE lake_changing ADD $key" -c "CREATE INDEX ON lake_changing (version)" -c "VACUUM (FREEZE, ANALYZE) lake_changing"
  lake_load "the load before a merge" iceberg "{from: lake_changing, to: lineitem, cursor: version}"
  change_lake_source
  timed "a merge of 1%" penstock run run/bench.yaml
  check_lake lake.default.lineitem lake_changing
  fresh
  timed "Spark's load before a merge" peer SparkLake iceberg "$work/run/lake" "$postgres_url" lake_changing
  change_lake_source
  timed "Spark's MERGE INTO" peer SparkLake merge "$work/run/lake" "$postgres_url" lake_changing
  check_lake lake.default.lineitem lake_changing
}

report_lakes() {
  ratio "PostgreSQL to Parquet" "floor" "at most 2.4"
  ratio "PostgreSQL to Iceberg" "floor" "at most 2.4"
  ratio "Spark to Parquet" "PostgreSQL to Parquet" "at least 3"
  ratio "Spark to Iceberg" "PostgreSQL to Iceberg" "at least 3"
  ratio "Spark's MERGE INTO" "a merge of 1%" "at least 2"
}
