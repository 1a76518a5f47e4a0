"""An agent's tools, and calling them."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Annotated, Literal, cast

from django.http import HttpResponseBase, JsonResponse, StreamingHttpResponse
from ninja import Header, Query, Router
from pydantic import BaseModel, Field, with_config
from typing_extensions import TypedDict

from console.api.bodies import Body
from console.api.conversations import ConversationState
from console.api.keys import AnyKey, KeyedRequest
from console.api.origin import public_origin
from functions_app.actions import calls
from functions_app.actions.actors import Actor
from functions_app.formats.providers.hooks import Hooks
from functions_app.formats.providers.tool_lists import FORMATS, export_tools
from functions_app.formats.providers.voice import VOICE_SHAPES, for_one_call, voice_instructions
from functions_app.integrations.phones import compact_number
from functions_app.json_types import Json, JsonObject
from functions_app.models import Run
from functions_app.runtime.values import Message

router = Router(auth=AnyKey(), tags=["Calls"])
FORMAT_NAMES = tuple(FORMATS)
IdempotencyKey = Annotated[
    str | None,
    Header(alias="Idempotency-Key", description="A retry with the same key gets the first result."),
]
Steps = Annotated[
    Literal["current", "all"] | None,
    Query(description="`all` is for a host that lists its tools only once in a conversation."),
]
OwnNumbers = Annotated[
    str,
    Query(
        pattern=r"^[A-Za-z0-9 +().,:@_-]*$",
        max_length=4000,
        description="For `elevenlabs`: your phone numbers there, with commas between them. Outbound calls "
        "need them.",
    ),
]
EVENT_STREAM = "text/event-stream"
STREAMED = {"responses": {200: {"content": {EVENT_STREAM: {"schema": {"type": "string"}}}}}}


class Tools(BaseModel):
    tools: list[JsonObject] = Field(description="Ready for the provider's SDK.")
    instructions: str = Field(description="The system prompt.")
    step: str | None


# Not a Body, since making thousands of those would stall the event loop.
@with_config(Body.model_config)
class Turn(TypedDict):
    role: str
    content: str


class Call(Body):
    name: str = Field(description="The function that the model chose.")
    arguments: Json = Field(None, description="An object, or its JSON text as the model wrote it.")
    conversation: str | None = Field(None, description="An id of your choosing, created on first use.")
    caller: str | None = Field(None, description="Who the agent is talking to. Fixed once set.")
    history: list[Turn] | None = Field(None, description="The conversation so far: {role, content}.")


class CallFailure(BaseModel):
    code: str
    message: str
    line: int | None
    may_have_acted: bool = Field(
        False, description="Whether a request that can change something, a mail or a text had left by then."
    )


class CallResult(BaseModel):
    ok: bool
    reply: str = Field(description="For the model, also when the call failed.")
    error: CallFailure | None
    loop_back: bool
    messages: list[JsonObject] = Field(description="For the user: {kind, text, html}.")
    events: list[JsonObject]
    conversation: ConversationState
    run_id: str
    recorded: bool = Field(True, description="False while the run waits to be written to the log.")
    duration_ms: int


@router.get("/agents/{agent}/tools", response=Tools)
async def list_tools(
    request: KeyedRequest,
    agent: str,
    format: Literal[FORMAT_NAMES] = "openai",  # type: ignore[valid-type]
    conversation: str | None = None,
    caller: str | None = None,
    steps: Steps = None,
    own_numbers: OwnNumbers = "",
) -> Tools:
    """The agent's functions as a provider's tools, with its instructions.

    For `vapi`, `retell` and `elevenlabs`, each tool is ready to post to that platform once you have put a key
    in place of `YOUR_AIRSCRIPT_API_KEY`, and `steps` is `all` by default.
    """
    is_voice = format in VOICE_SHAPES
    if is_voice and steps is None:
        steps = "all"
    offer = await calls.list_tools(
        request.auth,
        agent=agent,
        conversation=conversation or None,
        caller=caller or None,
        all_steps=steps == "all",
    )
    if not is_voice:
        tools = export_tools(offer.definitions, format)
        return Tools(tools=tools, instructions=offer.instructions, step=offer.step)
    own_numbers = ",".join(filter(None, map(compact_number, own_numbers.split(","))))
    tools = export_tools(offer.definitions, format, _hooks(request, agent, own_numbers))
    instructions = voice_instructions(offer.prompt, offer.time_zone, format, own_numbers=own_numbers)
    if conversation or caller:
        instructions = for_one_call(offer.prompt, offer.instructions)
    return Tools(tools=tools, instructions=instructions, step=offer.step)


def _hooks(request: KeyedRequest, agent: str, own_numbers: str) -> Hooks:
    url = f"{public_origin(request)}/api/v1/agents/{agent}/hooks"
    # The platform will most likely get a key of the kind that is asking.
    if request.auth.key and request.auth.key.service:
        return Hooks(url, service=request.auth.service.slug, own_numbers=own_numbers)
    return Hooks(url, own_numbers=own_numbers)


@router.post("/agents/{agent}/calls", response=CallResult, openapi_extra=STREAMED)
async def call_function(
    request: KeyedRequest,
    agent: str,
    body: Call,
    idempotency_key: IdempotencyKey = None,
    steps: Steps = None,
) -> HttpResponseBase:
    """Runs a function. A failed call is a 200 too, so that the model can read what went wrong.

    With `Accept: text/event-stream`, it streams `message` events and then one `result`.
    """
    call = calls.CallRequest(
        agent=agent,
        name=body.name,
        arguments=body.arguments,
        source=Run.Source.API,
        conversation=body.conversation,
        caller=body.caller,
        history=cast(list[dict[str, str]], body.history or []),
        idempotency_key=idempotency_key or None,
        all_steps=steps == "all",
    )
    if EVENT_STREAM in request.headers.get("Accept", "").lower():
        return await _stream(request.auth, call)
    return JsonResponse(await calls.call_function(request.auth, call))


async def _stream(actor: Actor, call: calls.CallRequest) -> HttpResponseBase:
    """Starts the call, and answers with its messages as they come and then its result."""
    messages: asyncio.Queue[Message | None] = asyncio.Queue()
    running = asyncio.create_task(calls.call_function(actor, call, deliver=messages.put_nowait))
    running.add_done_callback(lambda _: messages.put_nowait(None))
    _cancel_with_request(running)
    # The status waits for the first event, because a refusal comes before any.
    first = await messages.get()
    if first is None:
        # Raises the refusal, if there was one.
        running.result()

    async def events(message: Message | None) -> AsyncIterator[str]:
        while message:
            yield _event("message", message.as_json())
            message = await messages.get()
        yield _event("result", running.result())

    # The header keeps nginx from holding events back.
    return StreamingHttpResponse(events(first), EVENT_STREAM, headers={"X-Accel-Buffering": "no"})


def _cancel_with_request(task: asyncio.Task[JsonObject]) -> None:
    """Cancels `task` when the request is over."""
    # One task runs the view and sends its response, and ends early if the client leaves.
    serving = asyncio.current_task()
    assert serving is not None
    serving.add_done_callback(lambda _: task.cancel())


def _event(name: Literal["message", "result"], data: JsonObject) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
