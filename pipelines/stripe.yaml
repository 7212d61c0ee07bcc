# Stripe's balance transactions, a month to a chunk. Put a key in stripe.key, beside this file.
sources:
  stripe:
    type: rest
    url: ${var:url:-https://api.stripe.com}/v1
    auth: {type: bearer, token: "${file:stripe.key}"}
    rate: 25/s
    time_format: epoch_s
    defaults:
      records: data
      paging: {type: keyset, field: id, param: starting_after, size_param: limit, size: 100, more: has_more}
      key: id
    streams:
      - from: /balance_transactions
        params: {"created[gte]": "{start}", "created[lt]": "{end}"}
        cursor: created
        start: ${var:start:--1y}
        lookback: 7d                                # a pending transaction changes its status later
        chunks: {by: time, every: 1mo}
      - /customers                                  # all of them, on each run
