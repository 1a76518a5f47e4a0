"""A platform key in the services. test_every_route.py tries it on each route."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.models import ApiKey, AuditEntry, Run, Service
from tests.support.api_agent import CALLS, refusal
from tests.support.cast import make_pair
from tests.support.clients import mcp_call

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


def test_calls_that_are_looked_up_together_each_get_their_own_service(served):
    slugs = ["acme", "globex"] * 20
    with ThreadPoolExecutor(20) as pool:
        answers = pool.map(lambda slug: served.in_service(slug, "POST", CALLS, json=GREET), slugs)
    assert [answer.json()["reply"] for answer in answers] == slugs


def test_mcp_takes_the_header_too(served, cast):
    for slug in ("acme", "globex"):
        answer = mcp_call(served, cast.platform_key, headers={"X-Service": slug})
        assert answer.json()["result"]["content"][0]["text"] == slug


def test_services_share_no_idempotency_key_and_no_conversation(served):
    def call(slug):
        body = {**GREET, "conversation": "c", "caller": slug}
        return served.in_service(slug, "POST", CALLS, {"Idempotency-Key": "one"}, json=body).json()

    first = [call("acme"), call("globex")]
    assert [result["reply"] for result in first] == ["acme", "globex"]
    assert [call("acme"), call("globex")] == first


@pytest.mark.parametrize("path", ["/agents", "/agents/desk/tools"])
def test_the_header_must_be_one_services_slug(served, cast, path):
    def ask(key, value):
        return refusal(served.api("GET", path, key, {"X-Service": value}))

    status, message = ask(cast.platform_key, "")
    assert status == 422 and "X-Service" in message
    for value in ("Acme", "acme, globex", "acme/", "%", "' OR '1", "a" * 5000, "zürich".encode(), b"\xff"):
        assert ask(cast.platform_key, value)[0] == 404, value
    assert ask("air_wrong", "acme") == ask("air_wrong", "absent")
    # A service's key learns nothing of which services exist.
    assert ask(cast.manage_key, "globex") == ask(cast.manage_key, "absent")


def test_the_key_follows_a_service_that_is_deleted_and_made_again(served, cast):
    assert served.in_service("globex", "POST", CALLS, json=GREET).status_code == 200
    cast.owner.post("/platform/services/globex/delete/", {"slug": "globex"})
    assert "no service" in refusal(served.in_service("globex", "POST", CALLS, json=GREET))[1]
    served.platform("PUT", "/services/globex", json={})
    assert "no such agent" in refusal(served.in_service("globex", "POST", CALLS, json=GREET))[1]


def test_in_a_service_it_cannot_change_a_global(served):
    original = served.platform("GET", "/functions/lookup_order").json()
    assert served.in_service("acme", "DELETE", "/functions/lookup_order").status_code == 403
    change = {"code": original["code"] + "# Ours.\n", "definition": original["definition"]}
    saved = served.in_service("acme", "PUT", "/functions/lookup_order", json=change)
    assert saved.json()["origin"] == "override"
    assert served.platform("GET", "/functions/lookup_order").json() == original


def test_a_new_service_can_start_as_a_copy(served):
    for _ in range(2):
        assert served.platform("PUT", "/services/initech", json={"copy_of": "globex"}).status_code == 200
    assert served.in_service("initech", "POST", CALLS, json=GREET).json()["reply"] == "globex"
    served.platform("PUT", "/services/acme", json={"copy_of": "globex"})
    assert served.in_service("acme", "POST", CALLS, json=GREET).json()["reply"] == "acme"
    status, message = refusal(served.platform("PUT", "/services/hooli", json={"copy_of": "absent"}))
    assert status == 422 and "copy_of" in message
    assert not Service.objects.filter(slug="hooli").exists()
