"""Bringing a function back undoes all of its deletion."""

import re

import pytest

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.formats.service.agent import StepSpec
from functions_app.models import Agent, AuditEntry
from functions_app.queries.agents import spec_of
from tests.support.api_agent import call, offer
from tests.support.cast import make_pair
from tests.support.yaml_entries import builtin


def bring_back(person, home):
    [url] = re.findall(r'action="([^"]+/deleted/\d+/)"', person.get(f"{home}/functions/-/deleted/").text)
    return person.post(url, follow=True).text


def specs():
    return [spec_of(agent) for agent in Agent.objects.order_by("pk")]


@pytest.fixture
def two_agents(cast, served):
    offer(served, make_pair("first"), make_pair(), make_pair("last"))
    steps = [StepSpec("one"), StepSpec("two", functions=("greet", "last"))]
    save_agent(cast.admin.actor, slug="stepper", name="Stepper", steps=steps)


def test_agents_and_steps_have_it_again_in_its_old_place(cast, served, two_agents):
    before = specs()
    cast.editor.send("/functions/greet/delete/")
    assert call(served)["error"]["code"] == "not_available"
    news = bring_back(cast.editor, cast.editor.home)
    assert "greet is back, on " in news and "Stepper" in news
    assert specs() == before and call(served)["reply"] == "hello"


def test_it_says_where_it_could_not_go_back(cast, served, two_agents):
    cast.editor.send("/functions/greet/delete/")
    cast.editor.send("/agents/stepper/steps/two/delete/")
    served.api(
        "PUT", "/agents/desk", json={"functions_yaml": builtin("greet", "end_call")}
    ).raise_for_status()
    before = specs()
    news = bring_back(cast.editor, cast.editor.home)
    assert "greet is back. No agent uses it." in news and "Stepper no longer has the step two." in news
    assert "desk did not get it: greet is already the name of" in news and specs() == before


def test_a_second_deletion_remembers_only_its_own_agents(cast, served, two_agents):
    cast.editor.send("/functions/greet/delete/")
    bring_back(cast.editor, cast.editor.home)
    served.api("PUT", "/agents/desk", json={"functions": []})
    cast.editor.send("/functions/greet/delete/")
    assert "greet is back, on Stepper." in bring_back(cast.editor, cast.editor.home)


def test_a_global_goes_back_in_every_service_and_each_log_says_so(cast):
    save_function(platform_actor(cast.owner.user), pair=make_pair())
    for person in (cast.admin, cast.stranger):
        save_agent(person.actor, slug="desk", functions=["greet"])
    before = specs()
    cast.owner.post("/platform/functions/greet/delete/")
    assert "greet is back, on 2 agents." in bring_back(cast.owner, "/platform")
    assert specs() == before
    for person in (cast.admin, cast.stranger):
        entries = AuditEntry.objects.filter(service=person.actor.scope, subject="greet")
        assert [(each.action, each.actor, each.detail["agents"]) for each in entries] == [
            (action, "owner@example.com", ["desk"]) for action in ("function.bring_back", "function.delete")
        ]


def test_a_global_does_not_attach_a_services_new_function_of_its_name(cast):
    save_function(platform_actor(cast.owner.user), pair=make_pair())
    save_agent(cast.admin.actor, slug="desk", functions=["greet"])
    cast.owner.post("/platform/functions/greet/delete/")
    cast.admin.edit("save", make_pair(body='air.reply_to_llm("something else")'))
    assert "desk of Acme did not get it" in bring_back(cast.owner, "/platform")
    assert specs()[0].functions == ()
