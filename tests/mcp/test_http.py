"""What a client meets below the protocol: keys, paths, bad bodies and leaving."""

import json

import httpx2
import pytest

from functions_app.actions.keys import revoke_key
from functions_app.models import ApiKey, Run
from tests.support.api_agent import eventually
from tests.support.cast import make_pair
from tests.support.clients import support_agent

CURRENT, LEGACY = "2026-07-28", "2025-11-25"
both_versions = pytest.mark.parametrize("version", [CURRENT, LEGACY])


def call_body(version, arguments="{}"):
    meta = {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": "greet", "arguments": "?", "_meta": {"progressToken": 1}}
    params["_meta"] |= meta if version == CURRENT else {}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return json.dumps(body).replace('"?"', arguments)


@pytest.fixture
def send(cast, served):
    def request(
        body=None, version=CURRENT, key=cast.call_key, path="support", method="POST", stream=False, more=None
    ):
        headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": version,
            "Mcp-Method": "tools/call",
            "Mcp-Name": "greet",
            **(more or {}),
        } | ({"Authorization": f"Bearer {key}"} if key else {})
        content = call_body(version) if body is None else body
        built = http.build_request(method, f"{served.url}/mcp/{path}", headers=headers, content=content)
        return http.send(built, stream=stream)

    with httpx2.Client(timeout=60, trust_env=False) as http:
        yield request


def test_keys_and_paths_are_checked_before_the_protocol(cast, send):
    support_agent(cast, make_pair())
    for key in (None, "wrong"):
        refused = send("not json", key=key, path="absent")
        assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
    for path in ("absent", "", "support/more", "%00"):
        assert send("not json", path=path).json()["error"]["code"] == "not_found"
    assert send(key=cast.stranger_key).status_code == 404
    assert Run.objects.count() == 0

    for allowed in (send(), send(path="support/"), send(key=cast.manage_key), send(version=LEGACY)):
        assert (allowed.status_code, "hello" in allowed.text) == (200, True)
        assert "mcp-session-id" not in allowed.headers

    revoke_key(cast.admin.actor, id=ApiKey.objects.get(name="call key").pk)
    assert send().status_code == 401


@both_versions
def test_bad_requests_get_a_client_error(cast, send, version, caplog):
    support_agent(cast, make_pair())
    deep = '{"a":' * 5000 + "1" + "}" * 5000
    arguments = [deep, '{"a": ' + "9" * 5000 + "}", r'{"a": "\ud800"}']
    bodies = ["", "{", "[]", "null", '{"id": 1}', b"\xff\xfe", "[" * 100_000]
    for body in [*bodies, *(call_body(version, each) for each in arguments)]:
        refused = send(body, version)
        assert refused.status_code == 400 and refused.json()["error"]["message"], body[:80]
    assert send(iter([b" " * 1_000_000] * 3), version).status_code == 413
    assert [send("", version, method=each).status_code for each in ("GET", "DELETE")] == [405, 405]
    assert Run.objects.count() == 0
    assert "Traceback" not in caplog.text


@both_versions
def test_arguments_that_parse_but_cannot_be_used_are_a_failed_call(cast, send, version):
    support_agent(cast, make_pair())
    for arguments in ('{"a":' * 150 + "1" + "}" * 150, '{"a": 1e999}'):
        assert "invalid_arguments" in send(call_body(version, arguments), version).text


@both_versions
def test_a_client_that_leaves_cancels_the_call(cast, send, version, web_server):
    server = web_server()
    server.hang("/dead")
    body = f"""air.send_interim_message_to_user()
await air.http_request("GET", "{server.url}/dead")
await air.http_request("GET", "{server.url}/after")"""
    support_agent(cast, make_pair("greet", body))

    response = send(version=version, stream=True)
    eventually(lambda: server.requests)
    response.close()

    eventually(Run.objects.exists)
    assert Run.objects.get().error_code == "cancelled"
    assert [request.path for request in server.requests] == ["/dead"]


@both_versions
def test_one_idempotency_key_for_a_session_runs_each_different_call_once(cast, send, version, web_server):
    server = web_server()
    server.route("/refunds", lambda request: f"refund {len(server.requests)}")
    body = f'air.reply_to_llm(await air.http_post("{server.url}/refunds", json=air.args))'
    support_agent(cast, make_pair("greet", body, order="integer"))

    def refund(order, key="session"):
        return send(call_body(version, f'{{"order": {order}}}'), version, more={"Idempotency-Key": key}).text

    first = refund(1)
    assert "refund 1" in first and "refund 2" in refund(2)
    assert refund(1) == first and len(server.requests) == 2
    assert "refund 3" in refund(1, key="another session")


def test_a_failure_that_did_nothing_is_not_replayed_for_the_whole_session(cast, send, web_server):
    server = web_server()
    server.route("/stock", status=500)
    support_agent(
        cast, make_pair("greet", f'air.reply_to_llm("" + await air.http_get("{server.url}/stock"))')
    )
    key = {"Idempotency-Key": "session"}
    assert '"isError":true' in send(more=key).text
    server.route("/stock", "four left")
    assert "four left" in send(more=key).text


def test_a_page_of_another_site_is_refused(cast, send, served):
    support_agent(cast, make_pair())
    rebound = {"Host": "evil.example:8000", "Origin": "http://evil.example:8000"}
    foreign = [{"Origin": origin} for origin in ("https://evil.example", "null", "http://127.0.0.1:1")]
    for headers in (*foreign, rebound):
        refused = send(more=headers)
        assert (refused.status_code, refused.json()["error"]["code"]) == (403, "forbidden")
    assert Run.objects.count() == 0
    assert send(more={"Origin": served.url}).status_code == 200
    assert send(path="support?steps=some").status_code == 422
