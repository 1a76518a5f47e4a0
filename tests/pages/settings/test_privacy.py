"""Settings > Privacy: erasing a person, and how long runs are kept."""

import json
from dataclasses import replace
from datetime import timedelta

from django.contrib.sessions.models import Session
from django.db.models import F

from functions_app.actions.expiry import expire_runs
from functions_app.actions.functions import save_function
from functions_app.models import Approval, AuditEntry, Run, RunTotal, Service
from tests.support.api_agent import CALLS, call, files, offer, refusal
from tests.support.cast import make_pair
from tests.support.personal import NUMBER, age_runs, left_by_calls, offer_desk, visit_desk

PAGE = "/settings/privacy/"


def text_of(response):
    assert response.status_code == 200
    return response.content.decode()


def test_the_page_asks_first_and_keeps_the_text_nowhere(served, cast, caplog):
    name = "<b>Zebediah</b>"
    offer_desk(served)
    visit_desk(served, name, caller=NUMBER, conversation="c")
    save_function(cast.admin.actor, pair=replace(make_pair(), tests=f"- name: for {name}\n"))
    fields = {"by": "text", "sought": name}
    assert cast.editor.send(PAGE, fields, confirmed="yes").status_code == 403
    assert "at least 4 letters" in text_of(cast.admin.send(PAGE, by="text", sought="Z", confirmed="yes"))

    question = text_of(cast.admin.send(PAGE, fields))
    for going in ("3 runs", "1 conversation<", "1 stored value<", "1 is waiting", "1 kept result<", "line 1"):
        assert going in question
    assert name not in question and "Zebediah" in left_by_calls()

    done = cast.admin.send(PAGE, fields, confirmed="yes")
    assert done["Location"] == cast.admin.home + PAGE and "Zebediah" not in left_by_calls()
    after = cast.admin.page(PAGE)
    assert "Erased 3 runs, 1 conversation, 1 stored value, 1 approval and 1 kept result." in after
    assert "The saved tests of greet still mention" in after
    sessions = [session.get_decoded() for session in Session.objects.all()]
    kept = json.dumps([after, sessions, caplog.text, list(AuditEntry.objects.values())], default=str)
    assert "Zebediah" not in kept
    assert "kept results: 1" in cast.admin.page("/settings/audit/")
    assert 'name="confirmed"' not in text_of(cast.admin.send(PAGE, fields))


def test_shortening_asks_first_and_then_only_that_services_old_runs_go(served, cast):
    offer(served)
    old = call(served)
    for path, body in (("/functions/greet", files(make_pair())), ("/agents/desk", {"functions": ["greet"]})):
        served.api("PUT", path, cast.stranger_key, json=body).raise_for_status()
    served.api("POST", CALLS, cast.stranger_key, json={"name": "greet"}).raise_for_status()
    age_runs(days=8)
    new = call(served)

    assert "This deletes 1 run now" in text_of(cast.admin.send(PAGE, run_days="7"))
    assert served.api("GET", "/retention").json() == {"run_days": None, "server_run_days": 30}
    assert cast.admin.send(PAGE, run_days="7", confirmed="yes").status_code == 302
    assert served.api("GET", f"/runs/{old['run_id']}").status_code == 404
    detail = AuditEntry.objects.get(action="privacy.retention").detail
    assert detail == {"old_run_days": None, "run_days": 7, "expired_runs": 1, "expired_approvals": 0}

    expire_runs()
    acme = cast.admin.actor.service
    assert str(acme.runs.get().run_id) == new["run_id"] and Run.objects.count() == 2
    totals = RunTotal.objects.filter(agent="", function="")
    assert sorted(totals.values_list("service__slug", "calls")) == [("acme", 1), ("globex", 1)]

    # Lengthening loses nothing, so it does not ask.
    assert cast.admin.send(PAGE, run_days="").status_code == 302
    assert Service.objects.get(pk=acme.pk).run_days is None


def test_a_service_can_only_shorten_the_servers_limit(served, cast, set_limits):
    offer(served)
    call(served)
    age_runs(days=8)
    for days in (0, -1, 31, 10**30, 1.5, "7"):
        assert refusal(served.api("PUT", "/retention", json={"run_days": days}))[0] == 422
    assert "which is 30 days" in text_of(cast.admin.send(PAGE, run_days="31", confirmed="yes"))
    tried = served.api("PUT", "/retention", json={"run_days": 7, "dry_run": True}).json()
    assert tried["expired_runs"] == 1 and served.api("GET", "/retention").json()["run_days"] is None

    assert served.api("PUT", "/retention", json={"run_days": 20}).json()["expired_runs"] == 0
    bundle = served.api("GET", "/bundle").json()["files"]
    served.api("PUT", "/bundle?prune=true", json={"files": bundle}).raise_for_status()
    assert served.api("GET", "/retention").json()["run_days"] == 20
    set_limits(run_days=5)
    expire_runs()
    assert not Run.objects.exists()


def test_an_approval_goes_once_it_has_ended_as_long_ago_as_runs_are_kept(served):
    offer_desk(served)
    ids = {who: call(served, "ask", arguments={"who": who})["events"][0]["id"] for who in ("a", "b", "c")}
    served.api("POST", f"/approvals/{ids['a']}/decline").raise_for_status()
    two_days = timedelta(days=2)
    Approval.objects.update(asked_at=F("asked_at") - two_days, decided_at=F("decided_at") - two_days)
    served.api("POST", f"/approvals/{ids['b']}/decline").raise_for_status()
    assert served.api("PUT", "/retention", json={"run_days": 1}).json()["expired_approvals"] == 1
    expire_runs()
    assert sorted(Approval.objects.values_list("text", flat=True)) == ["Refund b", "Refund c"]
