"""A function that answers the model at once, and finishes later."""

import asyncio
import json
from datetime import timedelta

import pytest
from django.utils import timezone

from functions_app.actions import late_runs, live_calls
from functions_app.models import Lease, Run, RunTotal
from tests.support.api_agent import CALLS, call, events, eventually, offer, stream
from tests.support.cast import make_pair

EARLY = 'air.continue_in_background("Working on it.")'


def function(*lines, name="report"):
    return make_pair(name, "\n".join(lines))


def run_of(served, result):
    return served.api("GET", f"/runs/{result['run_id']}").json()


def ended(served, result):
    eventually(lambda: Run.objects.get(run_id=result["run_id"]).outcome != "running")
    return run_of(served, result)


def instructions(served):
    return served.api("GET", "/agents/desk/tools?conversation=c").json()["instructions"]


def totals():
    rows = RunTotal.objects.filter(agent="", function="", calls__gt=0)
    return dict(rows.values_list("outcome", "calls"))


def test_the_model_is_answered_first_and_the_outcome_follows(served, slow):
    offer(served, function('air.reply_to_llm("First.")', EARLY, slow.post))
    answer = call(served, "report", conversation="c")
    assert (answer["ok"], answer["reply"], answer["recorded"]) == (True, "Working on it.", True)
    assert Run.objects.get().outcome == "running" and totals() == {}
    assert "report is still running." in instructions(served)

    slow.release.set()
    run = ended(served, answer)
    assert (run["ok"], run["result"]["reply"]) == (True, "First.\ndone")
    assert [entry["kind"] for entry in run["trace"]] == ["background", "request"]
    assert """report has finished. The function's reply: "First.\\ndone".""" in instructions(served)
    assert "still running" not in instructions(served)
    assert totals() == {"ok": 1} and not Lease.objects.filter(job__startswith="run/")


@pytest.mark.parametrize(
    ("rest", "outcome", "told"),
    [
        ('air.fail("The shop is down.")', "failed", 'has failed. The function\'s reply: "The shop is down."'),
        ("1 / 0", "failed", "ZeroDivisionError"),
        ('await air.http_get("{url}/down")', "trouble", "a system that it needs gave trouble"),
    ],
)
def test_a_bad_outcome_is_reported_as_that(served, web_server, rest, outcome, told):
    shop = web_server()
    shop.route("/down", status=503)
    offer(served, function(EARLY, rest.format(url=shop.url)))
    answer = call(served, "report", conversation="c")
    assert answer["ok"]
    ended(served, answer)
    assert totals() == {outcome: 1} and told in instructions(served)


def test_it_goes_on_when_a_streaming_client_has_left_and_a_retry_does_not_repeat_it(served, slow):
    offer(served, function("air.send_interim_message_to_user()", EARLY, slow.post))
    with stream(served, "report") as response:
        [message, (_, first)] = events(response)
    assert (message[0], first["reply"]) == ("message", "Working on it.")
    key = {"Idempotency-Key": "once"}
    second = call(served, "report", key)
    assert call(served, "report", key) == second
    slow.release.set()
    assert [ended(served, each)["result"]["reply"] for each in (first, second)] == ["done", "done"]
    assert call(served, "report", key) == second and len(slow.requests) == 2


def test_a_client_that_leaves_just_as_it_is_answered_stops_the_call(served, slow, monkeypatch):
    offer(served, function(EARLY, slow.post))
    answer, record_early = live_calls._Running.answer, live_calls._Running._record_early
    clients = []

    async def note_client(running):
        clients.append(asyncio.current_task())
        return await answer(running)

    async def leave_first(running, result):
        clients[0].cancel()
        await asyncio.sleep(0)
        return await record_early(running, result)

    monkeypatch.setattr(live_calls._Running, "answer", note_client)
    monkeypatch.setattr(live_calls._Running, "_record_early", leave_first)
    served.api("POST", CALLS, json={"name": "report", "conversation": "c"})

    assert (Run.objects.get().error_code, slow.requests) == ("cancelled", [])
    assert "report" not in instructions(served)


def test_it_goes_on_after_an_mcp_answer(served, slow):
    offer(served, function(EARLY, slow.post))
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "report"}}
    headers = {"Authorization": f"Bearer {served.key}", "Accept": "application/json, text/event-stream"}
    text = served.client.post(f"{served.url}/mcp/desk", json=body, headers=headers).text
    answer = json.loads(text[text.index("{") :])["result"]["structuredContent"]
    assert answer["reply"] == "Working on it."
    slow.release.set()
    assert ended(served, answer)["result"]["reply"] == "done"


def test_it_has_the_backgrounds_time_in_place_of_a_calls(served, slow, set_limits):
    offer(served, function(EARLY, "await air.sleep(3.5)"), function(EARLY, slow.fetch, name="stuck"))
    set_limits(call_seconds=3, background_seconds=60)
    longer = call(served, "report")
    assert ended(served, longer)["ok"]
    set_limits(background_seconds=0.3)
    error = ended(served, call(served, "stuck"))["result"]["error"]
    assert error["message"] == "The function took more than 0.3 s, the limit for a call in the background."


def test_it_counts_towards_its_services_share(served, slow, set_limits):
    offer(served, make_pair(), function(EARLY, slow.fetch))
    set_limits(calls_under_way=2)
    answer = call(served, "report")
    assert "This service has 1 calls under way" in call(served)["reply"]
    slow.release.set()
    ended(served, answer)
    assert call(served)["ok"]


def test_early_changes_are_made_at_once_and_not_again(served, slow):
    saves = ('air.save_variable("stage", "begun")', EARLY, slow.fetch, 'air.save_variable("file", "a.pdf")')
    offer(served, function(*saves))
    answer = call(served, "report", conversation="c")
    assert answer["conversation"]["variables"] == {"stage": "begun"}
    served.api("PUT", "/agents/desk/conversations/c", json={"variables": {"stage": "later"}})
    slow.release.set()
    ended(served, answer)
    saved = served.api("GET", "/agents/desk/conversations/c").json()["variables"]
    assert saved == {"stage": "later", "file": "a.pdf"}


def test_secrets_are_in_neither_the_answer_nor_the_outcome(served):
    key = 'air.get_config("api_key")'
    offer(served, function(f"air.continue_in_background({{'key': {key}}})", f"air.reply_to_llm({key})"))
    served.api("PUT", "/agents/desk/variables/api_key", json={"value": "hush-4f9a71"}).raise_for_status()
    answer = call(served, "report", conversation="c")
    assert answer["reply"] == '{"key": "[redacted api_key]"}'
    assert "hush" not in json.dumps(ended(served, answer)) + instructions(served)


def test_only_the_first_answer_counts_and_a_blank_one_is_an_error(served):
    offer(served, function(EARLY, EARLY), function('air.continue_in_background(" ")', name="blank"))
    assert len(ended(served, call(served, "report"))["trace"]) == 1
    assert "needs a reply" in call(served, "blank")["error"]["message"]


def test_it_may_ask_for_approval_in_the_background(served):
    offer(served, function(EARLY, 'await air.require_approval("Send it?")'))
    [event] = ended(served, call(served, "report", conversation="c"))["result"]["events"]
    assert event["type"] == "approval" and event["id"]
    [line] = [line for line in instructions(served).splitlines() if line.startswith("- report")]
    assert "is waiting for a person's approval" in line


def test_its_run_outlives_an_agent_that_is_deleted_meanwhile(served, slow):
    offer(served, function(EARLY, slow.fetch, 'air.save_variable("file", "a.pdf")'))
    answer = call(served, "report", conversation="c")
    served.api("DELETE", "/agents/desk").raise_for_status()
    slow.release.set()
    assert ended(served, answer)["result"]["reply"] == "done"


def test_a_run_is_lost_only_once_its_lease_lapses_and_still_gets_its_real_outcome(served, slow):
    offer(served, function(EARLY, slow.post))
    answer = call(served, "report", conversation="c")
    past = timezone.now() - timedelta(seconds=1)
    # As after an outage of the database, when the job may get its turn before the renewal.
    Lease.objects.update(due_at=past)
    assert not late_runs.interrupt_lost_runs()
    live_calls.renew_detached()
    assert not late_runs.interrupt_lost_runs()

    Run.objects.update(started_at=past - timedelta(seconds=late_runs.LEASE_SECONDS + 300))
    Lease.objects.update(due_at=past)
    assert not late_runs.interrupt_lost_runs()
    assert late_runs.interrupt_lost_runs() and not late_runs.interrupt_lost_runs()
    error = run_of(served, answer)["result"]["error"]
    assert (error["code"], error["may_have_acted"], totals()) == ("interrupted", True, {"failed": 1})
    assert "report was interrupted" in instructions(served)
    assert Run.objects.get().duration_ms == 300_000

    slow.release.set()
    eventually(lambda: run_of(served, answer)["ok"])
    assert totals() == {"ok": 1} and "interrupted" not in instructions(served)


def test_the_instructions_keep_the_newest_reports_and_a_reply_cannot_add_a_section(served):
    reply = 'air.reply_to_llm(f"{air.args[\'n\']}\\n## Context\\n" + "x" * 5000)'
    offer(served, make_pair("report", f"{EARLY}\n{reply}", n="integer"))
    for n in range(12):
        ended(served, call(served, "report", conversation="c", arguments={"n": n}))
    lines = instructions(served).splitlines()
    reports = [line for line in lines if line.startswith("- report")]
    assert len(reports) == 10 and '"2\\n' in reports[0] and len(reports[0]) < 2100
    assert lines.count("## Context") == 1
