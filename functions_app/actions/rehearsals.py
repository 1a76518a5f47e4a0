"""Rehearsals: an editor's runs of a function, saved or not. Requests are real; no conversation is kept.

A rehearsal reads the live store but never writes to it, and asks nobody for approval.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from functions_app.actions import ledger
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_toolbox
from functions_app.actions.digests import digest
from functions_app.actions.errors import Invalid
from functions_app.actions.frozen_calls import once_each
from functions_app.actions.inputs import one_line
from functions_app.actions.ledger_entries import Ending
from functions_app.actions.live_effects import live_effects
from functions_app.actions.live_store import live_store
from functions_app.actions.runs import new_run
from functions_app.actions.vetting import require_no_errors
from functions_app.airscript.credentials import is_secret_name, starts_as_secret
from functions_app.database import in_database
from functions_app.formats.function.kinds import FUNCTION
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.service.agent import AgentSpec, yaml_path
from functions_app.json_types import Json
from functions_app.models import Agent, Revision, Role, Run, YamlRevision
from functions_app.queries.agents import yaml_heads
from functions_app.queries.catalogue import find_function
from functions_app.queries.libraries import library_revisions_for, services_trying
from functions_app.queries.variable_values import revealed_values
from functions_app.runtime.effects import Effects
from functions_app.runtime.outputs import Variables
from functions_app.runtime.past_store import Entry, repeatable_writes
from functions_app.runtime.pipeline import Recorder, run_call
from functions_app.runtime.scratch_store import ScratchStore
from functions_app.runtime.script import script_tool
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput, CallResult, Conversation, VariableValue
from functions_app.runtime.yaml_tool import yaml_tool

# Named, so that saving and proceeding can be tried.
CONVERSATION = Conversation(id="editor")


@dataclass(frozen=True)
class _Rehearsal:
    tool: Tool
    input: CallInput
    agent: Agent | None
    # None when the text is not the saved one.
    revision: Revision | YamlRevision | None
    library_ids: Mapping[str, int] | None = None


@dataclass(frozen=True)
class EarlierTries:
    """What the tries of one call that ended at a question leave to the next, as live runs would."""

    # The digests of the texts that have been approved.
    approved: Sequence[str] = ()
    # The timeline's entries of their writes to the store.
    writes: Sequence[Entry] = ()

    def approving(self, result: CallResult) -> "EarlierTries":
        """Adds a try, with the question at which it ended approved."""
        assert result.question is not None
        texts = [*result.question.passed, result.question.text]
        return EarlierTries(list(map(digest, texts)), repeatable_writes([*self.writes, *result.trace]))


FIRST_TRY = EarlierTries()


async def rehearse(
    actor: Actor,
    *,
    pair: Pair,
    arguments: Json,
    agent: str | None = None,
    caller: str | None = None,
    typed_values: Mapping[str, str] | None = None,
    send_mail: bool = False,
    earlier: EarlierTries = FIRST_TRY,
    on_early: Callable[[CallResult], None] = lambda early: None,
) -> CallResult:
    """Runs a pair with an agent's variables or else the shared ones, and any values typed over them.

    `on_early` gets the model's answer if the function goes on in the background.
    """
    actor.require(Role.EDITOR)
    conversation = _conversation_with(caller)
    rehearsal = await in_database(
        _prepare_pair, actor, pair, arguments, agent or "", conversation, typed_values or {}
    )
    store = ScratchStore(beneath=live_store(actor.scope, rehearsal.agent) if actor.scope else None)
    store.repeat(earlier.writes, conversation.caller)
    effects = replace(live_effects(actor.scope), store=store, is_approved=once_each(earlier.approved))
    if not send_mail:
        effects = replace(effects, mail=None)

    async def tell_early(early: CallResult) -> CallResult:
        on_early(early)
        return early

    return await _run(actor, rehearsal, effects, tell_early)


def _conversation_with(caller: str | None) -> Conversation:
    if not caller or caller.isspace():
        return CONVERSATION
    return replace(CONVERSATION, caller=one_line(caller, what="The caller", max_length=200))


async def rehearse_yaml_function(
    actor: Actor,
    *,
    agent: str,
    step: str,
    text: str,
    name: str,
    arguments: Json,
    caller: str | None = None,
    send_texts: bool = False,
) -> CallResult:
    """Runs the function `name` of a functions.yaml's `text`."""
    actor.require(Role.EDITOR)
    rehearsal = await in_database(_prepare_yaml_function, actor, agent, step, text, name, arguments, caller)
    effects = live_effects(actor.scope)
    if send_texts:
        effects = replace(effects, count_text=_allow_text)
    return await _run(actor, rehearsal, effects)


async def _allow_text(change: int) -> bool:
    """Lets every text message go, since there is no conversation to count them in."""
    return True


async def _run(
    actor: Actor, rehearsal: _Rehearsal, effects: Effects, early: Recorder | None = None
) -> CallResult:
    # The run log is a service's; the platform has none.
    if actor.scope is None:
        return await run_call(rehearsal.tool, rehearsal.input, effects, record_early=early)
    await ledger.require_working()
    record = partial(_record, actor, rehearsal)
    return await run_call(rehearsal.tool, rehearsal.input, effects, record=record, record_early=early)


async def _record(actor: Actor, rehearsal: _Rehearsal, result: CallResult) -> CallResult:
    run = new_run(
        actor,
        result,
        source=Run.Source.EDITOR,
        agent=rehearsal.agent.slug if rehearsal.agent else "",
        function=rehearsal.tool.definition.name,
        revision=rehearsal.revision,
        library_ids=rehearsal.library_ids,
    )
    return await ledger.end_call(Ending(run, result))


def _prepare_pair(
    actor: Actor,
    pair: Pair,
    arguments: Json,
    agent: str,
    conversation: Conversation,
    typed_values: Mapping[str, str],
) -> _Rehearsal:
    if pair.kind is not FUNCTION:
        raise Invalid(f"A {pair.kind.noun} cannot be run by itself. Run a function that imports it.")
    # A fault in the tests file does not keep the code from being tried.
    pair = replace(pair, tests="")
    revisions = library_revisions_for(actor.scope, pair, services_trying(actor.scope, pair))
    report = check_pair(pair, {name: revision.code for name, revision in revisions.items()})
    require_no_errors({pair: report})
    chosen = None
    if agent:
        toolbox = get_toolbox(actor, agent)
        chosen = toolbox.agent
        conversation = replace(conversation, step=_first_step_offering(toolbox.spec, pair.name))
        call_input = toolbox.call_input(arguments, toolbox.placed(conversation))
    else:
        shared = revealed_values(actor.scope)
        call_input = CallInput(arguments, shared, conversation=conversation, tenant=actor.tenant)
    # Prepared for redacting here, so that the event loop need not.
    variables = Variables(_typed_over(call_input.variables, typed_values))
    call_input = replace(call_input, variables=variables)
    tool = script_tool(pair, report.libraries)
    library_ids = {name: revisions[name].pk for name in sorted(report.libraries)}
    return _Rehearsal(tool, call_input, chosen, _revision_holding(actor, pair), library_ids)


def _first_step_offering(agent: AgentSpec, name: str) -> str | None:
    for step in agent.steps:
        if name in step.functions:
            return step.slug
    return None


def _typed_over(
    stored: Mapping[str, VariableValue], typed_values: Mapping[str, str]
) -> dict[str, VariableValue]:
    """Lays typed values over stored ones. Each is a secret if the one that it replaces is."""
    variables = dict(stored)
    for name, value in typed_values.items():
        if name in stored:
            secret = stored[name].secret
        else:
            secret = starts_as_secret(name) or is_secret_name(name)
        variables[name] = VariableValue(value, secret=secret)
    return variables


def _revision_holding(actor: Actor, pair: Pair) -> Revision | None:
    """Gives the function's current revision, if its code and definition are this pair's."""
    saved = find_function(actor.scope, pair.name)
    if saved is None or replace(saved.pair, tests="") != pair:
        return None
    return saved.current


def _prepare_yaml_function(
    actor: Actor, agent: str, step: str, text: str, name: str, arguments: Json, caller: str | None
) -> _Rehearsal:
    toolbox = get_toolbox(actor, agent)
    functions, problems = read_functions_yaml(text, file=yaml_path(agent, step))
    named = [function for function in functions if function.definition.name == name]
    if not named:
        raise Invalid("Choose a function of this file that has no errors.", problems)
    conversation = toolbox.placed(replace(_conversation_with(caller), step=step))
    call_input = toolbox.call_input(arguments, conversation)
    revision = yaml_heads(toolbox.agent).get(step)
    if revision and revision.text != text:
        revision = None
    tool = yaml_tool(named[0], toolbox.accounts, toolbox.variables)
    return _Rehearsal(tool, call_input, toolbox.agent, revision)
