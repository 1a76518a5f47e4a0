"""Settings > Store in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.api_agent import call, offer
from tests.support.cast import PASSWORD, make_pair
from tests.support.screens import faults_of

FILL = """\
await air.store.set("long" * 50, "word " * 500)
await air.store.set("session", air.uuid(), secret=True, ttl=1800)
await air.store.set("rate:USD", 1.08, scope="service", ttl=300)
await air.store.set("profile", {"name": "Zoë", "orders": [1041, 1187]}, scope="caller")
await air.store.increment("codes", scope="caller", ttl=3600)"""


@pytest.fixture
def filled(served):
    offer(served, make_pair("fill", FILL))
    assert call(served, "fill", caller="+14155550100")["ok"]
    return served


def test_an_admin_narrows_the_list_and_deletes_just_that(filled, page):
    page.goto(f"{filled.url}/s/acme/settings/store/")
    page.get_by_label("Email").fill("admin@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("5 entries")).to_be_visible()
    assert faults_of(page) == []
    page.get_by_label("Scope").select_option("Any caller")
    expect(page.get_by_text("2 entries match")).to_be_visible()
    page.get_by_role("searchbox").fill("zoë")
    expect(page.get_by_text("1 entry matches")).to_be_visible()
    page.get_by_role("link", name="profile", exact=True).click()
    expect(page.locator("pre")).to_contain_text("1187")
    assert faults_of(page) == []
    page.get_by_role("heading").get_by_role("link", name="Store").click()
    page.get_by_role("link", name="Delete all that match").click()
    page.get_by_role("button", name="Delete 1 entry").click()
    expect(page.get_by_text("4 entries")).to_be_visible()
    page.get_by_role("link", name="Delete longlong").click()
    assert faults_of(page) == []
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("3 entries")).to_be_visible()
    page.get_by_role("link", name="Delete all").click()
    page.get_by_role("button", name="Delete 3 entries").click()
    expect(page.get_by_text("Nothing is stored")).to_be_visible()
