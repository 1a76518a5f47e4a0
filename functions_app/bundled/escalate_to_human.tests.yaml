- name: mails the summary and the conversation
  args: {summary: Wants a refund}
  variables: &variables {support_email: support@example.com}
  history:
    - {role: user, content: My kettle leaks}
  expect: {ok: true, mail_contains: [support@example.com, Wants a refund, My kettle leaks]}

- name: admits that the mail did not go
  args: {summary: Wants a refund}
  variables: *variables
  mail_fails: true
  expect: {error: function_failed, reply_contains: could not be reached}
