"""Try it and Keep as a test, with the store, approvals and the background."""

import re
from dataclasses import replace
from html import unescape

import pytest
import yaml

from functions_app.models import Approval, Run, StoredValue
from tests.support.api_agent import call, eventually, offer
from tests.support.cast import make_pair

COUNT = "air.reply_to_llm(f\"Call {await air.store.increment('calls', scope='caller')}.\")"


def tried(person, pair, **fields):
    answer = person.edit("run", pair, **{"arguments": "{}", **fields})
    return unescape(answer.get("refusal") or answer["panels"]["result"])


def approval_in(result):
    return re.search(r'name="approval" value="([^"]+)"', result)[1]


def kept_from_try(person, pair, result):
    answer = person.edit("keep-as-test", pair, value=re.search(r'data-value="([^"]+)"', result)[1])
    assert answer["toast"] == "Added a test. Save to keep it." and "Passed" in answer["panels"]["tests"]
    return yaml.safe_load(answer["files"]["tests"])[0]


def kept_from_run(cast, run_id):
    assert cast.editor.send(f"/runs/{run_id}/keep-as-test/").status_code in (200, 302)
    page = cast.editor.get(f"{cast.editor.home}/functions/greet/").text
    return yaml.safe_load(unescape(re.search(r'name="tests"[^>]*>(.*?)</textarea>', page, re.DOTALL)[1]))[-1]


def test_a_try_reads_the_live_store_and_never_writes_it(cast, served):
    pair = make_pair(body=COUNT)
    offer(served, pair)
    call(served, caller="+1 555 010 0100")
    for _ in range(2):
        result = tried(cast.editor, pair, agent="desk", caller=" +1 (555) 010-0100 ")
        assert "Call 2." in result and "Nothing was written to the live store" in result
    assert call(served, conversation="next", caller="+15550100100")["reply"] == "Call 2."
    test = kept_from_try(cast.editor, pair, result)
    assert test["store"] == [{"key": "calls", "value": 1, "scope": "caller"}]
    assert test["expect"]["store"] == [{"key": "calls", "value": 2, "scope": "caller"}]

    assert "To give this try a caller" in tried(cast.editor, pair)
    cast.owner.home = "/platform"
    on_platform = tried(cast.owner, pair, caller="+15550100100")
    assert "Call 1." in on_platform and "The platform has none" in on_platform


def test_a_try_sees_what_live_calls_change_meanwhile_and_its_own_values_expire(cast, served, web_server):
    offer(served, make_pair(body='await air.store.set("state", "ready")'))
    server = web_server()
    server.route("/", lambda request: call(served)["reply"])
    body = f"""\
await air.store.set("lock", 1, ttl=0.01)
before = await air.store.get("state")
await air.http_get("{server.url}/")
await air.sleep(0.02)
air.reply_to_llm([before, await air.store.get("state"), await air.store.get("lock")])"""
    assert '[null, "ready", null]' in tried(cast.editor, make_pair(body=body), agent="desk")


@pytest.mark.parametrize("values", [{"k": None}, {"caller": {"name": "Zoë"}}, {"key": 1, "value": 2}])
def test_values_that_a_mapping_would_misstate_are_kept_as_a_list(cast, served, values):
    offer(served, make_pair(body=f"for key, value in {values}.items():\n    await air.store.set(key, value)"))
    call(served)
    pair = make_pair(body=f"air.reply_to_llm([await air.store.get(key, 0) for key in {list(values)}])")
    test = kept_from_try(cast.editor, pair, tried(cast.editor, pair, agent="desk"))
    assert test["store"] == [{"key": key, "value": value} for key, value in values.items()]


def test_the_tokens_within_a_secret_reach_no_run_and_no_test(cast, served, web_server):
    server = web_server()
    server.route("*", lambda request: '{"user":"Zoë","ids":["fresh-9d1c77aa"]}')
    body = f"""\
session = await air.store.get("session")
if session is None:
    session = json.dumps(json.loads(await air.http_get("{server.url}/login")))
    await air.store.set("session", session, secret=True)
session = json.loads(session)
await air.http_get("{server.url}/stock", params={{"u": session["ids"][0]}})
air.reply_to_llm(session["user"])"""
    offer(served, make_pair(body=body))
    logging_in, logged_in = call(served), call(served)
    assert logged_in["reply"] == "Zoë" and server.requests[-1].query["u"] == "fresh-9d1c77aa"
    for result in (logging_in, logged_in):
        assert "9d1c77aa" not in served.api("GET", f"/runs/{result['run_id']}").text
    assert "made-up-stored-secret" in kept_from_run(cast, logging_in["run_id"])["http"][-1]["url"]
    assert "take a stored secret apart" in cast.editor.send(f"/runs/{logged_in['run_id']}/keep-as-test/").text


def test_questions_are_played_in_turn_as_live_runs_would_be(cast, web_server):
    server = web_server()
    server.route("/refunds", lambda request: "ok")
    pair = make_pair(
        body=f"""\
runs = await air.store.increment("runs")
await air.require_approval("Refund <b>250</b>")
await air.require_approval("Close the order")
await air.http_post("{server.url}/refunds", "x")
air.reply_to_llm(f"Paid in run {{runs}}.")"""
    )
    first = tried(cast.editor, pair)
    assert "greet was declined by a person" in first and "Succeeded" not in first and "Ended it" not in first
    assert kept_from_try(cast.editor, pair, first)["approval"] == "declined"
    second = tried(cast.editor, pair, approval=approval_in(first))
    assert kept_from_try(cast.editor, pair, second)["approval"] == ["approved", "declined"]

    approval = approval_in(second)
    assert "have changed" in tried(cast.editor, pair, approval=approval, arguments='{"a": 1}')
    assert "have changed" in tried(cast.editor, replace(pair, code=pair.code + "\n"), approval=approval)
    assert server.requests == []
    last = tried(cast.editor, pair, approval=approval)
    assert "Paid in run 3." in last and "Approve and run" not in last and len(server.requests) == 1
    assert not Approval.objects.exists() and not StoredValue.objects.exists()


def test_trouble_is_not_shown_as_a_plain_success(cast, web_server):
    server = web_server()
    server.route("/", "Down", status=503)
    result = tried(cast.editor, make_pair(body=f'await air.http_request("GET", "{server.url}/")'))
    assert "Upstream trouble" in result and "503 from" in result and "Succeeded" not in result


def test_an_approved_run_becomes_a_test_of_all_that_it_met(cast, served, web_server):
    server = web_server()
    server.route("*", lambda request: {"sid": "fresh-9d1c77aa"})
    fill = """\
await air.store.set("session", "old-51b0e3ff", secret=True)
await air.store.set("lock", "theirs")
await air.store.set("cache", {"access_token": "tok-8c1f2e90", "n": "7"})
await air.store.increment("total", 2.5)"""
    offer(served, make_pair(body=fill))
    call(served)
    body = f"""\
await air.require_approval("Pay")
air.continue_in_background("Paying.")
session = await air.store.get("session")
cache = await air.store.get("cache")
answer = await air.http_get("{server.url}/", params={{"s": session, "t": cache["access_token"]}})
await air.store.set("session", json.loads(answer)["sid"], secret=True)
won = await air.store.set("lock", "ours", if_absent=True)
await air.store.delete("cache")
air.fail(f"{{won}} {{session}} {{await air.store.increment('total')}} {{await air.store.get('none')}}")"""
    offer(served, make_pair(body=body))
    [event] = call(served)["events"]
    served.api("POST", f"/approvals/{event['id']}/approve").raise_for_status()
    eventually(Run.objects.filter(error_code="function_failed").exists)

    test = kept_from_run(cast, Run.objects.get(error_code="function_failed").run_id)
    assert test["approval"] == "approved"
    assert test["store"] == [
        {"key": "session", "value": "made-up-stored-secret", "secret": True},
        {"key": "cache", "value": {"access_token": "made-up-access-token-1", "n": "7"}},
        {"key": "lock", "value": True},
        {"key": "total", "value": 2.5},
    ]
    assert test["expect"] == {
        "ok": False,
        "error": "function_failed",
        "reply": "False [redacted stored secret] 3.5 None",
        "early_reply": "Paying.",
        "approval_contains": ["Pay"],
        "store": [
            {"key": "session", "secret": True},
            {"key": "cache", "value": None},
            {"key": "total", "value": 3.5},
        ],
    }
    assert not re.search("51b0e3ff|9d1c77aa|8c1f2e90", str(test))


def test_a_random_stored_value_is_left_unchecked(cast):
    pair = make_pair(body='await air.store.set(air.uuid(), air.uuid())\nair.reply_to_llm("Noted.")')
    assert kept_from_try(cast.editor, pair, tried(cast.editor, pair))["expect"] == {
        "ok": True,
        "reply": "Noted.",
    }


@pytest.mark.parametrize(
    ("state", "reason"),
    [({"outcome": "running"}, "still running"), ({"error_code": "interrupted"}, "was interrupted")],
)
def test_a_run_without_an_end_is_not_kept(cast, served, state, reason):
    offer(served, make_pair())
    run_id = call(served)["run_id"]
    Run.objects.update(**state)
    assert reason in cast.editor.send(f"/runs/{run_id}/keep-as-test/").text
