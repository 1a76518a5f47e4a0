"""Members, users and services."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.apps import apps
from django.db import connection

from functions_app.actions.actors import platform_actor
from functions_app.actions.errors import Conflict
from functions_app.actions.users import set_platform_admin
from functions_app.models import Membership, Role, Service, User
from tests.support.api_agent import call, offer
from tests.support.cast import make_pair
from tests.support.visiting import audited, invite, manage, member_page, roles, sign_in, signed_in
from vault.models import Secret

ADMIN, EDITOR, OWNER = (f"{name}@example.com" for name in ("admin", "editor", "owner"))


def test_a_new_role_and_a_removal_take_effect_at_once(cast):
    cast.admin.send(member_page(EDITOR, "role"), role=Role.VIEWER.value)
    assert cast.editor.get("/s/acme/agents/-/new/").status_code == 403
    assert "valid choice" in cast.admin.send(member_page(EDITOR, "role"), role=40).text
    cast.admin.send(member_page(EDITOR, "remove"))
    assert cast.editor.get("/s/acme/agents/").status_code == 404
    assert "not a member of any service" in cast.editor.get("/").text
    assert audited(EDITOR)[-2:] == ["member.set_role", "member.remove"]


@pytest.mark.parametrize("verb", ["role", "remove"])
def test_a_service_keeps_its_last_admin(cast, verb):
    def leave(person):
        return person.send(member_page(ADMIN, verb), role=Role.VIEWER.value)

    assert "last admin" in leave(cast.admin).text and "last admin" in leave(cast.owner).text
    cast.admin.send(member_page(EDITOR, "role"), role=Role.ADMIN.value)
    manage(cast.owner, EDITOR, "deactivate")
    assert "last admin" in leave(cast.admin).text
    manage(cast.owner, EDITOR, "reactivate")
    assert cast.admin.get(leave(cast.admin).url, follow=True).status_code == 200
    assert roles(ADMIN).get("acme") != Role.ADMIN


def test_another_services_member_or_invitation_is_not_found(cast):
    invite(cast.admin, "new@example.com")
    paths = [member_page(EDITOR, "role"), member_page(EDITOR, "remove"), f"/settings/members/{10**30}/role/"]
    paths.append(f"/settings/members/invitations/{cast.admin.actor.service.invitations.get().pk}/revoke/")
    assert {cast.stranger.send(path, role=Role.VIEWER.value).status_code for path in paths} == {404}


@pytest.mark.parametrize("change", ["demote", "deactivate"])
def test_the_platform_keeps_its_last_admin(cast, change):
    assert "last platform admin" in manage(cast.owner, OWNER, change).text
    manage(cast.owner, EDITOR, "promote")
    assert manage(cast.editor, OWNER, change).status_code == 302
    assert cast.owner.get("/platform/").status_code in (302, 403)
    assert "last platform admin" in manage(cast.editor, EDITOR, change).text
    assert audited(OWNER)[-1] == f"user.{change}"


def test_two_admins_who_demote_each_other_leave_one(cast):
    manage(cast.owner, EDITOR, "promote")
    Service.objects.all().delete()
    admins = list(User.objects.filter(is_platform_admin=True))

    def demote(one, other):
        with suppress(Conflict):
            set_platform_admin(platform_actor(one), id=other.pk, admin=False)
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(demote, admins, admins[::-1]))
    assert User.objects.filter(is_platform_admin=True).count() == 1


def test_a_deactivated_user_is_out_until_reactivated(cast):
    manage(cast.owner, EDITOR, "deactivate")
    refused = sign_in(EDITOR)
    assert not signed_in(cast.editor) and not signed_in(refused)
    assert "deactivated" in refused.get(refused.answer.url).text
    assert "Reactivate the account first" in manage(cast.owner, EDITOR, "reset-link").text
    manage(cast.owner, EDITOR, "reactivate")
    assert sign_in(EDITOR).get("/s/acme/agents/-/new/").status_code == 200


def test_users_are_searched_and_paged_in_a_fixed_number_of_queries(cast, django_assert_max_num_queries):
    people = User.objects.bulk_create(User(email=f"person{number:02}@example.com") for number in range(60))
    service = cast.admin.actor.service
    Membership.objects.bulk_create(Membership(service=service, user=each, role=10) for each in people)
    with django_assert_max_num_queries(8):
        first = cast.owner.get("/platform/users/", {"q": "PERSON\0"}).text
    assert "person49@" in first and "person50@" not in first and EDITOR not in first
    assert "person59@" in cast.owner.get("/platform/users/", {"q": "person", "page": "99"}).text


def test_a_renamed_service_keeps_its_address(cast):
    assert "required" in cast.owner.post("/platform/services/acme/rename/", {"name": " "}).text
    cast.owner.post("/platform/services/acme/rename/", {"name": "<b>Zürich</b>"})
    assert "&lt;b&gt;Zürich" in cast.viewer.page("/settings/members/")


def test_a_deleted_service_leaves_no_row_and_no_secret(served, cast):
    def fill(key):
        served.key = key
        offer(served, make_pair())
        secret = {"value": "s3cret-value", "secret": True}
        served.api("PUT", "/agents/desk/variables/api_key", json=secret).raise_for_status()
        served.api("POST", "/knowledge", json={"title": "Ours", "text": "Private."}).raise_for_status()
        call(served, conversation="c")

    def counts():
        models = [*apps.get_app_config("functions_app").get_models(), Secret]
        gone = ("Service", "Membership", "ApiKey", "AuditEntry")
        return {each.__name__: each.objects.count() for each in models if each.__name__ not in gone}

    fill(cast.stranger_key)
    before = counts()
    fill(cast.manage_key)
    invite(cast.admin, "new@example.com")
    assert "nothing was deleted" in cast.owner.post("/platform/services/acme/delete/", {"slug": "ac"}).text
    assert (before["Secret"], counts()["Secret"]) == (1, 2)
    assert cast.owner.post("/platform/services/acme/delete/", {"slug": "acme"}).url == "/platform/"
    assert counts() == before
    assert served.api("GET", "/agents").status_code == 401
    assert audited("acme") == ["service.create", "service.delete"]


def test_an_only_admin_who_is_deactivated_can_be_removed(cast):
    manage(cast.owner, ADMIN, "deactivate")
    assert cast.owner.send(member_page(ADMIN, "remove")).status_code == 302
    assert roles(ADMIN) == {}


def test_a_reactivation_does_not_bring_old_sessions_back(cast):
    manage(cast.owner, EDITOR, "deactivate")
    manage(cast.owner, EDITOR, "reactivate")
    assert (signed_in(cast.editor), signed_in(cast.viewer), signed_in(sign_in(EDITOR))) == (False, True, True)
