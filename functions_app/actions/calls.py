"""Resolving, running and recording an agent's calls, for the API, MCP and the playground alike."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.utils import timezone

from functions_app.actions import retries
from functions_app.actions.actors import Actor
from functions_app.actions.conversations import open_conversation
from functions_app.actions.errors import NotFound
from functions_app.actions.expiry import sweep_if_due
from functions_app.actions.inputs import SLUG, UNSTORABLE
from functions_app.actions.rehearsals import live_effects, rehearse  # noqa: F401
from functions_app.actions.runs import record_run
from functions_app.database import in_database
from functions_app.formats.definition import Definition
from functions_app.models import Run
from functions_app.runtime.instructions import write_instructions
from functions_app.runtime.pipeline import failed_call, run_call
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput, CallResult, Message
from functions_app.toolbox import Toolbox, find_toolbox

RETRY_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class CallRequest:
    agent: str
    name: str
    arguments: Any
    source: Run.Source
    conversation: str | None = None
    caller: str | None = None
    history: Sequence[Mapping[str, str]] = ()
    idempotency_key: str | None = None


@dataclass(frozen=True)
class Offer:
    definitions: list[Definition]
    instructions: str
    step: str | None
    # Whether the offer can change in the course of a conversation.
    stepped: bool


@dataclass(frozen=True)
class _Resolved:
    toolbox: Toolbox
    # None when no such function is on offer.
    tool: Tool | None
    revision_id: int | None
    input: CallInput


async def list_tools(
    actor: Actor, *, agent: str, conversation: str | None = None, caller: str | None = None
) -> Offer:
    actor.require_calling()
    return await in_database(_offer, actor, agent, conversation, caller)


async def call_function(
    actor: Actor, request: CallRequest, *, deliver: Callable[[Message], None] | None = None
) -> dict[str, Any]:
    """The call result as JSON, once the run is recorded. An ActionError comes before anything has run."""
    actor.require_calling()
    while isinstance(call := await in_database(_resolve, actor, request), retries.Earlier):
        if call.result is not None:
            return call.result
        await asyncio.sleep(RETRY_POLL_SECONDS)

    async def record(result: CallResult) -> None:
        await in_database(_record, actor, request, call, result)

    if call.tool is None:
        result = failed_call(call.input, "not_available", _not_available(request, call))
        await record(result)
        return result.as_json()
    effects = replace(live_effects(actor.service), deliver=deliver or (lambda message: None))
    return (await run_call(call.tool, call.input, effects, record=record)).as_json()


def _toolbox(actor: Actor, slug: str) -> Toolbox:
    toolbox = find_toolbox(actor.service, slug) if SLUG.fullmatch(slug) else None
    if toolbox is None:
        raise NotFound("There is no such agent.")
    return toolbox


def _offer(actor: Actor, slug: str, id: str | None, caller: str | None) -> Offer:
    toolbox = _toolbox(actor, slug)
    agent = toolbox.agent
    conversation = open_conversation(agent, id, caller)
    instructions = write_instructions([agent.prompt], conversation, agent.time_zone, timezone.now())
    return Offer([each.definition for each in toolbox.functions.values()], instructions, None, stepped=False)


def _resolve(actor: Actor, request: CallRequest) -> _Resolved | retries.Earlier:
    toolbox = _toolbox(actor, request.agent)
    conversation = open_conversation(toolbox.agent, request.conversation, request.caller)
    offered = toolbox.functions.get(request.name)
    tool = offered.make_tool() if offered else None
    if request.idempotency_key:
        body = [request.name, request.arguments, request.conversation, request.caller, request.history]
        if earlier := retries.claim(toolbox.agent, request.idempotency_key, body):
            return earlier
    call_input = CallInput(
        request.arguments, toolbox.variables, conversation, request.history, actor.service.slug
    )
    return _Resolved(toolbox, tool, offered.revision_id if offered else None, call_input)


def _not_available(request: CallRequest, call: _Resolved) -> str:
    names = ", ".join(call.toolbox.functions)
    advice = f"Call one of these instead: {names}." if names else "No function is available now."
    return f"There is no function named {request.name[:200]!r} on offer. {advice}"


def _record(actor: Actor, request: CallRequest, call: _Resolved, result: CallResult) -> None:
    agent, function = call.toolbox.agent, UNSTORABLE.sub("\ufffd", request.name[:200])
    with transaction.atomic():
        record_run(
            actor,
            result,
            source=request.source,
            agent=agent.slug,
            function=function,
            revision_id=call.revision_id,
        )
        if request.idempotency_key:
            retries.settle(agent, request.idempotency_key, result.as_json())
    sweep_if_due()
