import re

from functions_app.actions.agents import delete_agent, save_agent
from functions_app.models import ApiKey, AuditEntry

NEW_KEY = "/settings/keys/new/"


def test_a_key_is_shown_once_and_stops_when_it_is_revoked(cast, served):
    key = re.search(
        r"air_\w{48}", cast.admin.send("/settings/keys/new/", name="<Site>", scope="manage").text
    )[0]
    page = cast.admin.page("/settings/keys/")
    assert "&lt;Site&gt;" in page and key not in page and key not in str(list(ApiKey.objects.values()))
    assert served.api("GET", "/functions", key=key).status_code == 200
    cast.admin.send(f"/settings/keys/{ApiKey.objects.get(name='<Site>').pk}/revoke/")
    assert served.api("GET", "/functions", key=key).status_code == 401


def shown_key(response):
    return re.search(r"air_\w{48}", response.text)[0]


def test_a_platform_key_is_made_and_revoked_under_platform(cast, served):
    key = shown_key(cast.owner.post("/platform/keys/new/", {"name": "<Ops>"}))
    page = cast.owner.get("/platform/keys/").text
    assert "&lt;Ops&gt;" in page and key not in page and "manage key" not in page
    assert served.api("GET", "/platform/services", key=key).status_code == 200
    cast.owner.post(f"/platform/keys/{ApiKey.objects.get(name='<Ops>').pk}/revoke/")
    assert served.api("GET", "/platform/services", key=key).status_code == 401
    assert served.api("GET", "/agents/x/tools", key, {"X-Service": "acme"}).status_code == 401
    entries = AuditEntry.objects.filter(subject="<Ops>").order_by("pk")
    assert list(entries.values_list("action", "service")) == [("key.create", None), ("key.revoke", None)]
    assert "&lt;Ops&gt;" in cast.owner.get("/platform/audit/").text


def test_no_page_of_a_service_makes_lists_or_revokes_a_platform_key(cast):
    stored = list(ApiKey.objects.all())
    platform_key = ApiKey.objects.get(scope="platform")
    for person in (cast.admin, cast.owner):
        assert 'value="platform"' not in person.page(NEW_KEY)
        assert "not one of the available choices" in person.send(NEW_KEY, name="x", scope="platform").text
        assert platform_key.name not in person.page("/settings/keys/")
        assert person.send(f"/settings/keys/{platform_key.pk}/revoke/").status_code == 404
    assert list(ApiKey.objects.all()) == stored


def test_a_call_key_is_limited_to_the_agents_that_are_ticked(cast, served):
    assert "Limit to chosen agents" not in cast.admin.page(NEW_KEY)
    save_agent(cast.admin.actor, slug="desk", name="<Desk>")
    save_agent(cast.admin.actor, slug="billing", name="Billing")
    limited = shown_key(cast.admin.send(NEW_KEY, name="Site", scope="call", agents=["desk"]))
    unlimited = shown_key(cast.admin.send(NEW_KEY, name="Phone", scope="call"))
    assert served.api("GET", "/agents/billing/tools", key=limited).status_code == 404
    assert served.api("GET", "/agents/billing/tools", key=unlimited).status_code == 200
    page = cast.viewer.page("/settings/keys/")
    assert page.count("Only for") == 1 and "&lt;Desk&gt;" in page and "Billing" not in page
    assert "agents: desk · scope: call" in cast.admin.page("/settings/audit/")

    delete_agent(cast.admin.actor, slug="desk")
    assert "it can call nothing" in cast.viewer.page("/settings/keys/")


def test_a_limit_that_cannot_be_kept_makes_no_key(cast):
    save_agent(cast.admin.actor, slug="desk")
    save_agent(cast.stranger.actor, slug="theirs")
    for scope, agent, reason in (("manage", "desk", "scope call can be"), ("call", "theirs", "is gone")):
        assert reason in cast.admin.send(NEW_KEY, name="Site", scope=scope, agents=[agent]).text
    assert not ApiKey.objects.filter(name="Site").exists()
