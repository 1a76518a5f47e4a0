- name: pays a small refund at once
  args: &args {order_id: A-1}
  variables: &variables {shop_url: "https://shop.example.com", shop_token: not-a-real-token}
  http:
    - &small {url: "https://shop.example.com/orders/A-1", body: {id: A-1, total: 40}}
    - {method: POST, url: &refunds "https://shop.example.com/orders/A-1/refunds", request_contains: '"amount": 40'}
  expect: {reply: Refunded 40 EUR for order A-1., store: {"refund:A-1": paid}}

- name: asks a person before a large one, and takes no key yet
  args: *args
  variables: *variables
  http:
    - &large {url: "https://shop.example.com/orders/A-1", body: {id: A-1, total: 250}}
  expect: {asked: true, approval_contains: Refund 250 EUR for order A-1, store: {"refund:A-1": null}}

- name: pays a large one once it is approved, whatever the day's count
  args: *args
  variables: *variables
  approval: approved
  store: {refund tries: 3}
  http:
    - *large
    - {method: POST, url: *refunds, request_contains: '"amount": 250'}
  expect: {reply: Refunded 250 EUR for order A-1., store: {"refund:A-1": paid}}

- name: neither asks nor pays a second time
  args: *args
  variables: *variables
  store: {"refund:A-1": paid}
  http: [*large]
  expect: {reply_contains: refunded already}

- name: stops a caller's fourth refund in a day
  args: *args
  variables: *variables
  caller: "+15550100"
  store: [{key: refund tries, value: 3, scope: caller}]
  http: [*small]
  expect: {reply_contains: too many refunds, store: {"refund:A-1": null}}

- name: frees the order when the shop has paid nothing
  args: *args
  variables: *variables
  http:
    - *small
    - {method: POST, url: *refunds, status: 422}
  expect: {error: function_failed, reply_contains: nothing was paid, store: {"refund:A-1": null}}

- name: keeps the order taken when the shop may have paid
  args: *args
  variables: *variables
  http:
    - *small
    - {method: POST, url: *refunds, error: Timed out}
  expect: {error: function_failed, reply_contains: may have paid, store: {"refund:A-1": started}}

- name: fails when the shop is down
  args: *args
  variables: *variables
  http:
    - {url: "https://shop.example.com/orders/A-1", status: 503}
  expect: {error: function_failed, reply_contains: nothing was refunded}

- name: does not fail for an unknown order
  args: *args
  variables: *variables
  http:
    - {url: "https://shop.example.com/orders/A-1", status: 404}
  expect: {reply_contains: no such order}
