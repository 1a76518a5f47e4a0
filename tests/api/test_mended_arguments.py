"""Arguments as hosts send them, through the front doors and all that runs a call again."""

import json

from tests.support.api_agent import call, files, offer
from tests.support.approving import await_outcome, decide
from tests.support.cast import make_pair
from tests.support.replaying import counts, replay

CUT = """air.reply_to_llm("abcdef"[: air.args["length"]] + air.args["ends"][0])"""
SENT = {"length": 3.0, "ends": '["!"]'}
TRACK = """
- name: track
  description: Find a parcel.
  args:
    - {name: count, type: integer, description: How many.}
    - name: to
      type: object
      description: Where to.
      properties: [{name: floor, type: integer, description: The floor.}]
  execution: {type: custom, url: "URL", method: POST, headers: {}, timeout: 4000}
"""


def cut(body=CUT):
    return make_pair("cut", body, length="integer", ends="array")


def test_a_yaml_function_sends_mended_arguments_whether_called_by_http_or_mcp(served, web_server):
    server = web_server()
    server.route("/track", lambda request: "Found.")
    agent = {"functions_yaml": TRACK.replace("URL", f"{server.url}/track")}
    served.api("PUT", "/agents/desk", json=agent).raise_for_status()
    sent = {"count": 2.0, "to": '{"floor": 1e1}', "toolCallId": "call_1"}

    assert call(served, "track", arguments=json.dumps(sent))["reply"] == "Found."
    message = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "track", "arguments": sent},
    }
    served.client.post(
        f"{served.url}/mcp/desk", json=message, headers={"Authorization": f"Bearer {served.key}"}
    )

    bodies = [request.json() for request in server.requests]
    assert [json.dumps([body["count"], body["to"]]) for body in bodies] == ['[2, {"floor": 10}]'] * 2
    assert not any("toolCallId" in body for body in bodies)


def test_a_saved_test_a_retry_and_a_replay_agree_with_the_call(served):
    offer(served, cut())
    tests = json.dumps([{"name": "cuts", "args": SENT, "expect": {"ok": True, "reply": "abc!"}}])
    saved = served.api("PUT", "/functions/cut", json={**files(cut()), "tests": tests})
    assert saved.status_code == 200, saved.text

    first, retry = (call(served, "cut", {"Idempotency-Key": "k"}, arguments=SENT) for _ in range(2))
    assert (first["reply"], retry["run_id"]) == ("abc!", first["run_id"])

    report = replay(served.api, f"{CUT}  # The same.", "cut", definition=cut().definition)
    assert counts(report) == (1, 0, 0)


def test_an_approved_call_runs_with_the_arguments_that_were_shown(served):
    offer(served, cut(f"await air.require_approval(f\"Cut at {{air.args['length']}}\")\n{CUT}"))
    [event] = call(served, "cut", arguments=SENT, conversation="c1")["events"]
    decide(served, event["id"])
    approval = await_outcome(served, event["id"])
    assert (approval["outcome"], approval["arguments"]) == ("ok", {"length": 3, "ends": ["!"]})
