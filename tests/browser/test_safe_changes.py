"""Merging, saved tests, impact and the parameters table, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.live import Editor, set_up
from tests.support.screens import faults_of

COPY, GLOBAL = "/s/acme/functions/lookup_order/", "/platform/functions/lookup_order/"


@pytest.fixture
def orders(web_server):
    server = web_server()
    server.route("*", {"status": "shipped"})
    return server


@pytest.fixture
def console(page, orders, start_console):
    console = start_console()
    set_up(page, console)
    return console


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def save(page):
    press(page, "Save")
    expect(page.locator("#toasts")).to_contain_text("Saved ")


def change(page, url, old, new):
    page.goto(url)
    Editor(page).replace(old, new)
    save(page)


def run(page, orders):
    page.get_by_label("order_id").fill("A-17")
    page.get_by_label("orders_api_url").fill(orders.url)
    page.get_by_label("orders_api_key").fill("hush-4f9a71")
    press(page, "Run")
    return page.locator("#result")


def merge(page, console):
    page.goto(f"{console.url}/s/acme/functions/")
    page.get_by_role("link", name="Global has changed").click()
    faults = faults_of(page)
    press(page, "Merge in the editor")
    Editor(page)
    assert not faults


def test_a_clean_merge_runs_both_changes(page, console, orders):
    change(page, console.url + COPY, "Order {order_id}:", "Our order {order_id}:")
    change(page, console.url + GLOBAL, "Let me look up that order.", "Looking it up.")
    merge(page, console)
    save(page)
    page.reload()
    expect(run(page, orders)).to_contain_text("Our order A-17")
    expect(page.locator("#result .bubble")).to_have_text("Looking it up.")
    expect(page.locator(".banners")).to_have_text("")


def test_a_conflict_blocks_the_save_until_it_is_resolved(page, console, orders):
    change(page, console.url + COPY, "Order {order_id}:", "Our order {order_id}:")
    change(page, console.url + GLOBAL, "Order {order_id}:", "The order {order_id}:")
    merge(page, console)
    assert "<<<<<<< yours" in Editor(page).text
    press(page, "Save")
    expect(page.locator("#toasts")).to_contain_text("Not saved")
    press(page, "Take the global's")
    save(page)
    expect(run(page, orders)).to_contain_text("The order A-17")

    page.get_by_role("link", name="Revision 4").click()
    expect(page.get_by_text("Merged the global's revision 3")).to_be_visible()
    faults = faults_of(page)
    page.get_by_role("link", name="Restore revision 2").click()
    faults += faults_of(page)
    press(page, "Restore")
    assert "Our order" in Editor(page).text and not faults


def test_a_run_becomes_a_test_that_stops_a_breaking_edit(page, console, orders):
    page.goto(console.url + COPY)
    run(page, orders).get_by_role("button", name="Keep as a test").click()
    expect(page.locator("#tests").get_by_text("Passed")).to_have_count(4)
    tests = Editor(page, "tests").text
    assert "made-up-orders-api-key" in tests and "hush-4f9a71" not in tests
    save(page)

    Editor(page).replace("Order {order_id}:", "Parcel {order_id}:")
    press(page, "Save")
    expect(page.locator("dialog .expected")).to_contain_text('Order A-17: {"status": "shipped"}')
    expect(page.locator("dialog .actual")).to_contain_text('Parcel A-17: {"status": "shipped"}')
    expect(page.get_by_role("link", name="Revision 2")).to_be_visible()
    assert len(orders.requests) == 1 and not faults_of(page)

    press(page, "Expect the new reply")
    expect(page.locator("#tests-state")).to_contain_text("No request")
    save(page)


def test_the_table_edits_the_schema_and_a_new_secret_is_pointed_out(page, console):
    page.goto(console.url + COPY)
    Editor(page).replace(
        "    order_id =", '    print(air.get_config("crm_token"), air.args.get("speed"))\n    order_id ='
    )
    press(page, "Edit as a table")
    press(page, "Add argument")
    row = page.locator("#parameters tbody tr").last
    row.get_by_label("Name").fill("speed")
    row.get_by_label("Description").fill("How soon.")
    row.get_by_label("Choices").fill("slow\nfast")
    faults = faults_of(page)
    press(page, "Apply")
    expect(page.locator("#run-form select[data-argument=speed] option")).to_have_text(["", "slow", "fast"])
    assert json.loads(Editor(page, "definition").text)["parameters"]["required"] == ["order_id", "speed"]

    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("crm_token")
    faults += faults_of(page)
    press(page, "Save anyway")
    expect(page.get_by_role("dialog")).to_contain_text("This change fails a saved test")
    press(page, "Save anyway")
    expect(page.locator("#toasts")).to_contain_text("Saved as your own copy")
    assert not faults


def test_a_save_that_asks_first_still_brings_the_problems_up_to_date(page, console):
    page.goto(console.url + COPY)
    code = Editor(page)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    code.replace(
        "    order_id =", '    print(air.get_config("crm_token"), air.args.get("speed"))\n    order_id ='
    )
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog")).to_contain_text("crm_token")
    page.clock.resume()
    expect(page.locator("#problems")).to_contain_text('"speed" is not among the parameters')
