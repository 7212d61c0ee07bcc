# A repository's issues and their comments. Put a token in github.token, beside this file, then:
#   penstock run github.yaml --var repo=OWNER/NAME
sources:
  github:
    type: rest
    url: ${var:url:-https://api.github.com}/repos/${var:repo}
    auth: {type: bearer, token: "${file:github.token}"}
    headers: {Accept: application/vnd.github+json, X-GitHub-Api-Version: 2022-11-28}
    rate: 5000/h
    defaults:
      paging: {type: link_header, size_param: per_page, size: 100}
    streams:
      - from: /issues
        params: {state: all, since: "{start}"}      # left out on the first run
        key: id
        cursor: updated_at
      - from: /issues/{issues.number}/comments      # only for the issues that changed
        empty_on: [404, 410]
