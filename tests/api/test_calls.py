import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection

import httpx2
import pytest

from functions_app.actions import passages
from functions_app.models import Run
from tests.support.api_agent import CALLS, STREAM, call, events, eventually, offer, refusal, stream
from tests.support.cast import make_pair


def test_a_model_gets_the_tools_in_its_format_and_calls_one(served):
    offer(
        served, make_pair(body='air.reply_to_llm(air.args["who"] + air.history[0]["content"])', who="string")
    )
    served.api("PUT", "/agents/desk", json={"prompt": "Be brief."})
    offered = served.api("GET", "/agents/desk/tools").json()
    assert ([tool["name"] for tool in offered["tools"]], offered["step"]) == (["greet"], None)
    assert "Be brief." in offered["instructions"]
    assert "input_schema" in served.api("GET", "/agents/desk/tools?format=anthropic").json()["tools"][0]
    status, message = refusal(served.api("GET", "/agents/desk/tools?format=morse"))
    assert status == 422 and "openai-chat" in message
    for arguments in ({"who": "Zoë"}, '{"who": "Zoë"}'):
        assert (
            call(served, arguments=arguments, history=[{"role": "user", "content": "!"}])["reply"] == "Zoë!"
        )
    assert call(served, "absent")["error"]["code"] == "not_available"


def test_bad_arguments_never_reach_the_code(served, web_server):
    server = web_server()
    offer(served, make_pair(body=f'await air.http_get("{server.url}")', count="integer"))
    wrong = [
        "{}",
        '{"count": "3"}',
        '"{count"',
        "[1]",
        "7",
        "null",
        '{"count": 1e999}',
        r'{"count": "\ud800"}',
    ]
    for arguments in [*wrong, r'{"count": "\u0000"}', '"' + "[" * 5000 + '"']:
        body = f'{{"name": "greet", "arguments": {arguments}}}'
        result = served.api("POST", CALLS, content=body).json()
        assert result["error"]["code"] == "invalid_arguments", arguments
        assert served.api("GET", f"/runs/{result['run_id']}").json()["ok"] is False
    assert "`count` must be of type" in call(served, arguments={"count": "3"})["reply"]
    assert server.requests == []
    assert call(served, arguments={"count": 3})["ok"] and len(server.requests) == 1


def test_a_holding_message_arrives_before_the_slow_request_returns(served, slow):
    offer(served, make_pair(body=f'air.send_interim_message_to_user("Hold\\non")\n{slow.fetch}'))
    with stream(served) as response:
        assert response.headers["content-type"] == "text/event-stream"
        arriving = events(response)
        name, message = next(arriving)
        assert (name, message["kind"], message["text"].split()) == ("message", "interim", ["Hold", "on"])
        slow.release.set()
        assert [(name, data["reply"]) for name, data in arriving] == [("result", "done")]


def test_a_refused_stream_is_an_ordinary_error(served):
    assert refusal(served.api("POST", CALLS, json={"name": "greet"}, headers=STREAM))[0] == 404


def test_retries_at_the_same_moment_run_once(served, slow):
    offer(served, make_pair(body=slow.fetch))
    key = {"Idempotency-Key": "once"}
    with ThreadPoolExecutor(6) as pool:
        retries = [pool.submit(call, served, headers=key) for _ in range(6)]
        eventually(lambda: slow.requests)
        assert refusal(served.api("POST", CALLS, json={"name": "other"}, headers=key))[0] == 409
        slow.release.set()
    assert [retry.result() for retry in retries] == [call(served, headers=key)] * 6
    assert (len(slow.requests), Run.objects.count()) == (1, 1)


@pytest.mark.parametrize("streamed", [True, False])
def test_a_client_that_leaves_stops_the_call_and_its_run_is_kept(served, slow, streamed):
    body = f'air.send_interim_message_to_user()\n{slow.fetch}\nawait air.http_get("{slow.url}/after")'
    offer(served, make_pair(body=body), make_pair("other"))
    port, headers = httpx2.URL(served.url).port, {"Authorization": f"Bearer {served.key}"}
    client = HTTPConnection("127.0.0.1", port)
    client.request("POST", f"/api/v1{CALLS}", '{"name": "greet"}', headers | (STREAM if streamed else {}))
    eventually(lambda: slow.requests)
    client.close()
    [run] = eventually(lambda: served.api("GET", "/runs").json()["items"])
    assert run["error_code"] == "cancelled"
    slow.release.set()
    assert call(served, "other")["ok"]
    assert [request.path for request in slow.requests] == ["/slow"]


def test_calls_and_pages_answer_while_one_function_hangs_and_another_spins(served, slow, set_limits):
    set_limits(compute_seconds=25)
    spin = "air.send_interim_message_to_user()\nwhile True:\n    pass"
    hang = f"air.send_interim_message_to_user()\n{slow.fetch}"
    offer(served, make_pair(), make_pair("hang", hang), make_pair("spin", spin))
    with stream(served, "hang"), stream(served, "spin"):
        assert call(served)["reply"] == "hello"
        assert served.client.get(f"{served.url}/accounts/login/").status_code == 200
        assert [run["function"] for run in served.api("GET", "/runs").json()["items"]] == ["greet"]
    eventually(lambda: Run.objects.count() == 3)


def test_waiting_calls_take_no_thread_each(served, slow):
    offer(served, make_pair(body=f"air.send_interim_message_to_user()\n{slow.fetch}"))
    with ExitStack() as waiting:
        responses = [waiting.enter_context(stream(served)) for _ in range(30)]
        pools = [thread for thread in threading.enumerate() if "ThreadPoolExecutor" in thread.name]
        assert len(pools) < 15
        slow.release.set()
        assert {list(events(response))[-1][1]["reply"] for response in responses} == {"done"}


def test_stuck_management_requests_hold_up_no_call(served, monkeypatch):
    offer(served)
    stuck, release = [], threading.Event()
    monkeypatch.setattr(
        passages, "split_passages", lambda text: (stuck.append(text), release.wait(25), [])[2]
    )
    with ThreadPoolExecutor(12) as pool:
        document = {"title": "Refunds", "text": "Within 30 days."}
        adding = [pool.submit(served.api, "POST", "/knowledge", json=document) for _ in range(12)]
        eventually(lambda: len(stuck) >= 7)
        assert call(served)["ok"] and not any(each.done() for each in adding)
        release.set()
    assert {each.result().status_code for each in adding} == {201}


def test_a_seeded_conversation_reaches_the_function_and_keeps_its_caller(served):
    offer(served, make_pair(body='air.reply_to_llm(air.context["variables"]["id"] + air.context["caller"])'))
    path = "/agents/desk/conversations/web/c-17"
    assert refusal(served.api("GET", path))[0] == 404
    served.api("PUT", path, json={"caller": "+1555", "variables": {"id": "K7"}})
    state = {"id": "web/c-17", "step": None, "variables": {"id": "K7"}, "ended": False}
    assert served.api("PUT", path, json={}).json() == served.api("GET", path).json() == state
    assert call(served, conversation="web/c-17")["reply"] == "K7+1555"
    assert refusal(served.api("PUT", path, json={"caller": "+1666"}))[0] == 409
