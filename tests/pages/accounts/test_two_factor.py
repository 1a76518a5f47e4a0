import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command

from functions_app.actions.actors import OPERATOR
from functions_app.actions.vault import rotate_key
from functions_app.models import AuditEntry
from tests.support.cast import PASSWORD
from tests.support.visiting import (
    NEW_PASSWORD,
    app_code,
    audited,
    confirm,
    manage,
    reset_password,
    shown_codes,
    shown_key,
    shown_link,
    sign_in,
    signed_in,
    turn_on_two_factor,
)
from vault.models import Secret
from vault.store import reveal

EDITOR = "editor@example.com"
CODE = "/accounts/two-factor/code/"


def gets_in(code, password=PASSWORD):
    browser = sign_in(EDITOR, password)
    assert browser.answer.url == CODE and not signed_in(sign_in(EDITOR, password))
    browser.post(CODE, {"code": code})
    return signed_in(browser)


def stored():
    sessions = [session.get_decoded() for session in Session.objects.all()]
    ciphertexts = [bytes(secret.ciphertext) for secret in Secret.objects.all()]
    return str([sessions, ciphertexts, *Authenticator.objects.values(), *AuditEntry.objects.values()])


def test_each_code_signs_in_once(cast):
    key, codes = turn_on_two_factor(cast.editor)
    now = app_code(key, 1)
    assert [gets_in(code) for code in (app_code(key, 5), now, now)] == [False, True, False]
    assert [gets_in(code) for code in (codes[0], codes[0])] == [True, False]
    page = cast.editor.get("/accounts/two-factor/recovery-codes/").text
    assert "9 of 10" in page and codes[1] not in page
    assert audited(EDITOR).count("two_factor.turn_on") == 1


def test_the_code_that_turns_it_on_is_used_up(cast):
    confirm(cast.editor)
    key = shown_key(cast.editor)
    code = app_code(key)
    assert cast.editor.post("/accounts/two-factor/on/", {"code": code}).status_code == 302
    assert not gets_in(code) and gets_in(app_code(key, 1))


def test_a_code_may_be_typed_as_the_app_spaces_it(cast):
    code = app_code(turn_on_two_factor(cast.editor)[0], 1)
    assert gets_in(f" {code[:3]} {code[3:]} ")


def test_a_missing_code_is_named_and_guessing_is_stopped(cast):
    key, _ = turn_on_two_factor(cast.editor)
    browser = sign_in(EDITOR)
    assert "required" in browser.post(CODE).text
    assert all("Incorrect code" in browser.post(CODE, {"code": "東京"}).text for _ in range(5))
    assert not gets_in(app_code(key, 1))


def test_the_key_is_never_stored_in_the_clear(cast):
    confirm(cast.editor)
    key = shown_key(cast.editor)
    assert key not in stored()
    refused = cast.editor.post("/accounts/two-factor/on/", {"code": "1"}).text
    assert "Incorrect code" in refused and key in refused
    cast.editor.post("/accounts/two-factor/on/", {"code": app_code(key)})
    assert key not in stored()
    values = [reveal(secret.owner, secret) for secret in Secret.objects.all()]
    assert len(values) == 2 and key in values


def test_turning_it_on_survives_a_reload_and_a_second_click_but_hides_the_key_from_other_browsers(cast):
    confirm(cast.editor)
    key = shown_key(cast.editor)
    assert shown_key(cast.editor) == key

    elsewhere = sign_in(EDITOR)
    confirm(elsewhere)
    assert shown_key(elsewhere) != key
    assert "no longer valid" in cast.editor.post("/accounts/two-factor/on/", {"code": app_code(key)}).text
    code = {"code": app_code(shown_key(cast.editor))}
    first, second = (cast.editor.post("/accounts/two-factor/on/", code) for _ in range(2))
    assert first.url == second.url == "/accounts/two-factor/recovery-codes/"


def test_it_outlives_the_key_that_encrypted_it(cast, settings):
    old, new = "o" * 32, "n" * 32
    settings.VAULT_KEYS = [old]
    key, codes = turn_on_two_factor(cast.editor)
    settings.VAULT_KEYS = [new, old]
    rotate_key(OPERATOR)
    settings.VAULT_KEYS = [new]
    assert gets_in(app_code(key, 1)) and gets_in(codes[0])


def test_with_the_vault_key_lost_the_operator_lets_the_user_back_in(cast, settings):
    key, _ = turn_on_two_factor(cast.editor)
    settings.VAULT_KEYS = ["x" * 32]
    browser = sign_in(EDITOR)
    assert "The vault cannot read" in browser.post(CODE, {"code": app_code(key)}).text
    assert not signed_in(browser)
    call_command("turn_off_two_factor", "Editor@example.com")
    assert signed_in(sign_in(EDITOR))
    for email, cause in ((EDITOR, "does not have two-factor on"), ("no@example.com", "has no account")):
        with pytest.raises(CommandError, match=cause):
            call_command("turn_off_two_factor", email)


def test_changing_it_asks_who_you_are(cast):
    assert cast.editor.get("/accounts/two-factor/on/").url.startswith("/accounts/confirm/")
    key, _ = turn_on_two_factor(cast.editor)
    cast.admin.force_login(cast.editor.user)
    for path in ("recovery-codes/", "recovery-codes/new/", "off/"):
        assert cast.admin.get(f"/accounts/two-factor/{path}").url.startswith("/accounts/confirm/")
    assert "Incorrect password" in cast.admin.post("/accounts/confirm/", {"password": "wrong"}).text
    cast.admin.post("/accounts/two-factor/confirm/", {"code": app_code(key, 1)})
    assert cast.admin.get("/accounts/two-factor/off/").status_code == 200


def test_new_codes_and_turning_off_discard_the_old_secrets(cast):
    _, old = turn_on_two_factor(cast.editor)
    new = shown_codes(cast.editor.post("/accounts/two-factor/recovery-codes/new/", follow=True))
    assert (gets_in(old[0]), gets_in(new[0]), Secret.objects.count()) == (False, True, 2)
    assert "Two-factor is off" in cast.editor.post("/accounts/two-factor/off/", follow=True).text
    assert signed_in(sign_in(EDITOR)) and not Secret.objects.exists()
    assert {"two_factor.new_codes", "two_factor.turn_off"} <= set(audited(EDITOR))


def test_a_reset_does_not_skip_it_and_ends_a_half_done_sign_in(cast):
    key, codes = turn_on_two_factor(cast.editor)
    waiting = sign_in(EDITOR)
    reset_password(shown_link(manage(cast.owner, EDITOR, "reset-link")))
    waiting.post(CODE, {"code": codes[0]})
    assert not signed_in(waiting)
    assert gets_in(app_code(key, 1), NEW_PASSWORD)


def test_a_platform_admin_turns_off_one_users_two_factor(cast):
    turn_on_two_factor(cast.editor)
    turn_on_two_factor(cast.viewer)
    manage(cast.owner, EDITOR, "two-factor-off")
    assert signed_in(sign_in(EDITOR)) and not signed_in(sign_in("viewer@example.com"))
    assert Secret.objects.count() == 2
    assert AuditEntry.objects.get(action="two_factor.turn_off").actor == "owner@example.com"


def test_an_abandoned_set_up_can_be_cleared(cast):
    confirm(cast.editor)
    shown_key(cast.editor)
    assert signed_in(sign_in(EDITOR)) and Secret.objects.count() == 1
    assert manage(cast.owner, EDITOR, "two-factor-off").status_code == 302
    assert not Secret.objects.exists()
