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
from functions_app.actions.runs import new_run, record_runs
from functions_app.database import Batches, in_database
from functions_app.formats.function.definition import Definition
from functions_app.models import Revision, Run, YamlRevision
from functions_app.queries.toolbox import Toolbox, kept_toolbox
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import failed_call, run_call
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput, CallResult, Conversation, Message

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
    call: _Resolved | retries.Earlier | None = _resolve_from_memory(actor, request)
    if call is None:
        call = await in_database(_resolve, actor, request)
    while isinstance(call, retries.Earlier):
        if call.result is not None:
            return call.result
        await asyncio.sleep(RETRY_POLL_SECONDS)
        call = await in_database(_resolve, actor, request)
    return await _run(actor, request, call, deliver)


async def _run(
    actor: Actor, request: CallRequest, call: _Resolved, deliver: Callable[[Message], None] | None
) -> dict[str, Any]:
    answer: dict[str, Any] = {}

    async def record(result: CallResult) -> None:
        if request.idempotency_key or result.saved or result.events:
            run = await in_database(_record_with_changes, actor, request, call, result)
        else:
            await _plain_runs.add(run := _new_run(actor, request, call, result))
        answer.update(run.result)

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


def _resolve_from_memory(actor: Actor, request: CallRequest) -> _Resolved | None:
    """A key's actor was read for this very request, so its service says whether a toolbox is stale."""
    if actor.user or request.conversation or request.idempotency_key:
        return None
    if (toolbox := kept_toolbox(actor.service, request.agent)) is None:
        return None
    conversation = open_conversation(toolbox, None, request.caller)
    offered = toolbox.on_offer(conversation).get(request.name)
    return _resolved(toolbox, request, conversation) if offered and offered.is_compiled else None


def _resolve(actor: Actor, request: CallRequest) -> _Resolved | retries.Earlier:
    toolbox = get_toolbox(actor, request.agent)
    call = _resolved(toolbox, request, open_conversation(toolbox, request.conversation, request.caller))
    if request.idempotency_key:
        body = [request.name, request.arguments, request.conversation, request.caller, request.history]
        return retries.claim(toolbox.agent, request.idempotency_key, body) or call
    return call


def _resolved(toolbox: Toolbox, request: CallRequest, conversation: Conversation) -> _Resolved:
    on_offer = toolbox.on_offer(conversation)
    call_input = toolbox.call_input(request.arguments, conversation, request.history)
    if offered := on_offer.get(request.name):
        return _Resolved(toolbox, offered.tool, offered.revision, call_input)
    return _Resolved(toolbox, _refusal(request.name, list(on_offer), conversation), None, call_input)


def _refusal(name: str, on_offer: list[str], conversation: Conversation) -> str:
    if conversation.ended:
        return "This conversation has ended, so no function can be called."
    advice = f"Call one of these instead: {', '.join(on_offer)}." if on_offer else "No function is available."
    return f"There is no function named {name[:200]!r} on offer now. {advice}"


def _new_run(actor: Actor, request: CallRequest, call: _Resolved, result: CallResult) -> Run:
    agent, function = call.toolbox.agent.slug, UNSTORABLE.sub("\ufffd", request.name[:200])
    return new_run(
        actor, result, source=request.source, agent=agent, function=function, revision=call.revision
    )


def _record_with_changes(actor: Actor, request: CallRequest, call: _Resolved, result: CallResult) -> Run:
    with transaction.atomic():
        run = _new_run(actor, request, call, apply_changes(call.toolbox, result))
        if request.idempotency_key:
            retries.settle(call.toolbox.agent, request.idempotency_key, run.result)
        record_runs([run])
    sweep_if_due()
    return run


def _record_plain(runs: list[Run]) -> None:
    # Before the write, since a batch that fails is written again.
    sweep_if_due()
    record_runs(runs)


_plain_runs = Batches(_record_plain, most=50)
