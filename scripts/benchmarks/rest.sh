# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# The case `rest` of scripts/bench, against the API of RestServer.java.

rest_url=""

# The server ends with this script, when its standard input closes.
start_api() {
  [ -z "$rest_url" ] || return 0
  local port
  coproc api { java "$here/RestServer.java"; }
  read -r port <&"${api[0]}"
  rest_url=http://127.0.0.1:$port
}

# Arguments: a name for the time, the lanes, the records (in thousands), the delay of a page, and the paging.
load_orders() {
  local records=$(($3 * 1000)) loaded expected
  fresh
  echo "{sources: {bench: {type: rest, url: \"$rest_url\", max_parallel: $2, streams: [
    {from: /orders, params: {total: $records, delay: $4}, records: data, paging: $5}]}}}" >run/bench.yaml
  timed "$1" penstock run run/bench.yaml
  loaded=$(penstock sql run/warehouse.duckdb "SELECT COUNT(*), COUNT(DISTINCT id), SUM(id), CAST(SUM(price) AS bigint) FROM orders" | tail -n 1 | xargs)
  expected="$records $records $((records * (records - 1) / 2)) $(($3 * 499750))"
  [ "$loaded" = "$expected" ] || {
    echo "The loaded orders sum to $loaded, and the API's to $expected." >&2
    exit 1
  }
}

round_rest() {
  start_api
  load_orders "1,200 pages of 50 ms, one lane" 1 120 50 "{type: offset, size: 100, total: total}"
  load_orders "8 lanes" 8 120 50 "{type: offset, size: 100, total: total}"
  timed "curl of a million" curl -sSf -o /dev/null "$rest_url/orders?total=1000000"
  load_orders "a million records in 1,000 pages" 4 1000 0 "{type: offset, size: 1000, total: total}"
  timed "curl of 1 GB" curl -sSf -o /dev/null "$rest_url/orders?total=4300000"
  load_orders "one reply of 1 GB" 4 4300 0 none
}

report_rest() {
  ratio "1,200 pages of 50 ms, one lane" "8 lanes" "at least 6"
  ratio "a million records in 1,000 pages" "curl of a million" "in a 512 MB heap"
  ratio "one reply of 1 GB" "curl of 1 GB" "in a 512 MB heap"
}
