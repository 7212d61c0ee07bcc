# Loads topics into warehouse.duckdb, beside this file. Each run goes on from the last one's offsets.
sources:
  events:
    type: kafka
    brokers: ${var:brokers:-localhost:9092}
    streams:
      - from: clicks                  # JSON messages, each appended once
        flatten: true
        metadata: [timestamp]
      - from: ${var:prefix:-shop}.public.customers
        changes: debezium             # the table customers stays equal to its source
      - from: ${var:prefix:-shop}.public.customers
        to: customers_history
        changes: debezium
        mode: history                 # every version, with the database's own times
