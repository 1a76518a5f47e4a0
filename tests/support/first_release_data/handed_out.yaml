manage_key: air_83c9bcdf9e6ee1160aa4fe7ebe4997819b488e7acdec7977
revoked_key: air_83b21d38b1e58ada5b076b9ebc40b4401cbfabf2f52a1808
call_key: air_a007d1e91b7f7e41098cc31d399d5c2af89c7093d409e06c
beta_key: air_8a884da8b7900f7b691226677c69d6776cbf175fac8b20b1
app_key: PE6CMGQXQR37UJCBLHAYW4WH4ZUGVUX2
recovery_code: '88523397'
viewer_session: 5i2hv48e5thid8t4r7u10x40bvkecwg4
invitation: /invitations/roxETUa8NrYxn-10xnMIQzktZWQN3S2batdEVr09PWU/
runs:
  succeeded: 1b8e03b8-c9c7-4223-9feb-82d659bf9481
  failed: 8d5f574a-603b-4b25-b59b-09b1634c3da5
  retried: 079580e8-7f00-41e0-a89c-afc9931a8df6
  declared: 8d32c055-a864-468c-add7-30908de4db9d
folder:
  agents/desk/config.yaml: |
    name: Front desk
    time_zone: Europe/Lisbon
    functions:
      - stock
      - After
      - greeting
      - search_knowledge_base
    steps:
      - slug: greet
      - slug: book
        functions:
          - shared
    transfer:
      enabled: true
      to: '+442079460000'
      hours:
        mon:
          - 09:00-17:00
    variables:
      region: Açores
  agents/desk/functions.yaml: |
    # Kept as typed.
    - name: to_person
      description: Hand the call over.
      args: []
      execution: {type: builtin, operation: human_transfer}
    - name: track
      description: Track a parcel.
      args: []
      execution: {type: custom, url: "https://parcels.example.com", method: GET, headers: {}, timeout: 4000}
  agents/desk/prompt.md: |
    Be brief. Say “olá”.
  agents/desk/steps/book/functions.yaml: |
    - name: my_bookings
      description: List the caller's bookings.
      args: [{name: event_type_id, type: string, description: Their kind.}]
      execution: {type: builtin, operation: integration, actionId: calcom.list_bookings}
    - name: text_caller
      description: Text the caller.
      args:
        - {name: to, type: string, description: Their number.}
        - {name: message, type: string, description: The text.}
      execution: {type: builtin, operation: send_sms}
  agents/desk/steps/book/prompt.md: |
    Offer two times.
  agents/desk/steps/greet/functions.yaml: |
    - name: start
      description: Move on.
      args: [{name: topic, type: string, description: What it is about.}]
      execution: {type: builtin, operation: proceed}
  agents/desk/steps/greet/prompt.md: |
    Ask what it is about.
  functions/After.function: |
    {
      "name": "After",
      "description": "About Before.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  functions/After.py: |
    async def run(air):
        air.reply_to_llm("own")
  functions/greeting.function: |
    {
      "name": "greeting",
      "description": "About greeting.",
      "parameters": {
        "type": "object",
        "properties": {},
        "required": []
      }
    }
  functions/greeting.py: |
    async def run(air):
        air.reply_to_llm("hello from Acme")
  functions/stock.function: |
    {
      "name": "stock",
      "description": "About stock.",
      "parameters": {
        "type": "object",
        "properties": {
          "url": {
            "type": "string",
            "description": "url"
          }
        },
        "required": [
          "url"
        ]
      }
    }
  functions/stock.py: |
    async def run(air):
        print("asking for", air.get_config("region"))
        headers = {"X-Token": air.get_config("token"), "X-Locked": air.get_config("locked_token")}
        count = await air.http_get(air.args["url"], headers=headers)
        air.reply_to_llm(f"{count} in {air.get_config('region')}")
  functions/stock.tests.yaml: |
    - name: reports the count
      args: {url: "https://stock.example.com/"}
      variables: {region: Faro, token: made-up, locked_token: also-made-up}
      http: [{method: GET, url: "https://stock.example.com/", body: seven}]
      expect: {ok: true, reply_contains: seven in Faro}
