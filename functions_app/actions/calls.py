"""An agent's calls, for the API, MCP and the playground alike. `call_function` lists the steps of one."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from functions_app.actions import ledger, retries
from functions_app.actions.actors import Actor
from functions_app.actions.agents import NO_SUCH_AGENT
from functions_app.actions.batches import PATIENCE_SECONDS, within
from functions_app.actions.errors import NotFound, Unavailable
from functions_app.actions.hand_overs import HandingOver
from functions_app.actions.inputs import UNSTORABLE
from functions_app.actions.ledger_entries import Opening
from functions_app.actions.live_calls import LiveCall, refuse_live, run_live
from functions_app.database import in_database
from functions_app.formats.function.definition import Definition
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits
from functions_app.models import Run, Service
from functions_app.queries.all_steps import definitions_of_all_steps, first_moves, steps_with
from functions_app.queries.toolbox import Toolbox, kept_toolbox, load_toolbox
from functions_app.runtime.effects import ignore_message
from functions_app.runtime.instructions import joined
from functions_app.runtime.values import CallResult, Conversation, Message

RETRY_POLL_SECONDS = 0.1
LONGEST_NAME = 200
NEW_STEP = "The conversation is now at the step {}. Follow these instructions from here on:"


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
    # Whether a retry may come with a longer history than the first try, as a live transcript does.
    history_may_grow: bool = False
    # Whether the model has every step's tools, and so learns of a new step only from the reply.
    all_steps: bool = False
    # None if the client acts on the result's events by itself.
    hand_over: HandingOver | None = None


@dataclass(frozen=True)
class Offer:
    """The tools and instructions that a model gets at one point of a conversation."""

    definitions: list[Definition]
    instructions: str
    step: str | None
    # Whether the offer can change in the course of a conversation.
    stepped: bool
    # The instructions without what the console adds, such as the time in this zone.
    prompt: str
    time_zone: str


async def list_tools(
    actor: Actor,
    *,
    agent: str,
    conversation: str | None = None,
    caller: str | None = None,
    all_steps: bool = False,
) -> Offer:
    """Gives what the agent offers now. A conversation that is named for the first time is created."""
    actor.require_calling()
    toolbox = await find_agent(actor, agent)
    opened = await ledger.open_call(Opening(toolbox, conversation, caller))
    if all_steps:
        definitions = definitions_of_all_steps(toolbox, opened.conversation)
    else:
        definitions = [offered.definition for offered in toolbox.on_offer(opened.conversation).values()]
    return Offer(
        definitions=definitions,
        instructions=toolbox.instructions(opened.conversation),
        step=opened.conversation.step,
        stepped=bool(toolbox.steps),
        prompt=toolbox.prompt(opened.conversation),
        time_zone=toolbox.spec.time_zone,
    )


async def call_function(
    actor: Actor, request: CallRequest, *, deliver: Callable[[Message], None] = ignore_message
) -> JsonObject:
    """Runs one of an agent's functions, records the run, and gives the result as JSON.

    A function that fails has a result too. An ActionError is raised only before anything has run.
    """
    key = _idempotency_key(actor, request)
    try:
        result = await _call_once(actor, request, key, deliver)
    except Unavailable:
        unrecorded = key and ledger.unrecorded_result(actor, key)
        if not unrecorded:
            raise
        result = unrecorded.as_json()
    if request.all_steps:
        return _with_instructions_in_reply(result)
    return result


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


def _with_instructions_in_reply(result: JsonObject) -> JsonObject:
    for event in result["events"]:
        if event["type"] == "step":
            lead = NEW_STEP.format(event["step"])
            return {**result, "reply": joined([result["reply"], lead, event["instructions"]])}
    return result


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
    body = [request.name, request.arguments, request.conversation, request.caller]
    if not request.history_may_grow:
        body.append(request.history)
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
    call = LiveCall(
        actor, request.source, name, toolbox, call_input, claim=claim, hand_over=request.hand_over
    )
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
    if call.name in call.toolbox.on_offer(conversation, at_any_hour=True):
        return "Nobody can take a transfer at this hour."
    names = ", ".join(call.toolbox.on_offer(conversation))
    if steps := steps_with(call.toolbox, call.name):
        return f"{_outside_its_step(call, steps)} This step's functions are: {names or 'none'}."
    missing = f"There is no function named {call.name!r} on offer now."
    if not names:
        return f"{missing} No function is available."
    return f"{missing} Call one of these instead: {names}."


def _outside_its_step(call: LiveCall, steps: list[str]) -> str:
    """Says what the model must do before it can call a function of other steps."""
    here = call.input.conversation.step or ""
    where = f"{call.name} is for the step {' or '.join(steps)}, and the conversation is at the step {here}."
    moves = first_moves(call.toolbox, here, steps)
    if not moves:
        return f"{where} First do what this step's instructions say."
    return f"{where} First finish this step, and move on with {' or '.join(moves)}."
