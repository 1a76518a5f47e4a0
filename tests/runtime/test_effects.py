import asyncio
import json

import pytest

from functions_app.outbound.http import HttpResponse
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.values import CallInput
from tests.support.calling import call, entries, tool, until, value_of


@pytest.fixture
def server(web_server):
    return web_server()


def test_a_request_and_its_answer_are_traced(server):
    server.route("/S%C3%A3o%20Paulo", "21°C", headers={"X-Kind": "weather"})
    result = call(f"air.reply_to_llm(await air.http_get('{server.url}/São Paulo', params={{'a': 1}}))")
    [entry] = result.trace
    assert result.reply == entry["response_body"] == "21°C"
    assert (entry["url"], entry["status"], entry["error"]) == (
        f"{server.url}/S%C3%A3o%20Paulo?a=1",
        200,
        None,
    )


def test_bodies_and_auth_arrive_as_requests_would_send_them(server):
    server.route("*", status=204)
    assert value_of(f"await air.http_post('{server.url}', data={{'a': 'b c'}}, auth=('u', 'p'))") == ""
    assert value_of(f"await air.http_post('{server.url}', data=b'\\xff')") == ""
    form, raw = server.requests
    assert (form.body, form.headers["authorization"], raw.body) == (b"a=b+c", "Basic dTpw", b"\xff")


def test_a_status_outside_2xx_is_none_or_an_error(server):
    server.route("*", "gone", status=410, headers={"X-Why": "old"})
    assert value_of(f"await air.http_get('{server.url}')") is None
    answer = value_of(f"await air.http_request('DELETE', '{server.url}')")
    assert (answer["ok"], answer["status"], answer["text"]) == (False, 410, "gone")
    assert answer["headers"]["x-why"] == "old"
    assert "410" in answer["error"]


def test_the_guards_refusal_is_none_with_the_cause_in_the_trace(web_server):
    server = web_server(allowed=False)
    result = call(f"air.reply_to_llm([await air.http_get('{server.url}')])")
    assert (result.reply, server.requests) == ("[null]", [])
    assert "AIRSCRIPT_ALLOW_PRIVATE" in result.trace[0]["error"]


def test_a_huge_url_is_not_sent(server):
    answer = value_of(f"await air.http_request('GET', '{server.url}', params={{'q': 'é' * 100_000}})")
    assert ("64 KB" in answer["error"], server.requests) == (True, [])


def test_long_bodies_reach_the_function_whole_and_the_trace_cut(server):
    server.route("*", "x" * 1_000_000)
    result = call(f"for _ in range(20):\n    air.reply_to_llm(len(await air.http_get('{server.url}')))")
    assert result.reply.split() == ["1000000"] * 20
    assert all(entry["cut"] == ["response_body"] for entry in result.trace)
    assert len(json.dumps(result.trace)) < 1_200_000


def test_gather_runs_requests_at_the_same_time():
    all_three = asyncio.Barrier(3)

    async def request(sent):
        await all_three.wait()
        return HttpResponse(200, {}, sent.url[-1])

    expression = "await air.gather(*[air.http_get(f'http://127.0.0.1/{n}') for n in range(3)])"
    assert value_of(expression, effects=Effects(request=request)) == ["0", "1", "2"]


def test_a_holding_message_is_delivered_before_the_request_returns():
    delivered = []

    async def request(sent):
        return HttpResponse(200, {}, delivered[0].text)

    body = (
        "air.send_interim_message_to_user('Wait')\nair.reply_to_llm(await air.http_get('http://127.0.0.1/'))"
    )
    assert call(body, effects=Effects(request=request, deliver=delivered.append)).reply == "Wait"


def test_mail_is_sent_refused_or_rehearsed(mail_server):
    def send(subject, **effects):
        body = f"air.reply_to_llm(await air.send_email('a@example.com', {subject!r}, 'Hi'))"
        result = call(body, effects=Effects(**effects))
        return result.reply, result.trace[0]["sent"], result.trace[0]["error"] is None

    assert send("Zürich") == ("true", True, True)
    assert send("two\nlines") == ("false", False, False)
    assert send("rehearsed", mail=None) == ("true", False, True)
    assert [mail["Subject"] for mail in mail_server.messages] == ["Zürich"]


@pytest.mark.parametrize("ending", ["timeout", "cancelled"])
def test_a_call_that_is_ended_sends_nothing_more_and_is_recorded(ending, set_limits):
    set_limits(call_seconds=1 if ending == "timeout" else 30)
    events, recorded = [], []

    async def slow_mail(mail):
        events.append("started")
        try:
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            events.append("called off")
            raise

    async def record(result):
        await asyncio.sleep(0.01)
        recorded.append(result)

    async def scenario():
        function = tool("for _ in range(2):\n    await air.send_email('a@example.com', 's', 'b')")
        task = asyncio.create_task(run_call(function, CallInput({}), Effects(mail=slow_mail), record=record))
        if ending == "cancelled":
            await until(lambda: events)
            task.cancel()
        await asyncio.wait([task])
        assert task.cancelled() == (ending == "cancelled")
        assert events == ["started", "called off"]

    asyncio.run(scenario())
    assert recorded[0].error.code == ending
    assert entries(recorded[0], "mail")[0]["sent"] is False


def test_a_caller_who_leaves_during_the_record_does_not_stop_it():
    steps = []

    async def record(result):
        steps.append("started")
        await asyncio.sleep(0.1)
        steps.append(result.reply)

    async def scenario():
        function = tool("air.reply_to_llm('done')")
        task = asyncio.create_task(run_call(function, CallInput({}), Effects(), record=record))
        await until(lambda: steps)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(scenario())
    assert steps == ["started", "done"]
