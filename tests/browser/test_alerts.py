"""Setting up alerts on their page."""

import pytest
from playwright.sync_api import expect

from tests.support.alerting import Receiver
from tests.support.live import sign_in
from tests.support.screens import faults_of


@pytest.mark.parametrize("path", ["/s/acme/settings/alerts/", "/platform/alerts/"])
def test_a_webhook_is_added_tested_and_removed(served, web_server, mail_server, page, path):
    hook = Receiver(web_server())
    mail_server.unknown.add("gone@example.com")
    page.goto(served.url + path)
    sign_in(page)
    save = page.get_by_role("button", name="Save alerts")
    page.get_by_label("Webhook URL").fill(f" {hook.url} ")
    page.get_by_label("Email addresses").fill("ops")
    save.click()
    expect(page.get_by_role("alert")).to_contain_text("not an email address")

    page.get_by_label("Email addresses").fill(
        "ops@example.com gone@example.com,\nOn Call <call@example.com>\n"
    )
    save.click()
    hook.secret = page.locator("#signing-secret").inner_text()
    page.get_by_role("link", name="Done").click()
    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_text("The test did not reach gone@example.com.")).to_be_visible()
    expect(page.get_by_text("Delivered", exact=True)).to_have_count(3)
    assert hook.events[0]["url"] == served.url + path and len(mail_server.messages) == 2
    assert "hush" not in page.content() and hook.secret not in page.content()
    assert faults_of(page) == []

    page.get_by_label("Remove the webhook").check()
    save.click()
    page.get_by_role("button", name="Erase and save").click()
    expect(page.get_by_text("Delivered", exact=True)).to_have_count(2)
