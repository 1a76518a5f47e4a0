"""Connect, and all that can happen while the admin is at the provider."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client
from django.utils import timezone

from functions_app.actions.agents import delete_agent, get_agent
from functions_app.actions.members import set_role
from functions_app.actions.variable_sharing import share_variable
from functions_app.models import AuditEntry, Membership, Role, SignIn
from tests.support.servers import Reply
from tests.support.sign_in_page import SignInPage
from vault.models import Secret


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def audited():
    entries = AuditEntry.objects.filter(action__endswith="connect").order_by("pk")
    return list(entries.values_list("action", "subject", "actor"))


def test_connecting_and_disconnecting_are_audited(saved, provider):
    assert saved.status == "Not connected"
    assert saved.soup.select_one("#callback").text == provider.callback
    page = saved.come_back(provider.consent(saved.connect()))
    assert (page.status, page.url) == ("Connected", saved.url)
    assert "the provider gave a new token" in page.press("test").text
    assert [form["grant_type"] for form in provider.forms] == ["authorization_code", "refresh_token"]

    question, page = page.agree("disconnect")
    assert question == "This erases the connection to the provider for good."
    assert page.status == "Not connected"
    by_the_admin = ("desk/crm_token", "admin@example.com")
    assert audited() == [("variable.connect", *by_the_admin), ("variable.disconnect", *by_the_admin)]
    assert page.come_back(provider.consent(page.connect())).status == "Connected"


@pytest.mark.parametrize(("who", "start"), [("admin", "/s/acme"), ("owner", "/platform")])
def test_a_service_and_the_platform_connect_a_name_that_had_no_row(cast, provider, who, start):
    url = f"{start}/variables/sign-in/?{urlencode({'name': 'a/b & c?'})}"
    page = SignInPage(getattr(cast, who), url).save(**provider.fields())
    page = page.come_back(provider.consent(page.connect()))
    assert (page.status, page.url) == ("Connected", url)


def test_the_consent_address_keeps_its_query_and_gains_the_scopes_and_parameters(blank, provider, settings):
    settings.PUBLIC_URL = "https://console.example.com"
    typed = {"authorize_url": f"{provider.authorize_url}?p=1", "authorize_params": "prompt = a&b"}
    url = blank.save(**provider.fields() | typed, scopes="read\r\nwrite").connect()
    assert "scope=read%20write" in url
    wanted = {"p": "1", "prompt": "a&b", "redirect_uri": "https://console.example.com/oauth/callback/"}
    assert wanted.items() <= query_of(url).items()


def test_a_code_that_was_given_for_another_connect_fails_pkce(saved, provider):
    stolen = query_of(provider.consent(saved.connect()))["code"]
    state = query_of(saved.connect())["state"]
    page = saved.come_back(f"{provider.callback}?code={stolen}&state={state}")
    assert (page.status, audited()) == ("Not connected", [])
    assert "crm_token was not connected. The provider refused it" in page.text


def test_a_replay_asks_the_provider_nothing(saved, provider):
    callback = provider.consent(saved.connect())
    saved.come_back(callback)
    assert "was used already" in saved.come_back(callback).text
    assert (len(provider.forms), saved.reopen().status) == (1, "Connected")


def test_of_returns_that_arrive_together_one_is_exchanged(saved, provider):
    callback = provider.consent(saved.connect())

    def come_back(_):
        browser = Client()
        browser.cookies.update(saved.person.cookies)
        try:
            return browser.get(callback)["Location"]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        pages = list(threads.map(come_back, range(4)))
    assert (pages.count(saved.url), len(provider.forms), saved.reopen().status) == (1, 1, "Connected")


def test_of_two_tabs_the_later_connect_counts(saved, provider):
    first, second = provider.consent(saved.connect()), provider.consent(saved.connect())
    assert "Connect was pressed again" in saved.come_back(first).text
    assert saved.come_back(second).status == "Connected"


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ({"error": "access_denied"}, "Access was denied at the provider"),
        ({"error": "invalid_scope", "error_description": "No <b>x</b>"}, "“invalid_scope No <b>x</b>”"),
        ({"error": "server_error", "code": "c0de"}, "The provider gave no code"),
        ({}, "The provider gave no code"),
    ],
)
def test_an_error_at_the_provider_is_told_once_and_keeps_the_connection(connected, provider, answer, told):
    state = query_of(connected.connect())["state"]
    page = connected.come_back(f"{provider.callback}?{urlencode(answer | {'state': state})}")
    assert told in page.text and told not in page.reopen().text
    assert (page.status, len(provider.forms), SignIn.objects.get().connect_digest) == ("Connected", 1, "")


def test_an_error_without_the_state_leads_back_but_is_not_quoted(saved, provider):
    saved.connect()
    page = saved.come_back(f"{provider.callback}?error=access_denied&error_description=Ring+us+now")
    assert page.url == saved.url
    assert "Access was denied" in page.text and "Ring us now" not in page.text


@pytest.mark.parametrize(("life", "told"), [(3600, "ends when its access token"), (None, "named no expiry")])
def test_a_provider_that_gives_no_refresh_token_is_pointed_out(cast, saved, provider, life, told):
    provider.answers = [Reply(provider.tokens(expires_in=life))]
    page = saved.come_back(provider.consent(saved.connect()))
    assert page.status == "Connected" and told in page.text
    # A new scope alone mends nothing.
    assert told in page.save(scopes="offline_access").text
    assert "keeps its token fresh" not in cast.admin.page("/agents/desk/variables/")


def test_another_admin_cannot_finish_it_and_spends_the_state(cast, saved, provider):
    callback = provider.consent(saved.connect())
    text = cast.owner.get(callback, follow=True).text
    assert "pressed by another user" in text and "crm_token" not in text
    assert "was used already" in saved.come_back(callback).text
    assert provider.forms == []


def test_a_lapsed_session_leads_back_to_the_page_without_the_code(saved, provider):
    callback = provider.consent(saved.connect())
    response = Client().get(callback, follow=True)
    assert query_of(response.redirect_chain[-1][0]) == {"next": saved.url}
    assert "You were signed out" in response.text
    assert "was used already" in saved.come_back(callback).text
    assert provider.forms == []


def demote(cast, page):
    set_role(cast.owner.actor, user=cast.admin.user, role=Role.EDITOR)


def expel(cast, page):
    Membership.objects.filter(user=cast.admin.user).delete()


def dawdle(cast, page):
    SignIn.objects.update(connect_expires_at=timezone.now())


def change(cast, page):
    page.save(scopes="admin")


def remove(cast, page):
    page.agree("remove")


def delete_the_agent(cast, page):
    delete_agent(cast.admin.actor, slug="desk")


def share(cast, page):
    share_variable(cast.admin.actor, agent=get_agent(cast.admin.actor, "desk"), name="crm_token")


@pytest.mark.parametrize(
    ("meanwhile", "told"),
    [
        (demote, "no longer an admin"),
        (expel, "no longer an admin"),
        (dawdle, "within 15 minutes"),
        (change, "has been changed or removed"),
        (remove, "has been changed or removed"),
        (delete_the_agent, "has been changed or removed"),
        (share, "shared meanwhile"),
    ],
)
def test_what_happened_meanwhile_stops_it(cast, saved, provider, meanwhile, told):
    callback = provider.consent(saved.connect())
    meanwhile(cast, saved)
    assert told in saved.come_back(callback).text
    assert (provider.forms, audited()) == ([], [])
    assert not Secret.objects.filter(owner__endswith="verifier").exists()


def test_connect_on_a_page_that_shows_older_settings_is_refused(saved):
    saved.save(scopes="admin")
    assert "was changed after you opened the page" in saved.press("connect").text
    assert SignIn.objects.get().connect_digest == ""


@pytest.mark.parametrize("query", ["state=", "state=%00%ff&code=x", "code=x", "error=x"])
def test_a_made_up_return_changes_nothing(saved, provider, query):
    assert "It changed nothing" in saved.come_back(f"{provider.callback}?{query}").text


def test_neither_state_nor_code_is_kept_or_logged(saved, provider, caplog):
    caplog.set_level("DEBUG")
    consent_url = saved.connect()
    callback = provider.consent(consent_url)
    stored = str([*SignIn.objects.values(), *(each.get_decoded() for each in Session.objects.all())])
    page = saved.come_back(callback)
    seen = stored + page.html + page.url + caplog.text + str([*AuditEntry.objects.values()])
    secrets = [*query_of(callback).values(), provider.forms[0]["code_verifier"], *provider.issued]
    assert page.status == "Connected" and [secret for secret in secrets if secret in seen] == []
