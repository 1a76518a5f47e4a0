"""A call's large body is read away from the event loop, in its service's turn."""

import threading

import pytest

from console.api import bodies
from functions_app.runtime import helpers, pipeline
from functions_app.shared_threads import SharedThreads
from tests.support.api_agent import CALLS, call, offer, refusal
from tests.support.cast import make_pair

NUMBERS = {"numbers": [7] * 100_000}
HISTORY = [{"role": "user", "content": "Yes"}] * 2000


@pytest.fixture
def threads_of(monkeypatch):
    def watch(module, name):
        """Gives a list that gets the thread of each use of the function."""
        threads = []
        original = getattr(module, name)

        def noting(*arguments, **options):
            threads.append(threading.current_thread())
            return original(*arguments, **options)

        monkeypatch.setattr(module, name, noting)
        return threads

    return watch


def test_only_a_small_call_is_parsed_read_and_redacted_on_the_loop(served, threads_of):
    offer(served, make_pair(body="air.reply_to_llm(air.chat_history_html.count('Yes'))"))
    steps = [threads_of(bodies, "_parse"), threads_of(helpers, "history_html")]
    redacting = threads_of(pipeline, "_result")
    assert call(served, history=HISTORY[:1])["reply"] == "1"
    assert call(served, history=HISTORY)["reply"] == "2000"
    for threads in [*steps, redacting]:
        assert [thread is served.thread for thread in threads] == [True, False]
    assert call(served, "absent", arguments=NUMBERS)["error"]["code"] == "not_available"
    assert redacting[-1] is not served.thread


def test_a_large_body_is_refused_as_a_small_one_is(served):
    offer(served)
    for history, reason in [
        ([{"role": "user", "content": "\0"}], "NUL"),
        ([{"role": "user"}], "content"),
        ([{"role": "user", "content": "Yes", "mood": "calm"}], "mood"),
    ]:
        answer = served.api("POST", CALLS, json={"name": "greet", "history": HISTORY + history})
        status, message = refusal(answer)
        assert status == 422 and reason in message
    assert refusal(served.api("POST", CALLS, key="unknown", content="[" * 100_000))[0] == 401


def test_large_bodies_are_spaced_out_at_both_front_doors(served, monkeypatch):
    offer(served)
    spaced = []

    async def space_out(self, tenant, seconds):
        spaced.append(tenant)

    monkeypatch.setattr(SharedThreads, "space_out", space_out)
    assert call(served)["ok"] and spaced == []
    assert call(served, arguments=NUMBERS)["error"]["code"] == "invalid_arguments"
    params = {"name": "greet", "arguments": NUMBERS}
    answer = served.client.post(
        f"{served.url}/mcp/desk",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
        headers={"Authorization": f"Bearer {served.key}", "Accept": "application/json, text/event-stream"},
    )
    assert answer.json()["result"]["isError"]
    assert spaced == ["acme", "acme"]
