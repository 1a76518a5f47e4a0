"""`type: custom`, through the API."""

import json

import pytest

from tests.support.acting import assert_has_not_acted, assert_may_have_acted
from tests.support.servers import Reply
from tests.support.yaml_entries import custom, signed_in

ARGUMENTS = {"city": "Zürich & 東京", "rush": False, "size": {"kg": 2}}
KINDS = {"city": "string", "rush": "boolean", "size": "any"}


@pytest.fixture
def server(web_server):
    server = web_server()
    server.route("/ask", "On its way to Zürich.")
    return server


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH"])
def test_arguments_go_as_a_json_body_with_the_conversations_id(desk, server, method):
    desk.put(functions_yaml=custom(f"{server.url}/ask", method, {"X-Raw": "${X} {{x}}"}, **KINDS))
    assert desk.call("ask", ARGUMENTS)["reply"] == "On its way to Zürich."
    [request] = server.requests
    assert (request.method, request.json()) == (method, {**ARGUMENTS, "call_sid": "c1"})
    assert request.headers["X-Raw"] == "${X} {{x}}"


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_arguments_join_the_query(desk, server, method):
    desk.put(functions_yaml=custom(f"{server.url}/ask?v=1", method, **KINDS))
    result = desk.call("ask", ARGUMENTS, conversation=None)
    [request] = server.requests
    assert request.body == b""
    assert request.query == {
        "v": "1",
        "city": "Zürich & 東京",
        "rush": "false",
        "size": '{"kg":2}',
        "call_sid": result["run_id"],
    }


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply("no", 500), "http_error"),
        (Reply("", 302, {"Location": "/other"}), "http_error"),
        (Reply(delay=60), "timeout"),
    ],
)
def test_anything_but_2xx_fails_with_no_retry_or_redirect(desk, server, reply, code):
    server.route("/ask", lambda request: reply)
    desk.put(functions_yaml=custom(f"{server.url}/ask", "GET", None, 1000))
    assert desk.call("ask")["error"]["code"] == code
    assert len(server.requests) == 1


@pytest.mark.parametrize("body", ["", " \n"])
def test_an_empty_answer_tells_the_model_that_it_was_done(desk, server, body):
    server.route("/ask", lambda request: Reply(body, 200 if body else 204))
    desk.put(functions_yaml=custom(f"{server.url}/ask", "DELETE"))
    assert desk.call("ask")["reply"].startswith("It was done.")


def test_a_value_stays_in_its_place_in_the_path(desk, server):
    desk.put(functions_yaml=custom(server.url + "/p/{id}/x", "GET", id="any", city="string"))
    segments = [
        ("a/b?c#d e", "a%2Fb%3Fc%23d%20e"),
        ("../..\\x;", "..%2F..%5Cx%3B"),
        ("%2e%2e", "%252e%252e"),
        ("...", "..."),
        ("{city}${crm}", "%7Bcity%7D%24%7Bcrm%7D"),
        ("Zü+", "Z%C3%BC%2B"),
        (0, "0"),
        (False, "false"),
        ([1, "a"], "%5B1%2C%22a%22%5D"),
    ]
    for value, segment in segments:
        desk.call("ask", {"id": value, "city": "Bern"})
        assert server.requests[-1].target == f"/p/{segment}/x?city=Bern&call_sid=c1"


def test_only_an_arguments_name_in_the_path_is_filled_in_and_leaves_the_body(desk, server):
    url = server.url + "/{a}/%{a}.json/{c}/{{b}}/${b}?q={b}"
    desk.put(functions_yaml=custom(url, "POST", a="string", b="string"))
    desk.call("ask", {"a": "2f", "b": "two"})
    [request] = server.requests
    assert request.target == "/2f/%252f.json/%7Bc%7D/%7B%7Bb%7D%7D/$%7Bb%7D?q=%7Bb%7D"
    assert request.json() == {"b": "two", "call_sid": "c1"}


def test_a_value_that_would_lead_to_another_resource_sends_nothing(desk, server):
    cases = {"{id}": ["", " ", None, ".", ".."], "{id}{id}": ["."], "%2E{id}": ["."], "{id}.json": [""]}
    for segment, values in cases.items():
        desk.put(functions_yaml=custom(f"{server.url}/p/{segment}", "DELETE", id="any"))
        for value in values:
            result = desk.call("ask", {"id": value})
            assert result["error"]["code"] == "invalid_arguments"
            assert "The argument id cannot be" in result["reply"]
    assert server.requests == []


def test_a_locked_key_goes_only_in_its_header_whatever_the_path_holds(desk, server):
    key = "4f9a71c2e8b3d6a0c5e7"
    server.route("/p/one", lambda request: request.headers["Authorization"])
    desk.put(functions_yaml=signed_in(server.url + "/p/{id}", arguments={"id": "string"}))
    locked = {"value": key, "secret": True, "hosts": [server.url]}
    assert desk.api("PUT", f"{desk.path}/variables/crm", json=locked).is_success
    echo = desk.call("ask", {"id": "one"})["reply"]
    for value in (echo, "${crm}", "@other/"):
        desk.call("ask", {"id": value})
    assert [request.headers["Authorization"] for request in server.requests] == [f"Bearer {key}"] * 4
    assert not any(key in request.target for request in server.requests)


def test_a_missing_argument_sends_nothing(desk, server):
    desk.put(functions_yaml=custom(f"{server.url}/ask", "POST", city="string"))
    assert desk.call("ask")["error"]["code"] == "invalid_arguments"
    assert server.requests == []


def test_a_credential_in_a_header_is_sent_but_hidden_even_when_echoed(desk, server):
    token = "4f9a71c2e8b3d6a0c5e7"
    server.route("/ask", lambda request: request.headers["Authorization"].split()[1])
    desk.put(functions_yaml=custom(f"{server.url}/ask", "GET", {"Authorization": f"Bearer {token}"}))
    result = desk.call("ask")
    assert server.requests[0].headers["Authorization"] == f"Bearer {token}"
    assert result["ok"]
    assert token not in json.dumps([result, desk.trace(result)])


def test_a_failed_request_may_have_acted_unless_it_only_read_or_was_refused(desk, server):
    def fail(method, status):
        server.route("/ask", status=status, headers={"Location": "/done"})
        desk.put(functions_yaml=custom(f"{server.url}/ask", method))
        return desk.call("ask")

    assert_may_have_acted(fail("POST", 500))
    assert_may_have_acted(fail("DELETE", 504))
    assert_may_have_acted(fail("POST", 303))
    assert_has_not_acted(fail("POST", 422))
    assert_has_not_acted(fail("GET", 500))


def test_a_delete_that_is_refused_only_at_its_second_try_may_have_acted(desk, server):
    def delete_and_hang_up(request):
        server.route("/order", status=404)
        raise ConnectionAbortedError

    server.route("/order", delete_and_hang_up)
    desk.put(functions_yaml=custom(f"{server.url}/order", "DELETE"))
    result = desk.call("ask")
    assert [request.method for request in server.requests] == ["DELETE", "DELETE"]
    assert_may_have_acted(result)
