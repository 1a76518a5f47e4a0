"""Retries, bytes, cookies and attachments in saved tests, written by hand or kept from a run."""

import socket
from dataclasses import replace
from textwrap import dedent

import pytest

from functions_app.formats.function.pair import check_pair
from functions_app.limits import KB
from functions_app.runtime.found_credentials import logged_result
from functions_app.runtime.recording import NotRecordable, with_test
from functions_app.runtime.records import Recorded
from functions_app.runtime.saved_tests import run_tests
from functions_app.runtime.script import script_tool
from tests.support.calling import call
from tests.support.cast import make_pair
from tests.support.servers import Reply

PDF = b"%PDF-1.7\r\n" + bytes(range(256))
RELAY = """\
url = air.get_config("url")
file = (await air.http_request("GET", url + "/file", binary=True))["bytes"]
await air.http_post(url, files={"f": ("a.pdf", file)}, data={"api_key": air.get_config("api_key")})
extras = {"cc": "b@example.com", "sender_name": "Desk", "attachments": [("a.pdf", file)]}
await air.send_email("a@example.com", "Invoice", "Attached.", **extras)
air.reply_to_llm(len(file))"""


@pytest.fixture
def server(web_server):
    server = web_server()
    server.route("*", "fine")
    return server


def kept(body, url):
    """Runs a function for real, and gives it with that run as its test."""
    pair = make_pair(body=body)
    result = call(script_tool(pair), variables={"url": url, "api_key": "Zebra-secret"})
    assert result.ok
    return with_test(
        pair, Recorded(result.arguments, result.inputs, logged_result(result), result.trace), pair
    )


def differences(pair, old="", new=""):
    pair = replace(pair, code=pair.code.replace(old, new))
    report = check_pair(pair)
    assert report.problems == []
    return " ".join(each.what for outcome in run_tests(pair, report) for each in outcome.differences)


def by_hand(body, tests):
    return replace(make_pair(body=body), tests=dedent(tests))


def test_a_kept_relay_holds_the_function_to_its_file_and_its_mail(server, mail_server):
    server.route("/file", PDF)
    pair = kept(RELAY, server.url)
    assert "body_base64" in pair.tests and "Zebra" not in pair.tests and not differences(pair)
    assert "has another body" in differences(pair, '("a.pdf", file)}', '("a.pdf", file[1:])}')
    for part in ("b@example.com", "Desk", '[("a.pdf'):
        assert differences(pair, part, part[:-1] + "x") == "The mail lacks something."


def test_a_run_with_a_large_file_says_why_it_cannot_be_kept(server, mail_server):
    server.route("/file", PDF * KB)
    with pytest.raises(NotRecordable, match="over 64 KB"):
        kept(RELAY, server.url)


def test_kept_retries_are_all_required(server):
    past = {"Retry-After": "Sat, 01 Jan 2000 00:00:07 GMT"}
    server.answer_in_turn("/", Reply(status=429, headers=past), Reply("fine"))
    pair = kept(
        'air.reply_to_llm(await air.http_post(air.get_config("url"), json={}, retries=2))', server.url
    )
    assert "reply: fine" in pair.tests and not differences(pair)
    assert "No request went" in differences(pair, "retries=2", "retries=0")


def test_a_kept_post_that_never_left_is_retried_in_its_test_too(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("AIRSCRIPT_ALLOW_PRIVATE", address)
        pair = kept('await air.http_post(air.get_config("url"), retries=1)', f"http://{address}")
    [outcome] = run_tests(pair, check_pair(pair))
    assert (len(outcome.result.trace), outcome.result.acted) == (2, False)


def test_a_kept_login_has_each_cookie_with_a_made_up_value(server):
    cookies = ["sid=Zebra-session; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "csrf=Zebra-csrf"]
    server.route("/", status=302, headers={"Location": "/home", "Set-Cookie": cookies})
    body = """\
login = await air.http_request("POST", air.get_config("url"), follow_redirects=False)
air.reply_to_llm(login["set_cookies"])"""
    pair = kept(body, server.url)
    [outcome] = run_tests(pair, check_pair(pair))
    assert outcome.result.reply == outcome.test.expect.reply and "Zebra" not in pair.tests
    assert outcome.result.reply.endswith('07:28:00 GMT", "csrf=made-up-cookie-2"]')


def test_a_test_gives_tries_bytes_and_repeated_headers():
    body = """\
answer = await air.http_request("POST", "https://a.test/", retries=2)
air.reply_to_llm([answer["text"], answer["headers"]["link"], air.time().second])"""
    tests = """\
    - name: third time lucky
      now: 2030-01-01T00:00:00Z
      http:
        - {method: POST, url: "*", status: 429, headers: {Retry-After: 20}}
        - {method: POST, url: "*", error: No connection, arrived: false}
        - method: POST
          url: "*"
          headers: {Content-Type: a/b; charset=latin1, Link: [a, b]}
          body_base64: 6Q==
      expect: {reply: '["é", "a, b", 21]'}"""
    assert not differences(by_hand(body, tests))


def test_a_body_that_is_written_as_text_stays_that_text():
    body = """\
air.reply_to_llm(await air.http_post("https://a.test/", data=b"\\xff words", encoding="cp932"))
answer = await air.http_request("POST", "https://a.test/", data="words", binary=True)
air.reply_to_llm(answer["bytes"].hex())"""
    tests = """\
    - name: text
      http:
        - method: POST
          url: "*"
          request_contains: words
          headers: {Content-Type: a/b; charset=latin1}
          body: é
      expect: {reply: "é\\nc3a9"}"""
    assert not differences(by_hand(body, tests))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ("body_base64: é", "must be base64"),
        ("body: a, body_base64: YQ==", "not both"),
        ("arrived: false", "Add an error"),
        ("headers: {a: [[b]]}", "A value in headers"),
    ],
)
def test_a_faulty_answer_is_a_problem(fields, words):
    [problem] = check_pair(by_hand("pass", f'- {{name: a, http: [{{url: "*", {fields}}}]}}')).problems[-1:]
    assert words in problem.message
