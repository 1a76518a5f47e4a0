"""An agent's calls, for the API, MCP and the playground alike. `call_function` lists the steps of one."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from functions_app.actions import ledger, retries
from functions_app.actions.actors import Actor
from functions_app.actions.agents import NO_SUCH_AGENT
from functions_app.actions.batches import PATIENCE_SECONDS, within
from functions_app.actions.errors import NotFound, Unavailable
from functions_app.actions.inputs import UNSTORABLE
from functions_app.actions.ledger_entries import Opening
from functions_app.actions.live_calls import LiveCall, refuse_live, run_live
from functions_app.database import in_database
from functions_app.formats.function.definition import Definition
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits
from functions_app.models import Run, Service
from functions_app.queries.toolbox import Toolbox, kept_toolbox, load_toolbox
from functions_app.runtime.effects import ignore_message
from functions_app.runtime.values import CallResult, Conversation, Message

RETRY_POLL_SECONDS = 0.1
LONGEST_NAME = 200


@dataclass(frozen=True)
class CallRequest:
    """What a client asks for. None of it has been checked yet."""

    agent: str
    name: str
    arguments: Json
    source: Run.Source
    conversation: str | None = None
    caller: str | None = None
    history: Sequence[Mapping[str, str]] = ()
    idempotency_key: str | None = None
    # Whether the client may send one idempotency key with all its calls, which then differ by their bodies.
    key_is_reusable: bool = False


@dataclass(frozen=True)
class Offer:
    """The tools and instructions that a model gets at one point of a conversation."""

    definitions: list[Definition]
    instructions: str
    step: str | None
    # Whether the offer can change in the course of a conversation.
    stepped: bool


async def list_tools(
    actor: Actor, *, agent: str, conversation: str | None = None, caller: str | None = None
) -> Offer:
    """Gives what the agent offers now. A conversation that is named for the first time is created."""
    actor.require_calling()
    toolbox = await find_agent(actor, agent)
    opened = await ledger.open_call(Opening(toolbox, conversation, caller))
    return Offer(
        definitions=[offered.definition for offered in toolbox.on_offer(opened.conversation).values()],
        instructions=toolbox.instructions(opened.conversation),
        step=opened.conversation.step,
        stepped=bool(toolbox.steps),
    )


async def call_function(
    actor: Actor, request: CallRequest, *, deliver: Callable[[Message], None] = ignore_message
) -> JsonObject:
    """Runs one of an agent's functions, records the run, and gives the result as JSON.

    A function that fails has a result too. An ActionError is raised only before anything has run.
    """
    key = _idempotency_key(actor, request)
    try:
        return await _call_once(actor, request, key, deliver)
    except Unavailable:
        unrecorded = key and ledger.unrecorded_result(actor, key)
        if not unrecorded:
            raise
        return unrecorded.as_json()


async def find_agent(actor: Actor, agent: str, *, waited: bool = False) -> Toolbox:
    """Gives the agent's toolbox as it is now, without a query where none is needed."""
    service = actor.service
    # A key's service was read for this very request. A user's may be as old as their chat's turn.
    if actor.user is not None or waited:
        service = await within(PATIENCE_SECONDS, in_database(_read_again, service))
    toolbox = kept_toolbox(service, agent)
    if toolbox is None:
        toolbox = await within(_loading_seconds(), load_toolbox(service, agent))
    if toolbox is None or not actor.may_use_agent(toolbox.agent.pk):
        raise NotFound(NO_SUCH_AGENT)
    return toolbox


def _read_again(service: Service) -> Service:
    found = Service.objects.filter(pk=service.pk).first()
    if found is None:
        raise NotFound(NO_SUCH_AGENT)
    return found


def _loading_seconds() -> float:
    # Reading thousands of functions is slow even when the database works.
    return max(limits().call_seconds, PATIENCE_SECONDS)


def _idempotency_key(actor: Actor, request: CallRequest) -> retries.Key | None:
    if not request.idempotency_key:
        return None
    body = [request.name, request.arguments, request.conversation, request.caller, request.history]
    return retries.Key.of(
        actor, request.agent, request.idempotency_key, body, reusable=request.key_is_reusable
    )


async def _call_once(
    actor: Actor, request: CallRequest, key: retries.Key | None, deliver: Callable[[Message], None]
) -> JsonObject:
    """Runs the call, unless an earlier one has its key. It then gives that one's result."""
    actor.require_calling()
    await ledger.require_working()
    toolbox = await find_agent(actor, request.agent)
    while True:
        claim = None
        if key is not None:
            claim = retries.Claim(key, actor, toolbox.agent.pk)
        opened = await ledger.open_call(Opening(toolbox, request.conversation, request.caller, claim))
        if key is None or opened.earlier is None:
            call = await _resolve(actor, request, toolbox, opened.conversation, claim)
            result = await _run_and_record(call, deliver)
            return result.as_json()
        opened.earlier.require_retried_by(key)
        if opened.earlier.result is not None:
            return opened.earlier.result
        # The first call is still under way.
        await asyncio.sleep(RETRY_POLL_SECONDS)
        toolbox = await find_agent(actor, request.agent, waited=True)


async def _resolve(
    actor: Actor,
    request: CallRequest,
    toolbox: Toolbox,
    conversation: Conversation,
    claim: retries.Claim | None,
) -> LiveCall:
    # The name is the model's own text, which need not be any function's.
    name = UNSTORABLE.sub("\ufffd", request.name[:LONGEST_NAME])
    call_input = toolbox.call_input(request.arguments, conversation, request.history)
    call = LiveCall(actor, request.source, name, toolbox, call_input, claim=claim)
    offered = toolbox.offered(conversation, request.name)
    if offered is None:
        return call
    try:
        tool = offered.tool or await within(_loading_seconds(), offered.compiled())
    except BaseException:
        ledger.release(claim)
        raise
    return replace(call, tool=tool, revision=offered.revision, library_ids=offered.library_ids)


async def _run_and_record(call: LiveCall, deliver: Callable[[Message], None]) -> CallResult:
    if call.tool is None:
        return await refuse_live(call, "not_available", _why_unavailable(call))
    return await run_live(call, deliver)


def _why_unavailable(call: LiveCall) -> str:
    conversation = call.input.conversation
    if conversation.ended:
        return "This conversation has ended, so no function can be called."
    missing = f"There is no function named {call.name!r} on offer now."
    names = list(call.toolbox.on_offer(conversation))
    if not names:
        return f"{missing} No function is available."
    return f"{missing} Call one of these instead: {', '.join(names)}."
