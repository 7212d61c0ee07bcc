# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with scripts/bench.
# The case `kafka` of scripts/bench: lineitem as JSON messages, in four partitions with LZ4.

kafka_port=${BENCH_KAFKA_PORT:-39092}
kafka_address=127.0.0.1:$kafka_port
kafka_pid=""

start_kafka() {
  [ -z "$kafka_pid" ] || return 0
  local jars controller=127.0.0.1:$((kafka_port + 1))
  jars=$("$here/../server-jars" kafka)
  printf '%s\n' process.roles=broker,controller node.id=1 "controller.quorum.voters=1@$controller" \
    "listeners=PLAINTEXT://$kafka_address,CONTROLLER://$controller" controller.listener.names=CONTROLLER \
    "log.dirs=$work/kafka" log.retention.ms=-1 num.partitions=4 message.max.bytes=16000000 \
    offsets.topic.replication.factor=1 offsets.topic.num.partitions=1 >kafka.properties
  [ -d kafka ] || java -cp "$jars/*" kafka.tools.StorageTool format -t AAAAAAAAAAAAAAAAAAAAAg -c kafka.properties >kafka.log 2>&1
  java -Xmx1g -cp "$jars/*" kafka.Kafka kafka.properties >kafka.log 2>&1 &
  kafka_pid=$!
  trap 'kill "$kafka_pid"; wait "$kafka_pid" || true; stop_servers' EXIT
  until (: <"/dev/tcp/127.0.0.1/$kafka_port") 2>/dev/null; do
    kill -0 "$kafka_pid"
    sleep 0.2
  done
}

# Arguments: a table of PostgreSQL whose rows become messages, and the topics if not one of its name.
kafka_topic() {
  local topics=("${@:2}")
  [ $# -gt 1 ] || topics=("$1")
  start_kafka
  [ ! -f "kafka.${topics[0]}.filled" ] || return 0
  echo "Making ${topics[0]} in Kafka" >&2
  peer KafkaTopic
  if [ -f "$1.jsonl" ]; then cat "$1.jsonl"; else json_lines "$1"; fi | peer KafkaTopic fill "$kafka_address" "${topics[@]}"
  touch "kafka.${topics[0]}.filled"
}

# Arguments: a name for the time, and the topic.
kafka_load() {
  fresh
  describe_source avro "type: kafka, brokers: \"$kafka_address\", streams: [{from: $2, mode: replace}]"
  timed "$1" penstock run run/bench.yaml
  check_avro "$2"
}

round_kafka() {
  postgres_copy hundred "SELECT * FROM lineitem LIMIT 100"
  kafka_topic lineitem
  kafka_topic hundred
  timed "a consumer that discards" peer KafkaTopic discard "$kafka_address" lineitem
  [ "$(tail -n 1 log)" = "$(in_postgres -c "SELECT COUNT(*) FROM lineitem")" ] || {
    echo "The consumer read $(tail -n 1 log) messages, which are not all of lineitem." >&2
    exit 1
  }
  kafka_load "Kafka to Avro" lineitem
  kafka_load "start-up" hundred
}

report_kafka() {
  times["Kafka to Avro, less start-up"]=$(awk "BEGIN { print $(median "Kafka to Avro") - $(median "start-up") }")
  ratio "Kafka to Avro" "a consumer that discards"
  ratio "Kafka to Avro, less start-up" "a consumer that discards" "at most 3"
}
