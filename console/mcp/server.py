"""The protocol's methods. One server answers for every agent; the request says which."""

import asyncio
from importlib.metadata import version
from typing import Any, cast

from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from starlette.requests import Request

from console.mcp.visitors import Visitor
from functions_app.actions.actors import Actor
from functions_app.actions.calls import CallRequest, Offer, call_function, list_tools
from functions_app.actions.errors import ActionError, Unavailable
from functions_app.actions.hand_overs import no_hand_over
from functions_app.formats.providers.tool_lists import export_tools
from functions_app.json_types import JsonObject
from functions_app.models import Run
from functions_app.runtime.values import Message

Context = ServerRequestContext[Any, Any]

_MESSAGE_LABELS = {"interim": "Holding message for the user", "message": "Message for the user"}
# The event loop holds its tasks weakly, and a cancelled call still has its run to record.
_calls: set[asyncio.Task[JsonObject]] = set()


def _visitor(ctx: Context) -> Visitor:
    return cast(Visitor, cast(Request, ctx.request).user)


async def _offer(ctx: Context) -> Offer:
    who = _visitor(ctx)
    talk = who.talk.with_meta(ctx.meta)
    return await list_tools(
        who.actor,
        agent=who.agent,
        conversation=talk.conversation,
        caller=talk.caller,
        all_steps=who.all_steps,
    )


async def _list_tools(ctx: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    offer = await _offer(ctx)
    tools = export_tools(offer.definitions, "mcp")
    # Never to be cached: a step or a save may change the list before the next call.
    return types.ListToolsResult(
        tools=[types.Tool.model_validate(tool) for tool in tools], ttl_ms=0, cache_scope="private"
    )


async def _call_tool(ctx: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    who = _visitor(ctx)
    talk = who.talk.with_meta(ctx.meta)
    request = CallRequest(
        agent=who.agent,
        name=params.name,
        arguments=params.arguments or {},
        source=Run.Source.MCP,
        conversation=talk.conversation,
        caller=talk.caller,
        history=talk.history,
        idempotency_key=who.idempotency_key,
        key_is_reusable=True,
        all_steps=who.all_steps,
        hand_over=no_hand_over,
    )
    result = await _call_with_progress(ctx, who.actor, request)
    return types.CallToolResult(
        content=result_content(result, all_steps=who.all_steps),
        structured_content=result,
        is_error=not result["ok"],
    )


async def _call_with_progress(ctx: Context, actor: Actor, request: CallRequest) -> JsonObject:
    """Makes the call, and sends each of its messages on as a progress notification."""
    messages: asyncio.Queue[Message | None] = asyncio.Queue()
    # A task of its own is cancelled once. The SDK's scope would cancel each step of its clean-up too.
    call = asyncio.create_task(call_function(actor, request, deliver=messages.put_nowait))
    _calls.add(call)
    call.add_done_callback(_calls.discard)
    call.add_done_callback(lambda _: messages.put_nowait(None))
    try:
        sent = 0
        while message := await messages.get():
            sent += 1
            await ctx.session.report_progress(sent, message=message.text)
        return call.result()
    finally:
        call.cancel()


def result_content(result: JsonObject, *, all_steps: bool = False) -> list[types.ContentBlock]:
    """Gives a result as texts, the reply first. Many clients show their model nothing but these."""
    texts = [result["reply"]]
    texts += [f"{_MESSAGE_LABELS[message['kind']]}: {message['text']}" for message in result["messages"]]
    # With all steps listed, the reply has the new instructions already.
    if not all_steps:
        texts += [_new_step(event) for event in result["events"] if event["type"] == "step"]
    return [types.TextContent(text=text) for text in texts]


def _new_step(event: JsonObject) -> str:
    return (
        f"The conversation is now at the step {event['step']}. List the tools again, "
        f"and follow these instructions from here on:\n\n{event['instructions']}"
    )


async def _explain_refusals(ctx: Context, call_next: CallNext) -> HandlerResult:
    try:
        return await call_next(ctx)
    except Unavailable as error:
        _visitor(ctx).met_outage = True
        raise MCPError(types.INTERNAL_ERROR, str(error)) from None
    except ActionError as error:
        raise MCPError(types.INVALID_PARAMS, str(error)) from None


async def _offer_instructions(ctx: Context, call_next: CallNext) -> HandlerResult:
    """Adds the agent's instructions to the server's greeting."""
    result = await call_next(ctx)
    is_greeting = ctx.method in ("initialize", "server/discover")
    if not is_greeting or not isinstance(result, dict):
        return result
    offer = await _offer(ctx)
    if not offer.instructions:
        return result
    return {**result, "instructions": offer.instructions}


server: Server[Any] = Server(
    "airscript-console",
    title="AirScript Console",
    version=version("airscript-console"),
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
    # No argument travels in a header. Without this, the SDK would list the tools before each call to see.
    get_tool_input_schema=lambda _name: None,
)
server.middleware += [_explain_refusals, _offer_instructions]
