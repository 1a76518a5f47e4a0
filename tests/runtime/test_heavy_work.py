"""Large values leave the event loop or wait their turn, and small ones do neither."""

import json
import threading
from dataclasses import asdict

import pytest

from functions_app.outbound.http import HttpResponse
from functions_app.outbound.locks import read_lock
from functions_app.runtime.effects import Effects
from functions_app.runtime.excerpts import EXCERPT_LENGTH, NOTICE
from functions_app.runtime.heavy_work import SMALL
from functions_app.runtime.outputs import Outputs
from functions_app.runtime.trace import Trace
from functions_app.runtime.values import Conversation, VariableValue
from functions_app.shared_threads import SharedThreads
from tests.support.calling import call, tool
from vault.matching import Clues

SECRET = "qzxjv<wkq&made up/9731"
VARIABLES = {
    "api_key": SECRET,
    "locked_key": VariableValue("another-made-up-one", True, lock=read_lock(["shop.example"], "")),
}
USES = [
    "air.reply_to_llm(text)",
    "air.reply_to_llm([text])",
    "print(text)",
    "air.send_interim_message_to_user(text)",
    "air.save_variable('note', text)",
    "await air.send_email('ann@example.com', 'Hello', text)",
    "await air.search(text)",
    "await air.http_post('https://shop.example/', data=text, auth=('me', air.get_config('locked_key')))",
]


async def echo(request):
    return HttpResponse(200, {}, (request.body or b"").decode())


def call_with(body, arguments=None):
    return call(
        tool(body, text={"type": "string"}),
        arguments,
        effects=Effects(request=echo, mail=None),
        variables=VARIABLES,
        conversation=Conversation("c-17"),
    )


@pytest.fixture
def searchers(monkeypatch):
    """The threads that have searched a large text for secrets."""
    threads = set()
    found_in = Clues.found_in

    def noting(self, data):
        if len(data) > SMALL:
            threads.add(threading.current_thread())
        return found_in(self, data)

    monkeypatch.setattr(Clues, "found_in", noting)
    return threads


@pytest.fixture
def turns(monkeypatch):
    """For each job that went to a shared thread, the rest that it asked for."""
    rests = []
    add = SharedThreads.submit

    def noting(self, tenant, work, **options):
        rests.append(options.get("rest", 0))
        return add(self, tenant, work, **options)

    monkeypatch.setattr(SharedThreads, "submit", noting)
    return rests


def test_a_small_call_needs_no_thread(turns, monkeypatch):
    # A busy machine could use up the moment that validation gets on the loop.
    monkeypatch.setattr("functions_app.runtime.pipeline.MOMENT_SECONDS", 5)
    result = call_with("\n".join(["text = air.args['text']", *USES]), {"text": "Hello", "more": [{"a": 1.5}]})
    assert result.ok and turns == []


@pytest.mark.parametrize("use", [*USES, "raise ValueError(air.args['text'])"])
def test_a_large_text_is_not_redacted_on_the_loop(searchers, use):
    if "air.args" in use:
        assert call_with(use, {"text": "Hello " * 10_000}).error.code == "script_error"
    else:
        assert call_with(f"text = 'Hello ' * 10_000\n{use}").ok
    assert searchers and threading.current_thread() not in searchers


@pytest.mark.parametrize("value", ["'x' * 1_000_000", "[7] * 50_000"])
def test_large_values_for_air_are_spaced_out_even_if_nothing_comes_of_them(turns, value):
    assert call_with(f"air.transfer()\nair.time({value})").error.code == "script_error"
    assert max(turns) > 0.01


def test_large_responses_are_spaced_out(turns):
    async def answer(request):
        return HttpResponse(200, {}, "x" * 1_000_000)

    assert call("await air.http_get('https://shop.example/')", effects=Effects(request=answer)).ok
    assert max(turns) > 0.01


def test_only_the_start_of_huge_refused_arguments_is_kept():
    result = call_with("pass", {SECRET: [SECRET, None], "numbers": [7] * 1_000_000})
    assert result.error.code == "invalid_arguments"
    assert result.arguments.startswith(
        NOTICE + ' {"[redacted api_key]": ["[redacted api_key]", null], "numbers": [7, 7, '
    )
    assert len(result.arguments) < EXCERPT_LENGTH + 100


def test_that_start_never_ends_in_a_part_of_a_secret():
    for before in range(EXCERPT_LENGTH - 30, EXCERPT_LENGTH, 4):
        result = call_with("pass", {"a": "x" * before + SECRET + "x" * 200_000, "text": 7})
        assert result.arguments.startswith(NOTICE)
        assert "qz" not in json.dumps(asdict(result))


def test_arguments_are_kept_whole_if_accepted_or_of_a_usual_size():
    accepted = {"text": "x" * 500_000}
    refused = {"text": ["x" * 50_000]}
    assert call_with("pass", accepted).arguments == accepted
    assert call_with("pass", refused).arguments == refused


def test_a_late_update_does_not_reach_a_finished_timeline():
    trace = Trace(Outputs({"api_key": VariableValue(SECRET, True)}))
    entry = trace.add("request", url=SECRET)
    [finished] = trace.finish(interrupted=True)
    trace.update(entry, error=SECRET)
    assert finished == {"kind": "request", "at_ms": entry["at_ms"], "url": "[redacted api_key]"}
