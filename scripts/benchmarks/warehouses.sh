# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# The case `pipe` of scripts/bench: PostgreSQL to a schema of the same server.

# No program pays for the dirty pages of the one before.
empty_copies() {
  in_postgres -c "SET client_min_messages = warning" -c "DROP SCHEMA IF EXISTS copies CASCADE" -c "CREATE SCHEMA copies" -c CHECKPOINT
}

check_copy() {
  check "$(in_postgres -c "SELECT $sums FROM copies.lineitem")" lineitem
  in_postgres -c CHECKPOINT
}

psql_pipe() {
  in_postgres -c "COPY lineitem TO STDOUT (FORMAT binary)" | in_postgres -c "COPY copies.lineitem FROM STDIN (FORMAT binary)"
}

round_pipe() {
  postgres_lineitem lineitem 1
  peer SparkCopy
  empty_copies
  in_postgres -c "CREATE TABLE copies.lineitem (LIKE lineitem)"
  timed "psql pipe" psql_pipe
  check_copy

  empty_copies
  timed "Spark" peer SparkCopy "$postgres_url" "$postgres_url&reWriteBatchedInserts=true"
  check_copy

  empty_copies
  fresh
  describe postgres "$postgres_url" lineitem
  for load in "first load" "replacing"; do
    timed "PostgreSQL to PostgreSQL, $load" penstock run run/bench.yaml
    check_copy
  done
  empty_copies
}

report_pipe() {
  for load in "first load" "replacing"; do
    ratio "PostgreSQL to PostgreSQL, $load" "psql pipe" "at most 2.2"
    ratio "Spark" "PostgreSQL to PostgreSQL, $load" "at least 2"
  done
}
