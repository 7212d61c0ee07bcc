# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# Tables of other shapes than lineitem's, from PostgreSQL and as files, into each local target.
# BENCH_SIZE (1) multiplies their rows, and BENCH_SHAPES may name some of them.

size=${BENCH_SIZE:-1}
read -r -a shapes <<<"${BENCH_SHAPES:-wide large sparse uuids documents skewed}"
shape_loads=(" to Avro" " to DuckDB" " to PostgreSQL" " merged into DuckDB" " merged into PostgreSQL" ".csv to DuckDB" ".jsonl to DuckDB" ".parquet to DuckDB")

# For each shape: its rows, its columns over a number n, and a sum that PostgreSQL and DuckDB both take.
declare -A shape_rows=([wide]=20000 [large]=60 [sparse]=2000000 [uuids]=2000000 [documents]=1000000 [skewed]=2000000)
declare -A shape_columns=(
  [wide]="n AS id$(seq 333 | sed 's/.*/, n % & AS i&, (n % 97 + &)::text || '"'x'"' AS t&, (n + &)::numeric(12,2) AS d&/' | tr -d '\n')"
  [large]="n AS id, (SELECT string_agg(md5(n || '-' || part), '') FROM generate_series(1, 16384) part, generate_series(1, 10)) AS body"
  [sparse]="n AS id$(seq 50 | sed 's/.*/, CASE WHEN n % 50 = & - 1 THEN n END AS c&/' | tr -d '\n')"
  [uuids]="md5(n::text)::uuid AS id, md5((n / 7)::text)::uuid AS owner, n, timestamptz '2024-01-01Z' + n * interval '1 s' AS seen"
  [documents]="n AS id, jsonb_build_object('n', n, 'tags', jsonb_build_array('a', n % 9), 'note', md5(n::text)) AS doc, ARRAY[n, n % 7, NULL] AS numbers, ARRAY['x' || n % 5, 'y z'] AS words"
  [skewed]="CASE WHEN n % 100 = 0 THEN n::bigint * 100000000000 ELSE n END AS id, md5(n::text) AS name, (n / 8.0)::numeric(14,3) AS price"
)
declare -A shape_sum=(
  [wide]="SUM(i333), SUM(length(t1))" [large]="SUM(length(body))" [sparse]="SUM(c50)" [uuids]="SUM(n), COUNT(DISTINCT owner)"
  [documents]="SUM(CAST(doc ->> 'n' AS bigint))" [skewed]="SUM(id), SUM(length(name))"
)

shape_table() {
  local table=$1$size
  lacks_table "$table" || return 0
  echo "Making $table in PostgreSQL" >&2
  in_postgres -c "CREATE TABLE $table AS SELECT ${shape_columns[$1]} FROM generate_series(1, ${shape_rows[$1]} * $size) n" \
    -c "ALTER TABLE $table ADD PRIMARY KEY (id)" -c "VACUUM (FREEZE, ANALYZE) $table"
  in_postgres -c "COPY $table TO STDOUT (FORMAT csv, HEADER)" >"$work/$table.csv"
  in_postgres -c "COPY (SELECT to_json(t) FROM $table t) TO STDOUT (FORMAT csv, QUOTE E'\\x01', DELIMITER E'\\x02')" >"$work/$table.jsonl"
  peer DuckDbRun "" "COPY (FROM read_csv('$work/$table.csv', max_line_size = 16000000)) TO '$work/$table.parquet'"
  in_postgres -c CHECKPOINT
}

in_duckdb() {
  penstock sql run/warehouse.duckdb "$1" | tail -n 1 | xargs
}

in_copies() {
  in_postgres -c "SET search_path = copies" -c "$1"
}

# Arguments: the shape, and the function that queries the target.
check_shape() {
  local query="SELECT COUNT(*), ${shape_sum[$1]} FROM $1$size" loaded
  loaded=$("$2" "$query")
  [ "$loaded" = "$(in_postgres -c "$query")" ] || {
    echo "The loaded rows of $1 sum to $loaded, and the source's do not." >&2
    exit 1
  }
}

# Arguments: the shape, the target's name and type, and the function that queries it. The merge reads every row again.
load_and_merge() {
  fresh
  describe "$3" "$postgres_url" "{from: $1$size, mode: merge}"
  timed "$1 to $2" penstock run run/bench.yaml
  timed "$1 merged into $2" penstock run run/bench.yaml
  check_shape "$1" "$4"
}

round_shapes() {
  for shape in "${shapes[@]}"; do
    shape_table "$shape"
    floor "$shape$size" "$shape: floor"
    first_load "$shape to Avro" avro "$postgres_url" "$shape$size"
    describe duckdb out "{from: \"**/part-*.avro\", to: $shape$size}"
    penstock run run/bench.yaml >"$work/log" 2>&1
    check_shape "$shape" in_duckdb
    load_and_merge "$shape" DuckDB duckdb in_duckdb
    empty_copies
    load_and_merge "$shape" PostgreSQL postgres in_copies
    empty_copies
    for format in csv jsonl parquet; do
      first_load "$shape.$format to DuckDB" duckdb "$work" "$shape$size.$format"
      check_shape "$shape" in_duckdb
    done
  done
}

report_shapes() {
  for shape in "${shapes[@]}"; do
    for load in "${shape_loads[@]}"; do
      [ -z "${times[$shape$load]:-}" ] || ratio "$shape$load" "$shape: floor"
    done
  done
}
