- name: reports the order
  args: {order_id: A-1}
  variables: &variables {orders_api_url: "https://orders.example.com", orders_api_key: not-a-real-key}
  http:
    - method: GET
      url: https://orders.example.com/orders/A-1
      request_contains: not-a-real-key
      body: '{"status": "shipped"}'
  expect: {ok: true, reply_contains: shipped}

- name: keeps an odd order number inside the path
  args: {order_id: ../admin?all}
  variables: *variables
  http:
    - {method: GET, url: "https://orders.example.com/orders/..%2Fadmin%3Fall", status: 404}
  expect: {ok: true}

- name: fails when the order system is down
  args: {order_id: A-1}
  variables: *variables
  http:
    - {method: GET, url: "https://orders.example.com/orders/A-1", status: 503}
  expect: {error: function_failed, reply_contains: did not answer}
