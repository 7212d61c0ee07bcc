# Loads two files into customers.duckdb, beside this file, and builds a table and a view from them there.
target: {path: customers.duckdb}
sources:
  exports:
    type: files
    url: customers
    streams:
      - from: customers.csv
        checks: {not_null: id, unique: id}
      - from: addresses.csv
transforms:
  fees_by_city:
    steps:
      - from: customers
      - join: {table: addresses, as: a, on: a.customer_id = customers.id}
      - filter: [active, a.kind = 'billing']
      - aggregate:
          by: [country, city]
          columns:
            customers: COUNT(*)
            fees: SUM(monthly_fee)
      - sort: fees desc
    checks: {unique: [country, city], min_rows: 1}
  without_address:
    mode: view
    sql: |
      SELECT c.id, c.name
      FROM {customers} AS c
      WHERE NOT EXISTS (SELECT 1 FROM {addresses} AS a WHERE a.customer_id = c.id)
