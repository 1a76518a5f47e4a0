"""Deciding in a browser, from the playground's chat to the outcome."""

import pytest
from playwright.sync_api import expect

from tests.support.api_agent import eventually, offer
from tests.support.approving import TEXT, ask, decide, open_shop, payments, read, refund
from tests.support.cast import make_pair
from tests.support.live import visit
from tests.support.screens import faults_of


@pytest.fixture
def shop(served, web_server):
    shop = open_shop(web_server())
    report = (
        f'air.continue_in_background("Soon.")\nawait air.http_post("{shop.url}/pay", json=1)\nair.fail("No.")'
    )
    offer(served, make_pair("report", report), refund(shop, then='air.continue_in_background("Paying.")'))
    yield shop
    shop.answers.set()


def test_a_decision_is_made_on_purpose_and_its_page_follows_the_run(served, shop, page):
    id = ask(served, history=[{"role": "user", "content": "It arrived broken."}])
    twin = ask(served, conversation="c2")
    shop.answers.clear()
    visit(page, served, "/functions/")
    page.get_by_role("link", name="Approvals 2 waiting").click()
    page.get_by_role("link", name=TEXT).first.click()
    expect(page.get_by_text("It arrived broken.")).to_be_visible()
    assert faults_of(page) == []

    page.get_by_label("Note").fill("Seen the photo")
    page.keyboard.press("Enter")
    page.keyboard.type("and the receipt")
    page.get_by_role("button", name="Approve and run").dblclick()

    expect(page.get_by_text("The function is running.")).to_be_visible()
    shop.answers.set()
    expect(page.locator("pre.reply")).to_have_text("Paid, receipt R-1.")
    assert (read(served, id)["note"], payments(shop)) == ("Seen the photo\nand the receipt", ["A1"])

    page.goto(f"{served.url}/s/acme/approvals/{twin}/")
    page.get_by_label("Note").fill("Mine")
    decide(served, twin, "decline")
    page.get_by_role("button", name="Approve and run").click()
    expect(page.get_by_text("This was already declined by key: manage key.")).to_be_visible()
    expect(page.get_by_text("Your note was not kept: Mine")).to_be_visible()
    expect(page.locator(".page-head .badge")).to_have_text("Declined")


def test_the_playground_shows_what_became_of_a_call_in_the_background(served, shop, page):
    shop.answers.clear()
    visit(page, served, "/agents/desk/playground/")
    page.locator("#playground[data-ready]").wait_for()
    page.get_by_role("button", name="Call", exact=True).click()
    expect(page.locator("button.call-chip")).to_contain_text("In the background")

    shop.answers.set()
    eventually(lambda: served.api("GET", "/runs").json()["items"][0]["error_code"])
    page.reload()

    expect(page.locator("button.call-chip")).to_contain_text("Failed")
