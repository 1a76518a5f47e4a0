"""`retries=`: what is tried again, after how long, and what the call then reports."""

import json
import socket
from datetime import UTC, datetime

import pytest

from functions_app.runtime.effects import Effects
from tests.support.calling import call, entries
from tests.support.servers import Reply

FINE = Reply("fine")
KEYED = ', headers={"idempotency-key": "k1"}'


@pytest.fixture
def ask(web_server):
    """Sends a request to a server that gives these replies. The waits go into `waits`, and take no time."""

    async def sleep(seconds):
        ask.waits.append(seconds)

    def ask(*replies, method="GET", keywords="", retries=3, url=None, then=""):
        ask.server.answer_in_turn("/", *replies)
        request = f'air.http_request("{method}", "{url or ask.server.url}", retries={retries}{keywords})'
        effects = Effects(sleep=sleep, now=lambda: datetime(2030, 1, 1, tzinfo=UTC))
        return call(f'air.reply_to_llm([(await {request})["status"]])\n{then}', effects=effects)

    ask.server, ask.waits = web_server(), []
    return ask


def status(result):
    return json.loads(result.reply)[0]


def test_each_try_is_the_same_request_and_has_an_entry(ask):
    replies = Reply(status=429, headers={"Retry-After": "2"}), Reply(status=503), FINE
    result = ask(*replies, method="POST", keywords=', json={"a": 1}')
    tries = [(entry["status"], entry.get("retry"), entry.get("waited_seconds")) for entry in result.trace]
    assert tries == [(429, None, None), (503, 1, 2), (200, 2, 1)]
    assert (status(result), ask.waits) == (200, [2, 1])
    assert [request.json() for request in ask.server.requests] == [{"a": 1}] * 3


def test_the_short_forms_retry_and_really_wait(web_server):
    server = web_server()
    busy = Reply(status=429, headers={"Retry-After": "0.01"})
    server.answer_in_turn("/", busy, FINE, busy, FINE, busy)
    calls = "await air.http_get(url, retries=1), await air.http_post(url, retries=1), await air.http_get(url)"
    assert call(f"url = {server.url!r}\nair.reply_to_llm([{calls}])").reply == '["fine", "fine", null]'
    assert len(server.requests) == 5


def test_waits_double_and_the_last_answer_is_given(ask):
    assert (status(ask(Reply(status=500), retries=6)), ask.waits) == (500, [0.5, 1, 2, 4, 8, 8])


@pytest.mark.parametrize(
    ("method", "keywords", "answer", "tries"),
    [
        *[(method, "", 502, 2) for method in ("GET", "put", "DELETE")],
        *[(method, "", 502, 1) for method in ("POST", "PATCH")],
        *[("POST", "", answer, 2) for answer in (429, 503)],
        ("POST", KEYED, 500, 2),
        ("POST", ', headers={"Idempotency-Key": ""}', 500, 1),
        *[("GET", "", answer, 1) for answer in (400, 401, 404)],
    ],
)
def test_only_what_is_safe_and_may_help_is_repeated(ask, method, keywords, answer, tries):
    result = ask(Reply(status=answer), FINE, method=method, keywords=keywords)
    assert len(ask.server.requests) == tries
    explained = any("may have acted" in entry["text"] for entry in entries(result, "warning"))
    assert explained == (tries == 1 and answer >= 500)


@pytest.mark.parametrize(("redirect", "posts"), [(303, 1), (307, 4)])
def test_a_busy_page_after_a_redirect_does_not_repeat_what_led_to_it(ask, redirect, posts):
    ask.server.route("/done", status=503)
    ask(Reply(status=redirect, headers={"Location": "/done"}), method="POST")
    assert [request.path for request in ask.server.requests].count("/") == posts


@pytest.mark.parametrize(
    ("method", "keywords", "tries"), [("POST", "", 1), ("POST", KEYED, 2), ("GET", "", 2)]
)
def test_a_request_that_timed_out_is_repeated_only_if_that_is_safe(ask, method, keywords, tries):
    result = ask(Reply(delay=3600), method=method, keywords=f"{keywords}, timeout=0.5", retries=1)
    assert (status(result), len(entries(result, "request"))) == (None, tries)


def test_a_post_that_never_left_is_repeated_and_has_not_acted(ask, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("AIRSCRIPT_ALLOW_PRIVATE", address)
        result = ask(method="POST", url=f"http://{address}", then="1 / 0")
    assert len(result.trace) == 4 and result.error.may_have_acted is False


def test_a_retried_post_may_have_acted(ask):
    assert ask(Reply(status=429), FINE, method="POST", then="1 / 0").error.may_have_acted


def test_what_the_guard_refuses_is_not_repeated(ask, web_server):
    assert len(ask(url=web_server(allowed=False).url).trace) == 1


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"Retry-After": "0"}, 0),
        *[({"Retry-After": text}, 0.5) for text in ("soon", "-1", "nan", "Mon, 99 Jan 2030 00:00:07 GMT")],
        ({"Retry-After": "Tue, 01 Jan 2030 00:00:07 GMT"}, 7),
        ({"Retry-After": "Tue Jan  1 00:00:07 2030"}, 7),
        ({"Retry-After": "Sat, 01 Jan 2000 00:00:07 GMT"}, 0),
        ({"Retry-After": "Sat, 01 Jan 2000 00:00:07 GMT", "Date": "Sat, 01 Jan 2000 00:00:04 GMT"}, 3),
    ],
)
def test_retry_after_is_seconds_or_a_date(ask, headers, wait):
    ask(Reply(status=429, headers={"Date": [], **headers}), FINE)
    assert ask.waits == [wait]


@pytest.mark.parametrize(("seconds", "waits"), [("60", []), ("9" * 400, []), ("20", [20])])
def test_a_wait_that_the_call_has_no_time_for_gives_the_answer_at_once(ask, seconds, waits):
    result = ask(Reply(status=429, headers={"Retry-After": seconds}))
    assert (status(result), ask.waits) == (429, waits)
    assert "too little time left" in result.trace[-1]["text"]


def test_each_try_counts_towards_the_limit_on_requests(ask, set_limits):
    set_limits(requests=2)
    assert (ask(Reply(status=503)).error.code, len(ask.server.requests)) == ("limit_exceeded", 2)


@pytest.mark.parametrize("retries", ["-1", "11", "'2'", "1.5"])
def test_a_bad_number_of_retries_is_an_error(ask, retries):
    assert "retries" in ask(FINE, retries=retries).error.message and ask.server.requests == []
