# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# The case `many` of scripts/bench: 500 tables of 100 rows, from each source into each local target.
# BENCH_SIZE, BENCH_SOURCES and BENCH_TARGETS are those of `shapes`.

small=rows$((100 * size))
many=many$size

many_tables() {
  postgres_copy "$small" "SELECT * FROM lineitem LIMIT $((100 * size))"
  lacks_table "$many.t500" || return 0
  { echo "CREATE SCHEMA $many;" && seq -f "CREATE TABLE $many.t%g (LIKE $small INCLUDING ALL);" 500 && seq -f "INSERT INTO $many.t%g TABLE $small;" 500; } | in_postgres -1 -f -
}

# Argument: the kind of source.
many_source() {
  local n
  case $1 in
    postgres) ;;
    mariadb)
      mariadb_copy "$small" "$columns, $key"
      { echo "CREATE DATABASE IF NOT EXISTS $many;" && seq -f "CREATE TABLE IF NOT EXISTS $many.t%g ($key) SELECT * FROM bench.$small;" 500; } | in_mariadb -u root
      ;;
    kafka) kafka_topic "$small" "$many".t{1..500} ;;
    rest)
      shape_file "$small" jsonl
      start_api
      ;;
    *)
      shape_file "$small" "$1"
      mkdir -p "$many.$1"
      for n in {1..500}; do cp "$small.$1" "$many.$1/t$n.$1"; done
      ;;
  esac
}

# Arguments: the kind of source, and 1 or 500 tables. Prints the keys of the source.
many_keys() {
  local tables="t*"
  [ "$2" != 1 ] || tables=t1
  case $1 in
    postgres) echo "type: jdbc, url: \"$postgres_url\", streams: [$many.$tables]" ;;
    mariadb) echo "type: jdbc, url: \"$mariadb_url\", streams: [$many.$tables]" ;;
    kafka) echo "type: kafka, brokers: \"$kafka_address\", streams: [{from: $many.$tables, mode: replace}]" ;;
    rest) echo "type: rest, url: \"$rest_url\", streams: [$(seq "$2" | sed "s#.*#{from: /lines/$small?limit=$((100 * size))\&table=&, to: t&, records: data}#" | paste -s -d ,)]" ;;
    *) echo "type: files, url: \"$work/$many.$1\", streams: [\"$([ "$2" = 1 ] && echo "t1.$1" || echo "*")\"]" ;;
  esac
}

# Arguments: the target's type, and the number of tables.
check_many() {
  local all expected="$small, generate_series(1, $2)"
  all="($(seq -s ' UNION ALL ' -f 'SELECT * FROM t%g' "$2")) AS t"
  case $1 in
    avro) check_avro "$expected" ;;
    duckdb) check_duckdb "$all" "$expected" ;;
    postgres) check "$(in_postgres -c "SET search_path = copies" -c "SELECT $sums FROM $all")" "$expected" ;;
  esac
}

round_many() {
  local source target count
  many_tables
  for source in "${shape_sources[@]}"; do
    many_source "$source"
    for target in "${shape_targets[@]}"; do
      for count in 1 500; do
        fresh
        empty_copies
        describe_source "$target" "$(many_keys "$source" $count)"
        timed "$count from $source to $target" penstock run run/bench.yaml
        check_many "$target" $count
      done
    done
  done
}

report_many() {
  local load
  printf '%s\n' "${!times[@]}" | grep ^500 | sort | while read -r load; do
    ratio "$load" "1${load#500}"
  done
}
