"""The jobs that a server does by the clock, the leases by which servers share them, and its last writes."""

import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta

import psycopg
import pytest
from django.contrib.sessions.models import Session
from django.db.models import F
from django.utils.timezone import now

from console.housekeeping import JOBS, Housekeeping, Job, run_if_due
from functions_app.actions import expiry
from functions_app.actions.leases import return_lease, take_lease
from functions_app.formats.service.folder import digest_of
from functions_app.models import Agent, Chat, Conversation, Lease, Retry, Run, RunTotal, Service, SharedText
from functions_app.queries.toolbox import kept_toolbox
from tests.support.api_agent import call, eventually, offer
from tests.support.cast import make_pair
from tests.support.deployment import Remote, bootstrap
from tests.support.live import Served


def keep_house():
    """Does all that a server's loop would, were every job due."""
    Lease.objects.all().delete()
    for job in JOBS:
        while run_if_due(job):
            pass


def age(model, field, **time):
    model.objects.update(**{field: F(field) - timedelta(**time)})


def make_due():
    age(Lease, "due_at", days=1)


@contextmanager
def looping(*jobs):
    housekeeping = Housekeeping(jobs)
    housekeeping.start()
    try:
        yield
    finally:
        housekeeping.stop()


def test_old_runs_and_conversations_go_and_newer_ones_stay(cast, served):
    offer(served)
    call(served, conversation="old", headers={"Idempotency-Key": "old"})
    Chat.objects.create(agent=Agent.objects.get(), user=cast.editor.user, conversation="old")
    age(Run, "started_at", days=31)
    age(RunTotal, "hour", days=31)
    for model, field in [(Conversation, "used_at"), (Retry, "created_at"), (Chat, "used_at")]:
        age(model, field, hours=25)
    new = call(served, conversation="new", headers={"Idempotency-Key": "new"})
    Chat.objects.create(agent=Agent.objects.get(), user=cast.admin.user, conversation="new")
    keep_house()
    assert [run.conversation for run in Run.objects.all()] == ["new"]
    assert [each.name for each in Conversation.objects.all()] == ["new"]
    assert [chat.conversation for chat in Chat.objects.all()] == ["new"]
    assert [retry.result["run_id"] for retry in Retry.objects.all()] == [new["run_id"]]
    assert [total.calls for total in RunTotal.objects.filter(agent="", function="")] == [1]


def test_a_server_that_gets_no_call_expires_editor_runs_and_drops_toolboxes(cast, served):
    offer(served)
    cast.editor.edit("run", make_pair(), arguments="{}")
    assert Run.objects.get().source == "editor"
    age(Run, "started_at", days=31)
    assert served.api("GET", "/agents/desk/tools").is_success
    service = Service.objects.get(slug="acme")
    Agent.objects.all().delete()
    assert kept_toolbox(service, "desk")
    server = Served(cast.manage_key, lifespan="on")
    try:
        eventually(lambda: not Run.objects.exists() and not kept_toolbox(service, "desk"))
    finally:
        server.stop()
    assert "housekeeping" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize("bound", [{"PIECE_ROWS": 2}, {"TRANSACTION_ROWS": 2, "PIECE_SECONDS": 1e-9}])
def test_a_backlog_goes_in_pieces_without_waiting_for_the_next_period(served, monkeypatch, bound):
    offer(served)
    for _ in range(7):
        call(served)
    age(Run, "started_at", days=31)
    for name, value in bound.items():
        monkeypatch.setattr(expiry, name, value)
    assert expiry.expire_runs() and Run.objects.count() == 5
    with looping(*JOBS):
        eventually(lambda: not Run.objects.exists())


def test_expired_sessions_go_and_nobody_is_signed_out(cast):
    before = Session.objects.count()
    Session.objects.filter(pk=cast.viewer.session.session_key).update(expire_date=now())
    keep_house()
    assert Session.objects.count() == before - 1
    assert cast.editor.page("/functions/")


def test_a_shared_text_expires_only_long_after_another_took_its_place(served):
    def push(query="", **prompts):
        files = {f"agents/{slug}/prompt.md": text for slug, text in prompts.items()}
        served.api("PUT", f"/bundle{query}", json={"files": files}).raise_for_status()

    def known_after(days):
        age(SharedText, "replaced_at", days=days)
        keep_house()
        shared = served.api("GET", "/bundle?dry_run=true&shared=true").json()["shared"]
        digests = {digest for of_path in shared.values() for digest in of_path}
        return [text for text in ("first", "second", "third", "untouched") if digest_of(text) in digests]

    push(desk="first", other="untouched")
    push(desk="second")
    push(desk="third")
    push(desk="first")
    assert known_after(179) == ["first", "second", "third", "untouched"]
    assert known_after(2) == ["first", "untouched"]
    push("?prune=true", desk="first")
    assert known_after(181) == ["first"]


def test_of_processes_that_find_a_job_due_together_one_does_it(transactional_db):
    done, together = [], threading.Barrier(6)
    job = Job("count", lambda: done.append(1), every_seconds=60)

    def take_turn(_number):
        together.wait()
        run_if_due(job)

    with ThreadPoolExecutor(6) as pool:
        # The first round also creates the job's row.
        for rounds in range(1, 6):
            list(pool.map(take_turn, range(6)))
            assert len(done) == rounds
            make_due()


def test_a_job_is_taken_over_when_its_lease_runs_out_and_the_old_holder_cannot_free_it(transactional_db):
    first = take_lease("job", seconds=60)
    assert first and take_lease("job", seconds=60) is None
    make_due()
    second = take_lease("job", seconds=60)
    return_lease("job", first, due_in=0)
    assert second and take_lease("job", seconds=60) is None
    return_lease("job", second, due_in=0)
    assert take_lease("job", seconds=60)


def test_a_failing_job_is_tried_again_logged_once_and_stops_no_other(transactional_db, caplog):
    tries, others, secret = [], [], "hush-4f9a71"

    def fail():
        tries.append(1)
        raise ValueError(secret)

    failing = Job("failing", fail, every_seconds=0.01, leased=False)
    with looping(failing, Job("other", lambda: others.append(1), every_seconds=0.01)):
        eventually(lambda: len(tries) > 2 and len(others) > 2)
    [message] = caplog.messages
    assert "'failing'" in message and "ValueError" in message and secret not in message


def test_each_health_check_changes_a_row(served):
    holders = set()
    for _ in range(3):
        assert served.client.get(f"{served.url}/healthz").status_code == 200
        holders.add(Lease.objects.get().holder)
    assert len(holders) == 3


def connect_to(console):
    url = console.env.get("AIRSCRIPT_DATABASE_URL")
    if url:
        return closing(psycopg.connect(url))
    return closing(sqlite3.connect(console.data / "console.sqlite3", timeout=20))


def lock_runs(database):
    if isinstance(database, sqlite3.Connection):
        database.execute("BEGIN IMMEDIATE")
    else:
        database.execute("LOCK TABLE functions_app_run")


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_stopping_server_waits_to_record_a_run_that_it_has_answered(start_console, workers):
    console = start_console("--workers", workers, AIRSCRIPT_LIMIT_CALL_SECONDS="2")
    remote = Remote(console.url, bootstrap(console))
    offer(remote)
    with connect_to(console) as database:
        done = "SELECT job FROM functions_app_lease WHERE holder IS NULL"
        leased = {(job.name,) for job in JOBS if job.leased}
        eventually(lambda: set(database.execute(done)) == leased)
        lock_runs(database)
        result = call(remote)
        assert result["ok"] and not result["recorded"]
        console.process.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            console.process.wait(1.5)
        database.rollback()
        assert console.process.wait(20) == 0
        assert database.execute("SELECT count(*) FROM functions_app_run").fetchone() == (1,)
    assert "never recorded" not in console.log
