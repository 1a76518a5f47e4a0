"""A platform key in the services. test_every_route.py tries it on each route."""

import pytest

from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.models import ApiKey, AuditEntry, Run
from tests.support.cast import make_pair

CALLS = "/agents/desk/calls"
GREET = {"name": "greet"}


@pytest.fixture(autouse=True)
def twin_desks(cast):
    """Acme and Globex each have an agent `desk`, whose `greet` answers with the service's slug."""
    for actor in (cast.admin.actor, cast.stranger.actor):
        save_function(actor, pair=make_pair(body=f"air.reply_to_llm({actor.service.slug!r})"))
        save_agent(actor, slug="desk", functions=["greet"])


def test_the_header_chooses_the_service(served):
    for slug in ("acme", "globex", "acme"):
        assert served.in_service(slug, "POST", CALLS, json=GREET).json()["reply"] == slug
        assert slug in served.in_service(slug, "GET", "/functions/greet").json()["code"]


def test_the_logs_say_that_it_was_a_platform_key(served):
    served.in_service("globex", "POST", CALLS, json=GREET)
    served.in_service("globex", "PUT", "/variables/city", json={"value": "Oslo"})
    for row in (Run.objects.get(), AuditEntry.objects.latest("pk")):
        assert (row.service.slug, row.actor) == ("globex", "platform key: deploy")
    assert ApiKey.objects.get(scope="platform").last_used_at
