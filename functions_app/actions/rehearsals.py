"""Rehearsals: an editor's runs of a function, saved or not. Requests are real; no conversation is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from functions_app.actions import ledger
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_toolbox
from functions_app.actions.errors import Invalid
from functions_app.actions.inputs import one_line
from functions_app.actions.ledger_entries import Ending
from functions_app.actions.live_effects import live_effects
from functions_app.actions.runs import new_run
from functions_app.actions.vetting import require_no_errors
from functions_app.airscript.credentials import is_secret_name, starts_as_secret
from functions_app.database import in_database
from functions_app.formats.function.kinds import FUNCTION
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.service.agent import AgentSpec, yaml_path
from functions_app.json_types import Json
from functions_app.models import Revision, Role, Run, YamlRevision
from functions_app.queries.agents import yaml_heads
from functions_app.queries.catalogue import find_function
from functions_app.queries.libraries import library_revisions_for, services_trying
from functions_app.queries.variable_values import revealed_values
from functions_app.runtime.effects import Effects
from functions_app.runtime.outputs import Variables
from functions_app.runtime.pipeline import run_call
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
    agent: str
    # None when the text is not the saved one.
    revision: Revision | YamlRevision | None
    library_ids: Mapping[str, int] | None = None


async def rehearse(
    actor: Actor,
    *,
    pair: Pair,
    arguments: Json,
    agent: str | None = None,
    typed_values: Mapping[str, str] | None = None,
    send_mail: bool = False,
) -> CallResult:
    """Runs a pair with an agent's variables or else the shared ones, and any values typed over them."""
    actor.require(Role.EDITOR)
    rehearsal = await in_database(_prepare_pair, actor, pair, arguments, agent or "", typed_values or {})
    effects = live_effects(actor.scope)
    if not send_mail:
        effects = replace(effects, mail=None)
    return await _run(actor, rehearsal, effects)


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


async def _run(actor: Actor, rehearsal: _Rehearsal, effects: Effects) -> CallResult:
    # The run log is a service's; the platform has none.
    if actor.scope is None:
        return await run_call(rehearsal.tool, rehearsal.input, effects)
    await ledger.require_working()
    record = partial(_record, actor, rehearsal)
    return await run_call(rehearsal.tool, rehearsal.input, effects, record=record)


async def _record(actor: Actor, rehearsal: _Rehearsal, result: CallResult) -> CallResult:
    run = new_run(
        actor,
        result,
        source=Run.Source.EDITOR,
        agent=rehearsal.agent,
        function=rehearsal.tool.definition.name,
        revision=rehearsal.revision,
        library_ids=rehearsal.library_ids,
    )
    return await ledger.end_call(Ending(run, result))


def _prepare_pair(
    actor: Actor, pair: Pair, arguments: Json, agent: str, typed_values: Mapping[str, str]
) -> _Rehearsal:
    if pair.kind is not FUNCTION:
        raise Invalid(f"A {pair.kind.noun} cannot be run by itself. Run a function that imports it.")
    # A fault in the tests file does not keep the code from being tried.
    pair = replace(pair, tests="")
    revisions = library_revisions_for(actor.scope, pair, services_trying(actor.scope, pair))
    report = check_pair(pair, {name: revision.code for name, revision in revisions.items()})
    require_no_errors({pair: report})
    if agent:
        toolbox = get_toolbox(actor, agent)
        conversation = replace(CONVERSATION, step=_first_step_offering(toolbox.spec, pair.name))
        call_input = toolbox.call_input(arguments, toolbox.placed(conversation))
    else:
        shared = revealed_values(actor.scope)
        call_input = CallInput(arguments, shared, conversation=CONVERSATION, tenant=actor.tenant)
    # Prepared for redacting here, so that the event loop need not.
    variables = Variables(_typed_over(call_input.variables, typed_values))
    call_input = replace(call_input, variables=variables)
    tool = script_tool(pair, report.libraries)
    library_ids = {name: revisions[name].pk for name in sorted(report.libraries)}
    return _Rehearsal(tool, call_input, agent, _revision_holding(actor, pair), library_ids)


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
    if caller:
        caller = one_line(caller, what="The caller", max_length=200)
    else:
        caller = None
    conversation = toolbox.placed(replace(CONVERSATION, step=step, caller=caller))
    call_input = toolbox.call_input(arguments, conversation)
    revision = yaml_heads(toolbox.agent).get(step)
    if revision and revision.text != text:
        revision = None
    return _Rehearsal(yaml_tool(named[0], toolbox.accounts, toolbox.variables), call_input, agent, revision)
