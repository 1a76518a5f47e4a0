"""Loading a run's arguments into Try it."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.cast import make_pair
from tests.support.live import Editor, visit
from tests.support.screens import faults_of

REAL = {"city": "Zürich\nWest", "id": 12345678901234567891}
MISFITS = [{"city": 8005, "id": 1}, {"town": "Bern"}]
SECRET = "not-a-real-token"


@pytest.fixture(autouse=True)
def calls(desk):
    """Newest first: the real one, the misfits, and one that holds a secret."""
    body = 'air.get_config("shop_token")\nair.reply_to_llm([air.args, air.context["caller"]])'
    desk.script(make_pair(body=body, city="string", id="integer"))
    desk.put(functions=["greet"])
    desk.api("PUT", f"{desk.path}/variables/shop_token", json={"value": SECRET}).raise_for_status()
    for arguments in [{"city": SECRET, "id": 2}, *reversed(MISFITS)]:
        desk.call("greet", arguments)
    desk.call("greet", REAL, conversation="c2", caller="+15550100")


def test_a_run_is_loaded_exactly_and_what_was_typed_can_be_had_back(served, page):
    visit(page, served, "/functions/greet/")
    Editor(page)
    city, notice = page.locator("[data-argument=city]"), page.locator(".notice.loaded")
    load = page.get_by_role("button", name="Load arguments")
    city.fill("Typed")
    page.get_by_role("tab", name="Runs").click()

    for place, misfit in enumerate(MISFITS, start=1):
        load.nth(place).click()
        expect(notice).to_contain_text("do not fit the form")
        expect(page.get_by_label("Raw JSON")).to_be_checked()
        assert json.loads(page.get_by_label("Arguments as JSON").input_value()) == misfit
    load.nth(3).click()
    expect(notice).to_contain_text("hides a secret")
    expect(city).to_have_value("[redacted shop_token]")
    assert SECRET not in page.content() and faults_of(page) == []
    page.get_by_role("button", name="Undo").click()
    expect(city).to_have_value("Typed")
    expect(city).to_be_focused()

    load.first.click()
    page.get_by_role("button", name="Run", exact=True).click()
    assert json.loads(page.locator(".reply").inner_text()) == [REAL, "+15550100"]
    expect(notice).to_have_count(0)
    expect(page.locator(".recent-runs li")).to_have_count(5)
    expect(page.locator(".recent-runs li").first).to_contain_text("Editor")
