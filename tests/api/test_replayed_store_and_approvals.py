"""Replaying runs that used the store, asked for approval or went on in the background."""

import pytest

from functions_app.models import Approval, Run, StoredValue
from tests.support.api_agent import eventually
from tests.support.replaying import counts, install, only_change, only_reason, replay, whats

SAME = (1, 0, 0)
ASK = 'await air.require_approval("Refund 250")\n'
STORE = """\
first = await air.store.set("once", 1, if_absent=True, ttl=60)
await air.store.set("session", await air.store.get("session", "first-51b0e3ff"), secret=True)
count = await air.store.increment("count", 0.1, scope="caller")
air.reply_to_llm([first, count])
"""


@pytest.fixture
def pay(web_server):
    server = web_server()
    server.route("/refunds", lambda request: "ok")
    return f'await air.http_post("{server.url}/refunds", "x")\nair.reply_to_llm("Refunded.")\n'


def test_each_run_gets_the_store_that_it_met(served, desk):
    install(desk, STORE)
    for _ in range(4):
        desk.call("greet", caller="+15550100100")
    rows = list(StoredValue.objects.values())
    assert counts(replay(served.api, STORE + "pass")) == (4, 0, 0)
    assert counts(replay(served.api, STORE + 'await air.store.get("count", scope="caller")')) == (4, 0, 0)

    change = only_change(
        replay(served.api, STORE.replace("0.1", "1") + 'await air.store.delete("x")', limit=1)
    )
    assert change["after"]["reply"] == "[false, 1.3]"
    assert whats(change)[1:] == [
        "A write to 'count' in the store differs.",
        "A write to 'x' in the store is new.",
    ]
    for key in ("other", "once"):
        reason = only_reason(replay(served.api, STORE + f"await air.store.get({key!r})", limit=1))
        assert f"reads '{key}' in the agent scope" in reason
    assert list(StoredValue.objects.values()) == rows


def test_a_value_that_another_call_changed_between_two_reads(served, desk, web_server):
    server = web_server()
    server.route("/", lambda request: desk.call("greet", {"meddle": True}, conversation="other")["reply"])
    body = f"""\
if air.args.get("meddle"):
    await air.store.set("state", "ready")
    return
before = await air.store.get("state")
await air.http_get("{server.url}/")
air.reply_to_llm([before, await air.store.get("state")])
"""
    install(desk, body)
    assert desk.call("greet")["reply"] == '[null, "ready"]'
    assert counts(replay(served.api, body + "pass")) == (2, 0, 0)


def test_a_run_that_asked_and_the_run_that_was_approved(served, desk, pay):
    install(desk, ASK + pay)
    [event] = desk.call("greet")["events"]
    served.api("POST", f"/approvals/{event['id']}/approve").raise_for_status()
    assert counts(replay(served.api, ASK + pay + "pass")) == (2, 0, 0)

    reworded = replay(served.api, ASK.replace("250", "250 EUR") + pay)
    assert [whats(each) for each in reworded["changed"]] == [["A question for approval differs."]] * 2
    dropped = replay(served.api, pay)
    assert dropped["summary"] == "2 of the last 2 calls would no longer ask for approval."
    assert whats(dropped["changed"][1])[0] == "A question for approval is gone."
    assert Approval.objects.count() == 1


def test_a_new_question_and_a_new_air_fail(served, desk, pay):
    install(desk, pay)
    desk.call("greet")
    asking = only_change(replay(served.api, ASK + pay))
    assert asking["verdict"] == "now_asks" and asking["differences"][0]["after"] == "Refund 250"
    assert len(asking["differences"]) == 2 and not Approval.objects.exists()
    [group] = replay(served.api, pay.replace("reply_to_llm", "fail"))["groups"]
    assert group["verdict"] == "fails" and group["title"].startswith("Fails with air.fail")


def test_the_background_has_its_time_and_only_ended_runs_count(served, desk):
    early, done = 'air.continue_in_background("Started.")\n', 'air.reply_to_llm("Done.")\n'
    install(desk, early + done)
    desk.call("greet")
    eventually(Run.objects.filter(outcome="ok").exists)
    assert counts(replay(served.api, early + "await air.sleep(290)\n" * 2 + done)) == SAME
    too_long = only_change(replay(served.api, early + "await air.sleep(290)\n" * 3 + done))
    assert too_long["after"]["error"]["code"] == "timeout"
    assert whats(only_change(replay(served.api, done))) == ["The early reply is gone."]

    for state in ({"outcome": "running"}, {"outcome": "failed", "error_code": "interrupted"}):
        Run.objects.update(**state)
        assert counts(replay(served.api, done)) == (0, 0, 0)
