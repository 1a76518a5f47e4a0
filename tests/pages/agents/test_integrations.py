"""The Integrations tab."""

from datetime import UTC, datetime

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from functions_app.actions.agents import get_agent, save_agent
from functions_app.actions.connections import save_connection
from functions_app.formats.service.transfer import read_transfer
from functions_app.models import Connection
from tests.support.live import set_up
from tests.support.screens import faults_of
from vault.models import Secret

TAB = "/agents/desk/integrations/"


@pytest.fixture
def account(cast, calcom):
    save_agent(cast.admin.actor, slug="desk", time_zone="Asia/Tokyo")
    return save_connection(cast.admin.actor, agent="desk", provider="calcom", values=calcom.values())


def transfer_of(cast):
    return get_agent(cast.admin.actor, "desk").transfer


def test_only_admins_see_or_reach_the_connection_controls(cast, calcom, account):
    own = f"{TAB}{account.id}/"
    for person in (cast.editor, cast.viewer):
        html = person.page(TAB)
        assert "Consultation, 30 min" in html and "Disconnect" not in html and "/new/" not in html
        for address in (f"{TAB}new/calcom/", own, f"{own}verify/", f"{own}disconnect/"):
            assert person.send(address, calcom.values()).status_code == 403
    assert cast.stranger.get(cast.admin.home + own).status_code == 404
    assert cast.admin.get(f"{cast.admin.home}{TAB}new/pigeon/").status_code == 404


def test_no_page_holds_a_key_and_the_providers_words_stay_text(cast, calcom, account):
    own = f"{TAB}{account.id}/"
    calcom.event_types[11] = ("<b>Visit</b>", 30)
    cast.admin.send(f"{own}verify/")
    failed = cast.admin.send(own, calcom.values(base_url=calcom.url)).content.decode()
    assert "status 404" in failed
    for html in (cast.admin.page(TAB), cast.admin.page(own), failed):
        assert calcom.api_key not in html and "&lt;b&gt;Visit" in html and "<b>Visit" not in html


def test_a_key_that_stopped_working_or_cannot_be_decrypted_is_pointed_out(cast, calcom, account):
    calcom.api_key = "cal_another"
    cast.admin.send(f"{TAB}{account.id}/verify/")
    assert "did not accept the credentials" in cast.admin.page(TAB)
    Secret.objects.update(key_id="lost")
    assert "Cannot be decrypted" in cast.admin.page(TAB)
    cast.admin.send(f"{TAB}{account.id}/", calcom.values())
    assert "Cannot be decrypted" not in cast.admin.page(TAB)
    assert Connection.objects.count() == 1


def test_a_stale_connection_form_keeps_a_colleagues_ticks_and_stops_at_their_address(cast, calcom, account):
    def opened_in(html):
        return BeautifulSoup(html, "html.parser").select_one("[name=opened]")["value"]

    own = f"{TAB}{account.id}/"
    assert cast.owner.send(own, base_url=calcom.base_url, event_type_ids=["11"]).status_code == 302
    typed = {"base_url": calcom.base_url, "opened": opened_in(cast.admin.page(own))}
    cast.owner.send(own, typed, event_type_ids=["11", "12"])
    assert cast.admin.send(own, typed).status_code == 302
    settings = Connection.objects.get().settings
    assert settings["event_type_ids"] == [12]

    Connection.objects.update(settings=settings | {"base_url": f"{calcom.url}/theirs"})
    refused = cast.admin.send(own, typed, api_key=calcom.api_key).text
    assert "Someone else has changed API address meanwhile." in refused
    cast.admin.send(own, typed, api_key=calcom.api_key, opened=opened_in(refused))
    assert Connection.objects.get().settings["base_url"] == calcom.base_url


def test_an_editor_sets_transfers_and_sees_whether_they_are_open(cast, account, monkeypatch):
    typed = {"enabled": "on", "to": "+14155550123", "mon": "9:00 - 12:00, 13:00-17:00", "tue": "Closed"}
    assert cast.viewer.send(TAB, typed).status_code == 403
    assert "Save transfers" not in cast.viewer.page(TAB)
    assert cast.editor.send(TAB, typed, closed="2030-01-14\r\n\r\n").status_code == 302
    hours = {"mon": ["09:00-12:00", "13:00-17:00"], "tue": []}
    assert transfer_of(cast) == {
        "enabled": True,
        "to": "+14155550123",
        "hours": hours,
        "closed": ["2030-01-14"],
    }
    for day, hour, badge in [(7, 1, "Open now"), (7, 10, "Closed now"), (14, 1, "Closed now")]:
        now = datetime(2030, 1, day, hour, tzinfo=UTC)
        monkeypatch.setattr(
            "console.pages.agents.integrations.timezone", type("Clock", (), {"now": lambda n=now: n})
        )
        assert badge in cast.editor.page(TAB)


def test_mistyped_or_stale_transfers_are_explained_and_keep_the_typing(cast, account):
    html = cast.editor.send(TAB, enabled="on", to="+14155550123", mon="9am to 5pm").content.decode()
    assert "24-hour clock" in html and 'value="9am to 5pm"' in html
    theirs = read_transfer({"enabled": True, "to": "+14155550111"})
    agent = save_agent(cast.admin.actor, slug="desk", transfer=theirs)
    html = cast.editor.send(TAB, to="+14155550123", base_revision=agent.revision - 1).content.decode()
    assert "has changed" in html and f'name="base_revision" value="{agent.revision}"' in html
    assert transfer_of(cast) == theirs.as_json()


def test_an_admin_connects_chooses_event_types_and_disconnects(calcom, twilio, start_console, page):
    console = start_console(
        AIRSCRIPT_ALLOW_PRIVATE=calcom.url.removeprefix("http://"), AIRSCRIPT_TWILIO_URL=twilio.url
    )
    set_up(page, console)
    page.goto(f"{console.url}/s/acme/agents/-/new/")
    page.get_by_label("Name", exact=True).fill("Desk")
    page.get_by_role("button", name="Create agent").click()
    page.get_by_role("link", name="Integrations").click()
    page.get_by_role("link", name="Connect Cal.com").click()

    page.get_by_label("API key").fill(calcom.api_key)
    page.get_by_label("API address").fill(calcom.url)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    page.get_by_label("API address").fill(calcom.base_url)
    page.keyboard.press("Enter")
    page.get_by_label("Check-up").check()
    assert faults_of(page) == []
    page.get_by_role("button", name="Verify and save").click()

    expect(page.locator(".connection")).to_contain_text("Check-up, 60 min")
    assert faults_of(page) == []
    page.get_by_role("link", name="Disconnect").click()
    page.get_by_role("button", name="Disconnect").click()
    expect(page.get_by_role("link", name="Reconnect")).to_be_visible()
