# Loads the folder files/ into warehouse.duckdb, beside this file.
sources:
  drops:
    type: files
    url: files
    streams:
      - from: sales/**/*.csv          # one table; the region=... folders become a column
        mode: append                  # each file once
        replace_by: _penstock_file    # a corrected file replaces its own rows
      - from: customers.jsonl
        to: buyers
        flatten: true                 # address__city, address__zip
