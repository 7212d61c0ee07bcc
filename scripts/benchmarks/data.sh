# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with scripts/bench.
# The servers and data of scripts/bench. Each is made when a case first needs it, and kept in $work.

columns="l_orderkey bigint NOT NULL, l_partkey bigint, l_suppkey bigint, l_linenumber int NOT NULL,
  l_quantity decimal(15,2), l_extendedprice decimal(15,2), l_discount decimal(15,2), l_tax decimal(15,2),
  l_returnflag char(1), l_linestatus char(1), l_shipdate date, l_commitdate date, l_receiptdate date,
  l_shipinstruct varchar(25), l_shipmode varchar(10), l_comment varchar(44)"
key="PRIMARY KEY (l_orderkey, l_linenumber)"
postgres_port=${BENCH_POSTGRES_PORT:-54329}
mariadb_port=${BENCH_MARIADB_PORT:-33069}
postgres_url="jdbc:postgresql://127.0.0.1:$postgres_port/postgres?user=postgres"
mariadb_url="jdbc:mariadb://127.0.0.1:$mariadb_port/bench?user=root"
postgres_up=""
mariadb_pid=""
PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1):/usr/sbin

# Runs one of this folder's Java programs on its own libraries.
peer() {
  local program=$1 home=$work/peers/$1
  shift
  if [ ! "$home/$program.class" -nt "$here/$program.java" ]; then
    mvn --batch-mode --quiet --file "$here/pom.xml" -P "$program" \
      org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies -DoutputDirectory="$home" >&2
    javac -proc:none -nowarn -cp "$home/*" -d "$home" "$here/$program.java"
  fi
  [ $# = 0 ] || SPARK_LOCAL_IP=127.0.0.1 java --add-opens=java.base/{sun.nio.ch,java.nio,sun.util.calendar}=ALL-UNNAMED -Dslf4j.internal.verbosity=ERROR -cp "$home:$home/*" "$program" "$@"
}

as_postgres() {
  if [ "$(id -u)" = 0 ]; then setpriv --reuid=postgres --regid=postgres --clear-groups "$@"; else "$@"; fi
}

in_postgres() {
  psql -X -q -A -t -F ' ' -v ON_ERROR_STOP=1 -h 127.0.0.1 -p "$postgres_port" -U postgres "$@"
}

start_postgres() {
  [ -z "$postgres_up" ] || return 0
  if [ ! -d "$work/postgres" ]; then
    mkdir "$work/postgres"
    [ "$(id -u)" != 0 ] || chown postgres "$work/postgres"
    as_postgres initdb -D "$work/postgres" -U postgres -A trust -E UTF8 --locale=C.UTF-8 >/dev/null
  fi
  as_postgres pg_ctl -s -w -D "$work/postgres" -l "$work/postgres/log" start \
    -o "-p $postgres_port -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c autovacuum=off -c wal_level=minimal -c max_wal_senders=0"
  postgres_up=yes
}

lacks_table() {
  start_postgres
  [ -z "$(in_postgres -c "SELECT to_regclass('$1')")" ]
}

# Arguments: the table's name and its scale.
postgres_lineitem() {
  lacks_table "$1" || return 0
  echo "Making $1 in PostgreSQL" >&2
  peer Lineitem "$2" | in_postgres -1 -c "CREATE TABLE $1 ($columns)" -c "COPY $1 FROM STDIN (DELIMITER '|', FREEZE)" -c "ALTER TABLE $1 ADD $key" -c "ANALYZE $1"
}

# Arguments: the table's name, and the query that fills it.
postgres_copy() {
  postgres_lineitem lineitem 1
  lacks_table "$1" || return 0
  in_postgres -c "CREATE TABLE $1 AS $2" -c "ALTER TABLE $1 ADD $key" -c "VACUUM (FREEZE, ANALYZE) $1"
}

# Argument: a table of PostgreSQL.
json_lines() {
  in_postgres -c "COPY (SELECT json_strip_nulls(to_json(t)) FROM $1 t) TO STDOUT (FORMAT csv, QUOTE E'\\x01', DELIMITER E'\\x02')"
}

in_mariadb() {
  mariadb --no-defaults --local-infile -N -S "$work/mariadb/socket" "$@"
}

start_mariadb() {
  [ -z "$mariadb_pid" ] || return 0
  local options=(--no-defaults --user="$(id -un)" --datadir="$work/mariadb")
  [ -d "$work/mariadb" ] || mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal >/dev/null
  mariadbd "${options[@]}" --tmpdir="$work" --socket="$work/mariadb/socket" --port="$mariadb_port" --bind-address=127.0.0.1 \
    --innodb-buffer-pool-size=2G --innodb-log-file-size=1G >"$work/mariadb.log" 2>&1 &
  mariadb_pid=$!
  until in_mariadb -u root -e "CREATE DATABASE IF NOT EXISTS bench CHARACTER SET utf8mb4" 2>/dev/null; do kill -0 "$mariadb_pid" && sleep 0.2; done
}

mariadb_lineitem() {
  start_mariadb
  if ! in_mariadb -u root -e "SELECT 1 FROM bench.lineitem LIMIT 1" 2>/dev/null | grep -q 1; then
    echo "Making lineitem in MariaDB" >&2
    peer Lineitem 1 | in_mariadb -u root -e "CREATE OR REPLACE TABLE bench.lineitem ($columns, $key);
      LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE bench.lineitem FIELDS TERMINATED BY '|'; ANALYZE TABLE bench.lineitem" >/dev/null
  fi
  in_mariadb -u root -e "SELECT MAX(l_comment) FROM bench.lineitem" >/dev/null
}

# Arguments: the file's name, and the options of DuckDB's COPY that write it.
lineitem_file() {
  postgres_lineitem lineitem 1
  [ -f "$work/lineitem.csv" ] || in_postgres -c "COPY lineitem TO STDOUT (FORMAT csv, HEADER)" >"$work/lineitem.csv"
  [ -e "$work/$1" ] || peer DuckDbRun "" "COPY (SELECT * REPLACE (l_extendedprice::decimal(15,2) AS l_extendedprice) FROM '$work/lineitem.csv') TO '$work/$1' ($2)"
}

lineitem_databases() {
  lineitem_file lineitem.csv ""
  [ -f lineitem.duckdb ] || peer DuckDbRun lineitem.duckdb "CREATE TABLE lineitem ($columns, $key); COPY lineitem FROM 'lineitem.csv'"
  [ -f lineitem.sqlite ] || tail -n +2 lineitem.csv | python3 -c 'import csv, sqlite3, sys
with sqlite3.connect("lineitem.sqlite") as file:
    file.execute(sys.argv[1])
    file.executemany("INSERT INTO lineitem VALUES (?" + ", ?" * 15 + ")", csv.reader(sys.stdin))' "CREATE TABLE lineitem ($columns, $key)"
}

stop_servers() {
  [ -z "$postgres_up" ] || as_postgres pg_ctl -s -D "$work/postgres" -m fast stop
  [ -z "$mariadb_pid" ] || { kill "$mariadb_pid" && wait "$mariadb_pid"; }
}
