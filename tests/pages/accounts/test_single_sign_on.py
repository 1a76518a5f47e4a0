import pytest
from django.test import Client

from console.oidc import oidc_providers
from functions_app.limits import SettingError
from functions_app.models import Invitation, Role, User
from tests.support.cast import PASSWORD
from tests.support.certificates import Authority
from tests.support.identity_provider import CLIENT_SECRET, IdentityProvider
from tests.support.servers import Reply
from tests.support.visiting import (
    NEW_PASSWORD,
    app_code,
    audited,
    confirm,
    invite,
    manage,
    reset_password,
    roles,
    shown_link,
    sign_in,
    signed_in,
    turn_on_two_factor,
)

EDITOR, NEW = "editor@example.com", "new@example.com"
DISCOVERY = "/.well-known/openid-configuration"


@pytest.fixture
def start_provider(web_server, monkeypatch, settings):
    def start(tls=None):
        provider = IdentityProvider(web_server(allowed=False, tls=tls))
        for name, value in provider.variables.items():
            monkeypatch.setenv(name, value)
        settings.SOCIALACCOUNT_PROVIDERS = oidc_providers()
        return provider

    return start


@pytest.fixture
def provider(start_provider):
    return start_provider()


def link(provider, browser):
    confirm(browser)
    return provider.visit(browser, "/accounts/oidc/link/")


def gets_in(provider):
    browser = Client()
    provider.visit(browser)
    return signed_in(browser)


def test_a_linked_identity_signs_in_until_it_is_unlinked(cast, provider, client):
    assert "Continue with Staff ID" in client.get("/accounts/login/").text
    assert link(provider, cast.editor).url == "/accounts/"
    assert "as someone@example.com" in cast.editor.get("/accounts/").text
    assert provider.visit(client, next="/s/acme/agents/").url == "/s/acme/agents/"
    assert EDITOR in client.get("/accounts/").text
    assert provider.visit(Client(), next="https://elsewhere.example/").url == "/"
    cast.editor.post("/accounts/oidc/unlink/")
    assert not gets_in(provider)
    assert {"single_sign_on.link", "single_sign_on.unlink"} <= set(audited(EDITOR))


@pytest.mark.parametrize("email", ["owner@example.com", NEW, "unknown@example.com"])
def test_an_address_links_nothing_and_creates_nobody(cast, provider, client, email):
    invite(cast.admin, NEW)
    provider.person = {"sub": "1", "email": email}
    response = provider.visit(client)
    assert (response.status_code, "No account here is linked" in response.text) == (403, True)
    assert not signed_in(client) and User.objects.count() == 5


def test_linking_asks_for_the_password_and_then_goes_on(cast, provider):
    asking = cast.editor.post("/accounts/oidc/link/").url
    assert asking.startswith("/accounts/confirm/") and not provider.server.requests
    provider.visit(cast.editor, asking, password=PASSWORD)
    assert gets_in(provider)


def test_an_identity_belongs_to_one_account(cast, provider, client):
    link(provider, cast.editor)
    assert link(provider, cast.viewer).status_code == 409
    invitation = shown_link(invite(cast.admin, NEW))
    assert provider.visit(client, invitation, single_sign_on=1).status_code == 409
    assert roles(NEW) == {} and client.get(invitation).status_code == 200


def test_an_invitation_is_redeemed_without_a_password(cast, provider, client):
    invitation = shown_link(invite(cast.admin, NEW))
    assert provider.visit(client, invitation, single_sign_on=1).url == "/s/acme/functions/"
    assert roles(NEW) == {"acme": Role.EDITOR} and gets_in(provider)
    assert "Set a password first" in client.get("/accounts/").text
    assert client.post("/accounts/oidc/unlink/").status_code == 403
    client.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    assert signed_in(sign_in(NEW)) and "password.set" in audited(NEW)


def test_an_invitation_revoked_on_the_way_is_dead(cast, provider, client):
    back = provider.answer(client.post(shown_link(invite(cast.admin, NEW)), {"single_sign_on": 1}))
    cast.admin.send(f"/settings/members/invitations/{Invitation.objects.get().pk}/revoke/")
    assert client.get(back).status_code == 404
    assert not User.objects.filter(email=NEW).exists()


def test_whoever_took_an_address_loses_the_link_when_its_owner_resets(cast, provider, client):
    provider.visit(client, shown_link(invite(cast.stranger, NEW)), single_sign_on=1)
    client.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    confirm(client)
    linking_again = provider.answer(client.post("/accounts/oidc/link/"))
    reset_password(shown_link(manage(cast.owner, NEW, "reset-link")))
    client.get(linking_again)
    assert not signed_in(client) and not gets_in(provider)
    assert signed_in(sign_in(NEW, NEW_PASSWORD))


def test_two_factor_and_deactivation_still_hold(cast, provider, client):
    link(provider, cast.editor)
    key, _ = turn_on_two_factor(cast.editor)
    assert not gets_in(provider)
    client.post(provider.visit(client).url, {"code": app_code(key, 1)})
    assert signed_in(client)
    manage(cast.owner, EDITOR, "deactivate")
    assert provider.visit(Client()).url == "/accounts/inactive/"


def test_the_same_id_at_a_new_provider_is_someone_else(cast, start_provider):
    link(start_provider(), cast.owner)
    assert not gets_in(start_provider())
    assert "Not linked" in cast.owner.get("/accounts/").text


@pytest.mark.parametrize("claim", [{"aud": "another app"}, {"iss": "another issuer"}, {"exp": 1}])
def test_a_token_for_someone_else_is_refused(cast, provider, claim):
    link(provider, cast.editor)
    provider.person |= claim
    assert not gets_in(provider)


def test_an_answer_works_once_and_only_in_the_browser_that_asked(cast, provider, client):
    link(provider, cast.editor)
    back = provider.answer(client.post("/accounts/oidc/login/"))
    assert [each.get(back).status_code for each in (Client(), client, client)] == [400, 302, 400]


def test_cancelling_at_the_provider_leads_back(cast, provider, client):
    back = provider.answer(client.post("/accounts/oidc/login/"))
    assert "was cancelled" in client.get(f"{back}&error=access_denied", follow=True).text


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        (DISCOVERY, Reply("down", 503)),
        (DISCOVERY, Reply("<html>")),
        (DISCOVERY, Reply({})),
        ("/token", lambda request: Reply(request.body, 500)),
        ("/token", Reply({"access_token": "a", "id_token": "junk"})),
    ],
)
def test_a_broken_provider_gives_a_message_and_a_log_line(cast, provider, client, caplog, path, reply):
    back = provider.answer(client.post("/accounts/oidc/login/"))
    provider.server.route(path, reply)
    answers = [client.get(back), *([client.post("/accounts/oidc/login/")] if path == DISCOVERY else [])]
    assert {(each.status_code, "did not answer" in each.text) for each in answers} == {(502, True)}
    assert "Single sign-on failed" in caplog.text and CLIENT_SECRET not in caplog.text


def test_without_the_variables_there_is_none(cast, client):
    assert "Continue with" not in client.get("/accounts/login/").text
    assert client.post("/accounts/oidc/login/").status_code == 404


@pytest.mark.parametrize(
    ("name", "value"),
    [("CLIENT_SECRET", " "), ("ISSUER", "id.example.com"), ("ISSUER", "http://id.example.com")],
)
def test_a_bad_setting_is_named(provider, monkeypatch, name, value):
    monkeypatch.setenv(f"AIRSCRIPT_OIDC_{name}", value)
    with pytest.raises(SettingError, match=f"AIRSCRIPT_OIDC_{name}"):
        oidc_providers()


def test_a_private_authority_is_trusted_through_ssl_cert_file(cast, start_provider, tmp_path, monkeypatch):
    authority = Authority(tmp_path / "private.pem")
    provider = start_provider(tls=authority.server_context())
    monkeypatch.setenv("SSL_CERT_FILE", str(Authority(tmp_path / "other.pem").file))
    assert Client().post("/accounts/oidc/login/").status_code == 502
    assert provider.server.requests == []
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    link(provider, cast.editor)
    assert gets_in(provider)


def test_a_proxy_is_never_gone_around(db, provider, web_server, proxy_variables):
    proxy = web_server()
    proxy_variables(HTTP_PROXY=proxy.url)
    assert Client().post("/accounts/oidc/login/").status_code == 502
    assert proxy.requests[0].target.endswith(DISCOVERY)
    proxy_variables(ALL_PROXY=f"socks5://{proxy.address}")
    assert Client().post("/accounts/oidc/login/").status_code == 502
    assert provider.server.requests == []
