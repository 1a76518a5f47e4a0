- name: saves the note on the customer's record
  args: &args {email: customer@example.com, note: Call back on Monday.}
  variables: &variables {crm_url: "https://crm.example.com", crm_token: not-a-real-token}
  http:
    - &lookup
      url: https://crm.example.com/customers?email=customer@example.com
      body: [{id: 7, plan: Gold}]
    - method: POST
      url: https://crm.example.com/customers/7/notes
      request_contains: Call back on Monday.
      status: 201
      body: {id: 1}
  expect: {reply: The note is saved.}

- name: warns that the note may be there after a failure
  args: *args
  variables: *variables
  http:
    - *lookup
    - {method: POST, url: "https://crm.example.com/customers/7/notes", status: 502}
  expect: {ok: false, reply_contains: [The CRM failed, may have acted]}
