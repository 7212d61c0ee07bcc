# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# The cases of scripts/bench. A round runs each program once, so that all meet the same machine.

round_postgres() {
  postgres_lineitem lineitem 1
  floor lineitem "floor"
  first_load "PostgreSQL to Avro" avro "$postgres_url" lineitem
  check_avro lineitem
  first_load "PostgreSQL to DuckDB" duckdb "$postgres_url" lineitem
  check_duckdb lineitem lineitem
}

report_postgres() {
  ratio "PostgreSQL to Avro" "floor" "at most 2.0"
  ratio "PostgreSQL to DuckDB" "floor" "at most 3.6"
}

# JdbcIO on the DirectRunner holds every row in memory, so it gets a million.
round_peers() {
  postgres_copy million "SELECT * FROM lineitem LIMIT 1000000"
  peer_to_avro "Spark" SparkCopy "$postgres_url"
  check_avro lineitem
  first_load "PostgreSQL to Avro" avro "$postgres_url" lineitem
  check_avro lineitem
  peer_to_avro "JdbcIO to AvroIO" BeamCopy "$postgres_url" million
  check_avro million
  first_load "a million rows to Avro" avro "$postgres_url" million
  check_avro million
}

report_peers() {
  ratio "Spark" "PostgreSQL to Avro" "at least 2"
  ratio "JdbcIO to AvroIO" "a million rows to Avro" "at least 2"
}

round_scale() {
  postgres_lineitem lineitem5 5
  postgres_lineitem tenth 0.5
  floor lineitem5 "floor"
  first_load "scale 5 to Avro" avro "$postgres_url" lineitem5
  check_avro lineitem5
  first_load "scale 0.5 to Avro" avro "$postgres_url" tenth
  check_avro tenth
}

report_scale() {
  ratio "scale 5 to Avro" "floor" "at most 1.6"
  ratio "scale 5 to Avro" "scale 0.5 to Avro" "at most 11"
}

round_mariadb() {
  postgres_lineitem lineitem 1
  mariadb_lineitem
  # Spark has no dialect for the driver's own scheme.
  peer_to_avro "Spark" SparkCopy "${mariadb_url/mariadb/mysql}&permitMysqlScheme"
  check_avro lineitem
  first_load "MariaDB to Avro" avro "$mariadb_url" lineitem
  check_avro lineitem
}

report_mariadb() {
  ratio "Spark" "MariaDB to Avro" "at least 2"
}

plain_beam() {
  postgres_copy hundred "SELECT * FROM lineitem LIMIT 100"
  peer_to_avro "100 rows by plain Beam" BeamCopy "$postgres_url" hundred
  check_avro hundred
}

round_startup() {
  plain_beam
  first_load "100 rows to Avro" avro "$postgres_url" hundred
  check_avro hundred
  first_load "100 rows to DuckDB" duckdb "$postgres_url" hundred
  check_duckdb hundred hundred
}

report_startup() {
  ratio "100 rows to Avro" "100 rows by plain Beam" "at most 1"
  ratio "100 rows to DuckDB" "100 rows by plain Beam" "at most 1"
}

round_tables() {
  many_tables
  first_load "one small table" duckdb "$postgres_url" "$many.t1"
  timed "one small table again" penstock run run/bench.yaml
  check_many duckdb 1
  first_load "500 small tables" duckdb "$postgres_url" "$many.*"
  timed "500 small tables again" penstock run run/bench.yaml
  check_many duckdb 500
}

report_tables() {
  ratio "500 small tables" "one small table" "at most 6"
  ratio "500 small tables again" "one small table again" "at most 6"
}

# Release 0.1.0 took no fingerprints.
released() {
  PENSTOCK_JAVA_OPTS=-Xmx512m "$here/../../target/released/scripts/penstock" "$@"
}

round_idle() {
  "$here/../released-build"
  many_tables
  local program
  for program in released penstock; do
    fresh
    describe duckdb "$postgres_url" "{from: $many.*, cursor: l_orderkey}"
    $program run run/bench.yaml >log 2>&1
    timed "500 idle tables, $program" $program run run/bench.yaml
    check_many duckdb 500
  done
  first_load "first merge" duckdb "$postgres_url" "{from: $many.*, mode: merge, deletes: hard}"
  timed "500 idle tables with no cursor" penstock run run/bench.yaml
  check_many duckdb 500
}

report_idle() {
  ratio "500 idle tables, penstock" "500 idle tables, released" "at most 1.1"
  ratio "500 idle tables with no cursor" "500 idle tables, penstock"
}

# The ledger of one run is repeated for every hour of a year.
round_status() {
  many_tables
  first_load "500 small tables" duckdb "$postgres_url" "$many.*"
  local earlier="FROM _penstock_runs, range(1, 8760) AS hours(n)"
  penstock sql run/warehouse.duckdb "INSERT INTO _penstock_runs SELECT * EXCLUDE (n) REPLACE (run_id || n AS run_id, started_at - to_hours(n) AS started_at) $earlier" >log
  penstock sql run/warehouse.duckdb "INSERT INTO _penstock_loads SELECT * EXCLUDE (n) REPLACE (md5(load_id || n) AS load_id, run_id || n AS run_id,
    started_at - to_hours(n) AS started_at, finished_at - to_hours(n) AS finished_at) ${earlier/runs/loads}" >log
  timed "status after a year" penstock status run/bench.yaml
  [ "$(grep -c '^t[0-9]' log)" = 500 ]
}

report_status() {
  ratio "status after a year" "500 small tables" "about 3 s"
}

# Gives one row in a hundred, spread over the whole table, a new price and time. The cursor has no index.
change_rows() {
  in_postgres -c "UPDATE changing SET l_extendedprice = l_extendedprice + 1, updated_at = now() WHERE l_partkey % 100 = 0" -c "VACUUM changing" -c "CHECKPOINT"
}

delete_rows() {
  in_postgres -c "DELETE FROM changing WHERE ctid IN (SELECT ctid FROM changing TABLESAMPLE BERNOULLI (0.02))" -c "VACUUM changing"
}

round_incremental() {
  plain_beam
  postgres_copy changing "SELECT *, l_receiptdate + time '12:00+00' AS updated_at FROM lineitem"
  first_load "full load" duckdb "$postgres_url" "{from: changing, cursor: updated_at}"
  change_rows
  timed "merge of 1%" penstock run run/bench.yaml
  timed "nothing new" penstock run run/bench.yaml
  check_duckdb changing changing
  timed "verify" penstock verify run/bench.yaml
  change_rows
  delete_rows
  describe duckdb "$postgres_url" "{from: changing, cursor: updated_at, deletes: hard}"
  timed "merge of 1% with deletes" penstock run run/bench.yaml
  check_duckdb changing changing
  first_load "first history" duckdb "$postgres_url" "{from: changing, cursor: updated_at, mode: history}"
  change_rows
  timed "history of 1%" penstock run run/bench.yaml
  check_duckdb "changing WHERE _penstock_valid_to IS NULL" changing
}

report_incremental() {
  ratio "merge of 1%" "full load" "at most 0.5"
  ratio "nothing new" "100 rows by plain Beam" "at most 1"
  for name in "merge of 1% with deletes" "first history" "history of 1%" "verify"; do ratio "$name" "full load"; done
}

# A merge with no cursor.
round_rerun() {
  postgres_copy changing "SELECT *, l_receiptdate + time '12:00+00' AS updated_at FROM lineitem"
  floor lineitem "floor"
  first_load "first merge" duckdb "$postgres_url" "{from: changing, mode: merge, deletes: hard}"
  timed "nothing changed" penstock run run/bench.yaml
  change_rows
  delete_rows
  timed "1% changed, some deleted" penstock run run/bench.yaml
  check_duckdb changing changing
}

report_rerun() {
  ratio "nothing changed" "floor" "at most 1.0"
  ratio "1% changed, some deleted" "floor" "at most 1.5"
}

# Arguments: a name for the time, the target's type, and the file or pattern.
file_load() {
  first_load "$1" "$2" "$work" "{from: \"$3\", to: lineitem}"
}

round_files() {
  lineitem_file lineitem.jsonl "FORMAT json"
  for format in csv jsonl; do
    peer_to_avro "$format by Spark" SparkCopy "$work/lineitem.$format"
    check_avro lineitem
    file_load "$format to Avro" avro "lineitem.$format"
    check_avro lineitem
  done
  fresh
  timed "csv by DuckDB" peer DuckDbRun run/warehouse.duckdb "CREATE TABLE lineitem AS FROM '$work/lineitem.csv'"
  check_duckdb lineitem lineitem
  file_load "csv to DuckDB" duckdb lineitem.csv
  check_duckdb lineitem lineitem
}

report_files() {
  ratio "csv by Spark" "csv to Avro" "at least 3"
  ratio "jsonl by Spark" "jsonl to Avro" "at least 2"
  ratio "csv to DuckDB" "csv by DuckDB" "at most 2"
}

# The same rows in other containers, each against the plain file.
round_formats() {
  lineitem_file lineitem.parquet "FORMAT parquet"
  lineitem_file lineitem.csv.gz "FORMAT csv, COMPRESSION gzip"
  if [ ! -d small ]; then
    mkdir small
    tail -n +2 lineitem.csv | split -l 601 -a 4 -d --filter="{ head -n 1 lineitem.csv && cat; } >\$FILE.csv" - small/
  fi
  for file in lineitem.csv lineitem.parquet lineitem.csv.gz "small/*.csv"; do
    file_load "$file" avro "$file"
    check_avro lineitem
  done
}

report_formats() {
  for file in lineitem.parquet lineitem.csv.gz "small/*.csv"; do ratio "$file" lineitem.csv; done
}

# An idle run over 100,000 loaded files, against listing them with their sizes and times.
round_known() {
  if [ ! -d known ]; then
    mkdir known
    seq 100000 | split -l 1 -a 6 -d --additional-suffix=.csv - known/
  fi
  first_load "first load of 100,000 files" duckdb "$work" "{from: known, mode: append, header: false}"
  timed "100,000 known files" penstock run run/bench.yaml
  timed "find" find known -printf '%s %T@\n'
  [ "$(penstock sql run/warehouse.duckdb "SELECT SUM(column_1) FROM known" | tail -n 1 | xargs)" = 5000050000 ]
}

report_known() {
  ratio "100,000 known files" "find"
  ratio "100,000 known files" "first load of 100,000 files"
}

round_embedded() {
  lineitem_databases
  file_load CSV avro lineitem.csv
  for engine in sqlite duckdb; do
    first_load "$engine" avro "jdbc:$engine:$work/lineitem.$engine" lineitem
    check_avro lineitem
  done
}

report_embedded() {
  for engine in sqlite duckdb; do ratio "$engine" CSV; done
}

round_workbook() {
  postgres_copy half "SELECT * FROM lineitem LIMIT 500000"
  if [ ! -s half.xlsx ]; then
    in_postgres -c "COPY half TO STDOUT (FORMAT csv, HEADER)" >half.csv
    in_postgres -c "COPY half TO STDOUT (HEADER, DELIMITER '|')" | peer ExcelSheet - >half.xlsx
  fi
  for file in half.csv half.xlsx; do
    file_load "$file" duckdb "$file"
    check_duckdb lineitem half
  done
}

report_workbook() {
  ratio half.xlsx half.csv
}
