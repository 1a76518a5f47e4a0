- name: adds up the pages, and waits when it is told to
  variables: &variables {zendesk_url: "https://example.zendesk.com", zendesk_token: not-a-real-token}
  http:
    - url: https://example.zendesk.com/api/v2/tickets.json?page[size]=100
      request_contains: Bearer not-a-real-token
      body:
        tickets: [{status: open}, {status: solved}]
        meta: {has_more: true, after_cursor: second}
    # Entries for the same request answer in order. A test's waits take no time.
    - url: https://example.zendesk.com/api/v2/tickets.json?page[size]=100&page[after]=second
      status: 429
      headers: {Retry-After: "5"}
    - url: https://example.zendesk.com/api/v2/tickets.json?page[size]=100&page[after]=second
      body:
        tickets: [{status: open}]
        meta: {has_more: false}
  expect:
    reply: '{"tickets": {"open": 2, "solved": 1}, "complete": true}'

- name: says so when the pages do not end
  variables: *variables
  http:
    - url: https://example.zendesk.com/api/v2/tickets.json*
      body:
        tickets: [{status: open}]
        meta: {has_more: true, after_cursor: next}
  expect:
    reply: '{"tickets": {"open": 15}, "complete": false}'

- name: fails when the rate limit does not lift
  variables: *variables
  http:
    - {url: "https://example.zendesk.com/api/v2/tickets.json*", status: 429, headers: {Retry-After: "1"}}
  expect: {ok: false, reply_contains: "429"}
