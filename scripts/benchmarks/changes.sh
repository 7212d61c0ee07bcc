# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with scripts/bench.
# The cases `changes` and `follow` of scripts/bench, on a PostgreSQL of their own with a logical log,
# and the case `binlog`, on a MariaDB of its own.

log_port=${BENCH_LOG_PORT:-54339}
log_url="jdbc:postgresql://127.0.0.1:$log_port/postgres?user=postgres"
log_up=""
follower_pid=""
binlog_port=${BENCH_BINLOG_PORT:-33079}
binlog_changes=${BENCH_BINLOG_CHANGES:-1000000}
binlog_pid=""

# Argument: a command.
also_at_exit() {
  local -a standing
  eval "standing=($(trap -p EXIT))"
  # shellcheck disable=SC2064 # It adds to the trap as that is now.
  trap "$1; ${standing[2]}" EXIT
}

stop_log_server() {
  [ -z "$follower_pid" ] || kill "$follower_pid"
  [ -z "$log_up" ] || as_postgres pg_ctl -s -D "$work/logged" -m immediate stop
  log_up=""
}

start_log_server() {
  [ -z "$log_up" ] || return 0
  rm -rf logged
  mkdir logged
  [ "$(id -u)" != 0 ] || chown postgres logged
  as_postgres initdb -D "$work/logged" -U postgres -A trust -E UTF8 --locale=C.UTF-8 --no-sync >/dev/null
  as_postgres pg_ctl -s -w -D "$work/logged" -l "$work/logged/log" start \
    -o "-p $log_port -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c autovacuum=off -c wal_level=logical -c max_wal_size=4GB"
  log_up=yes
  also_at_exit stop_log_server
}

# Arguments: the first and the last number of the rows, in lineitem's shape.
insert_lines() {
  echo "INSERT INTO lines SELECT n, n % 200000, n % 10000, 1, n % 50, n % 9999999 / 100.0, 0.04, 0.02, 'N', 'O',
    DATE '1996-01-01' + n % 2500, DATE '1996-02-01' + n % 2500, DATE '1996-03-01' + n % 2500, 'DELIVER IN PERSON', 'TRUCK', md5(n::text)
    FROM generate_series($1, $2) n"
}

# An empty table, with a first load into DuckDB.
watch_lines() {
  start_log_server
  in_postgres -c "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots" -c "SET client_min_messages = error" \
    -c "DROP TABLE IF EXISTS lines" -c "CREATE TABLE lines ($columns, $key)" >/dev/null
  fresh
  describe duckdb "$log_url" "{from: lines, changes: log}"
  penstock run run/bench.yaml >log 2>&1
}

# 600,000 inserts, 300,000 updates and 100,000 deletes, in transactions of a hundred.
round_changes() {
  local postgres_port=$log_port settings
  peer DebeziumDrain
  watch_lines
  echo "{target: {type: duckdb}, sources: {raw: {type: jdbc, url: \"$log_url\", streams: [{from: lines, to: events, changes: log, mode: append}]}}}" >run/raw.yaml
  penstock run run/raw.yaml >log 2>&1
  in_postgres -c "SET client_min_messages = error" -c "DROP PUBLICATION IF EXISTS peer" -c "CREATE PUBLICATION peer FOR TABLE lines" \
    -c "SELECT pg_create_logical_replication_slot('peer', 'pgoutput')" -c "DO \$\$ BEGIN
      FOR i IN 0..5999 LOOP $(insert_lines "i * 100" "i * 100 + 99"); COMMIT; END LOOP;
      ANALYZE lines;
      FOR i IN 0..2999 LOOP UPDATE lines SET l_extendedprice = l_extendedprice + 1 WHERE l_orderkey BETWEEN i * 200 AND i * 200 + 99; COMMIT; END LOOP;
      FOR i IN 0..999 LOOP DELETE FROM lines WHERE l_orderkey BETWEEN i * 600 + 50 AND i * 600 + 149; COMMIT; END LOOP;
    END \$\$" -c CHECKPOINT >/dev/null
  for settings in default tuned; do
    in_postgres -c "SELECT pg_copy_logical_replication_slot('peer', 'peer_$settings')" >/dev/null
    timed "Debezium, $settings, discarding" peer DebeziumDrain "$log_port" "peer_$settings" 1000000 "$settings"
  done
  timed "the log appended to DuckDB" penstock run run/raw.yaml
  timed "the log merged into DuckDB" penstock run run/bench.yaml
  check_duckdb lines lines
  check_duckdb "(FROM events QUALIFY row_number() OVER (PARTITION BY l_orderkey ORDER BY _penstock_sequence DESC) = 1) WHERE _penstock_op <> 'delete'" lines
}

report_changes() {
  stop_log_server
  for load in "the log appended to DuckDB" "the log merged into DuckDB"; do
    ratio "Debezium, default, discarding" "$load" "at least 3"
    ratio "Debezium, tuned, discarding" "$load" "at least 3"
  done
}

# Argument: a number of rows. The follower reports a load once it has committed.
await_loaded() {
  local end=$((SECONDS + 60))
  until [ "$(grep -c '"rows_inserted":1,' run/reports)" -ge "$1" ]; do
    [ "$SECONDS" -lt "$end" ] || return 1
    sleep 0.02
  done
}

# Twenty commits, each at another moment of the interval.
round_follow() {
  local postgres_port=$log_port n
  watch_lines
  "$here/../penstock" run run/bench.yaml --follow --every 1s --json >run/reports 2>run/errors &
  follower_pid=$!
  until grep -qs Following run/errors; do
    kill -0 "$follower_pid"
    sleep 0.1
  done
  for ((n = 1; n <= 20; n++)); do
    sleep "0.$((n % 10))"
    in_postgres -c "$(insert_lines $n $n)"
    timed "from a commit to DuckDB" await_loaded $n
  done
  kill "$follower_pid"
  wait "$follower_pid"
  follower_pid=""
  check_duckdb lines lines
}

report_follow() {
  stop_log_server
  times["the interval"]=1
  times["the slowest commit"]=$(xargs -n 1 <<<"${times["from a commit to DuckDB"]}" | sort -g | tail -n 1)
  ratio "from a commit to DuckDB" "the interval"
  ratio "the slowest commit" "the interval" "at most 3"
}

in_binlog_server() {
  mariadb --no-defaults -N -u root -S "$work/binlog/socket" "$@"
}

stop_binlog_server() {
  [ -z "$binlog_pid" ] || { kill "$binlog_pid" && wait "$binlog_pid"; }
  binlog_pid=""
}

start_binlog_server() {
  [ -z "$binlog_pid" ] || return 0
  rm -rf binlog
  mkdir binlog
  local options=(--no-defaults --user="$(id -un)" --datadir="$work/binlog/data" --tmpdir="$work/binlog")
  mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal >/dev/null
  mariadbd "${options[@]}" --socket="$work/binlog/socket" --port="$binlog_port" --bind-address=127.0.0.1 --server-id=1 \
    --log-bin=binlog --binlog-format=ROW --innodb-buffer-pool-size=1G --innodb-flush-log-at-trx-commit=0 >binlog/log 2>&1 &
  binlog_pid=$!
  also_at_exit stop_binlog_server
  until in_binlog_server -e "CREATE DATABASE bench CHARACTER SET utf8mb4" 2>/dev/null; do
    kill -0 "$binlog_pid"
    sleep 0.2
  done
}

# Arguments: the first number of the rows, and how many there are.
insert_items() {
  echo "INSERT INTO items SELECT n, n % 200000, n % 10000, 1, n % 50, n % 9999999 / 100, 0.04, 0.02, 'N', 'O',
    DATE '1996-01-01' + INTERVAL n % 2500 DAY, DATE '1996-02-01' + INTERVAL n % 2500 DAY, DATE '1996-03-01' + INTERVAL n % 2500 DAY,
    'DELIVER IN PERSON', 'TRUCK', md5(n) FROM (SELECT $1 + seq - 1 AS n FROM seq_1_to_$2) AS numbers"
}

# Argument: what stands after FROM in the warehouse, which must equal MariaDB's table.
check_items() {
  local loaded expected
  loaded=$(penstock sql run/warehouse.duckdb "SELECT $sums FROM $1" | tail -n 1 | xargs)
  expected=$(in_binlog_server bench -e "SELECT COUNT(*), SUM(l_orderkey), CAST(SUM(l_extendedprice) * 100 AS signed),
    SUM(DATEDIFF(l_shipdate, '1970-01-01')), SUM(length(l_comment)) FROM items" | xargs)
  [ "$loaded" = "$expected" ] || {
    echo "The loaded rows sum to $loaded, and those of MariaDB to $expected." >&2
    exit 1
  }
}

# The changes of `changes`, in MariaDB. Debezium saves its offset only with a row, so the table starts with one.
round_binlog() {
  local url="jdbc:mariadb://127.0.0.1:$binlog_port/bench?user=root" tenth=$((binlog_changes / 1000)) settings
  peer DebeziumDrain
  start_binlog_server
  in_binlog_server bench -e "CREATE OR REPLACE TABLE items ($columns, $key); RESET MASTER; $(insert_items "$binlog_changes" 1)"
  fresh
  mkdir run/peer
  describe duckdb "$url" "{from: items, changes: log}"
  echo "{target: {type: duckdb}, sources: {raw: {type: jdbc, url: \"$url\", streams: [{from: items, to: events, changes: log, mode: append}]}}}" >run/raw.yaml
  penstock run run/bench.yaml >log 2>&1
  penstock run run/raw.yaml >log 2>&1
  peer DebeziumDrain "$binlog_port" run/peer 1 prepare >log 2>&1
  in_binlog_server bench --delimiter=// -e "BEGIN NOT ATOMIC
    FOR i IN 0..$((6 * tenth - 1)) DO $(insert_items "i * 100" 100); END FOR;
    FOR i IN 0..$((3 * tenth - 1)) DO UPDATE items SET l_extendedprice = l_extendedprice + 1 WHERE l_orderkey BETWEEN i * 200 AND i * 200 + 99; END FOR;
    FOR i IN 0..$((tenth - 1)) DO DELETE FROM items WHERE l_orderkey BETWEEN i * 600 + 50 AND i * 600 + 149; END FOR;
  END"
  for settings in default tuned; do
    timed "Debezium, $settings, discarding" peer DebeziumDrain "$binlog_port" run/peer "$binlog_changes" "$settings"
  done
  timed "the binary log appended to DuckDB" penstock run run/raw.yaml
  timed "the binary log merged into DuckDB" penstock run run/bench.yaml
  check_items items
  check_items "(FROM events QUALIFY row_number() OVER (PARTITION BY l_orderkey ORDER BY _penstock_sequence DESC) = 1) WHERE _penstock_op <> 'delete'"
}

report_binlog() {
  stop_binlog_server
  for load in "the binary log appended to DuckDB" "the binary log merged into DuckDB"; do
    ratio "Debezium, default, discarding" "$load" "at least 3"
    ratio "Debezium, tuned, discarding" "$load" "at least 3"
  done
}
