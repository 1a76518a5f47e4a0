"""Awkward arguments and schemas, from the API to the server that a function calls."""

import json
import socket
from dataclasses import replace

import pytest

from tests.support.api_agent import call, files, offer
from tests.support.cast import make_pair


def with_schema(schema):
    parameters = {"type": "object", "properties": {"text": {"description": "Any.", **schema}}}
    definition = {"name": "greet", "description": "Greets.", "parameters": parameters}
    return replace(make_pair(body='air.reply_to_llm(air.args["text"])'), definition=json.dumps(definition))


def fetching(url):
    return make_pair(body=f'air.reply_to_llm(await air.http_get(f"{url}") or "no answer")', text="string")


@pytest.fixture
def server(web_server):
    server = web_server()
    server.route("*", "answer")
    return server


def test_text_is_not_taken_for_a_boolean(served):
    offer(served, make_pair(confirm="boolean"))
    error = call(served, arguments={"confirm": "false"})["error"]
    assert error["code"] == "invalid_arguments" and "confirm" in error["message"]


def test_a_pattern_that_would_backtrack_for_ever_gives_its_verdict(served):
    offer(served, with_schema({"type": "string", "pattern": "^(a+)+$"}))
    assert "(a+)+" in call(served, arguments={"text": "a" * 5000 + "!"})["error"]["message"]
    assert call(served, arguments={"text": "aaa"})["reply"] == "aaa"


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef"])
def test_a_reference_to_a_url_or_a_file_is_refused_and_never_fetched(served, server, tmp_path, keyword):
    server.route("*", {"type": "string"})
    (tmp_path / "text.json").write_text('{"type": "string"}')
    for target in (f"{server.url}/text.json", (tmp_path / "text.json").as_uri()):
        answer = served.api("PUT", "/functions/greet", json=files(with_schema({keyword: target})))
        assert answer.status_code == 422
        assert [problem["code"] for problem in answer.json()["problems"]] == ["bad_ref"]
    assert server.requests == []


def test_a_quoted_argument_stays_one_segment_and_a_dot_segment_is_not_sent(served, server):
    offer(served, fetching(server.url + "/orders/{air.url_quote(air.args['text'])}/items"))
    replies = [call(served, arguments={"text": text})["reply"] for text in ("a/b?c#d", "..", ".")]
    assert replies == ["answer", "no answer", "no answer"]
    assert [request.target for request in server.requests] == ["/orders/a%2Fb%3Fc%23d/items"]


def test_an_unquoted_argument_is_a_warning_and_arrives_encoded(cast, served, server):
    pair = fetching(server.url + "/{air.args['text']}")
    saved = cast.editor.edit("save", pair)
    assert saved["toast"].startswith("Saved") and "air.url_quote" in saved["panels"]["problems"]
    offer(served, pair)
    call(served, arguments={"text": "São Paulo"})
    assert server.requests[0].target == "/S%C3%A3o%20Paulo"


@pytest.mark.parametrize(
    ("send", "harmless"),
    [
        ("air.http_get(URL, headers={'X-Note': text})", "a"),
        ("air.send_email('a@example.com', text, 'Body')", "a"),
        ("air.send_email(text, 'Subject', 'Body')", "a@example.com"),
    ],
)
def test_a_newline_in_a_header_subject_or_recipient_sends_nothing(
    served, server, mail_server, send, harmless
):
    body = f"text = air.args['text']\nair.reply_to_llm(bool(await {send.replace('URL', repr(server.url))}))"
    offer(served, make_pair(body=body, text="string"))
    for line_end in ("\n", "\r", "\r\n"):
        assert call(served, arguments={"text": f"{harmless}{line_end}Bcc: b@example.com"})["reply"] == "false"
    assert server.requests + mail_server.messages == []
    assert call(served, arguments={"text": harmless})["reply"] == "true"


def test_no_name_or_spelling_of_a_private_address_gets_past_the_guard(served, web_server, monkeypatch):
    server, look_up = web_server(allowed=False), socket.getaddrinfo
    server.route("*", "answer")
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: look_up("127.0.0.1", *rest, **more))
    offer(served, fetching(f"http://{{air.args['text']}}:{server.server_port}/"))
    for host in ("orders.test", "2130706433", "0x7f.1", "0177.0.0.1", "[::ffff:127.0.0.1]"):
        result = call(served, arguments={"text": host})
        assert "AIRSCRIPT_ALLOW_PRIVATE" in served.api("GET", f"/runs/{result['run_id']}").text, host
    assert server.requests == []
    monkeypatch.setenv("AIRSCRIPT_ALLOW_PRIVATE", server.address)
    assert call(served, arguments={"text": "orders.test"})["reply"] == "answer"
