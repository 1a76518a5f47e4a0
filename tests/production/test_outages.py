"""What an agent is told while the database fails, and what is left of its calls afterwards."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import pytest
from django.db import OperationalError, connection

from benchmarks import outages
from functions_app.actions import batches, key_actors, ledger, ledger_entries
from functions_app.actions.keys import create_key
from tests.support import postgres
from tests.support.api_agent import CALLS, call, eventually, offer, refusal
from tests.support.cast import make_pair
from tests.support.deployment import Remote, bootstrap
from tests.support.live import require

ORDER = {"name": "order", "conversation": "c"}
KEY = {"Idempotency-Key": "order-1"}


@cache
def own_postgres():
    """Not the shared one, which other tests need to go on working."""
    return postgres.Postgres("fsync = off")


@pytest.fixture
def failing(request, slow, start_console, sqlite):
    """A console whose agent posts to `slow`, and whose database fails during `with outage()`."""
    if request.param.startswith("postgresql"):
        require(postgres.programs(), "PostgreSQL")
        console = start_console(AIRSCRIPT_DATABASE_URL=own_postgres().database(request.param))
        subject = own_postgres()
    else:
        console = start_console(**sqlite)
        subject = console.data if request.param == "sqlite_locked" else console.process.pid
    remote = Remote(console.url, bootstrap(console))
    offer(remote, make_pair("order", f'{slow.post}\nair.save_variable("ordered", True)'))
    remote.outage = partial(getattr(outages, request.param), subject)
    return remote


def health(remote):
    return remote.client.get(f"{remote.url}/healthz").status_code


@pytest.mark.parametrize(
    "failing", ["sqlite_locked", "writes_refused", "postgresql_stopped", "postgresql_frozen"], indirect=True
)
def test_an_order_is_made_once_and_reported_although_its_run_cannot_be_recorded(failing, slow):
    with ThreadPoolExecutor(1) as pool:
        ordering = pool.submit(call, failing, headers=KEY, **ORDER)
        eventually(lambda: slow.requests)
        with failing.outage():
            slow.release.set()
            result = ordering.result()
            assert (result["ok"], result["reply"], result["recorded"]) == (True, "done", False)
            assert call(failing, headers=KEY, **ORDER) == result

            for headers in ({}, {"Idempotency-Key": "order-2"}):
                refused = failing.api("POST", CALLS, json={"name": "order"}, headers=headers)
                assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
                assert refused.json()["error"]["code"] == "unavailable"
            assert health(failing) == 503

    eventually(lambda: health(failing) == 200)
    assert failing.run_ids() == {result["run_id"]}
    assert call(failing, headers=KEY, **ORDER) == {**result, "recorded": True}
    assert failing.api("GET", "/agents/desk/conversations/c").json()["variables"] == {"ordered": True}
    assert len(slow.requests) == 1
    assert call(failing, "order", headers={"Idempotency-Key": "order-2"})["recorded"]


@pytest.mark.parametrize("failing", ["sqlite_locked", "postgresql_frozen"], indirect=True)
def test_a_key_whose_claim_met_the_outage_runs_afterwards(failing, slow):
    slow.release.set()
    with failing.outage():
        assert refusal(failing.api("POST", CALLS, json=ORDER, headers=KEY))[0] == 503
    eventually(lambda: health(failing) == 200)
    assert slow.requests == []
    assert call(failing, headers=KEY, **ORDER)["reply"] == "done"


@pytest.mark.parametrize("failing", ["sqlite_locked"], indirect=True)
def test_an_mcp_client_is_refused_before_anything_runs(failing, slow):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "order"}}
    headers = {"Authorization": f"Bearer {failing.key}", "Accept": "application/json, text/event-stream"}
    with failing.outage():
        assert health(failing) == 503
        refused = failing.client.post(f"{failing.url}/mcp/desk", json=body, headers=headers)
    assert (refusal(refused)[0], refused.headers["Retry-After"], slow.requests) == (503, "5", [])


def test_no_call_starts_while_a_slow_log_is_behind(served, slow, monkeypatch):
    slow.release.set()
    offer(served, make_pair("order", slow.post))
    writing, go_on, add_runs = threading.Event(), threading.Event(), ledger_entries.add_runs

    def slowly(runs):
        if runs:
            writing.set()
            go_on.wait(25)
        add_runs(runs)

    monkeypatch.setattr(ledger_entries, "add_runs", slowly)
    monkeypatch.setattr(batches, "PATIENCE_SECONDS", 25)
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(call, served, "order")
        assert writing.wait(25)
        time.sleep(batches.LEAST_PATIENCE_SECONDS)
        second = pool.submit(call, served, "order")
        eventually(lambda: len(ledger._ledger.waiting()) > 1)
        assert len(slow.requests) == 1
        go_on.set()
    assert first.result()["recorded"] and second.result()["recorded"]


def test_a_crowd_of_calls_is_not_taken_for_an_outage(served, monkeypatch):
    offer(served)
    add_runs = ledger_entries.add_runs
    monkeypatch.setattr(ledger_entries, "add_runs", lambda runs: (time.sleep(0.05), add_runs(runs)))
    for name, value in {"MOST_IN_A_BATCH": 1, "MOST_WAITING": 2, "PATIENCE_SECONDS": 0.1}.items():
        monkeypatch.setattr(batches, name, value)
    monkeypatch.setattr(batches, "STUCK_SECONDS", 25)
    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(lambda _: call(served, conversation="c"), range(12)))
    assert all(result["recorded"] for result in results)


def test_health_fails_on_a_full_disk(served, monkeypatch, settings):
    if connection.vendor != "sqlite":
        pytest.skip("The disk is PostgreSQL's own affair.")
    whole_disk = shutil.disk_usage(settings.DATA_DIR).total
    monkeypatch.setattr("console.api.health.LEAST_FREE_BYTES", whole_disk)
    assert refusal(served.client.get(f"{served.url}/healthz")) == (
        503,
        "The disk that holds the database is full.",
    )


@pytest.mark.parametrize("failing", ["postgresql_stopped"], indirect=True)
def test_managing_a_service_is_unavailable_too(failing):
    with failing.outage():
        refused = failing.api("GET", "/functions")
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    eventually(lambda: failing.api("GET", "/functions").is_success)


def test_a_result_that_awaits_its_record_goes_to_no_other_service_or_agents_key(served, cast, monkeypatch):
    def fail(_):
        raise OperationalError("The disk is full.")

    def order(key, **headers):
        return served.api("POST", CALLS, key, {**KEY, **headers}, json={"name": "greet"})

    offer(served)
    served.api("PUT", "/agents/billing", json={})
    served.in_service("globex", "PUT", "/agents/desk", json={})
    limited = create_key(cast.admin.actor, name="Site", scope="call", agents=["billing"])
    add_runs = ledger_entries.add_runs
    monkeypatch.setattr(batches, "LEAST_PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr(batches, "PATIENCE_SECONDS", 0.3)
    with monkeypatch.context() as outage:
        outage.setattr(ledger_entries, "add_runs", lambda runs: fail(runs) if runs else add_runs(runs))
        result = order(cast.platform_key, **{"X-Service": "acme"}).json()
        assert (result["reply"], result["recorded"]) == ("hello", False)
        assert order(cast.call_key).json() == result
        assert order(limited).status_code == 503
        assert order(cast.platform_key, **{"X-Service": "globex"}).status_code == 503

        # Now keys cannot be looked up either.
        outage.setattr(key_actors, "execute_for_rows", lambda sql, rows: fail(rows))
        assert order(cast.platform_key, **{"X-Service": "acme"}).json() == result
        assert order(cast.platform_key, **{"X-Service": "globex"}).status_code == 503
        assert order(cast.platform_key).status_code == 503
    eventually(lambda: health(served) == 200)
