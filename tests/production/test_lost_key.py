"""The vault's page, and the way back from a lost key."""

from html import unescape

import pytest

from console.startup import key_warning
from functions_app.actions.two_factor import keep_secret
from functions_app.models import AuditEntry
from tests.support.api_agent import call, offer
from tests.support.deployment import SECRET, Remote, bootstrap, sender, set_secret
from tests.support.live import sign_in
from tests.support.screens import faults_of
from vault.keyfiles import new_key
from vault.models import Secret

NOTICE = "key is missing for some secrets"


@pytest.fixture
def key_file(settings, tmp_path):
    settings.VAULT_KEY_FILE = tmp_path / "vault.keys"
    return settings.VAULT_KEY_FILE


@pytest.fixture
def web(key_file, web_server, served, twilio):
    server = web_server()
    offer(served, sender(server))
    set_secret(served)
    served.api("POST", "/agents/desk/connections", json=twilio.connection()).raise_for_status()
    return server


def vault_page(cast):
    return unescape(cast.owner.get("/platform/vault/").text)


@pytest.mark.parametrize("content", [None, b"", b"\xff\xfe", b"half a k"])
def test_an_admin_makes_a_new_key_and_the_values_are_entered_again(cast, served, web, key_file, content):
    assert "holds 2 values" in vault_page(cast) and NOTICE not in cast.viewer.page("/agents/")
    key = key_file.read_text()
    key_file.unlink()
    if content is not None:
        key_file.write_bytes(content)

    assert NOTICE in cast.viewer.page("/agents/") and NOTICE not in cast.stranger.page("/agents/")
    assert all(text in vault_page(cast) for text in ("2 of 2 values", "api_key", "Twilio connection"))
    assert "cannot be decrypted" in call(served, "send")["error"]["message"] and web.requests == []
    refused = served.api("PUT", "/agents/desk/variables/api_key", json={"value": "a-new-value"})
    assert (refused.status_code, "Platform, Vault" in refused.text) == (422, True)

    assert cast.admin.post("/platform/vault/new-key/").status_code == 403
    assert cast.owner.post("/platform/vault/new-key/").status_code == 302
    assert AuditEntry.objects.filter(action="vault.add_key", actor="owner@example.com").count() == 1
    assert not content or any(content in file.read_bytes() for file in key_file.parent.glob("vault.keys*"))
    set_secret(served, "a-new-value")
    assert call(served, "send")["ok"] and web.requests[-1].json() == "a-new-value"
    assert "1 of 2 values" in vault_page(cast)

    key_file.write_text(key_file.read_text() + "\n" + key)
    assert "holds 2 values" in vault_page(cast) and NOTICE not in cast.viewer.page("/agents/")
    assert "No key is missing" in cast.owner.post("/platform/vault/new-key/").text


def test_with_a_wrong_key_in_the_environment_values_are_simply_entered_again(cast, served, web, settings):
    settings.VAULT_KEYS = [new_key()]
    page = vault_page(cast)
    assert (
        "Add the missing key to" in page
        and "Make a new key" not in page
        and settings.VAULT_KEYS[0] not in page
    )
    assert "has to be added there" in cast.owner.post("/platform/vault/new-key/").text
    assert not call(served, "send")["ok"]
    set_secret(served)
    assert call(served, "send")["ok"] and [request.json() for request in web.requests] == [SECRET]


def test_an_altered_value_is_listed(cast, web):
    Secret.objects.filter(owner__contains="variable").update(ciphertext=b"x" * 40)
    assert all(text in vault_page(cast) for text in ("1 of 2 values", "was altered", "api_key"))


def test_a_lost_two_factor_secret_is_listed_by_its_user(cast, key_file):
    keep_secret(cast.editor.user, "JBSWY3DPEHPK3PXP")
    key_file.unlink()
    assert all(text in vault_page(cast) for text in ("Two-factor", "editor@example.com"))


def test_the_way_back_in_a_browser(web_server, start_console, page):
    web = web_server()
    console = start_console()
    remote = Remote(console.url, bootstrap(console))
    offer(remote, sender(web))
    set_secret(remote)
    console.stop()
    (console.data / "vault.keys").unlink()
    console.start()
    assert "key is missing for 1 of its values" in console.log and not (console.data / "vault.keys").exists()

    page.goto(console.url)
    sign_in(page)
    page.get_by_role("link", name="See the vault").click()
    page.get_by_role("heading", name="Values to enter again").wait_for()
    faults = faults_of(page)
    page.get_by_role("link", name="Make a new key").click()
    page.get_by_role("button", name="Make a new key").click()
    page.get_by_role("link", name="Enter again").click()
    page.get_by_label("api_key", exact=True).fill("a-new-value")
    faults += faults_of(page)
    page.get_by_role("button", name="Save variables").click()
    page.get_by_text("Cannot be decrypted").wait_for(state="detached")
    page.goto(f"{console.url}/platform/vault/")
    page.get_by_text("The vault holds 1 value").wait_for()
    assert faults + faults_of(page) == []
    assert call(remote, "send")["ok"] and web.requests[-1].json() == "a-new-value"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file, key: file.write_text(key, encoding="utf-16"), "is not UTF-8 text"),
        (lambda file, key: file.write_text(key[:20]), "holds no key"),
        # Stands for a file of another owner, which would not stop tests that run as root.
        (lambda file, key: file.mkdir(), "cannot be read by this server: Is a directory"),
    ],
)
def test_a_key_file_that_is_there_but_no_use_is_told_from_a_missing_one(cast, web, key_file, spoil, cause):
    key = key_file.read_text()
    key_file.unlink()
    assert f"{key_file} " not in vault_page(cast)
    spoil(key_file, key)
    assert f"{key_file} {cause}" in vault_page(cast) and f"{key_file} {cause}" in key_warning()
