"""Announcing approvals, background calls and sign-ins, and getting each notice to its recipient."""

import pytest

from functions_app.actions import deliveries
from functions_app.models import Delivery, Run
from tests.support.alerting import Receiver, keep_house, let_pass, senders
from tests.support.api_agent import call, eventually, offer
from tests.support.cast import make_pair
from tests.support.servers import Reply
from tests.support.signed_in import SignedIn

ASKING = 'await air.require_approval("Refund " + air.args["id"])\nair.fail("A reply.")'
REFUND = make_pair("refund", ASKING, id="string")


@pytest.fixture
def hook(served, web_server):
    receiver = Receiver(web_server())
    receiver.subscribe(served.api)
    return receiver


def also_mail(served, *emails):
    served.api("PUT", "/alerts", json={"failures": 3, "minutes": 5, "emails": emails}).raise_for_status()


def ask(served, order="order-77"):
    result = call(served, "refund", arguments={"id": order}, conversation="c", caller="+15550100")
    return result["events"][0]["id"]


def decide(served, id, verb):
    served.api("POST", f"/approvals/{id}/{verb}", json={"note": "A note."}).raise_for_status()


def last_error(served):
    return served.api("GET", "/alerts").json()["last_delivery"]["error"]


def test_real_outcomes_go_to_the_webhook_with_their_ids(served, cast, hook, mail_server):
    also_mail(served, "ops@example.com")
    offer(served, REFUND, make_pair("report", 'air.continue_in_background("A reply.")'))
    approved = ask(served)
    keep_house()
    decide(served, approved, "approve")
    declined = ask(served, "order-78")
    decide(served, declined, "decline")
    background = call(served, "report", conversation="c")
    eventually(lambda: not Run.objects.filter(outcome="running"))
    keep_house()

    told = [(each["type"], each.get("approval_id"), each.get("outcome")) for each in hook.events]
    assert told == [
        ("approval.waiting", approved, None),
        ("approval.waiting", declined, None),
        ("approval.ended", approved, "failed"),
        ("approval.ended", declined, "declined"),
        ("background.ended", None, "ok"),
    ]
    failed = Run.objects.get(error_code="function_failed")
    assert (hook.events[2]["run_id"], hook.events[2]["error_code"]) == (str(failed.run_id), "function_failed")
    assert hook.events[4]["run_id"] == background["run_id"]
    for event in hook.events:
        assert (event["service"], event["agent"], event["conversation"]) == ("acme", "desk", "c")
        assert event["function"] in cast.admin.page(event["url"].removeprefix(f"{served.url}/s/acme"))
    assert [mail["Subject"] for mail in mail_server.messages] == ["Acme: refund is waiting for an approval"]
    sent = str([hook.events, *map(str, mail_server.messages)])
    assert not any(text in sent for text in ("order-7", "A reply", "A note", "15550100"))


def test_many_approvals_share_a_mail(served, mail_server, settings):
    settings.PUBLIC_URL = "https://console.example.com"
    also_mail(served, "ops@example.com")
    offer(served, REFUND)
    ids = []
    for order in "abcd":
        ids.append(ask(served, order))
        keep_house()
    assert len(mail_server.messages) == 1
    decide(served, ids[1], "decline")
    let_pass(minutes=10)
    keep_house()
    [_, gathered] = mail_server.messages
    assert gathered["Subject"] == "2 approvals are waiting" and not Delivery.objects.exists()
    links = [f"https://console.example.com/s/acme/approvals/{id}/" in gathered.get_content() for id in ids]
    assert links == [False, False, True, True]


def test_a_refused_sign_in_is_announced_once(desk, served, cast, provider, hook, mail_server):
    also_mail(served, "ops@example.com")
    crm = SignedIn(desk, provider)
    crm.set_up()
    provider.answers = [Reply({"error": "invalid_grant"}, 400)]
    crm.call()
    crm.call()
    keep_house()
    [event] = hook.events
    assert (event["type"], event["variable"]) == ("sign_in.needs_reconnect", "crm_token")
    assert "invalid_grant" in cast.admin.page(event["url"].removeprefix(f"{served.url}/s/acme"))
    [mail] = mail_server.messages
    assert mail["Subject"] == "Acme: The sign-in crm_token of the agent desk needs reconnecting"


def test_a_delivery_is_retried_under_one_id_in_order_and_given_up_after_a_day(served, hook, web_server):
    elsewhere = web_server()
    offer(served, REFUND)
    hook.answer(307, headers={"Location": elsewhere.url})
    decide(served, ask(served), "decline")
    keep_house()
    keep_house()
    assert hook.types == ["approval.waiting"] and "307, a redirect" in last_error(served)
    hook.answer(202)
    let_pass(seconds=5)
    keep_house()
    assert hook.types == ["approval.waiting", "approval.waiting", "approval.ended"]
    first, again, other = (each.headers["webhook-id"] for each in hook.server.requests)
    assert first == again != other and last_error(served) is None and elsewhere.requests == []

    hook.answer(500)
    ask(served)
    let_pass(hours=23)
    deliveries.give_up_on_old()
    keep_house()
    assert Delivery.objects.get().tries == 1
    let_pass(hours=2)
    deliveries.give_up_on_old()
    assert not Delivery.objects.exists() and last_error(served) == "The webhook answered 500."


def test_a_refused_address_is_retried_alone(served, mail_server):
    also_mail(served, "late@example.com", "ops@example.com")
    mail_server.unknown.add("late@example.com")
    offer(served, REFUND)
    ask(served)
    keep_house()
    mail_server.unknown.clear()
    let_pass(seconds=5)
    keep_house()
    assert [mail["To"] for mail in mail_server.messages] == ["ops@example.com", "late@example.com"]


def test_a_receiver_that_hangs_holds_up_nobody_and_is_asked_once(served, slow, web_server):
    hanging, working = Receiver(slow), Receiver(web_server())
    hanging.subscribe(served.api, webhook_url=f"{slow.url}/slow")
    working.subscribe(served.platform)
    offer(served, REFUND)
    ask(served)
    deliveries.send_due()
    eventually(lambda: working.events and slow.requests and len(senders()) == 1)
    deliveries.send_due()
    slow.release.set()
    keep_house()
    assert hanging.types == working.types == ["approval.waiting"]


def test_the_guard_applies_and_a_corrected_url_gets_what_waits(served, hook, web_server):
    private = Receiver(web_server(allowed=False))
    private.subscribe(served.api)
    offer(served, REFUND)
    ask(served)
    keep_house()
    assert "AIRSCRIPT_ALLOW_PRIVATE" in last_error(served) and "hush" not in last_error(served)
    hook.subscribe(served.api)
    keep_house()
    assert private.server.requests == [] and hook.types == ["approval.waiting"]


def test_a_lost_key_fails_no_call_and_is_listed(served, cast, web_server, settings, tmp_path):
    settings.VAULT_KEYS, settings.VAULT_KEY_FILE = [], tmp_path / "vault.keys"
    hook = Receiver(web_server())
    hook.subscribe(served.api)
    offer(served, REFUND)
    settings.VAULT_KEY_FILE.unlink()
    ask(served)
    keep_house()
    assert "Enter the URL again" in last_error(served)
    assert 'href="/s/acme/settings/alerts/"' in cast.owner.get("/platform/vault/").content.decode()

    cast.owner.post("/platform/vault/new-key/")
    hook.subscribe(served.api)
    keep_house()
    assert hook.types == ["approval.waiting"]
