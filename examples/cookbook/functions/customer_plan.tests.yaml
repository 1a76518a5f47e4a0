# A library has no tests of its own. Those of the functions that import it run when it changes.
- name: finds the customer however the address is typed
  args: {email: " Customer@Example.com"}
  variables: &variables {crm_url: "https://crm.example.com", crm_token: not-a-real-token}
  http:
    - url: https://crm.example.com/customers?email=customer@example.com
      body: [{id: 7, plan: Gold}]
  expect: {reply: The customer is on the Gold plan.}

- name: says when there is no such customer
  args: {email: nobody@example.com}
  variables: *variables
  http:
    - {url: "https://crm.example.com/customers?email=nobody@example.com", body: []}
  expect: {reply: No customer has that address.}
