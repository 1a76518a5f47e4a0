"""Setting up alerts through the API, and when one is sent."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.utils import timezone
from standardwebhooks import Webhook

from functions_app.actions import incidents
from functions_app.actions.actors import OPERATOR
from functions_app.actions.services import delete_service, rename_service
from functions_app.models import AuditEntry, Delivery, Incident, Run
from functions_app.queries.alerts import open_incidents
from tests.support.alerting import Receiver, keep_house, let_pass, order_lookup
from tests.support.api_agent import call, offer, refusal
from tests.support.cast import make_pair
from tests.support.connected_desk import CALLER, Desk, action_entry, entry
from tests.support.servers import Reply
from vault.models import Secret

FAILING, RECOVERED = "alert.failing", "alert.recovered"
RULE = {"failures": 3, "minutes": 5}


@pytest.fixture
def hook(web_server):
    return Receiver(web_server())


@pytest.fixture
def shop(served, web_server):
    """`answers` calls look_up once for each status, which the shop then gives."""
    server = web_server()
    offer(served, order_lookup(server))

    def answers(*statuses):
        for status in statuses:
            server.route("/orders", status=status)
            call(served, "look_up", arguments={"id": "order-77"}, caller="+15550100", conversation="c")

    return SimpleNamespace(answers=answers, address=server.address, url=server.url)


def test_the_url_is_kept_secret_and_what_is_read_can_be_put_back(served, hook):
    assert served.api("GET", "/alerts").json()["webhook_host"] is None
    made = hook.subscribe(served.api, emails=[" Ops <ops@example.com>", "OPS@example.com; b@example.com"])
    assert made["signing_secret"].startswith("whsec_")
    read = served.api("GET", "/alerts").json()
    assert read == {**made, "signing_secret": None}
    assert (read["emails"], read["webhook_host"]) == (
        ["OPS@example.com", "b@example.com"],
        hook.server.address,
    )
    assert served.api("PUT", "/alerts", json=read).json() == read
    assert served.api("PUT", "/alerts", json=RULE).json() == read
    assert hook.subscribe(served.api) == made, "A program whose answer was lost can ask again."
    assert (
        served.api("GET", "/alerts", key=served.platform_key, headers={"X-Service": "globex"}).json()[
            "emails"
        ]
        == []
    )
    assert served.platform("GET", "/alerts").json()["emails"] == []

    hook.secret = served.api("POST", "/alerts/signing-secret").json()["signing_secret"]
    tested = served.api("POST", "/alerts/test").json()
    assert hook.types == ["test"] and hook.secret != made["signing_secret"] and not tested["ok"]
    assert [each["last_delivery"]["ok"] for each in tested["recipients"]] == [True, False, False]
    assert "No mail server" in served.api("GET", "/alerts").json()["last_delivery"]["error"]

    gone = served.api("PUT", "/alerts", json={**RULE, "webhook_url": None, "emails": []}).json()
    assert gone["recipients"] == [] and not Secret.objects.filter(owner__contains="alerts")
    assert refusal(served.api("POST", "/alerts/test"))[0] == 409
    entries = AuditEntry.objects.filter(action__startswith="alerts.").order_by("pk")
    assert [each.action for each in entries] == [
        "alerts.save",
        "alerts.new_secret",
        "alerts.test",
        "alerts.save",
    ]
    everything = str([read, tested, *entries.values()])
    assert "hush" not in everything and "whsec_" not in everything


def test_bad_settings_are_refused_whole(served):
    for bad, said in [
        ({"failures": 0}, "failures must be from 1"),
        ({"minutes": 10**30}, "minutes must be from 1"),
        ({"emails": ["ops"]}, "not an email address"),
        ({"emails": ["a@example.com\nBcc: b@example.com"]}, "newline"),
        ({"emails": [f"{number}@example.com" for number in range(21)]}, "at most 20"),
        ({"webhook_url": "ftp://127.0.0.1/hush"}, "URL is not valid"),
        ({"webhook_url": "http://127.0.0.1/hush hush"}, "URL is not valid"),
        ({"webhook": "http://127.0.0.1/hush"}, "not a known field"),
    ]:
        status, message = refusal(
            served.api("PUT", "/alerts", json={**RULE, "emails": ["a@example.com"], **bad})
        )
        assert status == 422 and said in message and "hush" not in message
    assert served.api("GET", "/alerts").json()["recipients"] == []


def test_one_alert_and_one_notice_of_recovery(served, cast, hook, shop, mail_server):
    hook.subscribe(served.api, emails=["ops@example.com"])
    shop.answers(503, 200, 404, 429)
    keep_house()
    assert hook.events == []

    shop.answers(503)
    keep_house()
    shop.answers(503, 503, 503)
    keep_house()
    [alert] = hook.events
    link = f"{served.url}/s/acme/runs/?function=look_up"
    assert alert["text"] == (
        "Acme: look_up is failing. 3 calls failed or had upstream trouble within 5 minutes. "
        f"The commonest cause: 503 from {shop.address}.\n{link}"
    )
    assert (alert["type"], alert["service"], alert["agent"], alert["url"]) == (FAILING, "acme", "desk", link)
    [mail] = mail_server.messages
    assert mail["Subject"] == "Acme: look_up is failing" and alert["text"] in mail.get_content()
    assert "Not recovered yet" in cast.admin.page("/settings/alerts/")

    let_pass(hours=3)
    keep_house()
    assert hook.types == [FAILING], "Silence is no recovery."
    shop.answers(200)
    keep_house()
    keep_house()
    assert hook.types == [FAILING, RECOVERED] and len(mail_server.messages) == 2
    sent = str([hook.events, *map(str, mail_server.messages)])
    assert not any(text in sent for text in ("order-77", "A reply", "15550100"))


def test_a_function_that_comes_and_goes_must_stay_well_for_longer(served, hook, shop):
    def after(statuses, **wait):
        shop.answers(*statuses)
        let_pass(**wait)
        keep_house()
        return hook.types

    hook.subscribe(served.api, failures=2)
    assert after([500, 500, 200], seconds=0) == [FAILING]
    assert after([500], seconds=30) == [FAILING]
    assert after([200], seconds=0) == [FAILING, RECOVERED]
    assert after([500], seconds=0) == [FAILING, RECOVERED], "Those before the recovery count no more."
    assert after([500], seconds=0) == [FAILING, RECOVERED, FAILING]
    assert after([200], seconds=10) == [FAILING, RECOVERED] * 2
    assert after([500, 500], seconds=0)[4:] == [FAILING]
    assert after([200], minutes=9)[4:] == [FAILING]
    assert after([], minutes=2)[4:] == [FAILING, RECOVERED]


def test_a_busy_function_recovers_once_it_is_under_the_limit(served, hook, shop):
    hook.subscribe(served.api)
    shop.answers(500, 500, 500)
    keep_house()
    for expected in ([FAILING], [FAILING, RECOVERED]):
        let_pass(minutes=3)
        shop.answers(500, 200)
        keep_house()
        assert hook.types == expected


def test_saving_alerts_tells_of_an_outage_only_if_it_goes_on(served, hook, shop):
    offer(served, make_pair("broken", "1 / 0"), order_lookup(shop))
    shop.answers(500, 200)
    call(served, "broken")
    hook.subscribe(served.api, failures=1)
    keep_house()
    assert [(each["function"], each["cause"]) for each in hook.events] == [("broken", "script_error")]


def test_a_recovery_waits_for_its_alert_at_a_webhook_that_is_in_both_rules(served, hook, shop):
    hook.subscribe(served.api, failures=1)
    hook.subscribe(served.platform, failures=2)
    hook.answer(503)
    for _ in range(2):
        shop.answers(500)
        keep_house()
    let_pass(minutes=1)
    Delivery.objects.update(due_at=timezone.now() + timedelta(minutes=5))
    hook.answer(200)
    shop.answers(200)
    keep_house()
    assert hook.types == [FAILING]
    let_pass(minutes=5)
    keep_house()
    keep_house()
    assert hook.types == [FAILING, FAILING, RECOVERED]


def test_which_calls_count(served, hook, shop):
    hook.subscribe(served.api, failures=1)
    call(served, "made_up_for_order_77")
    shop.answers(500, 500)
    playground, editor = Run.objects.filter(function="look_up")
    Run.objects.filter(pk=playground.pk).update(source="playground")
    Run.objects.filter(pk=editor.pk).update(source="editor")
    call(served, "look_up", arguments={"id": ["order-77"]})
    let_pass(minutes=8)
    keep_house()
    assert hook.events == []

    # As if it had gone on in the background until a minute ago.
    Run.objects.filter(error_code="invalid_arguments").update(duration_ms=7 * 60 * 1000)
    call(served, "made_up_for_order_77")
    keep_house()
    assert [(each["function"], each["cause"]) for each in hook.events] == [("look_up", "invalid_arguments")]


def test_no_name_or_argument_can_ping_or_link(served, hook, web_server, mail_server):
    down = web_server()
    down.route("*", status=500)
    offer(served, make_pair("fetch", 'await air.http_get(air.args["url"])', url="string"))
    rename_service(OPERATOR, slug="acme", name="<!channel> @here & a.example \x01=?utf-8?q?x?=")
    hook.subscribe(served.api, failures=1, emails=["ops@example.com"])
    call(served, "fetch", arguments={"url": down.url})
    keep_house()
    [alert] = hook.events
    assert (
        alert["text"].startswith("&lt;!channel&gt; @\u200bhere &amp; a.\u200bexample ")
        and not alert["mrkdwn"]
    )
    assert alert["cause"] == "500 from a server that the arguments name"
    assert mail_server.messages[0]["Subject"].startswith("<!channel> @here & a.example = ?utf-8?q?x?=")


def test_an_argument_that_is_part_of_the_host_is_not_named(served, hook, web_server):
    down = web_server()
    down.route("*", status=500)
    body = f'await air.http_get("http://" + air.args["start"] + ".1:{down.server_port}")'
    offer(served, make_pair("fetch", body, start="string"))
    hook.subscribe(served.api, failures=1)
    call(served, "fetch", arguments={"start": "127.0.0"})
    keep_house()
    assert hook.events[0]["cause"] == "500 from a server that the arguments name"


def test_a_declared_function_alerts_with_its_providers_answer(served, cast, hook, calcom, twilio):
    desk = Desk(cast, served)
    desk.connect(calcom)
    desk.connect(twilio)
    desk.declare(action_entry("calcom.list_bookings"), entry("text", ["to", "message"], operation="send_sms"))
    hook.subscribe(served.api, failures=1)
    calcom.fault, twilio.fault = Reply(status=404), Reply(status=503)
    desk.failure("list_bookings")
    desk.failure("text", to=CALLER, message="Hello")
    keep_house()
    assert {each["function"]: each["cause"] for each in hook.events} == {
        "list_bookings": f"404 from {urlsplit(calcom.url).netloc}",
        "text": f"503 from {urlsplit(twilio.url).netloc}",
    }
    Run.objects.filter(function="text").delete()
    incidents.forget_old()
    assert open_incidents(None).count() == 2, "Neither is taken for deleted."


def test_whoever_is_in_both_rules_is_told_once(served, hook, shop, mail_server):
    def mailed():
        return sorted(f"{mail['To'].lower()} {mail['Subject'].split()[-1]}" for mail in mail_server.messages)

    hook.subscribe(served.api, failures=1, emails=["both@example.com", "leaving@example.com"])
    services_secret = hook.secret
    hook.subscribe(served.platform, failures=2, emails=["Both@example.com", "platform@example.com"])
    shop.answers(500)
    keep_house()
    assert mailed() == ["both@example.com failing", "leaving@example.com failing"]

    served.api(
        "PUT", "/alerts", json={**RULE, "failures": 1, "emails": ["both@example.com", "new@example.com"]}
    )
    shop.answers(500)
    keep_house()
    let_pass(minutes=1)
    shop.answers(200)
    keep_house()
    stayed = [
        f"{name}@example.com {word}"
        for name in ("both", "new", "platform")
        for word in ("failing", "recovered")
    ]
    assert mailed() == sorted([*stayed, "leaving@example.com failing"])
    assert hook.types == [FAILING, RECOVERED] and hook.secret != services_secret
    request = hook.server.requests[0]
    assert Webhook(services_secret).verify(request.body, dict(request.headers))["type"] == FAILING


def test_servers_that_watch_at_once_queue_one_alert_and_one_recovery(served, hook, shop, monkeypatch):
    together = threading.Barrier(3)

    def meeting_in(module, name):
        """Holds each back until all have read the log, and are about to write."""
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args: (real(*args), together.wait(20))[0])

    def watch(_):
        with closing(connection):
            incidents.watch()

    def race():
        with ThreadPoolExecutor(3) as threads:
            list(threads.map(watch, range(3)))
        return list(Delivery.objects.order_by("pk").values_list("type", flat=True))

    hook.subscribe(served.api, failures=1)
    meeting_in(incidents.failing, "commonest_cause")
    meeting_in(incidents, "_has_calmed")
    shop.answers(500)
    assert race() == [FAILING]
    let_pass(minutes=1)
    shop.answers(200)
    assert race() == [FAILING, RECOVERED]
    shop.answers(500)
    assert race() == [FAILING, RECOVERED, FAILING]


def test_an_incident_ends_in_silence_after_a_week_or_with_its_subject(served, hook, shop):
    hook.subscribe(served.api, failures=1)
    shop.answers(500)
    keep_house()
    let_pass(days=8)
    incidents.forget_old()
    shop.answers(500)
    keep_house()
    incidents.forget_old()
    assert hook.types == [FAILING, FAILING] and open_incidents(None).exists()

    served.api("PUT", "/agents/desk", json={"functions": []}).raise_for_status()
    served.api("DELETE", "/functions/look_up").raise_for_status()
    incidents.forget_old()
    keep_house()
    assert not open_incidents(None).exists()

    offer(served, make_pair("look_up", "1 / 0"))
    call(served, "look_up")
    incidents.watch()
    assert Delivery.objects.get().type == FAILING
    delete_service(OPERATOR, slug="acme")
    keep_house()
    assert hook.types == [FAILING, FAILING]
    assert not (Incident.objects.exists() or Delivery.objects.exists() or Secret.objects.exists())
