from datetime import datetime, timedelta

import httpx2
import pytest
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.test import Client

from functions_app.actions.errors import Conflict
from functions_app.actions.passwords import replace_password
from functions_app.models import AuditEntry, User
from tests.support.api_agent import eventually
from tests.support.cast import PASSWORD
from tests.support.visiting import (
    NEW_PASSWORD,
    audited,
    mailed_link,
    manage,
    reset_password,
    shown_link,
    sign_in,
    signed_in,
)

EDITOR = "editor@example.com"


def ask_for_reset(email, **options):
    return Client().post("/accounts/password/reset/", {"email": email}, **options)


def test_a_mailed_link_resets_once_and_signs_out_everywhere(cast, mail_server):
    ask_for_reset("Editor@example.com")
    link = mailed_link(mail_server)
    assert "too short" in reset_password(link, "abc").text
    assert reset_password(link).url == "/accounts/login/"
    assert "no longer works" in Client().get(link).text
    assert not signed_in(cast.editor) and not signed_in(sign_in(EDITOR))
    assert signed_in(sign_in(EDITOR, NEW_PASSWORD))
    assert audited(EDITOR)[-2:] == ["password.reset", "user.sign_in"]


def test_the_answer_does_not_tell_who_has_an_account(cast, mail_server, caplog):
    mail_server.unknown.add("viewer@example.com")
    manage(cast.owner, "admin@example.com", "deactivate")
    answers = {ask_for_reset(f"{name}@example.com").url for name in ("nobody", "admin", "viewer", "editor")}
    assert answers == {"/accounts/password/reset/sent/"}
    eventually(lambda: mail_server.messages and "550 No such user" in caplog.text)
    assert [message["To"] for message in mail_server.messages] == [EDITOR]
    assert "/accounts/password/reset/" not in caplog.text


def test_the_link_leads_to_the_public_address_whatever_the_host_header(cast, mail_server, settings):
    settings.PUBLIC_URL = "https://console.example.com"
    ask_for_reset(EDITOR, headers={"Host": "localhost:9"})
    assert f"https://console.example.com{mailed_link(mail_server)}" in mail_server.messages[0].get_content()


def test_asking_too_often_is_refused(cast, mail_server):
    answers = [ask_for_reset("nobody@example.com") for _ in range(6)]
    assert (answers[-1].status_code, "too many tries" in answers[-1].text) == (429, True)


def test_without_a_mail_server_a_platform_admin_gives_the_link(cast):
    assert "Ask a platform admin" in ask_for_reset(EDITOR).text
    reset_password(shown_link(manage(cast.owner, EDITOR, "reset-link")))
    assert signed_in(sign_in(EDITOR, NEW_PASSWORD))
    assert AuditEntry.objects.get(action="user.reset_link").actor == "owner@example.com"


def test_a_cut_or_day_old_link_is_dead(cast, client, monkeypatch):
    link = shown_link(manage(cast.owner, EDITOR, "reset-link"))
    for bad in (
        link[:-3] + "/",
        f"/accounts/password/reset/{'z' * 13}-x/",
        "/accounts/password/reset/1-%00/",
    ):
        assert "no longer works" in client.get(bad).text
    monkeypatch.setattr(PasswordResetTokenGenerator, "_now", lambda _: datetime.now() + timedelta(hours=25))
    assert "no longer works" in client.get(link).text


def test_someone_elses_link_asks_before_it_signs_you_out(cast):
    link = shown_link(manage(cast.owner, EDITOR, "reset-link"))
    asked = cast.owner.get(link, follow=True)
    assert "for another account" in asked.text and EDITOR in asked.text
    fields = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    assert "for another account" in cast.owner.post(asked.request["PATH_INFO"], fields).text
    assert signed_in(cast.owner) and signed_in(cast.editor)

    assert f'name="next" value="{link}"' in asked.text
    form = cast.owner.post("/accounts/logout/", {"next": link}, follow=True)
    cast.owner.post(form.request["PATH_INFO"], fields)
    assert signed_in(sign_in(EDITOR, NEW_PASSWORD))


def test_changing_the_password_keeps_only_this_session(cast):
    other, fields = sign_in(EDITOR), {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    assert "current password" in cast.editor.post("/accounts/password/", {"oldpassword": "no", **fields}).text
    assert cast.editor.post("/accounts/password/set/", fields).url == "/accounts/password/"
    assert cast.editor.post("/accounts/password/", {"oldpassword": PASSWORD, **fields}).url == "/accounts/"
    assert signed_in(cast.editor) and not signed_in(other)
    assert audited(EDITOR).count("password.change") == 1


def test_a_change_under_way_cannot_undo_a_reset(cast):
    as_checked = User.objects.get(email=EDITOR)
    reset_password(shown_link(manage(cast.owner, EDITOR, "reset-link")))
    with pytest.raises(Conflict):
        replace_password(user=as_checked, password_hash=as_checked.password)
    assert signed_in(sign_in(EDITOR, NEW_PASSWORD))


def test_another_host_header_gives_no_more_guesses(cast, client):
    for port in range(1, 7):
        fields = {"login": EDITOR, "password": "wrong"}
        answer = client.post("/accounts/login/", fields, headers={"Host": f"localhost:{port}"})
    assert "Too many failed login attempts" in answer.text


def test_behind_a_proxy_each_client_has_its_own_limit(start_console):
    console = start_console()
    made = console.run("bootstrap", "--email", EDITOR, "--service", "a", AIRSCRIPT_ADMIN_PASSWORD=PASSWORD)
    assert made.returncode == 0, made.stderr

    def attempt(forwarded_for, email):
        with httpx2.Client(base_url=console.url, trust_env=False, timeout=60) as proxy:
            token = proxy.get("/accounts/login/").cookies["airscript_csrf"]
            fields = {"login": email, "password": PASSWORD, "csrfmiddlewaretoken": token}
            return proxy.post("/accounts/login/", data=fields, headers={"X-Forwarded-For": forwarded_for})

    # The proxy appends the real address to whatever the client claimed.
    for number in range(10):
        attempt(f"198.51.100.{number}, 203.0.113.1", f"guess{number}@example.com")
    assert "Too many failed login attempts" in attempt("203.0.113.1", EDITOR).text
    assert attempt("203.0.113.2", EDITOR).status_code == 302
