"""Making, changing and ending connections through the API."""

import pytest
from django.core import serializers
from django.db import connection as database

from functions_app.actions.agents import save_agent
from functions_app.actions.connections import disconnect, save_connection
from functions_app.actions.errors import Conflict, Forbidden, Invalid
from functions_app.integrations import exchange
from functions_app.models import AuditEntry, Connection
from functions_app.outbound import http
from tests.support.calcom_server import Calcom
from tests.support.connected_desk import action_entry
from tests.support.servers import Reply
from vault.models import Secret

ROUTE = "/agents/desk/connections"


def connected(desk, provider, **changes):
    response = desk.api("POST", ROUTE, json=provider.connection(**changes))
    assert response.status_code == 201, response.text
    return response.json()


def refusal(response, status=422):
    assert response.status_code == status, response.text
    return response.json()["error"]["message"]


def test_a_connection_answers_with_the_accounts_event_types_and_no_credentials(desk, calcom, twilio):
    made = connected(desk, calcom, api_key=f" {calcom.api_key}\n", event_type_ids=["12", 11, 11])
    sender = connected(desk, twilio)
    assert (made["provider"], made["event_type_ids"], made["connected"]) == ("calcom", [11, 12], True)
    assert made["event_types"][2] == {"id": 13, "title": "Staff meeting", "lengthInMinutes": 45}
    assert desk.api("GET", f"{ROUTE}/{made['id']}").json() == made
    listed = desk.api("GET", ROUTE)
    assert listed.json() == {"items": [made, sender]}
    stored = serializers.serialize("json", [*Connection.objects.all(), *AuditEntry.objects.all()])
    assert stored.count("connection.create") == 2
    for secret in (calcom.api_key, twilio.auth_token):
        assert secret not in listed.text + stored


def test_wrong_input_is_explained_and_stores_nothing(desk, calcom, twilio):
    for body, expected in [
        ({}, "one of: calcom, twilio"),
        ({"provider": "pigeon"}, "one of: calcom, twilio"),
        (calcom.connection(api_key="cal_wrong"), "did not accept the credentials"),
        (calcom.connection(api_key=None), "(api_key) is needed"),
        (calcom.connection(api_key=7), "must be text"),
        (calcom.connection(api_key="cal_a\nb"), "line break"),
        (calcom.connection(api_key="cal_live_…"), "Copy it again"),
        (calcom.connection(api_key="k" * 501), "at most 500"),
        (calcom.connection(base_url=calcom.base_url.removeprefix("http://")), "starts with https://"),
        (calcom.connection(base_url=calcom.base_url.replace("//", "//me:pw@")), "a password"),
        (calcom.connection(base_url=calcom.url), "status 404"),
        (calcom.connection(event_type_ids=[99]), "11 (Consultation, 30 min)"),
        (calcom.connection(event_type_ids="11"), "list of ids"),
        (calcom.connection(all_bookings="no"), "true or false"),
        (calcom.connection(colour="red"), "only these fields"),
        (twilio.connection(auth_token="wrong"), "did not accept the credentials"),
        (twilio.connection(account_sid="AC/../x"), "must be AC and 32"),
        (twilio.connection(from_number="555 0199"), "country code"),
    ]:
        assert expected in refusal(desk.api("POST", ROUTE, json=body))
    assert not Connection.objects.exists() and not Secret.objects.exists()


def test_a_server_that_hangs_or_quotes_the_key_is_reported_without_it(desk, calcom, monkeypatch):
    calcom.fault = calcom.error(403, f"The key {calcom.api_key} is\0 banned")
    message = refusal(desk.api("POST", ROUTE, json=calcom.connection()))
    assert "is banned" in message and calcom.api_key not in message
    monkeypatch.setattr(exchange, "TIMEOUT_SECONDS", 0.2)
    calcom.fault = Reply(delay=3600)
    assert "did not answer in time" in refusal(desk.api("POST", ROUTE, json=calcom.connection()))


def test_verifying_goes_through_the_guard_and_follows_no_redirect(desk, calcom, web_server):
    private = Calcom(web_server(allowed=False))
    assert "could not be reached" in refusal(desk.api("POST", ROUTE, json=private.connection()))
    elsewhere = Calcom(web_server())
    calcom.fault = Reply("", 307, {"Location": f"{elsewhere.base_url}/me"})
    assert "redirect" in refusal(desk.api("POST", ROUTE, json=calcom.connection()))
    assert not private.requests and not elsewhere.requests


def test_no_transaction_is_open_while_the_provider_is_asked(desk, calcom, monkeypatch):
    seen, real = [], http._follow

    def watched(request):
        seen.append((own.in_atomic_block, request.https_only))
        return real(request)

    own = database.cursor().db
    monkeypatch.setattr(http, "_follow", watched)
    desk.connect(calcom)
    assert seen == [(False, True)] * 2


def test_an_older_self_hosted_calcom_is_asked_for_event_types_by_username(desk, calcom):
    every = calcom._event_types
    calcom._event_types = lambda request: every(request) if request.query == {"username": "desk"} else []
    assert connected(desk, calcom)["event_type_ids"] == [11, 12]


def test_a_relay_that_only_passes_on_messages_can_stand_in_for_twilio(desk, twilio):
    twilio.fault = Reply("No such route.", 404)
    assert connected(desk, twilio)["connected"]


def test_a_change_keeps_what_it_omits_and_refreshes_the_event_types(desk, calcom):
    address = f"{ROUTE}/{connected(desk, calcom)['id']}"
    calcom.event_types = {11: ("First visit", 20)}
    changed = desk.api("PUT", address, json={"all_bookings": True}).json()
    assert (changed["event_type_ids"], changed["all_bookings"]) == ([11], True)
    assert changed["event_types"][0]["title"] == "First visit"
    assert "cannot change its provider" in refusal(desk.api("PUT", address, json={"provider": "twilio"}))
    refusal(desk.api("PUT", address, json={"api_key": "cal_wrong"}))
    assert desk.api("PUT", address, json={}).json() == changed


def test_a_stored_key_is_never_sent_to_a_new_address(desk, calcom, web_server):
    address, other = f"{ROUTE}/{connected(desk, calcom)['id']}", Calcom(web_server())
    assert "entered again" in refusal(desk.api("PUT", address, json={"base_url": other.base_url}))
    assert not other.requests
    assert desk.api("PUT", address, json={"base_url": f"{calcom.base_url}/"}).status_code == 200
    assert desk.api("PUT", address, json=other.connection()).json()["base_url"] == other.base_url


def test_disconnecting_erases_the_key_and_keeps_the_id(desk, calcom):
    made = connected(desk, calcom)
    address = f"{ROUTE}/{made['id']}"
    assert desk.api("DELETE", address).status_code == 204
    assert not Secret.objects.exists()
    assert desk.api("GET", address).json() == made | {"connected": False}
    assert "is needed" in refusal(desk.api("PUT", address, json={}))
    assert desk.api("PUT", address, json={"api_key": calcom.api_key}).json() == made


def test_a_disconnection_during_verifying_is_not_undone(desk, calcom, monkeypatch):
    account, real = desk.connect(calcom), desk.actor.writing

    def late(actor, role):
        monkeypatch.setattr(type(actor), "writing", real.__func__)
        disconnect(actor, agent="desk", id=account.id)
        return real(role)

    monkeypatch.setattr(type(desk.actor), "writing", late)
    with pytest.raises(Conflict):
        save_connection(desk.actor, agent="desk", id=account.id, values={})
    assert not Secret.objects.exists()


def test_an_agent_has_one_sms_sender(desk, twilio):
    first = f"{ROUTE}/{connected(desk, twilio)['id']}"
    assert "has an SMS sender" in refusal(desk.api("POST", ROUTE, json=twilio.connection()), 409)
    assert desk.api("PUT", first, json={}).status_code == 200
    desk.api("DELETE", first)
    connected(desk, twilio)
    refusal(desk.api("PUT", first, json=twilio.connection()), 409)


def test_connections_belong_to_their_agent_and_its_services_admins(desk, cast, calcom):
    id = connected(desk, calcom)["id"]
    calcom.requests.clear()
    save_agent(cast.stranger.actor, slug="desk")
    save_agent(desk.actor, slug="other")
    for method in ("GET", "PUT", "DELETE"):
        refusal(desk.api(method, f"{ROUTE}/{id}", key=cast.stranger_key, json={}), 404)
        refusal(desk.api(method, f"{ROUTE}/{id}", key=cast.call_key, json={}), 403)
        refusal(desk.api(method, f"/agents/other/connections/{id}", json={}), 404)
        refusal(desk.api(method, f"{ROUTE}/{'9' * 30}", json={}), 404)
    with pytest.raises(Forbidden):
        save_connection(cast.editor.actor, agent="desk", provider="calcom", values=calcom.values())
    with pytest.raises(Forbidden):
        disconnect(cast.editor.actor, agent="desk", id=id)
    assert not calcom.requests


def test_each_way_of_naming_no_usable_connection_has_its_own_message(desk, calcom, twilio):
    def problem(**binding):
        with pytest.raises(Invalid) as caught:
            desk.declare(action_entry("calcom.list_bookings", **binding))
        return caught.value.problems[0].message

    assert "has no Cal.com connection" in problem()
    first, second, sender = desk.connect(calcom), desk.connect(calcom), desk.connect(twilio)
    assert f"Add a bindingId to say which: {first.id}, {second.id}" in problem()
    assert "is a Twilio connection" in problem(bindingId=sender.id)
    assert "not a connection of this agent" in problem(bindingId="0")
    disconnect(desk.actor, agent="desk", id=first.id)
    assert f"bindingId {first.id} is disconnected" in problem(bindingId=first.id)
    disconnect(desk.actor, agent="desk", id=second.id)
    assert "account is disconnected" in problem()


def test_a_binding_picks_one_of_two_accounts(desk, calcom, web_server):
    other = Calcom(web_server())
    uid = other.add_booking("2030-01-07T09:00:00Z")["uid"]
    desk.connect(calcom, all_bookings=True)
    desk.declare(action_entry("calcom.list_bookings", bindingId=desk.connect(other, all_bookings=True).id))
    assert uid in desk.reply("list_bookings")
