"""Arguments as hosts send them, through the front doors and all that runs a call again."""

import json

import pytest

from functions_app.formats.schema import arguments, mending
from tests.support.api_agent import call, files, offer
from tests.support.approving import await_outcome, decide
from tests.support.cast import make_pair
from tests.support.replaying import counts, only_reason, replay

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


def test_the_runs_page_says_what_was_mended(cast, served):
    offer(served, make_pair("greet", **{"<b>": "integer"}))
    result = call(served, "greet", arguments={"<b>": 1.0})
    assert "<code>&lt;b&gt;</code> came as a decimal" in cast.editor.page(f"/runs/{result['run_id']}/")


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


@pytest.fixture
def before_mends(monkeypatch):
    """Has the console take arguments as its earlier releases did, until `undo()`."""
    with monkeypatch.context() as patch:
        patch.setattr(arguments, "whole_number_mends", lambda *_: [])
        patch.setattr(mending, "_mends_for", lambda *_: [])
        yield patch


def test_what_was_stored_with_an_unmended_float_keeps_working(served, before_mends):
    body = """text = f"Seat {air.args['n']}"\nawait air.require_approval(text)\nair.reply_to_llm(text)"""
    seat = make_pair("seat", body, n="integer")
    test = {"name": "seats", "args": {"n": 3.0}, "approval": "approved", "expect": {"reply": "Seat 3.0"}}

    def save(body):
        texts = {**files(make_pair("seat", body, n="integer")), "tests": json.dumps([test])}
        return served.api("PUT", "/functions/seat", json=texts)

    offer(served, seat)
    assert save(body).status_code == 200
    [event] = call(served, "seat", arguments={"n": 3.0}, conversation="c1")["events"]
    before_mends.undo()

    decide(served, event["id"])
    approval = await_outcome(served, event["id"])
    assert (approval["outcome"], approval["reply"]) == ("ok", "Seat 3.0")

    assert counts(replay(served.api, f"{body}  # The same.", "seat")) == (2, 0, 0)
    assert counts(replay(served.api, body.replace("Seat", "Row"), "seat")) == (0, 2, 0)

    assert save(f"{body}  # The same.").status_code == 200
    refused = save(body.replace("Seat", "Row"))
    assert refused.status_code == 422 and "Row 3" in refused.text and "Row 3.0" not in refused.text


def test_a_replay_says_that_arguments_which_were_refused_are_now_mended(served, before_mends):
    offer(served, cut())
    assert not call(served, "cut", arguments=SENT)["ok"]
    before_mends.undo()
    assert "are now mended" in only_reason(replay(served.api, f"{CUT}  # The same.", "cut"))
