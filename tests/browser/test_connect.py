import pytest
from playwright.sync_api import expect

from tests.support.live import visit
from tests.support.receptionist import install_receptionist
from tests.support.screens import faults_of


@pytest.fixture
def receptionist(served, calcom, twilio):
    install_receptionist(served, calcom, twilio)


def test_a_choice_by_keyboard_shows_only_what_it_needs(served, receptionist, page):
    visit(page, served, "/agents/receptionist/connect/")
    function = page.get_by_label("Function", exact=True)
    function.focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#snippet-call")).to_contain_text("start_booking")
    expect(function).to_be_focused()

    page.get_by_label("Connect with").focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#snippet-mcp")).to_contain_text("start_booking")
    faults = faults_of(page)
    page.keyboard.press("ArrowDown")
    expect(page.get_by_text("Vapi calls from the internet")).to_be_visible()
    expect(function).to_have_count(0)
    assert faults + faults_of(page) == []

    page.reload()
    expect(page.get_by_label("Connect with")).to_have_value("vapi")
