"""An agent's calls, for the API, MCP and the playground alike. `call_function` lists the steps of one."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from django.db import transaction

from functions_app.actions import retries
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_toolbox
from functions_app.actions.conversations import apply_changes, count_text, open_conversation
from functions_app.actions.inputs import UNSTORABLE
from functions_app.actions.live_effects import live_effects
from functions_app.actions.runs import new_run, record_runs
from functions_app.database import Batches, in_database
from functions_app.formats.function.definition import Definition
from functions_app.json_types import Json, JsonObject
from functions_app.models import Revision, Run, YamlRevision
from functions_app.queries.toolbox import Toolbox, kept_toolbox
from functions_app.runtime.effects import ignore_message
from functions_app.runtime.pipeline import failed_call, run_call
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput, CallResult, Conversation, Message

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


@dataclass(frozen=True)
class Offer:
    """The tools and instructions that a model gets at one point of a conversation."""

    definitions: list[Definition]
    instructions: str
    step: str | None
    # Whether the offer can change in the course of a conversation.
    stepped: bool


@dataclass(frozen=True)
class _ResolvedCall:
    """A request, with all that was looked up for it."""

    actor: Actor
    request: CallRequest
    toolbox: Toolbox
    input: CallInput
    # Both are None when no function of that name is on offer.
    tool: Tool | None = None
    revision: Revision | YamlRevision | None = None


async def list_tools(
    actor: Actor, *, agent: str, conversation: str | None = None, caller: str | None = None
) -> Offer:
    """Gives what the agent offers now. A conversation that is named for the first time is created."""
    actor.require_calling()
    toolbox, opened = await in_database(_open_in_database, actor, agent, conversation, caller)
    return Offer(
        definitions=[offered.definition for offered in toolbox.on_offer(opened).values()],
        instructions=toolbox.instructions(opened),
        step=opened.step,
        stepped=bool(toolbox.steps),
    )


async def call_function(
    actor: Actor, request: CallRequest, *, deliver: Callable[[Message], None] = ignore_message
) -> JsonObject:
    """Runs one of an agent's functions, records the run, and gives the result as JSON.

    A function that fails has a result too. An ActionError is raised only before anything has run.
    """
    actor.require_calling()
    while True:
        call = await _resolve(actor, request)
        earlier = await _claim_idempotency_key(call)
        if earlier is None:
            result = await _run_and_record(call, deliver)
            return result.as_json()
        if earlier.result is not None:
            return earlier.result
        # This is a retry, and the first call is still under way.
        await asyncio.sleep(RETRY_POLL_SECONDS)


async def _resolve(actor: Actor, request: CallRequest) -> _ResolvedCall:
    toolbox, conversation = await _open(actor, request)
    call_input = toolbox.call_input(request.arguments, conversation, request.history)
    offered = toolbox.on_offer(conversation).get(request.name)
    if offered is None:
        return _ResolvedCall(actor, request, toolbox, call_input)
    tool = await offered.tool()
    return _ResolvedCall(actor, request, toolbox, call_input, tool, offered.revision)


async def _open(actor: Actor, request: CallRequest) -> tuple[Toolbox, Conversation]:
    """Finds the agent's toolbox and the call's conversation, without a query where none is needed."""
    # A key's service was read for this very request. A user's may be as old as their chat's turn,
    # and a retry's as old as its wait.
    service_is_fresh = actor.user is None and not request.idempotency_key
    if service_is_fresh and not request.conversation:
        toolbox = kept_toolbox(actor.service, request.agent)
        if toolbox is not None:
            return toolbox, open_conversation(toolbox, None, request.caller)
    return await in_database(_open_in_database, actor, request.agent, request.conversation, request.caller)


def _open_in_database(
    actor: Actor, agent: str, conversation: str | None, caller: str | None
) -> tuple[Toolbox, Conversation]:
    toolbox = get_toolbox(actor, agent)
    return toolbox, open_conversation(toolbox, conversation, caller)


async def _claim_idempotency_key(call: _ResolvedCall) -> retries.Earlier | None:
    """Gives the earlier call with the same key, or None if this call is to run."""
    request = call.request
    if not request.idempotency_key:
        return None
    body = [request.name, request.arguments, request.conversation, request.caller, request.history]
    return await in_database(retries.claim, call.toolbox.agent, request.idempotency_key, body)


async def _run_and_record(call: _ResolvedCall, deliver: Callable[[Message], None]) -> CallResult:
    if call.tool is None:
        refusal = failed_call(call.input, "not_available", _why_unavailable(call))
        return await _record(call, refusal)
    agent = call.toolbox.agent
    effects = replace(
        live_effects(agent.service),
        deliver=deliver,
        count_text=lambda change: in_database(count_text, agent, call.input.conversation.id, change),
    )
    return await run_call(call.tool, call.input, effects, record=partial(_record, call))


def _why_unavailable(call: _ResolvedCall) -> str:
    conversation = call.input.conversation
    if conversation.ended:
        return "This conversation has ended, so no function can be called."
    missing = f"There is no function named {call.request.name[:LONGEST_NAME]!r} on offer now."
    names = list(call.toolbox.on_offer(conversation))
    if not names:
        return f"{missing} No function is available."
    return f"{missing} Call one of these instead: {', '.join(names)}."


async def _record(call: _ResolvedCall, result: CallResult) -> CallResult:
    """Commits the run and what the call changed, and gives the result as it was stored."""
    if call.request.idempotency_key or result.changes_conversation:
        return await in_database(_record_with_changes, call, result)
    await _unchanging_runs.add(_run_of(call, result))
    return result


def _record_with_changes(call: _ResolvedCall, result: CallResult) -> CallResult:
    with transaction.atomic():
        result = apply_changes(call.toolbox, result)
        run = _run_of(call, result)
        if call.request.idempotency_key:
            retries.settle(call.toolbox.agent, call.request.idempotency_key, run.result)
        record_runs([run])
    return result


# Calls that change nothing but the run log share their transactions.
_unchanging_runs = Batches[Run](record_runs, most=50)


def _run_of(call: _ResolvedCall, result: CallResult) -> Run:
    # The name is the model's own text, which need not be any function's.
    name = UNSTORABLE.sub("\ufffd", call.request.name[:LONGEST_NAME])
    return new_run(
        call.actor,
        result,
        source=call.request.source,
        agent=call.toolbox.agent.slug,
        function=name,
        revision=call.revision,
    )
