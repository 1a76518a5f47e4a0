from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from functions_app.models import AuditEntry, Invitation, Role, User
from tests.support.cast import PASSWORD
from tests.support.visiting import (
    NEW_PASSWORD,
    audited,
    invite,
    join,
    mailed_link,
    manage,
    member_page,
    reset_password,
    roles,
    shown_link,
    sign_in,
    signed_in,
)

NEW = "new@example.com"


def test_without_a_mail_server_the_link_is_shown_and_works_once(cast, client):
    link = shown_link(invite(cast.admin, " New@Example.com ", Role.VIEWER))
    assert "Join Acme" in client.get(link).text
    assert roles(NEW) == {}
    assert client.post(link, {"password": PASSWORD}).url == "/s/acme/functions/"
    assert signed_in(client) and signed_in(sign_in(NEW))
    assert roles(NEW) == {"acme": Role.VIEWER}
    assert Client().post(link, {"password": NEW_PASSWORD}).status_code == 404
    assert audited(NEW)[:3] == ["invitation.create", "user.create", "member.join"]


def test_the_link_is_kept_nowhere(cast):
    token = shown_link(invite(cast.admin, NEW)).split("/")[2]
    kept = [*Invitation.objects.values(), *AuditEntry.objects.values(), cast.admin.page("/settings/members/")]
    assert NEW in kept[-1] and token not in str(kept)
    assert NEW not in cast.editor.page("/settings/members/")


def test_a_mailed_link_reaches_only_its_address(cast, mail_server, settings):
    settings.PUBLIC_URL = "https://console.example.com"
    assert invite(cast.admin, "o'hara@example.com").url == "/s/acme/settings/members/"
    [message] = mail_server.messages
    assert (message["To"], message["Subject"]) == ("o'hara@example.com", "Join Acme on AirScript Console")
    assert "https://console.example.com/invitations/" in message.get_content()
    Client().post(mailed_link(mail_server), {"password": PASSWORD})
    assert User.objects.get(email="o'hara@example.com").email_confirmed


def test_a_refused_mail_gives_its_cause_and_the_link(cast, mail_server, client):
    mail_server.unknown.add(NEW)
    response = invite(cast.admin, NEW)
    assert "550 No such user" in response.text
    client.post(shown_link(response), {"password": PASSWORD})
    assert not User.objects.get(email=NEW).email_confirmed


@pytest.mark.parametrize(
    ("email", "role", "cause"),
    [
        ("EDITOR@example.com", Role.ADMIN, "already a member"),
        ("nobody", Role.EDITOR, "valid email"),
        ("a@example.com\nBcc: b@example.com", Role.EDITOR, "valid email"),
        ("a" * 250 + "@example.com", Role.EDITOR, "at most 254"),
        (NEW, Role.PLATFORM_ADMIN, "valid choice"),
    ],
)
def test_a_bad_invitation_is_refused(cast, email, role, cause):
    assert cause in invite(cast.admin, email, role).text
    assert not Invitation.objects.exists()


def test_a_weak_password_does_not_use_the_link_up(cast, client):
    link = shown_link(invite(cast.admin, NEW))
    assert "too short" in client.post(link, {"password": "abc"}).text
    assert "required" in client.post(link, {"password": ""}).text
    assert client.post(link, {"password": PASSWORD}).status_code == 302


def test_a_replaced_revoked_or_expired_link_is_dead(cast, client):
    replaced, revoked = (shown_link(invite(cast.admin, NEW)) for _ in range(2))
    assert [client.get(link).status_code for link in (replaced, revoked)] == [404, 200]
    cast.admin.send(f"/settings/members/invitations/{Invitation.objects.get().pk}/revoke/")
    expired = shown_link(invite(cast.admin, "late@example.com"))
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    answers = [client.post(link, {"password": PASSWORD}) for link in (replaced, revoked, expired)]
    assert {answer.status_code for answer in answers} == {404}
    assert "Ask admin@example.com for a new one" in answers[-1].text
    assert "Expired" in cast.admin.page("/settings/members/")
    assert not User.objects.filter(email__in=[NEW, "late@example.com"]).exists()


def test_of_several_at_once_one_redeems_it(cast):
    link = shown_link(invite(cast.admin, NEW))

    def redeem(number):
        try:
            return Client().post(link, {"password": f"{PASSWORD} {number}"}).url == "/s/acme/functions/"
        except AttributeError:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        [winner] = [number for number, won in enumerate(pool.map(redeem, range(4))) if won]
    assert signed_in(sign_in(NEW, f"{PASSWORD} {winner}"))


def test_an_existing_account_must_sign_in_and_accept(cast, client):
    link = shown_link(invite(cast.stranger, "owner@example.com", Role.VIEWER))
    assert "Sign in to join" in client.post(link, {"password": NEW_PASSWORD}).text
    assert not signed_in(client) and not signed_in(sign_in("owner@example.com", NEW_PASSWORD))
    assert "Sign out and continue" in cast.editor.get(link).text
    assert cast.editor.post(link).status_code == 403
    assert roles("owner@example.com") == {}
    assert cast.owner.post(link).url == "/s/globex/functions/"
    assert roles("owner@example.com") == {"globex": Role.VIEWER}


@pytest.mark.parametrize("loss", ["role", "remove", "deactivate"])
def test_an_admin_cannot_come_back_through_a_link_made_earlier(cast, client, loss):
    cast.admin.send(member_page("editor@example.com", "role"), role=Role.ADMIN.value)
    link, others = shown_link(invite(cast.editor, NEW)), shown_link(invite(cast.admin, "b@example.com"))
    if loss == "deactivate":
        manage(cast.owner, "editor@example.com", loss)
    else:
        cast.admin.send(member_page("editor@example.com", loss), role=Role.EDITOR.value)
    assert [client.get(each).status_code for each in (link, others)] == [404, 200]


def test_taking_an_address_gains_nothing_elsewhere(cast, request):
    earlier = shown_link(invite(cast.admin, NEW, Role.ADMIN))
    impostor = join(cast.stranger, NEW)
    assert impostor.get("/s/acme/").status_code == 404

    mail_server = request.getfixturevalue("mail_server")
    invite(cast.admin, NEW, Role.ADMIN)
    assert "Nothing shows yet" in manage(cast.owner, NEW, "promote").text
    assert [impostor.get(path).status_code for path in ("/s/acme/", "/platform/", earlier)] == [404, 403, 404]
    assert manage(cast.stranger, NEW, "reset-link").status_code == 403

    Client().post("/accounts/password/reset/", {"email": NEW})
    reset_password(mailed_link(mail_server, 2))
    assert sign_in(NEW, NEW_PASSWORD).post(mailed_link(mail_server, 1)).url == "/s/acme/functions/"
    assert not signed_in(impostor) and not signed_in(sign_in(NEW))
    assert manage(cast.owner, NEW, "promote").status_code == 302
