"""Idempotency keys and saved values, when calls overlap, are refused or lose their client."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection

import httpx2
import pytest
from django.db import connection, transaction
from django.utils.timezone import now

from functions_app.actions import ledger, ledger_entries, retries
from functions_app.actions.ledger_entries import Ending, Release
from functions_app.actions.runs import new_run
from functions_app.actions.table_locks import hold_back_calls
from functions_app.models import Agent, Retry, Run
from functions_app.runtime.pipeline import failed_call
from functions_app.runtime.values import CallInput
from tests.support.api_agent import CALLS, call, eventually, offer, refusal
from tests.support.cast import make_pair

KEY = {"Idempotency-Key": "once"}
CONVERSATION = "/agents/desk/conversations/c"


def test_a_call_that_was_refused_as_busy_runs_when_it_is_retried(served, slow, set_limits):
    set_limits(calls_under_way=2)
    offer(served, make_pair(), make_pair("wait", slow.post))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(call, served, "wait")
        eventually(lambda: slow.requests)
        assert call(served, headers=KEY)["error"]["code"] == "limit_exceeded"
        slow.release.set()
    retried = call(served, headers=KEY)
    assert retried["reply"] == "hello" and call(served, headers=KEY) == retried


def test_a_call_that_failed_in_its_own_code_is_not_run_again(served, slow):
    slow.release.set()
    offer(served, make_pair(body=f"{slow.post}\nraise ValueError('no')"))
    failed = call(served, headers=KEY)
    assert failed["error"]["may_have_acted"] and call(served, headers=KEY) == failed
    assert len(slow.requests) == 1


def test_of_two_calls_that_claim_a_key_in_the_same_microsecond_one_runs(served, slow, monkeypatch):
    slow.release.set()
    offer(served, make_pair(body=slow.post))
    monkeypatch.setattr(retries, "Claim", partial(retries.Claim, made_at=now()))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: call(served, headers=KEY), range(2))
    assert first == second and len(slow.requests) == 1


def test_a_client_that_leaves_while_its_key_is_claimed_can_retry(served, monkeypatch):
    offer(served)
    claiming, go_on, claim = threading.Event(), threading.Event(), retries.claim

    def slow_claim(claims):
        if claims:
            claiming.set()
            go_on.wait(25)
        return claim(claims)

    monkeypatch.setattr(retries, "claim", slow_claim)
    client = HTTPConnection("127.0.0.1", httpx2.URL(served.url).port)
    body = '{"name": "greet", "arguments": {}}'
    client.request("POST", f"/api/v1{CALLS}", body, {"Authorization": f"Bearer {served.key}", **KEY})
    assert claiming.wait(25)
    client.close()
    eventually(lambda: any(isinstance(entry, Release) for entry in ledger._ledger.waiting()))
    go_on.set()
    assert call(served, headers=KEY)["reply"] == "hello"
    assert (Run.objects.count(), Retry.objects.count()) == (1, 1)


def test_releasing_a_key_cannot_deadlock_with_a_deletion(cast, served, monkeypatch):
    offer(served)
    actor, result = cast.admin.actor, failed_call(CallInput({}), "not_available", "No such function.")
    run = new_run(actor, result, source=Run.Source.API, agent="desk", function="absent", revision=None)
    key = retries.Key.of(actor, "desk", "once", {}, reusable=False)
    claim = retries.Claim(key, actor, Agent.objects.get().pk)
    deletions, add_runs = [], ledger_entries.add_runs

    def begin_deleting():
        with closing(connection), transaction.atomic():
            hold_back_calls()

    def meeting_a_deletion(runs):
        add_runs(runs)
        deletions.append(pool.submit(begin_deleting))
        time.sleep(0.3)

    monkeypatch.setattr(ledger_entries, "add_runs", meeting_a_deletion)
    with ThreadPoolExecutor(1) as pool:
        ledger_entries.write([Ending(run, result), Release(claim)])
    assert (deletions[0].exception(), Run.objects.count()) == (None, 1)


def test_overlapping_saves_stay_within_the_limit_and_a_value_can_always_be_removed(served, slow, set_limits):
    body = f'{slow.post}\nair.save_variable(air.args["what"], "x" * 200_000)'
    offer(served, make_pair(body=body, what="string"))
    with ThreadPoolExecutor(10) as pool:
        names = [{"what": f"value_{number}"} for number in range(10)]
        saving = [pool.submit(call, served, arguments=name, conversation="c") for name in names]
        eventually(lambda: len(slow.requests) == 10)
        slow.release.set()
    results = [each.result() for each in saving]
    [saved] = [result for result in results if result["ok"]]
    for result in results:
        assert served.api("GET", f"/runs/{result['run_id']}").json()["ok"] == result["ok"]
        if result is not saved:
            assert (result["error"]["code"], result["error"]["may_have_acted"]) == ("limit_exceeded", True)
    [name] = served.api("GET", CONVERSATION).json()["variables"]
    assert list(saved["conversation"]["variables"]) == [name]

    # As in a conversation that an earlier release let grow past the limit.
    served.api("PUT", CONVERSATION, json={"variables": {"small": 1}}).raise_for_status()
    set_limits(file_bytes=100_000)
    assert refusal(served.api("PUT", CONVERSATION, json={"variables": {"more": 1}}))[0] == 422
    left = served.api("PUT", CONVERSATION, json={"variables": {"small": None}}).json()
    assert list(left["variables"]) == [name]


@pytest.mark.parametrize("path", ["/functions/greet", "/agents/desk"])
def test_a_call_outlives_the_deletion_of_what_it_runs(served, slow, path):
    offer(served, make_pair(body=f'{slow.post}\nair.save_variable("a", 1)'))
    with ThreadPoolExecutor(1) as pool:
        calling = pool.submit(call, served, headers=KEY, conversation="c")
        eventually(lambda: slow.requests)
        served.api("PUT", "/agents/desk", json={"functions": []}).raise_for_status()
        served.api("DELETE", path).raise_for_status()
        slow.release.set()
    result = calling.result()
    assert (result["reply"], result["recorded"]) == ("done", True)
    assert served.api("GET", f"/runs/{result['run_id']}").json()["ok"]
