- name: sends the ticket
  args: &ticket {subject: Broken kettle, description: It leaks.}
  variables: &variables {helpdesk_url: "https://helpdesk.example.com", helpdesk_token: not-a-real-token}
  http:
    - method: POST
      url: https://helpdesk.example.com/tickets
      request_contains: [not-a-real-token, Broken kettle]
      status: 201
      body: '{"id": 4711}'
  expect: {ok: true, reply_contains: "4711"}

- name: admits that the helpdesk is down
  args: *ticket
  variables: *variables
  http:
    - {method: POST, url: "https://helpdesk.example.com/tickets", status: 503}
  expect: {error: function_failed, reply_contains: did not confirm}
