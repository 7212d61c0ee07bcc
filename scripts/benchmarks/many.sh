# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# The case `many` of scripts/bench: 500 tables of 100 rows, from each source into each local target.

many_tables() {
  postgres_copy hundred "SELECT * FROM lineitem LIMIT 100"
  lacks_table many.t500 || return 0
  { echo "CREATE SCHEMA many;" && seq -f "CREATE TABLE many.t%g (LIKE hundred INCLUDING ALL);" 500 && seq -f "INSERT INTO many.t%g TABLE hundred;" 500; } | in_postgres -1 -f -
}

# Argument: the kind of source. Puts the tables there, and sets `source_keys`.
many_source() {
  local n
  case $1 in
    postgres) source_keys="type: jdbc, url: \"$postgres_url\", streams: [many.*]" ;;
    mariadb)
      mariadb_copy hundred "$columns, $key"
      seq -f "CREATE TABLE IF NOT EXISTS bench.t%g ($key) SELECT * FROM bench.hundred;" 500 | in_mariadb -u root
      source_keys="type: jdbc, url: \"$mariadb_url\", streams: [t*]"
      ;;
    kafka)
      kafka_topic hundred t{1..500}
      source_keys="type: kafka, brokers: \"$kafka_address\", streams: [{from: t*, mode: replace}]"
      ;;
    rest)
      shape_file hundred jsonl
      start_api
      source_keys="type: rest, url: \"$rest_url\", streams: [$(seq -s , -f "{from: /lines/hundred?limit=100, to: t%g, records: data}" 500)]"
      ;;
    *)
      shape_file hundred "$1"
      mkdir -p "many.$1"
      for n in {1..500}; do cp "hundred.$1" "many.$1/t$n.$1"; done
      source_keys="type: files, url: \"$work/many.$1\", streams: [\"*\"]"
      ;;
  esac
}

# Argument: the target's type.
check_many() {
  local all expected="hundred, generate_series(1, 500)"
  all="($(seq -s ' UNION ALL ' -f 'SELECT * FROM t%g' 500)) AS t"
  case $1 in
    avro) check_avro "$expected" ;;
    duckdb) check_duckdb "$all" "$expected" ;;
    postgres) check "$(in_postgres -c "SET search_path = copies" -c "SELECT $sums FROM $all")" "$expected" ;;
  esac
}

round_many() {
  local source target source_keys
  many_tables
  first_load "one small table" duckdb "$postgres_url" many.t1
  for source in "${shape_sources[@]}"; do
    many_source "$source"
    for target in "${shape_targets[@]}"; do
      fresh
      empty_copies
      describe_source "$target" "$source_keys"
      timed "500 from $source to $target" penstock run run/bench.yaml
      check_many "$target"
    done
  done
}

report_many() {
  local load
  printf '%s\n' "${!times[@]}" | grep ^500 | sort | while read -r load; do
    ratio "$load" "one small table"
  done
}
