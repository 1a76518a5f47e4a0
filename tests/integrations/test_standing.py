"""What the pages and the API say about a connection that fails, or whose change would break functions."""

import json

import pytest
from django.utils.html import escape

from functions_app.actions.agents import save_agent
from functions_app.actions.connections import save_connection
from functions_app.actions.errors import Invalid
from functions_app.models import AuditEntry, Connection
from tests.support.connected_desk import action_entry, entry
from tests.support.servers import Reply

ROUTE = "/agents/desk/connections"
TAB = "/agents/desk/integrations/"
EDITOR = "/agents/desk/functions.yaml/"
GREEN = '<span class="badge success">Connected'


def agents_problems(desk):
    problems = desk.api("GET", "/agents/desk").json().get("problems", [])
    return [(problem["severity"], problem["message"]) for problem in problems]


def test_a_second_account_is_warned_of_before_and_its_damage_is_shown_after(desk, cast, calcom):
    first = desk.connect(calcom)
    desk.declare(action_entry("calcom.list_slots"), action_entry("calcom.list_bookings", bindingId=first.id))
    warning = "<p><code>list_slots</code> will stop working."
    assert warning in cast.admin.page(f"{TAB}new/calcom/")
    assert "stop working" not in cast.admin.page(f"{TAB}new/twilio/") + cast.admin.page(f"{TAB}{first.id}/")
    assert agents_problems(desk) == []

    second = desk.api("POST", ROUTE, json=calcom.connection()).json()
    (problem,) = second["problems"]
    assert (problem["function"], problem["step"]) == ("list_slots", "")
    assert problem["message"] in desk.failure("list_slots")
    assert agents_problems(desk) == [("warning", problem["message"])]
    assert "choice is ambiguous" in cast.editor.page(EDITOR)
    assert "choice is ambiguous" in cast.viewer.page(TAB)
    # It blocks no other edit, even by a program that sends back what it has read.
    read = desk.api("GET", "/agents/desk").json()
    del read["slug"], read["revision"]
    assert desk.api("PUT", "/agents/desk", json=read | {"prompt": "Be brief."}).status_code == 200

    desk.api("DELETE", f"{ROUTE}/{second['id']}")
    assert agents_problems(desk) == [] and "cannot be used" not in cast.viewer.page(TAB)
    assert warning in cast.admin.page(f"{TAB}{second['id']}/")


def test_disconnecting_names_the_functions_of_every_step_before_and_after(desk, cast, calcom, twilio):
    calendar, sender = desk.connect(calcom), desk.connect(twilio)
    assert "No function uses it" in cast.admin.page(f"{TAB}{calendar.id}/disconnect/")
    desk.declare(action_entry("calcom.list_slots"))
    texting = json.dumps([entry("text", ["to", "message"], operation="send_sms")])
    desk.api("PUT", "/agents/desk", json={"steps": [{"slug": "confirm", "functions_yaml": texting}]})
    assert [item["used_by"] for item in desk.api("GET", ROUTE).json()["items"]] == [["list_slots"], ["text"]]
    for account, name in [(calendar, "list_slots"), (sender, "text")]:
        address = f"{TAB}{account.id}/disconnect/"
        assert f"<p><code>{name}</code> will stop working." in cast.admin.page(address)
        cast.admin.send(address)

    problems = [problem for item in desk.api("GET", ROUTE).json()["items"] for problem in item["problems"]]
    assert [(each["function"], each["step"]) for each in problems] == [
        ("list_slots", ""),
        ("text", "confirm"),
    ]
    assert "account is disconnected" in cast.editor.page(EDITOR)
    tab = cast.viewer.page(TAB)
    assert "account is disconnected" in tab and '/steps/confirm/functions.yaml/">the step confirm' in tab


def test_a_rejected_key_shows_everywhere_until_it_works_again(calendar, cast, calcom):
    address, verify = f"{ROUTE}/{calendar.account.id}", f"{TAB}{calendar.account.id}/verify/"

    def is_shown_as_connected():
        answer, tab = calendar.api("GET", address).json(), cast.viewer.page(TAB)
        signs = {answer["connected"], answer["rejected_at"] is None, GREEN in tab, "rejected" not in tab}
        signs.add(not answer["problems"])
        (agreed,) = signs | {not agents_problems(calendar), "were rejected" not in cast.editor.page(EDITOR)}
        return agreed

    def verify_during(fault):
        calcom.fault = fault
        cast.admin.send(verify)
        calcom.fault = None

    verify_during(Reply("", 503))
    assert calendar.api("PUT", address, json={"api_key": "cal_mistyped"}).status_code == 422
    assert is_shown_as_connected()
    verify_during(Reply("", 401))
    assert not is_shown_as_connected() and AuditEntry.objects.filter(action="connection.fail").count() == 1
    verify_during(Reply("", 503))
    calendar.declare(action_entry("calcom.list_slots"))
    assert not is_shown_as_connected()
    # The mark is only a warning: the key works again, and calls use it.
    calendar.reply("list_slots", event_type_id="11", start="2030-01-07", end="2030-01-07")
    verify_during(None)
    assert is_shown_as_connected()

    calcom.api_key = "cal_rotated"
    assert calendar.api("PUT", address, json={}).status_code == 422 and not is_shown_as_connected()
    assert calendar.api("PUT", address, json={"api_key": calcom.api_key}).json()["connected"]
    assert is_shown_as_connected()


def test_a_401_for_another_account_or_for_replaced_credentials_marks_nothing(desk, twilio, monkeypatch):
    id, real = desk.connect(twilio).id, desk.actor.writing
    with pytest.raises(Invalid, match="401"):
        save_connection(desk.actor, agent="desk", id=id, values={"account_sid": "AC" + "f" * 32})

    def replaced_meanwhile(actor, role):
        monkeypatch.setattr(type(actor), "writing", real.__func__)
        desk.connect(twilio, id=id)
        return real(role)

    twilio.auth_token = "rotated-token"
    monkeypatch.setattr(type(desk.actor), "writing", replaced_meanwhile)
    with pytest.raises(Invalid, match="401"):
        save_connection(desk.actor, agent="desk", id=id, values={})
    assert Connection.objects.get().rejected_at is None


def test_an_accounts_facts_and_warnings_are_on_both_pages_and_in_the_api(desk, cast, calcom, twilio):
    twilio.account["type"] = "Trial"
    calendar, _sender = desk.connect(calcom), desk.connect(twilio)
    save_agent(desk.actor, slug="desk", time_zone="America/New_York")
    listed, sender = desk.api("GET", ROUTE).json()["items"]
    (warning,) = listed["warnings"]
    assert listed["facts"]["Time zone"] == "Europe/London" and "America/New_York" in warning
    for html in (cast.viewer.page(TAB), cast.admin.page(f"{TAB}{calendar.id}/")):
        assert "<dd>Europe/London</dd>" in html and html.count(escape(warning)) == 1
    assert "trial account" in sender["warnings"][0] and "trial account" in cast.viewer.page(TAB)


def test_an_event_type_that_cannot_be_booked_is_warned_of_before_it_is_enabled(desk, cast, calcom):
    calcom.add_event_type(14, "Intake", questions=["<b>Insurer</b>"])
    id = desk.connect(calcom).id
    form = cast.admin.page(f"{TAB}{id}/")
    assert form.count("cannot book") == 1 and "&lt;b&gt;Insurer" in form and "<b>Insurer" not in form
    assert "cannot book" not in cast.viewer.page(TAB)
    cast.admin.send(f"{TAB}{id}/", calcom.values(event_type_ids=[14]))
    assert "cannot book" in cast.viewer.page(TAB)
