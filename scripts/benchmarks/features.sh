# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# The case `features` of scripts/bench: the life of a table, of some files and of an API, each against its plain first load.
# BENCH_ROWS, BENCH_WAYS and BENCH_TARGETS may name some of those below.

read -r -a feature_rows <<<"${BENCH_ROWS:-1000 1000000}"
read -r -a feature_ways <<<"${BENCH_WAYS:-command transform}"
read -r -a feature_targets <<<"${BENCH_TARGETS:-duckdb postgres}"
feature_names=()

run_by_command() {
  penstock run run/bench.yaml
}

run_by_transform() {
  java -Xmx512m -cp "$work/peers/RunTransform:$built_jars" RunTransform run/bench.yaml
}

# Argument: the number of rows. A tenth of them are in the partition `early`.
make_sales() {
  in_postgres -c "SET client_min_messages = warning" -c "DROP SCHEMA IF EXISTS shop CASCADE" -c "CREATE SCHEMA shop" -c "SET search_path = shop" \
    -c "CREATE TYPE state AS ENUM ('new', 'paid', 'sent', 'done', 'lost')" -c "CREATE TYPE item AS (sku text, quantity int)" \
    -c "CREATE TABLE sales (id int PRIMARY KEY, customer int, state state, amount numeric, seen timestamptz, note text, items item[]) PARTITION BY RANGE (id)" \
    -c "CREATE TABLE early PARTITION OF sales FOR VALUES FROM (0) TO ($1 / 10)" -c "CREATE TABLE late PARTITION OF sales DEFAULT" \
    -c "INSERT INTO sales SELECT n, n % 997, (enum_range(NULL::state))[n % 5 + 1], n % 9973 / 100.0::numeric(5,1), to_timestamp(n), md5(n::text),
      ARRAY[ROW('s' || n % 500, n % 7), ROW('t', 1)]::item[] FROM generate_series(1, $1) n" -c "VACUUM ANALYZE sales" -c CHECKPOINT
}

# Arguments: a name for the time, and a command.
feature() {
  local name="$1 ($setting)"
  [[ -v times[$name] ]] || feature_names+=("$name")
  timed "$name" "${@:2}"
}

# Arguments: a name for the time, a statement for the source, and a condition for the table's current rows.
load_after() {
  local query="SELECT COUNT(*), SUM(id), SUM(length(CAST(state AS text))) FROM"
  in_postgres -c "SET search_path = shop" -c "$2" -c CHECKPOINT
  feature "$1" "run_by_$way"
  [ "$(penstock sql run/bench.yaml "$query sales WHERE ${3:-TRUE}" | tail -n 1 | xargs)" = "$(in_postgres -c "$query shop.sales")" ] || {
    echo "After \"$1\", the table differs from its source." >&2
    exit 1
  }
}

# Arguments: a stream's options, and further keys of the descriptor.
describe_sales() {
  fresh
  empty_copies
  describe "$target" "$postgres_url" "{from: shop.sales, deletes: hard, $1}"
  sed -i "s|}\$|, ${2:-}}|" run/bench.yaml
}

sales_life() {
  local one_percent="UPDATE sales SET amount = amount + 1, seen = now() WHERE id % 100 = 0" nothing="RESET work_mem"
  describe_sales "mode: merge" "profiles: {watched: {notify: [{url: \"$rest_url/hook\", on: [success]}]}}"
  load_after "first load" "$nothing"
  load_after "nothing changed" "$nothing"
  load_after "1% changed" "$one_percent"
  load_after "enum label renamed" "ALTER TYPE state RENAME VALUE 'lost' TO 'missing'"
  load_after "column added with a default" "ALTER TABLE sales ADD tier int DEFAULT 1"
  load_after "column renamed" "ALTER TABLE sales RENAME note TO remark"
  load_after "partition dropped" "DROP TABLE early"
  if [ "$way" = command ]; then
    for name in status dbt plan; do feature "$name" penstock "$name" run/bench.yaml; done
    feature verify penstock verify run/bench.yaml
    feature "notify and --metrics" penstock run run/bench.yaml --profile watched --metrics run/metrics.prom
    feature erase penstock erase run/bench.yaml --select sales --where "customer = 7" --yes
  fi

  describe_sales "mode: merge, unnest: [items]"
  load_after "unnest, first load" "$nothing"
  load_after "unnest, 1% changed" "$one_percent"

  describe_sales "mode: history, untracked: [seen], checks: [{unique: id, severity: warn}]" \
    'transforms: {totals: {mode: merge, key: customer, sql: "SELECT customer, MAX(seen) AS seen FROM {sales} WHERE seen > (SELECT COALESCE(MAX(seen), TIMESTAMPTZ '"'1970-01-01'"') FROM {this}) GROUP BY 1"}}'
  load_after "history, check and transform, first load" "$nothing" "_penstock_valid_to IS NULL"
  load_after "history, 10% untracked" "UPDATE sales SET seen = now() WHERE id % 10 = 0" "_penstock_valid_to IS NULL"
}

# Argument: the number of rows. Writes the same rows as people export them.
make_exports() {
  local plain="n AS id, n % 99730 * 0.25 AS amount, DATE '2020-01-01' + n % 999 AS day, md5(n::text) AS note"
  local styled="n AS id, to_char(n % 99730 * 0.25, 'FM\$99,990.00') AS amount, to_char(DATE '2020-01-01' + n % 999, 'DD/MM/YYYY') AS day, md5(n::text) AS note"
  rm -rf exports
  mkdir -p exports/parts
  in_postgres -c "COPY (SELECT $plain FROM generate_series(1, $1) n) TO STDOUT (FORMAT csv, HEADER)" >exports/plain.csv
  in_postgres -c "COPY (SELECT $styled FROM generate_series(1, $1) n) TO STDOUT (FORMAT csv, HEADER)" >exports/styled.csv
  { echo "Company:,Acme" && cat exports/plain.csv && echo "Total,1,,"; } >exports/report.csv
  gzip -1 -k exports/report.csv
  tail -n +2 exports/plain.csv | split -l $(($1 / 10)) -d --filter="{ head -n 1 exports/plain.csv && cat; } >\$FILE.csv" - exports/parts/
}

# Arguments: a name for the time, the number of ids that the table must then have, and a command if it is not a plain run.
load_ids() {
  local command=("${@:3}")
  feature "$1" "${command[@]:-run_by_$way}"
  [ "$(in_duckdb "SELECT COUNT(*), COUNT(DISTINCT id), MAX(id) - MIN(id) + 1 FROM loaded")" = "$2 $2 $2" ] || {
    echo "After \"$1\", the table does not have each of $2 ids once." >&2
    exit 1
  }
}

# Arguments: a name for the time, the file, and the stream's options.
load_export() {
  fresh
  describe duckdb "$work/exports" "{from: \"$2\", to: loaded, ${3:-}}"
  load_ids "$1" "$rows"
}

exports_life() {
  load_export "first load" plain.csv
  load_export "currency signs and day-first dates" styled.csv
  load_export "title, footer and rename" report.csv "footer: 1, rename: {note: remark}"
  load_export "escape and comment" plain.csv "escape: '\\', comment: '#'"
  load_export "gzip with a footer" report.csv.gz "footer: 1"
  load_export "ten files" "parts/*.csv" "mode: append, replace_by: _penstock_file, deletes: hard"
  [ "$way" != command ] || load_ids "--reload of one" "$rows" penstock run run/bench.yaml --reload 03.csv
  mv exports/parts/09.csv exports
  load_ids "one withdrawn" $((rows * 9 / 10))
  mv exports/09.csv exports/parts
}

describe_orders() {
  fresh
  describe_source duckdb "type: rest, url: \"$rest_url\", streams: [{from: /orders, to: loaded, records: data,
    params: {total: $rows, limit: $((rows / 1000))}, paging: {type: keyset, field: id, param: after}}]"
}

api_life() {
  describe_orders
  load_ids "first load" "$rows"
  describe_orders
  touch api.down
  if "run_by_$way" >"$work/log" 2>&1; then
    echo "The run should have failed at its middle page." >&2
    exit 1
  fi
  rm api.down
  load_ids "resumed at page 500 of 1,000" "$rows"
}

round_features() {
  local rows way target setting name built_jars="$here/../../target/penstock.jar:$here/../../target/lib/*"
  start_postgres
  start_api
  rm -f api.down
  javac -proc:none -nowarn -cp "$built_jars" -d peers/RunTransform "$here/RunTransform.java"
  for rows in "${feature_rows[@]}"; do
    for target in "${feature_targets[@]}"; do
      for way in "${feature_ways[@]}"; do
        setting="$rows rows, $target, $way"
        make_sales "$rows"
        sales_life
      done
    done
    make_exports "$rows"
    for way in "${feature_ways[@]}"; do
      setting="$rows rows, files, $way"
      exports_life
      setting="$rows rows, API, $way"
      api_life
    done
  done
}

report_features() {
  local name
  for name in "${feature_names[@]}"; do ratio "$name" "first load (${name##*(}" | sed -E 's/ \/ first load \(.*\)//'; done
}
