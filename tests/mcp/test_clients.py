"""The official client, in its current and its legacy mode."""

import asyncio
import json
import threading
from contextlib import asynccontextmanager
from uuid import UUID

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from functions_app.models import Run
from tests.support.api_desk import Desk
from tests.support.cast import make_pair
from tests.support.clients import support_agent
from tests.support.replaying import counts, replay
from tests.support.yaml_entries import builtin

GREET = make_pair("greet", 'air.reply_to_llm("Hello, " + air.args["who"])', who="string")


@pytest.fixture(params=["auto", "legacy"])
def talk(request, cast, served):
    """Runs an async function with a client that is connected to the agent."""

    @asynccontextmanager
    async def connected(headers, query):
        headers = {"Authorization": f"Bearer {cast.call_key}", **(headers or {})}
        async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
            transport = streamable_http_client(f"{served.url}/mcp/support{query}", http_client=http)
            async with Client(transport, mode=request.param) as client:
                assert (client.protocol_version < "2026") == (request.param == "legacy")
                yield client

    async def run(story, headers, query):
        async with connected(headers, query) as client:
            return await story(client)

    return lambda story, headers=None, query="": asyncio.run(run(story, headers, query))


def test_a_client_gets_instructions_lists_and_calls(cast, talk):
    support_agent(cast, GREET)

    async def story(client):
        return (
            client.instructions,
            await client.list_tools(),
            await client.call_tool("greet", {"who": "東京"}),
        )

    instructions, listing, result = talk(story)
    assert "Be brief." in instructions
    assert [(tool.name, tool.input_schema["required"]) for tool in listing.tools] == [("greet", ["who"])]
    assert (listing.ttl_ms, listing.cache_scope) == (0, "private")
    assert (result.is_error, [each.text for each in result.content]) == (False, ["Hello, 東京"])
    run = Run.objects.get()
    assert (run.run_id, run.source) == (UUID(result.structured_content["run_id"]), "mcp")


def test_failures_are_results_that_the_model_can_read(cast, talk):
    support_agent(cast, GREET, make_pair("crash", "air.reply_to_llm(1 / len(air.args))"))

    async def story(client):
        return [await client.call_tool(name) for name in ("greet", "crash", "absent")]

    results = talk(story)
    codes = [result.structured_content["error"]["code"] for result in results]
    assert codes == ["invalid_arguments", "script_error", "not_available"]
    assert all(result.is_error for result in results)
    assert "`who` is required" in results[0].content[0].text


def test_a_save_reaches_a_client_that_is_already_connected(cast, talk):
    support_agent(cast, GREET)

    async def story(client):
        await client.list_tools()
        await asyncio.to_thread(save_function, cast.admin.actor, pair=make_pair("greet"))
        return await client.list_tools(), await client.call_tool("greet")

    listing, result = talk(story)
    assert (listing.tools[0].input_schema["properties"], result.content[0].text) == ({}, "hello")


def test_a_holding_message_arrives_while_the_request_is_pending(cast, talk, web_server):
    heard, server = threading.Event(), web_server()
    server.route("/slow", lambda request: "in time" if heard.wait(20) else "too late")
    body = f"""air.send_interim_message_to_user("One moment.")
answer = await air.http_request("GET", "{server.url}/slow")
await air.send_message_to_user("Done.")
air.reply_to_llm(answer["text"])"""
    support_agent(cast, make_pair("slow", body))
    progress = []

    async def note(count, total, message):
        progress.append((count, message))
        heard.set()

    result = talk(lambda client: client.call_tool("slow", progress_callback=note))
    assert progress == [(1, "One moment."), (2, "Done.")]
    assert [each.text for each in result.content] == [
        "in time",
        "Holding message for the user: One moment.",
        "Message for the user: Done.",
    ]


def test_headers_name_the_conversation_and_its_caller(cast, talk):
    body = 'air.reply_to_llm(air.context["conversation_id"] + " " + air.context["caller"])'
    support_agent(cast, make_pair("who", body))
    headers = {"X-Conversation-Id": "c-17", "X-Caller": "+15550100"}
    assert talk(lambda client: client.call_tool("who"), headers).content[0].text == "c-17 +15550100"

    with pytest.raises(ExceptionGroup) as refusal:
        talk(lambda client: client.call_tool("who"), {**headers, "X-Caller": "+15550199"})
    assert refusal.group_contains(MCPError, match="caller")
    assert Run.objects.count() == 1


def test_a_client_gets_instructions_with_their_includes_expanded(cast, talk):
    save_function(cast.editor.actor, pair=Pair("prompt.Tone", "Be warm."))
    save_agent(cast.editor.actor, slug="support", prompt="{{prompt:Tone}}")

    async def story(client):
        return client.instructions

    assert talk(story).startswith("Be warm.")


@pytest.mark.parametrize(("query", "names"), [("", ["next"]), ("?steps=all", ["next", "bye"])])
def test_a_step_change_puts_the_new_instructions_into_the_result_once(served, talk, query, names):
    steps = [
        {"slug": "greet", "functions_yaml": builtin("next", "proceed")},
        {"slug": "pay", "prompt": "Take the payment.", "functions_yaml": builtin("bye", "end_call")},
    ]
    Desk(served, "support").put(steps=steps)

    async def story(client):
        return await client.list_tools(), await client.call_tool("next"), await client.call_tool("bye")

    listing, moved, ended = talk(story, {"X-Call-Id": "call-1"}, query)
    assert [tool.name for tool in listing.tools] == names
    told = "\n".join(each.text for each in moved.content)
    assert told.count("Take the payment.") == 1
    assert ("List the tools again" in told) == (not query)
    assert ("Take the payment." in moved.structured_content["reply"]) == bool(query)
    assert ended.structured_content["conversation"] == {
        "id": "call-1",
        "step": "pay",
        "variables": {},
        "ended": True,
    }


def test_meta_names_the_conversation_its_caller_and_its_history(cast, talk):
    body = 'air.reply_to_llm([air.context["conversation_id"], air.context["caller"], air.history])'
    support_agent(cast, make_pair("who", body))
    history = [{"role": "user", "content": "Hi"}]

    async def story(client):
        meta = {"conversation": "m-1", "caller": "+15550100", "history": history, "example.com/other": 1}
        with pytest.raises(MCPError, match=r"_meta\.history\.0\.content"):
            await client.call_tool("who", meta={"history": [{"role": "user"}]})
        return await client.call_tool("who", meta=meta), await client.call_tool("who")

    by_meta, by_header = [json.loads(each.content[0].text) for each in talk(story, {"X-Chat-Id": "chat-1"})]
    assert by_meta == ["m-1", "+15550100", history]
    assert by_header[0] == "chat-1"


def test_the_model_is_told_to_transfer_and_hang_up_by_itself(served, talk):
    desk = Desk(served, "support")
    body = 'air.reply_to_llm(f"Open: {air.transfer()}")'
    desk.script(make_pair("greet", body))
    transfer = {"enabled": True, "to": "+14155550123"}
    yaml = builtin("staff", "human_transfer") + builtin("bye", "end_call")
    desk.put(functions=["greet"], functions_yaml=yaml, transfer=transfer)

    async def story(client):
        return [(await client.call_tool(name)).structured_content for name in ("staff", "greet", "bye")]

    declared, scripted, ended = talk(story)
    assert "nobody has hung up" in ended["reply"]
    assert declared["reply"].startswith(
        "No transfer has been made yet. Transfer the call to +14155550123 now"
    )
    assert scripted["reply"] == f"Open: True\n\n{declared['reply']}"
    assert declared["events"] == [{"type": "transfer", "to": "+14155550123"}]
    assert served.api("GET", f"/runs/{declared['run_id']}").json()["result"]["reply"] == declared["reply"]
    assert desk.call("staff")["reply"] == "The caller is being transferred to a person."
    # What was added for the host is no part of the function's behaviour.
    assert counts(replay(served.api, body + "\n# The same.")) == (1, 0, 0)


def test_a_function_that_fails_by_choice_is_an_error_and_upstream_trouble_is_not(cast, talk, web_server):
    web = web_server()
    web.route("/", status=503)
    polite = make_pair("polite", f'await air.http_get("{web.url}")\nair.reply_to_llm("Sorry.")')
    support_agent(cast, polite, make_pair("frank", 'air.fail("It is down.")'))

    async def story(client):
        return [await client.call_tool(name) for name in ("polite", "frank")]

    results = [(result.is_error, result.content[0].text) for result in talk(story)]
    assert results == [(False, "Sorry."), (True, "It is down.")]
    assert dict(Run.objects.values_list("function", "outcome")) == {"polite": "trouble", "frank": "failed"}
