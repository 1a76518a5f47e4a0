"""A new service as a copy of another, and a duplicate of an agent."""

from dataclasses import replace

import pytest

from functions_app.actions.actors import platform_actor, service_actor
from functions_app.actions.agents import delete_agent, save_agent
from functions_app.actions.deleting import delete_function
from functions_app.actions.functions import save_function
from functions_app.actions.keys import create_key
from functions_app.actions.knowledge import add_document
from functions_app.actions.services import delete_service
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.agent import StepSpec
from functions_app.formats.service.transfer import Transfer
from functions_app.models import Agent, AuditEntry, Service
from functions_app.queries.agents import spec_of
from tests.support.cast import make_pair
from tests.support.connected_desk import Desk, action_entry, entry
from tests.support.trials import importing, saying, words
from vault.models import Secret

LOOKUP = """from lib import crm
air.get_config("door", "")
air.get_config("api_key")
air.reply_to_llm(crm.PREFIX + air.get_config("city"))"""
TESTS = "- name: Answers\n  variables: {city: Rome, api_key: k}\n  expect: {reply: In Rome}\n"


@pytest.fixture
def acme(cast, served):
    """Acme with a library, a prompt, a function, an agent with a step, and values at both levels."""
    admin = cast.admin.actor
    save_function(admin, pair=Pair("lib.crm", 'PREFIX = "In "\n'))
    save_function(admin, pair=Pair("prompt.Our tone", "Be brief."))
    save_function(admin, pair=replace(make_pair("lookup", LOOKUP), tests=TESTS))
    steps = [StepSpec("greet", prompt="Greet.")]
    save_agent(
        admin, slug="shop", name="Shop", prompt="{{prompt:Our tone}}", functions=["lookup"], steps=steps
    )
    put(served, "/agents/shop/variables/city", value="Oslo")
    put(served, "/agents/shop/variables/door", value="s3cret-door", secret=True)
    put(served, "/variables/api_key", value="s3cret-key", secret=True, hosts=["api.example.com"])
    add_document(admin, title="Prices", text="Dear.")
    return admin


def put(served, path, key=..., **body):
    response = served.api("PUT", path, key, json=body)
    assert response.status_code == 200, response.text


def copy_acme(cast):
    return cast.owner.post("/platform/services/new/", {"name": "Initech", "original": "acme"}, follow=True)


def initech_key(cast):
    return create_key(service_actor(cast.owner.user, "initech"), name="test", scope="manage")


def call(served, agent, key=...):
    return served.api("POST", f"/agents/{agent}/calls", key, json={"name": "lookup"}).json()


def test_a_copy_lands_on_its_missing_values_and_works_once_they_are_given(cast, served, acme):
    secrets = Secret.objects.count()
    page = copy_acme(cast)
    assert page.redirect_chain[-1][0] == "/s/initech/variables/?copied"
    assert "Your agents need 2 more values" in page.text
    assert "Oslo" not in page.text
    assert Secret.objects.count() == secrets
    key = initech_key(cast)
    assert call(served, "shop", key)["error"]["code"] == "missing_variable"
    put(served, "/variables/city", key, value="Bergen")
    put(served, "/variables/api_key", key, value="another-key")
    assert call(served, "shop", key)["reply"] == "In Bergen"
    assert call(served, "shop")["reply"] == "In Oslo"
    assert served.api("GET", "/agents/shop/tools", key).json()["instructions"].startswith("Be brief.")
    assert served.api("GET", "/functions/lookup", key).json()["tests"] == TESTS
    initech = Service.objects.get(slug="initech")
    assert spec_of(initech.agents.get()) == spec_of(acme.service.agents.get())
    assert not initech.documents.exists()
    assert not initech.memberships.exists()


def test_a_copy_keeps_which_variables_are_secret_and_their_locks(cast, acme):
    copy_acme(cast)
    initech = Service.objects.get(slug="initech")
    shared = initech.variables.get()
    assert (shared.name, shared.hosts, shared.has_value) == ("api_key", ["api.example.com"], False)
    own = initech.agents.get().variables.all()
    assert {row.name: row.is_secret for row in own} == {"api_key": True, "city": False, "door": True}
    assert not any(row.has_value for row in own)


def test_only_the_platforms_log_names_the_original(cast, acme):
    copy_acme(cast)
    assert AuditEntry.objects.get(action="service.copy", service=None).detail == {"original": "acme"}
    for path in ("settings/audit/", "functions/lookup/history/"):
        text = cast.owner.get(f"/s/initech/{path}").text
        assert "lookup" in text
        assert "acme" not in text.partition("<main")[2].lower()


def test_copies_of_globals_stand_as_they_do_in_the_original(cast, served, acme):
    platform = platform_actor(cast.owner.user)
    save_function(acme, pair=make_pair("namesake", "air.reply_to_llm('ours')"))
    for name in ("behind", "dismissed", "current", "namesake"):
        save_function(platform, pair=make_pair(name))
    for name in ("behind", "dismissed", "current"):
        save_function(acme, pair=make_pair(name, "air.reply_to_llm('ours')"))
    for name in ("behind", "dismissed"):
        newer = save_function(platform, pair=make_pair(name, "air.reply_to_llm('newer')"))
    cast.admin.send("/functions/dismissed/dismiss/", number=newer.current.number)
    save_function(acme, pair=make_pair("gone"))
    delete_function(acme, name="gone")
    copy_acme(cast)
    listed = served.api("GET", "/functions", initech_key(cast)).json()["items"]
    assert {each["name"]: each["origin"] for each in listed} == {
        each["name"]: each["origin"] for each in served.api("GET", "/functions").json()["items"]
    }
    for name, has_update in {"behind": True, "dismissed": False, "current": False, "namesake": False}.items():
        editor = cast.owner.get(f"/s/initech/functions/{name}/").text
        assert ("has changed since you customised it" in editor) is has_update, name


def test_a_copy_outlives_its_original(cast, served, acme):
    copy_acme(cast)
    delete_service(platform_actor(cast.owner.user), slug="acme")
    assert "crm.PREFIX" in served.api("GET", "/functions/lookup", initech_key(cast)).json()["code"]


def test_a_copy_says_what_to_connect_and_never_transfers_to_the_originals_staff(cast, served, calcom):
    desk = Desk(cast, served)
    desk.connect(calcom)
    save_agent(desk.actor, slug="desk", transfer=Transfer(True, "+14155550111", {"mon": ("09:00-17:00",)}))
    desk.declare(action_entry("calcom.cancel_booking"), entry("to_staff", [], operation="human_transfer"))
    page = copy_acme(cast).text
    assert 'href="/s/initech/agents/desk/integrations/"' in page
    assert "This agent has no Cal.com connection." in page
    assert "to_staff is not offered until you turn on transfers" in page
    copied = Agent.objects.get(service__slug="initech")
    assert copied.transfer == {"enabled": False, "to": "", "hours": {"mon": ["09:00-17:00"]}}
    assert not copied.connections.exists()


def test_copying_a_service_that_is_gone_creates_nothing(cast):
    delete_service(platform_actor(cast.owner.user), slug="acme")
    assert "That service was deleted" in copy_acme(cast).text
    assert not Service.objects.filter(slug="initech").exists()


def test_a_duplicate_has_the_plain_values_but_no_secret(cast, served, acme):
    assert "city" in cast.editor.page("/agents/shop/duplicate/")
    response = cast.editor.send("/agents/shop/duplicate/", name="Outlet", with_values="on")
    assert response.url == "/s/acme/agents/outlet/"
    assert call(served, "outlet")["reply"] == "In Oslo"
    shop, outlet = acme.service.agents.order_by("pk")
    assert spec_of(outlet) == replace(spec_of(shop), slug="outlet", name="Outlet")
    door = outlet.variables.get(name="door")
    assert (door.is_secret, door.has_value) == (True, False)
    assert AuditEntry.objects.get(action="agent.duplicate").detail == {"original": "shop"}


def test_a_duplicate_without_values_lands_on_them(cast, acme):
    response = cast.editor.send("/agents/shop/duplicate/", name="Shop")
    assert response.url == "/s/acme/agents/shop-2/variables/?copied"
    assert "needs 1 more value" in cast.editor.get(response.url).text


def test_an_editors_duplicate_keeps_the_originals_lock(cast, served, acme):
    put(served, "/agents/shop/variables/door", hosts=["door.example.com"])
    cast.editor.send("/agents/shop/duplicate/", name="Outlet")
    assert Agent.objects.get(slug="outlet").variables.get(name="door").hosts == ["door.example.com"]


def test_a_later_agent_of_the_same_slug_is_not_duplicated_unawares(cast, acme):
    opened = acme.service.agents.get().pk
    delete_agent(acme, slug="shop")
    save_agent(acme, slug="shop")
    assert "is now another one" in cast.editor.send("/agents/shop/duplicate/", name="X", agent=opened).text
    assert acme.service.agents.count() == 1


def copy_over_the_api(fleet, status):
    return fleet.ask("PUT", "/services/umbrella", status, json={"copy_of": "acme"})


def test_a_copy_is_in_no_trial_and_sees_no_sign_of_one(cast, fleet):
    fleet.put(saying("untold"), trial=["acme"])
    fleet.put(saying("ours"), slug="acme")
    copy_over_the_api(fleet, 200)
    assert fleet.ask("GET", "/functions/greet", slug="umbrella")["origin"] == "override"
    for path in ("", "history/", "compare/"):
        page = cast.owner.get(f"/s/umbrella/functions/greet/{path}").text
        assert "ours" in page
        assert "untold" not in page
    fleet.ask("DELETE", "/functions/greet", 204, slug="umbrella")
    assert fleet.ask("POST", "/agents/desk/calls", slug="umbrella", json={"name": "greet"})["reply"] == "old"


def test_a_service_whose_agent_uses_a_global_that_is_only_on_trial_is_not_copied(fleet):
    fleet.put(saying("new", name="wave"), trial=["acme"])
    save_agent(fleet.actors["acme"], slug="desk", functions=["wave"])
    assert "An agent uses wave, which is only on trial" in str(copy_over_the_api(fleet, 422))
    fleet.end("release", "/functions/wave")
    copy_over_the_api(fleet, 200)


def test_a_service_that_includes_a_prompt_that_is_only_on_trial_is_not_copied(cast, fleet):
    save_function(platform_actor(cast.owner.user), pair=Pair("prompt.Rules", "Be safe."), trial=["acme"])
    save_agent(fleet.actors["acme"], slug="desk", prompt="{{prompt:rules}}")
    assert "includes the prompt Rules, which is only on trial" in str(copy_over_the_api(fleet, 422))
    fleet.end("release", "/prompts/Rules")
    copy_over_the_api(fleet, 200)


def test_a_service_whose_code_needs_a_librarys_trial_is_not_copied(fleet):
    fleet.put_library(words(old="old"))
    fleet.put_library(words(old="old", new="new"), trial=["acme"])
    fleet.put(importing("new"), slug="acme")
    assert (
        "greet needs a library's text that is only on trial"
        in copy_over_the_api(fleet, 422)["error"]["message"]
    )
    assert not Service.objects.filter(slug="umbrella").exists()
