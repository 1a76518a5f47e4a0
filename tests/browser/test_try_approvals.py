"""Try it plays both answers to a question, and shows a background function's early reply while it waits."""

import threading

import pytest
from playwright.sync_api import expect

from functions_app.actions.functions import save_function
from tests.support.api_agent import eventually
from tests.support.cast import make_pair
from tests.support.live import Editor, visit
from tests.support.screens import faults_of


@pytest.fixture
def shop(cast, web_server):
    """Its refunds take until `shop.done` is set."""
    shop = web_server()
    shop.done = threading.Event()
    shop.route("/refunds", lambda request: str(shop.done.wait(30)), status=503)
    body = f"""\
await air.store.increment("tries", scope="caller")
await air.require_approval("Refund 250 EUR for order <A-7>")
air.continue_in_background("The refund is on its way.")
await air.http_request("POST", "{shop.url}/refunds")
air.reply_to_llm("Refunded.")"""
    save_function(cast.editor.actor, pair=make_pair("refund", body), base_revision=0)
    yield shop
    shop.done.set()


def test_a_question_is_declined_and_then_approved(shop, served, page):
    visit(page, served, "/functions/refund/")
    Editor(page)
    result = page.locator("#result")
    page.get_by_label("Caller").fill("+1 555 010 0100")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(result).to_contain_text("Refund 250 EUR for order <A-7>")
    result.get_by_text("Decline", exact=True).click()
    expect(result.get_by_text("refund was declined by a person")).to_be_visible()
    assert faults_of(page) == [] and shop.requests == []

    page.get_by_role("button", name="Approve and run").click()
    expect(result).to_contain_text("The refund is on its way.")
    expect(result.get_by_role("progressbar")).to_be_visible()
    shop.done.set()
    expect(result.locator(".reply")).to_have_text(["The refund is on its way.", "Refunded."])
    expect(result).to_contain_text("Upstream trouble")
    assert len(shop.requests) == 1


def test_enter_approves_nothing_and_leaving_stops_a_try(shop, served, page):
    visit(page, served, "/functions/refund/")
    Editor(page)
    page.get_by_label("Caller").fill("+1 555 010 0100")
    for _ in range(2):
        with page.expect_response("**/run/") as running:
            page.get_by_label("Caller").press("Enter")
        assert "Approve and run" in running.value.text()
        expect(page.locator("#run")).to_have_attribute("aria-busy", "false")

    page.get_by_role("button", name="Approve and run").click()
    expect(page.locator("#result")).to_contain_text("The refund is on its way.")
    page.goto("about:blank")
    eventually(lambda: '"cancelled"' in served.api("GET", "/runs").text)
