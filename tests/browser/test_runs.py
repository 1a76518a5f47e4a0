"""Runs in a browser: a run that ends while its page is open, and the viewer's time zone."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.api_agent import call, offer
from tests.support.cast import make_pair
from tests.support.live import visit
from tests.support.screens import faults_of

NAME = "look_up_the_status_of_an_order"


@pytest.fixture
def running(served, slow):
    offer(served, make_pair(NAME, f'air.continue_in_background("Working on it.")\n{slow.post}'))
    yield call(served, NAME, conversation="call/7", caller="+1 555 010 0123")["run_id"]
    slow.release.set()


def test_a_running_run_gets_its_outcome_without_a_click(served, slow, running, page):
    visit(page, served, "/runs/")
    page.set_viewport_size({"width": 900, "height": 900})
    name = page.get_by_role("link", name=NAME)
    assert name.bounding_box()["height"] < 25
    page.get_by_role("link", name="Conversation call/7").click()
    expect(page.get_by_text("Working on it.")).to_be_visible()
    name.click()
    keep = page.get_by_role("button", name="Keep as a test")
    with page.expect_response("**/?watch"):
        expect(page.get_by_text("has not ended yet")).to_be_visible()
    expect(keep).to_have_count(0)
    slow.release.set()
    expect(keep).to_be_visible()
    expect(page.get_by_text("Succeeded")).to_be_visible()
    page.get_by_role("link", name="call/7").click()
    expect(page.locator(".turn")).to_contain_text(re.compile(r"Working on it\.\s*Outcome\s*done"))
    assert faults_of(page) == []


def test_the_first_page_in_a_new_zone_is_shown_in_it(served, running, page):
    visit(page, served, "/runs/")
    expect(page.get_by_text("Times are in UTC.")).to_be_visible()
    browser = page.context.new_cdp_session(page)
    browser.send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kolkata"})
    page.goto(f"{served.url}/s/acme/runs/{running}/")
    expect(page.locator(".page-head time")).to_contain_text("IST")
