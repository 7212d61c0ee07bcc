# Accounts from Microsoft Dataverse, an OData 4 service. Put the application's secret in odata.secret, then:
#   penstock run odata.yaml --var url=https://ORG.crm.dynamics.com --var tenant=TENANT --var client=CLIENT_ID
sources:
  crm:
    type: rest
    url: ${var:url}/api/data/v9.2
    auth:
      type: oauth2
      token_url: ${var:login:-https://login.microsoftonline.com}/${var:tenant}/oauth2/v2.0/token
      client_id: ${var:client}
      client_secret: ${file:odata.secret}
      scope: ${var:url}/.default
    headers: {OData-Version: "4.0", Prefer: odata.maxpagesize=1000}
    defaults:
      records: value
      paging: {type: next_url, next: "@odata.nextLink"}
    streams:
      - from: /accounts
        params:
          $select: accountid,name,revenue,modifiedon
          $filter: modifiedon ge {start}
        key: accountid
        cursor: modifiedon
        start: 2020-01-01
        omit: "@odata.etag"
