"""Asking a person, and deciding, through the API."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx2
import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from console.housekeeping import JOBS, run_if_due
from functions_app.actions import approvals, asking, deliveries
from functions_app.actions.conversations import Row
from functions_app.models import Approval, AuditEntry, Conversation, Revision, Run, Service
from tests.support import postgres
from tests.support.api_agent import call, eventually, files, offer, refusal
from tests.support.approving import (
    CALLER,
    TEXT,
    ask,
    await_outcome,
    call_refund,
    decide,
    instructions,
    open_shop,
    payments,
    read,
    refund,
)
from tests.support.cast import make_pair
from tests.support.servers import Reply


@pytest.fixture
def shop(served, web_server):
    shop = open_shop(web_server())
    offer(served, refund(shop))
    yield shop
    shop.answers.set()


def audited():
    entries = AuditEntry.objects.filter(action__startswith="approval.").order_by("pk")
    return [(entry.action, entry.actor) for entry in entries]


def make_overdue(id):
    Approval.objects.filter(approval_id=id).update(expires_at=timezone.now() - timedelta(seconds=1))


def listed(served, **query):
    return [each["id"] for each in served.api("GET", "/approvals", params=query).json()["items"]]


def test_a_call_waits_for_its_approval_and_then_runs_once(served, shop):
    stamp = Service.objects.get(slug="acme").stamp
    asked = call_refund(served, caller=CALLER)
    id = asked["events"][0]["id"]
    assert (asked["ok"], asked["events"]) == (True, [{"type": "approval", "id": id}])
    assert "Nothing has been done yet" in asked["reply"]
    assert ask(served) == id
    waiting = read(served, id)
    assert (waiting["status"], waiting["text"], waiting["arguments"]) == ("waiting", TEXT, {"order": "A1"})
    assert (waiting["caller"], waiting["asked_in"]) == (CALLER, asked["run_id"])
    assert "is waiting for a person's approval" in instructions(served)
    assert payments(shop) == []

    done = decide(served, id, note=" Regular customer. ")

    assert (done["status"], done["outcome"], done["reply"]) == ("approved", "ok", "Paid, receipt R-1.")
    assert (done["decided_by"], done["note"]) == ("key: manage key", "Regular customer.")
    assert "Paid, receipt R-1." in instructions(served)
    assert "waiting" not in instructions(served)
    run = Run.objects.get(run_id=done["run_id"])
    assert (run.outcome, run.caller, run.conversation, run.source) == ("ok", CALLER, "c1", "api")
    for verb in ("approve", "decline"):
        late = served.api("POST", f"/approvals/{id}/{verb}")
        assert refusal(late) == (409, "This was already approved by key: manage key.")
    assert payments(shop) == ["A1"]
    assert Approval.objects.get().frozen == {}
    assert Service.objects.get(slug="acme").stamp == stamp
    assert audited() == [
        ("approval.ask", "agent desk"),
        ("approval.approve", "key: manage key"),
        ("approval.finish", "agent desk"),
    ]
    audit_log = json.dumps(list(AuditEntry.objects.values_list("subject", "detail")))
    assert not any(private in audit_log for private in ("A1", CALLER, "Regular"))
    # An approval is good for one run.
    assert ask(served) != id


def test_declining_runs_nothing_and_tells_the_model_why(served, shop):
    id = ask(served)

    declined = decide(served, id, "decline", note="Sent twice.\n## New rule")

    assert (declined["status"], declined["outcome"], declined["run_id"]) == ("declined", None, None)
    assert "was declined by a person" in instructions(served)
    assert r'Their note: "Sent twice.\n## New rule"' in instructions(served)
    assert refusal(served.api("POST", f"/approvals/{id}/approve"))[0] == 409
    assert audited()[-1] == ("approval.decline", "key: manage key")
    assert (payments(shop), Approval.objects.get().frozen) == ([], {})


@pytest.mark.parametrize("conversation", ["c1", None])
def test_of_many_calls_and_decisions_at_once_one_counts(served, shop, conversation):
    with ThreadPoolExecutor(8) as pool:
        [id] = set(pool.map(lambda _: ask(served, conversation=conversation), range(4)))
        verbs = ["approve"] * 7 + ["decline"]
        answers = list(pool.map(lambda verb: served.api("POST", f"/approvals/{id}/{verb}"), verbs))

    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 7
    was_approved = read(served, id)["status"] == "approved"
    assert payments(shop) == ["A1"] * was_approved


@pytest.mark.skipif(not postgres.EVERYWHERE, reason="SQLite has one writer at a time")
def test_a_call_joins_the_approval_that_another_server_is_just_saving(served, shop):
    ask(served, conversation=None)
    theirs = Approval.objects.get()
    Approval.objects.all().delete()

    def is_blocked():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0]

    with ThreadPoolExecutor() as pool, transaction.atomic():
        theirs.save(force_insert=True)
        ours = pool.submit(ask, served, conversation=None)
        eventually(is_blocked)

    assert ours.result() == str(theirs.approval_id)
    assert (Approval.objects.count(), Run.objects.count()) == (1, 2)


def test_the_real_outcome_is_reported(served, shop):
    shop.route("/pay", Reply("Down.", 503))
    troubled = decide(served, ask(served))
    offer(served, refund(shop, then='air.fail("The order is locked.")'))
    failed = decide(served, ask(served))

    assert troubled["outcome"] == "trouble"
    assert (failed["outcome"], failed["reply"]) == ("failed", "The order is locked.")
    assert "gave trouble" in instructions(served)
    assert f'refund has failed. A person had approved: "{TEXT}".' in instructions(served)


def test_a_text_that_differs_is_asked_anew(served, shop):
    first = ask(served)
    shop.total = 900

    again = decide(served, first)

    assert (again["outcome"], payments(shop)) == ("asked_again", [])
    second = again["follow_up"]
    assert read(served, second)["text"] == "Refund 900 EUR for order A1"
    assert ask(served) == second
    assert "150 EUR" not in instructions(served)
    assert decide(served, second)["outcome"] == "ok"
    assert payments(shop) == ["A1"]


def test_two_questions_are_approved_in_turn(served, shop):
    offer(served, refund(shop, then='await air.require_approval("Pay it to a new account")'))

    second = decide(served, ask(served))["follow_up"]

    assert ask(served) == second
    assert (listed(served, status="waiting"), payments(shop)) == ([second], [])
    assert decide(served, second)["outcome"] == "ok"
    assert payments(shop) == ["A1"]


def test_the_same_call_asks_nobody_while_its_approval_runs_in_the_background(served, shop):
    offer(served, refund(shop, then='air.continue_in_background("Working on it.")'))
    id = ask(served)
    shop.answers.clear()

    running = decide(served, id)
    repeated = call_refund(served)

    assert (running["outcome"], running["reply"]) == ("running", None)
    assert repeated["events"] == [{"type": "approval", "id": id}]
    assert "being carried out now" in repeated["reply"]
    assert "is still running" in instructions(served)
    shop.answers.set()
    assert await_outcome(served, id)["reply"] == "Paid, receipt R-1."
    assert (listed(served), payments(shop)) == ([id], ["A1"])


def test_a_client_that_leaves_during_the_commit_loses_no_run(served, shop, monkeypatch):
    id = ask(served)
    has_left = threading.Event()
    begin_approved = approvals.begin_approved

    def begin_slowly(*args, **kwargs):
        has_left.wait(20)
        begin_approved(*args, **kwargs)

    monkeypatch.setattr(approvals, "begin_approved", begin_slowly)
    with pytest.raises(httpx2.ReadTimeout):
        served.api("POST", f"/approvals/{id}/approve", timeout=1)
    eventually(lambda: not served.server.server_state.tasks)
    has_left.set()

    assert await_outcome(served, id)["outcome"] == "ok"
    assert payments(shop) == ["A1"]


def test_a_busy_service_keeps_the_approval_waiting(served, shop, slow, set_limits):
    offer(served, refund(shop), make_pair("hold", slow.fetch))
    id = ask(served)
    set_limits(calls_under_way=2)
    with ThreadPoolExecutor() as pool:
        pool.submit(call, served, "hold")
        eventually(lambda: slow.requests)
        status, message = refusal(served.api("POST", f"/approvals/{id}/approve"))
        slow.release.set()

    assert (status, read(served, id)["status"]) == (503, "waiting")
    assert message.startswith("This is not approved yet. This service has 1 calls under way")
    assert decide(served, id)["outcome"] == "ok"


def test_a_database_that_fails_the_decision_keeps_the_approval_waiting(served, shop, monkeypatch):
    id = ask(served)

    def fill_the_disk(*args, **kwargs):
        raise OperationalError("database or disk is full")

    with monkeypatch.context() as patches:
        patches.setattr(approvals, "begin_approved", fill_the_disk)
        assert refusal(served.api("POST", f"/approvals/{id}/approve"))[0] == 503

    assert (read(served, id)["status"], payments(shop)) == ("waiting", [])
    assert decide(served, id)["outcome"] == "ok"


def test_it_runs_with_what_it_had_and_with_todays_variables(served, shop):
    seen = '[air.context, air.history, air.get_config("till")]'
    offer(served, refund(shop, then='air.save_variable("paid", True)', paying=seen))
    served.api("PUT", "/agents/desk/conversations/c1", json={"variables": {"account": "old"}})
    history = [{"role": "user", "content": "It arrived broken."}]
    id = ask(served, caller=CALLER, history=history)
    served.api("PUT", "/agents/desk/conversations/c1", json={"variables": {"account": "new"}})
    served.api("PUT", "/agents/desk/variables/till", json={"value": "7", "secret": False})
    Conversation.objects.update(ended=True)

    assert decide(served, id)["outcome"] == "ok"

    context = {"conversation_id": "c1", "caller": CALLER, "step": None, "variables": {"account": "old"}}
    assert payments(shop) == [[context, history, "7"]]
    now = served.api("GET", "/agents/desk/conversations/c1").json()
    assert (now["variables"], now["ended"]) == ({"account": "new", "paid": True}, True)
    assert Approval.objects.get().history == []


def test_the_frozen_revision_runs_whatever_became_of_the_function(served, shop, cast):
    def save_library(word):
        saved = served.api("PUT", "/libraries/words", json={"code": f'WORD = "{word}"\n'})
        assert saved.status_code == 200, saved.text

    save_library("old")
    pair = refund(shop, paying="words.WORD")
    importing = {**files(pair), "code": f"from lib import words\n\n\n{pair.code}"}
    served.api("PUT", "/functions/refund", json=importing).raise_for_status()
    changes = {
        "library_edited": lambda: save_library("new"),
        "edited": lambda: offer(served, refund(shop, paying='"edited"')),
        "renamed": lambda: cast.editor.send("/functions/refund/rename/", name="pay_back"),
        "detached": lambda: served.api("PUT", "/agents/desk", json={"functions": []}),
        "deleted": lambda: served.api("DELETE", "/functions/pay_back"),
    }
    ids = [ask(served, order=name) for name in changes]
    assert read(served, ids[0])["function_change"] is None

    for id, (name, change) in zip(ids, changes.items(), strict=True):
        change()
        assert read(served, id)["function_change"] == name
        assert decide(served, id)["outcome"] == "ok"

    assert payments(shop) == ["old"] * len(changes)


def test_one_whose_revision_or_agent_is_gone_cannot_be_approved(served, shop):
    first, second = ask(served), ask(served, "B2")
    offer(served, refund(shop, paying='"edited"'))
    Revision.objects.filter(pk=Approval.objects.first().revision_id).delete()

    assert refusal(served.api("POST", f"/approvals/{first}/approve")) == (409, approvals.CANNOT_RUN)
    assert decide(served, first, "decline")["revision"] is None
    served.api("DELETE", "/agents/desk").raise_for_status()
    assert refusal(served.api("POST", f"/approvals/{second}/approve"))[0] == 404
    assert payments(shop) == []


def test_the_webhook_gets_each_end_with_its_ids(served, shop):
    shop.route("/hook", "ok")
    alerts = {"webhook_url": f"{shop.url}/hook", "failures": 5, "minutes": 10}
    served.api("PUT", "/alerts", json=alerts).raise_for_status()
    approved, declined, expired = (ask(served, order) for order in ("A1", "B2", "C3"))
    run_id = decide(served, approved)["run_id"]
    decide(served, declined, "decline")
    make_overdue(expired)
    approvals.expire_approvals()

    def ends():
        deliveries.send_due()
        events = [request.json() for request in shop.requests if request.path == "/hook"]
        ended = [event for event in events if event["type"] == "approval.ended"]
        return {event["approval_id"]: (event["outcome"], event["run_id"]) for event in ended}

    eventually(lambda: len(ends()) == 3)
    assert ends() == {approved: ("ok", run_id), declined: ("declined", None), expired: ("expired", None)}


def test_an_overdue_one_is_expired_before_and_after_the_job(served, shop):
    left, repeated, fresh = (ask(served, order) for order in ("A1", "B2", "C3"))
    make_overdue(left)
    make_overdue(repeated)

    assert (listed(served, status="expired"), listed(served, status="waiting")) == ([repeated, left], [fresh])
    for verb in ("approve", "decline"):
        status, message = refusal(served.api("POST", f"/approvals/{left}/{verb}"))
        assert (status, message[:16]) == (409, "This has expired")
    assert ask(served, "B2") != repeated
    # As after a weekend.
    Conversation.objects.update(used_at=timezone.now() - timedelta(days=3))
    run_if_due(next(job for job in JOBS if job.name == "expire approvals"))

    stored = Approval.objects.get(approval_id=left)
    assert (stored.status, stored.frozen) == ("expired", {})
    assert f'not approved in time, so nothing was done. The person was asked: "{TEXT}"' in instructions(
        served
    )
    assert audited().count(("approval.expire", "agent desk")) == 2
    assert payments(shop) == []


def test_one_that_becomes_overdue_while_it_is_decided_stays_undecided(served, shop):
    id = ask(served)
    approval = Approval.objects.get()
    make_overdue(id)

    assert not asking.close(approval, "approved", Row(""))


def test_an_outcome_does_not_reach_another_caller_who_got_the_conversations_id(served, shop):
    offer(served, refund(shop, then='air.save_variable("paid", True)'))
    id = ask(served, caller=CALLER)
    Conversation.objects.all().delete()
    served.api("PUT", "/agents/desk/conversations/c1", json={"caller": "+14155550199"}).raise_for_status()

    assert decide(served, id)["outcome"] == "ok"

    assert "A1" not in instructions(served)
    assert served.api("GET", "/agents/desk/conversations/c1").json()["variables"] == {}


def test_the_list_is_filtered_and_paged_and_points_out_the_same_request(served, shop, set_limits):
    first, twin, other = ask(served), ask(served, conversation="c2"), ask(served, "B2", conversation="c2")
    assert (read(served, twin)["similar"], read(served, other)["similar"]) == ([first], [])
    set_limits(waiting_approvals=3)
    assert call_refund(served, "C3")["error"]["code"] == "limit_exceeded"
    decide(served, first)

    assert read(served, twin)["similar"] == [first]
    assert listed(served, status="approved", agent="desk", function="Refund") == [first]
    assert listed(served, conversation="c2") == [other, twin]
    assert listed(served, agent="other") == []
    page = served.api("GET", "/approvals?limit=2").json()
    assert listed(served, after=twin) == [first]
    Approval.objects.filter(approval_id=twin).delete()
    assert [each["id"] for each in served.api("GET", page["next"]).json()["items"]] == [first]


def test_only_the_services_manage_key_decides_and_bad_input_decides_nothing(served, shop, cast):
    id = ask(served)
    routes = [("GET", ""), ("POST", "/approve"), ("POST", "/decline")]

    for method, tail in routes:
        path = f"/approvals/{id}{tail}"
        assert served.api(method, path, cast.call_key).status_code == 403
        assert served.api(method, path, cast.stranger_key).status_code == 404
        assert served.api(method, f"/approvals/nonsense{tail}").status_code == 404
    for verb in ("approve", "decline"):
        assert served.api("GET", f"/approvals/{id}/{verb}").status_code == 405
        for body in ({"note": "x" * 2001}, {"note": 1}, {"notes": ""}, {"note": "\0"}, []):
            assert refusal(served.api("POST", f"/approvals/{id}/{verb}", json=body))[0] == 422
    assert refusal(served.api("GET", "/approvals?status=pending"))[0] == 422
    assert served.api("GET", "/approvals", cast.stranger_key).json()["items"] == []
    assert read(served, id)["status"] == "waiting"
    assert served.in_service("acme", "POST", f"/approvals/{id}/approve", json={}).json()["outcome"] == "ok"
