"""Settings that two people have open at once, and what a change to an account is said to do."""

from functions_app.actions.members import set_role
from functions_app.models import PlaygroundModel, Role
from functions_app.queries.alerts import addresses_of, rule_of
from tests.support.many_services import main_of, words


def seen(response):
    return main_of(response).select_one("[name=seen]")["value"]


def test_alerts_that_a_colleague_saved_are_shown_before_they_are_replaced(cast):
    path, acme = "/s/acme/settings/alerts/", cast.admin.actor.service
    opened = {"failures": 3, "minutes": 10, "seen": seen(cast.admin.get(path))}
    assert cast.owner.post(path, {**opened, "emails": "ops@example.com"}).status_code == 302

    refused = cast.admin.post(path, {**opened, "failures": 5})
    assert "Email addresses: ops@example.com" in words(main_of(refused))
    assert main_of(refused).select_one("[name=failures]")["value"] == "5"
    assert (list(addresses_of(acme)), rule_of(acme).failures) == (["ops@example.com"], 3)

    cast.admin.post(path, {**opened, "failures": 5, "seen": seen(refused)})
    assert (list(addresses_of(acme)), rule_of(acme).failures) == ([], 5)


def test_a_model_that_was_set_in_another_tab_is_shown_before_it_is_replaced(cast):
    path = "/platform/model/"
    opened = {"base_url": "http://127.0.0.1:9/v1", "seen": seen(cast.owner.get(path))}
    cast.owner.post(path, {**opened, "model": "first"})

    refused = cast.owner.post(path, {**opened, "model": "second"})
    assert "Model: first" in words(main_of(refused))
    assert PlaygroundModel.objects.get().model == "first"

    cast.owner.post(path, {**opened, "model": "second", "seen": seen(refused)})
    assert PlaygroundModel.objects.get().model == "second"


def test_a_question_about_an_account_says_what_it_would_really_lose(cast):
    def question(person, path):
        return words(main_of(person.get(path)))

    def member(person):
        return f"/s/acme/settings/members/{person.user.memberships.get().pk}"

    demote = f"/platform/users/{cast.owner.user.pk}/demote/"
    assert "This is you" in question(cast.owner, demote)
    assert "access to none" in question(cast.owner, demote)
    assert "You lose access" in question(cast.admin, f"{member(cast.admin)}/remove/")
    assert "your own role" in question(cast.admin, f"{member(cast.admin)}/role/")
    assert "They lose access" in question(cast.admin, f"{member(cast.editor)}/remove/")

    set_role(cast.admin.actor, user=cast.owner.user, role=Role.VIEWER)
    assert "access to none" not in question(cast.owner, demote)
    assert "can still do everything" in question(cast.admin, f"{member(cast.owner)}/remove/")
    assert "whatever its role" in question(cast.admin, f"{member(cast.owner)}/role/")


def test_a_link_for_someone_else_says_if_it_opens_only_here(cast, settings):
    def links():
        invitation = cast.admin.send("/settings/members/invite/", email="new@example.com", role=Role.VIEWER)
        reset = cast.owner.post(f"/platform/users/{cast.viewer.user.pk}/reset-link/")
        return ["opens only on the machine" in words(main_of(each)) for each in (invitation, reset)]

    assert links() == [True, True]
    settings.PUBLIC_URL = "https://console.example.com"
    assert links() == [False, False]
