- name: gives the passages
  args: {query: refund}
  search:
    - {title: Returns, text: Refunds take five days.}
  expect: {ok: true, reply_contains: Refunds take five days.}

- name: says when there is nothing
  args: {query: refund}
  expect: {ok: true, reply_contains: nothing}
