"""What an entry says about its change, where it links, and under which names it is found."""

import re
from html import unescape
from typing import NamedTuple

import pytest
from django.core.management import call_command

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import create_agent, delete_agent, save_agent, save_yaml
from functions_app.actions.connections import save_connection
from functions_app.actions.deleting import delete_function
from functions_app.actions.functions import save_function
from functions_app.actions.history import bring_back_function
from functions_app.actions.knowledge import NewDocument, add_document, add_documents, delete_document
from functions_app.actions.renaming import rename_function
from functions_app.actions.services import create_service, delete_service
from functions_app.actions.variables import VariableChange, change_variables, remove_variable
from functions_app.formats.service.agent import StepSpec
from functions_app.models import ApiKey, AuditEntry, Role
from tests.support.cast import make_pair
from tests.support.visiting import member_page

LOG = "/s/acme/settings/audit/"


class Shown(NamedTuple):
    text: str
    url: str | None


def shown(person, path=LOG, **filters):
    """The entries, oldest first."""
    entries = []
    for row in re.findall(r'<li class="row audit-entry">(.*?)</div>', person.get(path, filters).text, re.S):
        text = unescape(" ".join(re.sub("<[^>]*>", " ", row).split()))
        entries.insert(0, Shown(text, next(iter(re.findall('href="(.*?)"', row)), None)))
    return entries


def urls(person, **filters):
    return [each.url for each in shown(person, **filters)]


@pytest.fixture
def agent(cast):
    return create_agent(cast.admin.actor, name="Support")


def put(cast, agent, name, value=None, **more):
    change_variables(cast.admin.actor, agent=agent, changes=[VariableChange(name, value, **more)])


def stored_details():
    return str(list(AuditEntry.objects.values_list("detail", flat=True)))


def test_a_change_of_role_names_the_old_one(cast):
    cast.admin.send(member_page("editor@example.com", "role"), role=Role.VIEWER.value)
    assert shown(cast.admin)[-1] == (
        "Changed role editor@example.com role: Editor → Viewer",
        "/s/acme/settings/members/",
    )


def test_an_agents_entry_names_what_changed(cast, agent):
    admin = cast.admin.actor
    save_agent(admin, slug="support", steps=[StepSpec("first"), StepSpec("second")])
    save_yaml(admin, agent=admin.service.agents.get(slug="support"), step="second", text="# Changed\n[]\n")
    save_agent(admin, slug="support", name="Helpdesk", prompt="Be brief.", functions=["lookup_order"])
    created, steps, yaml, renamed = shown(cast.admin, subject="helpdesk")
    assert "created: yes" in created.text and "steps: none → first, second" in steps.text
    assert "changed: agents/support/steps/second/functions.yaml · revision: 3" in yaml.text
    assert "changed: prompt · functions added: lookup_order · name: Support → Helpdesk" in renamed.text
    assert created.url == "/s/acme/agents/support/"


def test_a_renamed_service_is_named_and_found_by_its_new_name(cast):
    page = cast.owner.post("/platform/services/acme/rename/", {"name": "Initech"}, follow=True).text
    assert "The service is now called Initech." in page
    created, renamed = shown(cast.owner, "/platform/audit/", subject="initech")
    assert "name: Acme → Initech" in renamed.text and created.url == "/s/acme/functions/"


def test_a_plain_variables_entry_has_its_old_and_new_value(cast, agent):
    for value in ("Paris", "<b>Rome</b>", "x" * 300):
        put(cast, agent, "city", value)
    assert [each.text.partition("value: ")[2] for each in shown(cast.admin, subject="city")] == [
        "none → Paris",
        "Paris → <b>Rome</b>",
        "<b>Rome</b> → (300 characters)",
    ]
    assert set(urls(cast.admin, subject="city")) == {"/s/acme/agents/support/variables/"}


@pytest.mark.parametrize(
    ("name", "value"),
    [("api_key", "hunter2"), ("database", "postgres://me:hunter2@db/x"), ("code", "hunter2-4f9a71c2e8b0")],
)
def test_a_plain_value_that_may_be_a_credential_is_withheld(cast, agent, name, value):
    put(cast, agent, name, value, secret=False)
    remove_variable(cast.admin.actor, agent=agent, name=name)
    assert "hunter2" not in stored_details() and "old value: (withheld)" in shown(cast.admin)[-1].text


def test_a_value_that_becomes_a_secret_leaves_the_earlier_entries(cast, agent):
    other = create_agent(cast.admin.actor, name="Other")
    put(cast, other, "greeting", "say open sesame")
    put(cast, other, "city", "Paris")
    put(cast, agent, "phrase", "open sesam")
    put(cast, agent, "phrase", "open sesame")
    assert "sesam" in stored_details()
    put(cast, agent, "phrase", secret=True)
    assert "sesam" not in stored_details() and "Paris" in stored_details()
    assert "secret: no → yes" in shown(cast.admin)[-1].text


def test_a_secret_that_is_typed_into_a_plain_variable_is_withheld(cast, agent):
    put(cast, agent, "phrase", "open sesame", secret=True)
    put(cast, agent, "greeting", "say open sesame")
    put(cast, agent, "phrase", "open sesame", secret=False)
    assert "sesame" not in stored_details()


def test_a_connections_entry_names_the_fields_and_quotes_none(cast, agent, calcom):
    made = save_connection(cast.admin.actor, agent="support", provider="calcom", values=calcom.values())
    save_connection(cast.admin.actor, agent="support", id=made.id, values={})
    assert "changed: none" in shown(cast.admin)[-1].text
    assert shown(cast.admin)[-1].url == "/s/acme/agents/support/integrations/"
    assert not any(secret in stored_details() for secret in made.credentials.values())


def test_a_functions_entries_follow_it_and_not_its_old_name(cast):
    admin = cast.admin.actor
    save_function(admin, pair=make_pair("first"))
    rename_function(admin, name="first", new_name="second")
    rename_function(admin, name="second", new_name="third")
    save_function(admin, pair=make_pair("first"))
    rename_function(admin, name="first", new_name="unrelated")
    assert urls(cast.admin, subject="THIRD") == ["/s/acme/functions/third/"] * 3
    assert urls(cast.admin, subject="unrelated") == ["/s/acme/functions/unrelated/"] * 2
    assert shown(cast.admin, subject="third")[0].text == "Saved function first now third revision: 1"
    assert shown(cast.stranger, "/s/globex/settings/audit/", subject="third") == []


def test_a_deleted_functions_entries_do_not_lead_to_one_renamed_into_its_place(cast):
    admin = cast.admin.actor
    save_function(admin, pair=make_pair("old"))
    delete_function(admin, name="old")
    save_function(admin, pair=make_pair("new"))
    rename_function(admin, name="new", new_name="old")
    assert (
        urls(cast.admin, subject="old")
        == ["/s/acme/functions/-/deleted/"] * 2 + ["/s/acme/functions/old/"] * 2
    )


def test_a_new_function_under_a_deleted_name_does_not_inherit_its_entries(cast):
    admin = cast.admin.actor
    for name in ("own", "lookup_order"):
        save_function(admin, pair=make_pair(name))
        delete_function(admin, name=name)
        save_function(admin, pair=make_pair(name))
    assert urls(cast.admin, subject="own") == [None, None, "/s/acme/functions/own/"]
    assert urls(cast.admin, subject="lookup_order") == ["/s/acme/functions/lookup_order/"] * 3


def test_a_services_entry_about_a_global_follows_the_global(cast):
    platform = platform_actor(cast.owner.user)
    shared = save_function(platform, pair=make_pair("shared"))
    create_agent(cast.admin.actor, name="Support", functions=["shared"])
    delete_function(platform, name="shared")
    bring_back_function(platform, id=shared.pk)
    rename_function(platform, name="shared", new_name="common")
    assert urls(cast.admin, subject="common") == ["/s/acme/functions/common/"] * 2
    assert urls(cast.owner, path="/platform/audit/", subject="common")[0] == "/platform/functions/common/"


def test_a_deleted_agents_entries_do_not_lead_to_its_successor(cast, agent):
    delete_agent(cast.admin.actor, slug="support")
    save_agent(cast.admin.actor, slug="support", name="Successor")
    assert urls(cast.admin, subject="support") == [None, None, "/s/acme/agents/support/"]
    assert len(shown(cast.admin, subject="successor")) == 1


def test_documents_of_one_title_keep_their_own_entries(cast):
    first, second = add_documents(cast.admin.actor, [NewDocument("Prices", "a"), NewDocument("Prices", "b")])
    delete_document(cast.admin.actor, id=first.pk)
    assert urls(cast.admin, subject="prices") == [None, f"/s/acme/knowledge/{second.pk}/", None]


def _live_a_tangled_history(cast):
    admin, platform = cast.admin.actor, platform_actor(cast.owner.user)
    for actor in (admin, platform, cast.stranger.actor):
        a, b, c = (f"{name}{actor.scope.pk if actor.scope else ''}" for name in "abc")
        first = save_function(actor, pair=make_pair(a))
        delete_function(actor, name=a)
        save_function(actor, pair=make_pair(b))
        rename_function(actor, name=b, new_name=a)
        delete_function(actor, name=a)
        bring_back_function(actor, id=first.pk)
        rename_function(actor, name=a, new_name=c)
        save_function(actor, pair=make_pair(b))
        delete_function(actor, name=b)
        save_function(actor, pair=make_pair(b))
    for _ in range(2):
        put(cast, create_agent(admin, name="Support"), "city", "Paris")
        delete_agent(admin, slug="support")
        delete_document(admin, id=add_document(admin, title="Prices", text="a").pk)
        delete_service(platform, slug=create_service(platform, name="Initech").slug)
    put(cast, create_agent(admin, name="Support"), "city", "Rome")
    add_document(admin, title="Prices", text="b")
    create_service(platform, name="Initech")


def test_entries_from_before_the_upgrade_get_the_same_links(cast):
    _live_a_tangled_history(cast)
    places = ("-", "acme", "globex")
    expected = [shown(cast.owner, "/platform/audit/", where=place) for place in places]
    # That release had no platform keys.
    ApiKey.objects.filter(service=None).delete()
    call_command("migrate", "functions_app", "0012", verbosity=0)
    call_command("migrate", verbosity=0)
    assert [shown(cast.owner, "/platform/audit/", where=place) for place in places] == expected
