"""Joining, two-factor and single sign-on in a browser, under the content policy, with axe on each screen."""

import re

from playwright.sync_api import expect

from tests.support.cast import PASSWORD
from tests.support.identity_provider import IdentityProvider
from tests.support.live import EMAIL, set_up, sign_in
from tests.support.screens import faults_of
from tests.support.visiting import NEW_PASSWORD, app_code, mailed_link

NEW = "a.rather.long.name.of.a.colleague@subsidiary.example.com"


class Tour:
    def __init__(self, page):
        self.page, self.faults = page, []

    def check(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()
        self.page.wait_for_load_state()
        self.faults += faults_of(self.page)

    def press(self, name, **fields):
        for label, value in fields.items():
            self.page.get_by_label(re.compile(label.replace("_", " "), re.I)).fill(value)
        self.page.get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()
        self.page.wait_for_load_state()


def test_an_admin_invites_someone_and_manages_them(page, start_console):
    console, tour = start_console(), Tour(page)
    set_up(page, console, sample=True)
    tour.follow("Settings")
    tour.check("No members yet")
    page.goto(f"{console.url}/s/acme/settings/members/invite/")
    page.get_by_label("Service admin").check()
    tour.check("you get a link to pass on")
    tour.press("Create link", email=NEW)
    tour.check("Pass this link")
    link = page.locator("#link").text_content()
    tour.press("Copy: Invitation link")
    expect(page.locator(".toast")).to_contain_text(re.compile("Copied|selected"))

    page.goto(link)
    tour.press("Sign out and continue")
    page.wait_for_load_state()
    tour.press("Create account and join", password="short")
    tour.check("too short")
    tour.press("Create account and join", password=PASSWORD)
    page.wait_for_url("**/s/acme/functions/")
    page.goto(f"{console.url}/s/acme/settings/members/invite/")
    tour.press("Create link", email="later@example.com")
    tour.follow("Done")
    tour.check("Link made by")
    page.get_by_label(f"More for {NEW}").click()
    tour.follow("Remove")
    tour.press("Remove")
    tour.check("last admin")

    page.context.clear_cookies()
    page.goto(console.url)
    sign_in(page)
    for path, text in [
        ("/s/acme/settings/audit/", "invited by"),
        ("/platform/audit/?who=nobody", "No entries match"),
        ("/platform/services/acme/delete/", "Type acme to confirm"),
        ("/platform/users/", "Service admin of Acme"),
    ]:
        page.goto(console.url + path)
        tour.check(text)
    page.get_by_label(f"More for {NEW}").click()
    tour.follow("Reset link")
    tour.press("Create link")
    tour.check("Pass this link")
    assert not tour.faults, "\n".join(tour.faults)


def test_a_user_links_single_sign_on_turns_on_two_factor_and_resets(
    page, web_server, mail_server, start_console
):
    provider = IdentityProvider(web_server(allowed=False))
    console, tour = start_console(**provider.variables), Tour(page)
    set_up(page, console)
    page.locator(".account summary").click()
    tour.follow("Your account")
    tour.press("Link")
    tour.check("Confirm that it is you")
    tour.press("Confirm", password=PASSWORD)
    expect(page.get_by_text("as someone@example.com")).to_be_visible()

    tour.follow("Turn on")
    tour.check("Scan this")
    assert page.get_by_alt_text("QR code").evaluate("image => image.naturalWidth")
    key = page.locator("#key").text_content()
    tour.press("Turn on", authenticator_code=app_code(key))
    tour.check("Save these now")
    tour.follow("Done")
    tour.check("Recovery codes")

    page.context.clear_cookies()
    page.goto(f"{console.url}/s/acme/agents/")
    tour.check("Continue with Staff ID")
    tour.press("Continue with Staff ID")
    tour.check("Enter your code")
    tour.press("Sign in", code=app_code(key, 1))
    page.wait_for_url("**/s/acme/agents/")

    page.context.clear_cookies()
    page.goto(console.url)
    tour.follow("Forgot your password?")
    tour.press("Send the link", email=EMAIL)
    tour.check("Check your mail")
    page.goto(console.url + mailed_link(mail_server))
    tour.check("Choose a new password")
    for field in page.get_by_label("New Password").all():
        field.fill(NEW_PASSWORD)
    tour.press("Set password")
    expect(page.get_by_text("Password successfully changed")).to_be_visible()
    assert not tour.faults, "\n".join(tour.faults)
