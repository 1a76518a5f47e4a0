"""Setting up and connecting an OAuth sign-in in Chromium, through to a function's call."""

import json
import time

import pytest
from playwright.sync_api import expect

from tests.support.cast import make_pair
from tests.support.live import sign_in, visit
from tests.support.oauth_provider import CLIENT_ID, CLIENT_SECRET, pem
from tests.support.outside_provider import FIRST_LIFE
from tests.support.screens import faults_of
from tests.support.sign_in_page import ConsentingProvider

PAGE = "/agents/desk/variables/sign-in/?name=crm_token"


@pytest.fixture
def provider(served, web_server):
    return ConsentingProvider(web_server(), f"{served.url}/oauth/callback/")


def offer(desk, pair):
    desk.script(pair)
    desk.put(functions=[pair.name])


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def status(page):
    return page.get_by_role("form", name="Status").locator(".badge")


def fill(page, fields):
    for label, text in fields.items():
        page.get_by_label(label, exact=True).fill(text)


def test_a_server_that_others_wrote_is_connected_renewed_and_reconnected(
    desk, served, outside_provider, page
):
    outside = outside_provider
    headers = '{"Authorization": "Bearer " + air.get_config("crm_token")}'
    asking = f'air.reply_to_llm(await air.http_get("{outside.url}/userinfo", headers={headers}))'
    offer(desk, make_pair("crm", asking))
    visit(page, served, "/agents/desk/variables/")
    page.get_by_label("More for crm_token").click()
    page.get_by_role("link", name="Sign in with OAuth: crm_token").click()
    client = outside.register(page.locator("#callback").inner_text())
    fill(page, {"Client ID": client["client_id"], "Client secret": client["client_secret"]})
    fill(
        page, {"Authorization URL": outside.authorize_url, "Token URL": outside.token_url, "Scopes": "email"}
    )
    press(page, "Save sign-in")
    expect(status(page)).to_have_text("Not connected")
    assert desk.call("crm")["error"]["code"] == "missing_variable"

    requests = []
    page.on("request", lambda request: requests.append(request))
    press(page, "Connect")
    press(page, "Deny")
    expect(page.get_by_role("alert")).to_contain_text("Access was denied")
    press(page, "Connect")
    page.get_by_placeholder("sub").fill("ann")
    press(page, "Authorize")
    expect(status(page)).to_have_text("Connected")
    assert page.url == f"{served.url}/s/acme{PAGE}"
    assert all(request.url.startswith((served.url, outside.authorize_url)) for request in requests)
    to_the_console = [request for request in requests if request.url.startswith(served.url)]
    referrers = str([request.headers.get("referer") for request in to_the_console])
    assert "code=" not in referrers and "state=" not in referrers

    time.sleep(FIRST_LIFE.total_seconds())
    outside.answered.clear()
    assert [json.loads(desk.call("crm")["reply"])["sub"] for _ in range(2)] == ["ann", "ann"]
    assert outside.answered == [("/oauth2/token", 200), ("/userinfo", 200), ("/userinfo", 200)]

    outside.revoke_tokens_of("ann")
    press(page, "Test it")
    expect(status(page)).to_have_text("Needs reconnecting")
    assert faults_of(page) == []
    page.goto(f"{served.url}/s/acme/agents/desk/variables/")
    assert faults_of(page) == []
    page.get_by_role("link", name="Reconnect crm_token").click()
    press(page, "Connect")
    page.get_by_placeholder("sub").fill("bo")
    press(page, "Authorize")
    expect(status(page)).to_have_text("Connected")
    assert json.loads(desk.call("crm")["reply"])["sub"] == "bo"


def test_a_provider_that_insists_on_pkce_is_connected_after_a_lapsed_session(desk, served, provider, page):
    offer(desk, provider.function())
    desk.api(
        "PUT",
        "/agents/desk/variables/crm_token",
        json=provider.body("authorization_code", refresh_token=None),
    )
    visit(page, served, PAGE)

    def lapse(route):
        page.context.clear_cookies(name="airscript_session")
        route.continue_()

    page.route(f"{provider.authorize_url}*", lapse, times=1)
    press(page, "Connect")
    expect(page.get_by_role("status")).to_contain_text("You were signed out")
    sign_in(page)
    press(page, "Connect")
    expect(status(page)).to_have_text("Connected")
    assert desk.call("crm")["reply"] == "200 ok"
    provider.revoke()
    assert desk.call("crm")["reply"] == "200 ok"
    assert [form["grant_type"] for form in provider.forms] == ["authorization_code", "refresh_token"]

    press(page, "Disconnect")
    expect(page.get_by_role("alertdialog")).not_to_contain_text("are saved with it")
    page.get_by_role("alertdialog").get_by_role("button", name="Disconnect").click()
    expect(status(page)).to_have_text("Not connected")


def test_the_form_follows_the_grant_and_keeps_pasted_secrets_past_a_mistake(desk, served, provider, page):
    offer(desk, provider.function())
    visit(page, served, f"{PAGE}&preset=zendesk")
    assert faults_of(page) == []
    page.goto(f"{served.url}/s/acme{PAGE}")

    def shown():
        return page.locator("form.sign-in .field > label[for]:visible").all_inner_texts()

    common = ["Token URL", "Scopes", "API hosts"]
    assert shown() == ["Client ID", "Client secret", "Authorization URL", *common]
    page.get_by_label("client credentials").check()
    assert shown() == ["Client ID", "Client secret", *common]
    expect(page.locator("#callback")).to_be_hidden()
    fill(page, {"Client secret": CLIENT_SECRET})
    page.get_by_label("JWT bearer").check()
    assert shown() == ["Private key", "Client ID", *common]

    fill(page, {"Private key": pem(), "Client ID": CLIENT_ID})
    press(page, "Save sign-in")
    expect(page.locator(".errorlist")).to_contain_text("token URL")
    fill(page, {"Token URL": provider.token_url})
    press(page, "Save sign-in")
    expect(page.get_by_role("status")).to_contain_text("Signing in works")
    assert desk.call("crm")["reply"] == "200 ok"

    page.get_by_label("client credentials").check()
    fill(page, {"Client secret": CLIENT_SECRET})
    press(page, "Save sign-in")
    expect(page.get_by_role("alertdialog")).to_contain_text("erases the private key")
    with page.expect_navigation():
        press(page, "Erase and save")
    assert (status(page).inner_text().strip(), provider.forms[-1]["grant_type"]) == (
        "Connected",
        "client_credentials",
    )
