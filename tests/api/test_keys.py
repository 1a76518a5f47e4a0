import re

from functions_app.actions.keys import revoke_key
from functions_app.models import ApiKey
from tests.support.api_agent import CALLS, call, offer, refusal


def routes(served, **names):
    """Every method and path in the OpenAPI document, with `names` filled in."""
    paths = served.api("GET", "/openapi.json", key=None).json()["paths"]
    return [
        (method, re.sub(r"{(\w+)}", lambda found: names.get(found[1], "1"), path.removeprefix("/api/v1")))
        for path, methods in paths.items()
        for method in methods
    ]


def test_every_route_needs_a_valid_key(served):
    for method, path in routes(served):
        for key in (None, "air_wrong"):
            response = served.api(method, path, key=key, content="{")
            assert (refusal(response)[0], response.headers["www-authenticate"]) == (401, "Bearer"), path


def test_a_call_key_has_only_tools_calls_hooks_and_conversations(served, cast):
    offer(served)
    statuses = {
        (method, path): served.api(method, path, key=cast.call_key, json={}).status_code
        for method, path in routes(served, agent="desk", name="greet")
    }
    allowed = {path.removeprefix("/agents/desk/") for (_, path), status in statuses.items() if status != 403}
    hooks = {"hooks/vapi", "hooks/retell", "hooks/elevenlabs/1"}
    assert allowed == {"tools", "calls", "conversations/1", *hooks}
    assert served.api("POST", CALLS, key=cast.call_key, json={"name": "greet"}).json()["reply"] == "hello"


def test_a_key_never_reaches_another_service(served, cast):
    offer(served)
    run = call(served, conversation="c")["run_id"]
    document = served.api("POST", "/knowledge", json={"title": "Ours", "text": "Private."}).json()["id"]
    reads = ["/functions/greet", "/agents/desk", f"/runs/{run}"]
    reads += [f"/agents/desk/{part}" for part in ("tools", "variables", "conversations/c")]
    for method, path, body in [
        *[("GET", path, None) for path in reads],
        *[("DELETE", path, None) for path in ("/functions/greet", "/agents/desk", f"/knowledge/{document}")],
        ("POST", CALLS, {"name": "greet"}),
        ("PUT", "/agents/desk/variables/x", {"value": "y"}),
        ("PUT", "/agents/desk/conversations/c", {}),
    ]:
        assert refusal(served.api(method, path, key=cast.stranger_key, json=body))[0] == 404, path
    for path in ("/agents", "/runs", "/knowledge"):
        assert served.api("GET", path, key=cast.stranger_key).json()["items"] == []
    assert "greet" not in served.api("GET", "/functions", key=cast.stranger_key).text
    assert {served.api("GET", path).status_code for path in reads} == {200}


def test_a_revoked_key_stops_at_once(served, cast):
    offer(served)
    assert served.api("POST", CALLS, key=cast.call_key, json={"name": "greet"}).status_code == 200
    revoke_key(cast.admin.actor, id=ApiKey.objects.get(service__slug="acme", scope="call").pk)
    assert served.api("POST", CALLS, key=cast.call_key, json={"name": "greet"}).status_code == 401
