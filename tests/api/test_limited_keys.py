"""A call key that is limited to chosen agents."""

import pytest

from functions_app.actions.agents import delete_agent, save_agent
from functions_app.models import Agent, Conversation, Run
from tests.support.api_agent import STREAM, offer, refusal
from tests.support.clients import mcp_call

GREET = {"name": "greet"}


@pytest.fixture
def key(served, cast):
    """For `desk`, and not for `billing`. Both have the function `greet`."""
    offer(served)
    save_agent(cast.admin.actor, slug="billing", functions=["greet"])
    body = {"name": "Site", "scope": "call", "agents": ["desk"]}
    return served.platform("POST", "/services/acme/keys", json=body).json()["key"]


def answers(served, key, agent):
    """What each way of using an agent gives."""
    route = f"/agents/{agent}"
    return [
        served.api("GET", f"{route}/tools?conversation=c", key),
        served.api("POST", f"{route}/calls", key, {"Idempotency-Key": "one"}, json=GREET),
        served.api("POST", f"{route}/calls", key, STREAM, json=GREET),
        served.api("PUT", f"{route}/conversations/c", key, json={}),
        served.api("GET", f"{route}/conversations/c", key),
        mcp_call(served, key, agent),
    ]


def statuses(served, key, agent):
    return {answer.status_code for answer in answers(served, key, agent)}


def test_another_agent_looks_as_if_it_did_not_exist(served, cast, key):
    def refusals(agent):
        return [refusal(answer) for answer in answers(served, key, agent)]

    assert refusals("billing") == refusals("absent") == [(404, "There is no such agent.")] * 6
    assert not Run.objects.exists() and not Conversation.objects.exists()
    assert statuses(served, key, "desk") == statuses(served, cast.call_key, "billing") == {200}
    # Also now that it has a conversation, and a result under that idempotency key.
    assert refusals("billing") == refusals("absent")


def test_the_limit_holds_through_a_rename(served, cast, key):
    save_agent(cast.admin.actor, slug="desk", name="billing")
    save_agent(cast.admin.actor, slug="billing", name="desk")
    assert (statuses(served, key, "desk"), statuses(served, key, "billing")) == ({200}, {404})


def test_deleting_its_last_agent_leaves_it_none(served, cast, key):
    assert statuses(served, key, "desk") == {200}
    old_id = Agent.objects.get(slug="desk").pk
    delete_agent(cast.admin.actor, slug="desk")
    offer(served)
    # As a database that has been copied may do.
    Agent.objects.create(pk=old_id, service=cast.admin.actor.service, slug="heir", name="Heir")
    for agent in ("desk", "billing", "heir"):
        assert statuses(served, key, agent) == {404}, agent
