"""Resolving, running and recording an agent's calls, for the API, MCP and the playground alike."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction

from functions_app.actions import retries
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_toolbox
from functions_app.actions.conversations import apply_changes, count_text, open_conversation
from functions_app.actions.expiry import sweep_if_due
from functions_app.actions.inputs import UNSTORABLE
from functions_app.actions.rehearsals import live_effects
from functions_app.actions.runs import record_run
from functions_app.database import in_database
from functions_app.formats.definition import Definition
from functions_app.models import Revision, Run, YamlRevision
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import failed_call, run_call
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput, CallResult, Conversation, Message
from functions_app.toolbox import Toolbox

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
    # Or, when no such function is on offer, what to tell the model.
    tool: Tool | str
    revision: Revision | YamlRevision | None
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
    answer: dict[str, Any] = {}

    async def record(result: CallResult) -> None:
        answer.update(await in_database(_record, actor, request, call, result))

    if isinstance(call.tool, str):
        await record(failed_call(call.input, "not_available", call.tool))
    else:
        await run_call(call.tool, call.input, _effects(call, deliver), record=record)
    return answer


def _effects(call: _Resolved, deliver: Callable[[Message], None] | None) -> Effects:
    agent, conversation = call.toolbox.agent, call.input.conversation.id
    return replace(
        live_effects(agent.service),
        deliver=deliver or (lambda message: None),
        count_text=lambda change: in_database(count_text, agent, conversation, change),
    )


def _offer(actor: Actor, slug: str, id: str | None, caller: str | None) -> Offer:
    toolbox = get_toolbox(actor, slug)
    conversation = open_conversation(toolbox, id, caller)
    definitions = [each.definition for each in toolbox.on_offer(conversation).values()]
    return Offer(
        definitions, toolbox.instructions(conversation), conversation.step, stepped=bool(toolbox.steps)
    )


def _resolve(actor: Actor, request: CallRequest) -> _Resolved | retries.Earlier:
    toolbox = get_toolbox(actor, request.agent)
    conversation = open_conversation(toolbox, request.conversation, request.caller)
    on_offer = toolbox.on_offer(conversation)
    offered = on_offer.get(request.name)
    tool = offered.make_tool() if offered else _refusal(request.name, list(on_offer), conversation)
    if request.idempotency_key:
        body = [request.name, request.arguments, request.conversation, request.caller, request.history]
        if earlier := retries.claim(toolbox.agent, request.idempotency_key, body):
            return earlier
    call_input = toolbox.call_input(request.arguments, conversation, request.history)
    return _Resolved(toolbox, tool, offered.revision if offered else None, call_input)


def _refusal(name: str, on_offer: list[str], conversation: Conversation) -> str:
    if conversation.ended:
        return "This conversation has ended, so no function can be called."
    advice = f"Call one of these instead: {', '.join(on_offer)}." if on_offer else "No function is available."
    return f"There is no function named {name[:200]!r} on offer now. {advice}"


def _record(actor: Actor, request: CallRequest, call: _Resolved, result: CallResult) -> dict[str, Any]:
    agent, function = call.toolbox.agent, UNSTORABLE.sub("\ufffd", request.name[:200])
    with transaction.atomic():
        result = apply_changes(call.toolbox, result)
        record_run(
            actor, result, source=request.source, agent=agent.slug, function=function, revision=call.revision
        )
        if request.idempotency_key:
            retries.settle(agent, request.idempotency_key, result.as_json())
    sweep_if_due()
    return result.as_json()
