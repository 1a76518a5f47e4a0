"""Settings that two people have open at once, and what a change to an account is said to do."""

from functions_app.actions.members import set_role
from functions_app.models import PlaygroundModel, Role
from functions_app.queries.alerts import addresses_of, rule_of
from tests.support.many_services import main_of, words


def opened(response):
    return main_of(response).select_one("[name=opened]")["value"]


def test_alerts_keep_what_a_colleague_saved_and_name_a_field_that_both_changed(cast):
    path, acme = "/s/acme/settings/alerts/", cast.admin.actor.service
    fields = {"failures": 3, "minutes": 10, "opened": opened(cast.admin.get(path))}
    assert cast.owner.post(path, {**fields, "emails": "ops@example.com"}).status_code == 302
    assert "whole number" in cast.admin.post(path, {**fields, "failures": "many"}).text
    assert cast.admin.post(path, {**fields, "failures": 5}).status_code == 302
    assert (list(addresses_of(acme)), rule_of(acme).failures) == (["ops@example.com"], 5)

    refused = cast.owner.post(path, {**fields, "failures": 7})
    assert "Someone else has changed Failed calls" in refused.text and rule_of(acme).failures == 5
    cast.owner.post(path, {**fields, "emails": "ops@example.com", "failures": 7, "opened": opened(refused)})
    assert rule_of(acme).failures == 7


def test_a_key_is_never_merged_with_a_model_server_that_a_colleague_set(cast):
    path = "/platform/model/"
    fields = {"base_url": "http://127.0.0.1:9/mine", "model": "small"}
    cast.owner.post(path, fields)
    fields["opened"] = opened(cast.owner.get(path))
    cast.owner.post(path, {**fields, "base_url": "http://127.0.0.1:9/theirs"})

    refused = cast.owner.post(path, {**fields, "key": "a-key-for-my-server"})
    assert "Someone else has changed URL" in refused.text and "a-key-for-my-server" not in refused.text
    assert PlaygroundModel.objects.get().secret is None

    cast.owner.post(path, {**fields, "key": "a-key-for-my-server", "opened": opened(refused)})
    assert PlaygroundModel.objects.exclude(secret=None).get().base_url == fields["base_url"]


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
