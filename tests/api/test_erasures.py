"""Erasing a person, by caller or by text."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest
from django.db import connection
from django.db.models import Count, Max, Sum

from functions_app.actions import erasures, live_calls
from functions_app.actions.functions import save_function
from functions_app.models import Approval, AuditEntry, Conversation, Delivery, Run, RunTotal, StoredValue
from functions_app.models.store import StoreTotal
from tests.support import chatting
from tests.support.alerting import Receiver
from tests.support.api_agent import call, eventually, files, offer, refusal
from tests.support.cast import make_pair
from tests.support.personal import (
    NOTHING,
    NUMBER,
    OTHER_NUMBER,
    counts,
    erase,
    left_by_calls,
    offer_desk,
    tables_holding,
    visit_desk,
)
from vault.models import Secret

ONE_VISIT = {"runs": 3, "conversations": 1, "stored_values": 3, "approvals": 1, "kept_results": 1}


def instructions(served):
    return served.api("GET", "/agents/desk/tools?conversation=c").json()["instructions"]


def assert_totals_agree_with_runs():
    figures = Run.objects.order_by().values_list("function", "outcome")
    expected = figures.annotate(Count("pk"), Sum("duration_ms"), Max("duration_ms"))
    totals = RunTotal.objects.filter(agent="desk").exclude(function="").values_list("function", "outcome")
    assert set(totals.annotate(Sum("calls"), Sum("total_ms"), Max("slowest_ms"))) == set(expected)
    overall = RunTotal.objects.filter(agent="", function="").values_list("calls", flat=True)
    assert sum(overall) == Run.objects.count()


def test_a_caller_is_counted_then_erased_and_nobody_else(served, cast):
    offer_desk(served)
    approval = visit_desk(served, "Zebediah", caller=NUMBER, conversation="first")
    visit_desk(served, "Bob", caller=OTHER_NUMBER, conversation="other")
    before = left_by_calls()
    assert counts(served, caller="\u202a(44)\u00a020-7946.0000\u202c ") == ONE_VISIT
    assert counts(served, caller="0044 (0)20 7946 0000") == ONE_VISIT
    assert counts(served, caller="20 7946 0000") == counts(served, caller="+44 20 7946 000") == {}
    strangers = served.api("POST", "/erasures", cast.stranger_key, json={"caller": NUMBER}).json()
    assert strangers.items() >= NOTHING.items() and left_by_calls() == before

    assert erase(served, caller="+442079460000").items() >= ONE_VISIT.items()

    assert "Zebediah" not in left_by_calls() and counts(served, caller=NUMBER) == {}
    assert counts(served, caller=OTHER_NUMBER) == ONE_VISIT
    assert served.api("POST", f"/approvals/{approval}/approve").status_code == 404
    assert Secret.objects.count() == 1
    assert StoreTotal.objects.get().size == sum(StoredValue.objects.values_list("size", flat=True))
    assert_totals_agree_with_runs()
    entry = cast.admin.actor.service.audit_entries.get(action="privacy.erase")
    assert (entry.subject, entry.detail) == ("acme", {"by": "caller", **NOTHING, **ONE_VISIT})


@pytest.mark.parametrize(
    ("called", "asked"), [*permutations(["+44 020 7946 0000", "sip:+442079460000@example.com"])]
)
def test_a_caller_is_found_and_erased_by_another_spelling_of_their_number(served, called, asked):
    offer_desk(served)
    visit_desk(served, "Zebediah", caller=called, conversation="first")
    visit_desk(served, "Bob", caller="+33 20 7946 0000", conversation="other")
    found = served.api("GET", "/runs", params={"caller": asked}).json()["items"]
    assert {run["caller"] for run in found} == {called}
    assert erase(served, caller=asked).items() >= ONE_VISIT.items()
    assert "Zebediah" not in left_by_calls() and counts(served, caller="+332079460000") == ONE_VISIT


@pytest.mark.parametrize(
    "body", [{"caller": "0044 20 7946 0000"}, {"text": "\u202a+44 (0)20-7946 0000\u202c"}], ids=str
)
def test_no_table_holds_the_number_afterwards(served, web_server, body):
    Receiver(web_server()).subscribe(served.api)
    offer_desk(served)
    visit_desk(served, "Zebediah", caller=NUMBER, conversation="sms:+442079460000")
    theirs = visit_desk(served, "Bob", caller="+44 20 7946 0111", conversation="other")
    assert "functions_app_delivery" in tables_holding("442079460000")
    erase(served, **body)
    assert [tables_holding(text) for text in ("442079460000", "7946 0000", "Zebediah")] == [[], [], []]
    assert Delivery.objects.get().topic == theirs
    assert Secret.objects.exclude(owner__contains="/alerts/").count() == 1


def test_a_number_as_a_text_is_found_in_any_punctuation_but_not_in_a_longer_one(served):
    offer(served, make_pair(who="string"))
    for who in ("+1 (415) 555-0100", "Ring 415.555.0100", "?to=%2B1+415+5550100", "+1 415 555 01007"):
        call(served, arguments={"who": who})
    assert erase(served, text="415 555 0100")["runs"] == 3
    assert Run.objects.get().arguments == {"who": "+1 415 555 01007"}


def test_a_waiting_approval_goes_if_only_its_part_in_the_vault_holds_the_text(served):
    body = 'air.get_config("pin"), air.history\nawait air.require_approval("Refund")'
    offer(served, make_pair(body=body))
    served.api("PUT", "/agents/desk/variables/pin", json={"value": "hush-4f9a71", "secret": True})
    for name in ("Zebediah", "Robert"):
        # More turns than the approval itself shows.
        turns = [f"I am {name}, hush-4f9a71", *["Yes"] * 10]
        call(served, conversation=name[0], history=[{"role": "user", "content": turn} for turn in turns])
    sealed = Secret.objects.filter(owner__contains="/approval/")
    assert sealed.count() == 2 and counts(served, text="hush-4f9a") == {}
    erase(served, text="\u200ezebediah")
    assert sealed.get().owner == Approval.objects.get(conversation="R").vault_owner


def test_a_conversation_id_that_another_caller_has_used_since_is_told_apart(served):
    offer_desk(served)
    visit_desk(served, "Zebediah", caller=NUMBER, conversation="c")
    Conversation.objects.all().delete()
    call(served, "note", arguments={"who": "Bob"}, conversation="c")
    call(served, "note", arguments={"who": "Bob"}, conversation="c", caller="bob@example.com")
    assert counts(served, caller="bob@example.com")["runs"] == 2
    assert counts(served, caller="ob@example.com") == {}
    erase(served, caller=NUMBER)
    assert "Zebediah" not in left_by_calls()
    assert [run.arguments["who"] for run in Run.objects.all()] == ["Bob", "Bob"]
    assert Conversation.objects.get().caller == "bob@example.com"


def test_a_retry_is_told_of_the_erasure_and_does_not_run_again(served, web_server):
    shop = web_server()
    shop.route("/pay", lambda request: "Paid Zebediah")
    offer(served, make_pair(body=f'air.reply_to_llm(await air.http_post("{shop.url}/pay", json={{}}))'))
    once = {"headers": {"Idempotency-Key": "once"}, "conversation": "c", "caller": NUMBER}
    first = call(served, **once)
    # As when it has expired.
    Run.objects.all().delete()
    assert erase(served, caller=NUMBER)["kept_results"] == 1
    again = call(served, **once)
    assert (again["ok"], again["run_id"], len(shop.requests)) == (True, first["run_id"], 1)
    assert "has been erased" in again["reply"] and "Zebediah" not in left_by_calls()
    assert counts(served, text="has been erased") == {}


def test_a_text_is_found_however_a_call_has_spelt_it(served, web_server):
    shop = web_server()
    shop.route("/", lambda request: "fine")
    name = '"Jürgen O\'Groß & Söhne/Ltd"'
    shop.route("/escaped", lambda request: json.dumps({"inner": json.dumps(json.loads(name))}))
    shop.route("/page", lambda request: "<p>J&uuml;rgen&nbsp;O&#39;Gro&szlig; &amp; S&ouml;hne/Ltd</p>")
    bodies = {
        "url": f'await air.http_get("{shop.url}/", params={{"q": {name}}})',
        "body": f'await air.http_post("{shop.url}/", json={{{name}: 1}})',
        "nested": f'await air.http_get("{shop.url}/escaped")',
        "page": f'await air.http_get("{shop.url}/page")',
        "printed": f'print({name}.replace(" ", "\\n").replace("ü", "u\\u0308"))',
        "failed": f"raise ValueError({name})",
        "other": 'air.reply_to_llm("Jürgen O\'Groß")',
    }
    offer(served, *(make_pair(function, body) for function, body in bodies.items()))
    for function in bodies:
        call(served, function)
    assert erase(served, text=" JÜRGEN  o\u2019gross & SÖHNE/ltd")["runs"] == 6
    assert Run.objects.get().function == "other"
    assert_totals_agree_with_runs()


def test_a_text_is_found_in_every_table_but_not_in_the_consoles_own_words(served, cast):
    offer_desk(served)
    approval = visit_desk(served, "李明", caller=NUMBER, conversation="talk-0815")
    served.api("POST", f"/approvals/{approval}/decline", json={"note": "Ask Yılmaz"}).raise_for_status()
    chatting.make_agent(cast, make_pair(who="string"))
    chatting.stream(cast.editor, "call", name="greet", arguments=json.dumps({"who": "Zoë Quist"}))

    for own in ("reply", "duration_ms", "loop_back", "false", "null", "declined", "redacted", "increment"):
        assert counts(served, text=own) == {}, own
    assert counts(served, text="李明") == ONE_VISIT | {"stored_values": 1}
    assert counts(served, text="YILMAZ") == {"approvals": 1, "conversations": 1}
    assert counts(served, text="TALK-0815") == {
        name: n for name, n in ONE_VISIT.items() if "stored" not in name
    }
    assert counts(served, text=NUMBER) == {"runs": 2, "conversations": 1, "stored_values": 3, "approvals": 1}
    assert counts(served, text="ZOË quist") == {"runs": 1, "chats": 1}
    erase(served, text="李明")
    erase(served, text="zoë quist")
    assert "u674e" not in left_by_calls() and "Quist" not in left_by_calls()
    assert "quist" not in json.dumps(list(AuditEntry.objects.values()), default=str).lower()


def test_a_conversation_that_stays_stops_telling_of_an_erased_approval(served):
    offer(served, make_pair(body='await air.require_approval("Refund")', who="string"))
    call(served, arguments={"who": "Zebediah"}, conversation="c")
    assert "is waiting" in instructions(served)
    assert erase(served, text="zebediah").items() >= {"approvals": 1, "conversations": 0}.items()
    assert "is waiting" not in instructions(served) and not Approval.objects.exists()


def test_a_running_run_leaves_nothing_when_it_ends_but_a_call_under_way_is_recorded(served, slow):
    early = 'air.continue_in_background("Working on it.")'
    late = f'{slow.fetch}\nair.save_variable("name", "Zebediah")'
    offer(served, make_pair("report", f"{early}\n{late}"), make_pair(body=slow.fetch))
    call(served, "report", conversation="c", caller=NUMBER)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(call, served, caller=NUMBER)
        eventually(lambda: len(slow.requests) == 2)
        assert erase(served, caller=NUMBER)["runs"] == 1
        slow.release.set()
    eventually(lambda: not live_calls._detached)
    assert Run.objects.get().function == "greet" and not Conversation.objects.exists()
    assert_totals_agree_with_runs()


def test_a_second_try_finds_what_an_interruption_has_left(served, cast, monkeypatch):
    offer_desk(served)
    visit_desk(served, "Zebediah", caller=NUMBER, conversation="c")
    remove_runs = erasures.remove_runs

    def cut_off(*args):
        remove_runs(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(erasures, "TRANSACTION_ROWS", 2)
        patch.setattr(erasures, "remove_runs", cut_off)
        erasures.erase_person(cast.admin.actor, caller=NUMBER, dry_run=False)
    assert AuditEntry.objects.filter(action="privacy.erase").exists()
    assert erase(served, caller=NUMBER)["runs"] == 1
    assert "Zebediah" not in left_by_calls()


def test_saved_tests_are_listed_and_left(served, cast):
    tests = f"- name: plain\n- name: hers\n  caller: '{NUMBER}'\n  saved: {{name: 'Ann O''Neill'}}\n"
    for name in ("current", "edited"):
        save_function(cast.admin.actor, pair=replace(make_pair(name), tests=tests))
    save_function(cast.stranger.actor, pair=replace(make_pair("theirs"), tests=tests))
    edited = {**files(make_pair("edited")), "tests": "- name: plain\n"}
    served.api("PUT", "/functions/edited", json=edited).raise_for_status()
    cast.editor.user.drafts.create(
        service=cast.editor.actor.service, name="drafted", files={"tests": tests}, base_revision=0
    )
    for body in ({"text": "ann o'neill"}, {"caller": "442079460000"}):
        found = erase(served, **body)
        assert found["saved_tests"] == [{"function": "current", "test": "hers", "line": 2}]
        assert (found["older_revisions"], found["drafts"]) == (["edited"], ["drafted"])
    assert erase(served, text="saved")["saved_tests"] == []


def test_what_names_nobody_or_nearly_everybody_is_refused(served, cast):
    bodies = [{}, {"dry_run": True}, {"caller": NUMBER, "text": "Zebediah"}, {"caller": " "}, {"text": " "}]
    bodies += [{"text": text} for text in ("Ada", '":", "', "a b c", "%20%20", "x" * 201)]
    for body in bodies:
        assert refusal(served.api("POST", "/erasures", json=body))[0] == 422, body
    assert served.api("POST", "/erasures", cast.call_key, json={"caller": NUMBER}).status_code == 403
    assert not AuditEntry.objects.filter(action="privacy.erase").exists()


@pytest.mark.skipif(
    connection.vendor != "sqlite", reason="PostgreSQL keeps deleted rows until it reuses them"
)
def test_nothing_lingers_in_sqlites_files(served):
    def on_disk():
        path = str(connection.settings_dict["NAME"])
        return Path(path).read_bytes() + Path(f"{path}-wal").read_bytes()

    offer_desk(served)
    visit_desk(served, "Lingerer", caller="+44 20 7946 0777", conversation="c")
    assert b"Lingerer" in on_disk()
    erase(served, caller="+44 20 7946 0777")
    assert b"Lingerer" not in on_disk() and b"7946 0777" not in on_disk()
