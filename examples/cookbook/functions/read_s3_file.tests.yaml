- name: signs the request
  args: {path: policies/returns.txt}
  variables: &variables
    bucket_url: https://example.s3.eu-west-1.amazonaws.com
    aws_region: eu-west-1
    aws_access_key_id: not-a-real-id
    aws_secret_access_key: not-a-real-key
  # With the clock fixed, so is the signature. This one is botocore's for the same request.
  now: "2030-01-14T09:00:00Z"
  http:
    - url: https://example.s3.eu-west-1.amazonaws.com/policies/returns.txt
      request_contains: Signature=937026b4f12785de67976d6a2022c47ab90a116a1356ace7695bb0bed367cbf7
      body: Returns are free for 30 days.
  expect: {reply: Returns are free for 30 days.}

- name: tells a missing file from a failure
  args: {path: old notes.txt}
  variables: *variables
  http:
    - {url: "https://example.s3.eu-west-1.amazonaws.com/old%20notes.txt", status: 404}
  expect: {reply: There is no file old notes.txt.}

- name: fails when S3 refuses
  args: {path: policies/returns.txt}
  variables: *variables
  http:
    - {url: "https://example.s3.eu-west-1.amazonaws.com/policies/returns.txt", status: 403}
  expect: {ok: false, reply_contains: "403"}
