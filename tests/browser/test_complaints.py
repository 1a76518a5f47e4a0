"""What makes the `page` fixture fail a test, held against the messages that Chromium really gives."""

from tests.support.live import is_complaint, visit


def test_a_missing_asset_is_a_complaint_but_a_refusal_whose_address_holds_404_is_not(served, page):
    visit(page, served, "/functions/")
    # A context of its own, whose complaints the fixture does not hear.
    tab = page.context.browser.new_context(storage_state=page.context.storage_state()).new_page()
    tab.goto(page.url)

    with tab.expect_console_message(lambda message: "Response Status Error" in message.text) as refusal:
        tab.evaluate("htmx.ajax('GET', '/s/acme/approvals/5bb6dd1c-85fb-4889-9b5a-661d0881c404/')")
    with tab.expect_console_message(lambda message: "gone.css" in message.location["url"]) as missing:
        tab.evaluate("fetch('/static/gone.css').then(response => response.text())")

    assert not is_complaint(refusal.value)
    assert is_complaint(missing.value)
