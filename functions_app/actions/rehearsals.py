"""Trying a function in an editor, saved or not. Its requests are real; no conversation is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_toolbox
from functions_app.actions.errors import Invalid
from functions_app.actions.inputs import one_line
from functions_app.actions.runs import new_run, record_runs
from functions_app.actions.vetting import checked
from functions_app.airscript.credentials import is_secret_name
from functions_app.database import in_database
from functions_app.formats.function.pair import Pair
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.service.agent import yaml_path
from functions_app.models import Revision, Role, Run, Service, YamlRevision
from functions_app.queries.agents import yaml_heads
from functions_app.queries.catalogue import find_function
from functions_app.queries.search import search
from functions_app.runtime.effects import Effects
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


async def rehearse(
    actor: Actor,
    *,
    pair: Pair,
    arguments: Any,
    agent: str | None = None,
    typed_values: Mapping[str, str] | None = None,
    send_mail: bool = False,
) -> CallResult:
    """With an agent's variables, and any that were typed over them."""
    actor.require(Role.EDITOR)
    rehearsal = await in_database(_of_pair, actor, pair, arguments, agent or "", typed_values or {})
    effects = live_effects(actor.scope)
    return await _run(actor, rehearsal, effects if send_mail else replace(effects, mail=None))


async def rehearse_declared(
    actor: Actor,
    *,
    agent: str,
    step: str,
    text: str,
    name: str,
    arguments: Any,
    caller: str | None = None,
    send_texts: bool = False,
) -> CallResult:
    """The function `name` of a functions.yaml's `text`."""
    actor.require(Role.EDITOR)
    rehearsal = await in_database(_of_declared, actor, agent, step, text, name, arguments, caller)
    return await _run(actor, rehearsal, Effects(count_text=_uncounted if send_texts else None))


def live_effects(service: Service | None) -> Effects:
    if service is None:
        return Effects()
    return Effects(search=lambda query, limit: in_database(search, service.pk, query, limit))


async def _uncounted(change: int) -> bool:
    return True


async def _run(actor: Actor, rehearsal: _Rehearsal, effects: Effects) -> CallResult:
    async def record(result: CallResult) -> None:
        run = new_run(
            actor,
            result,
            source=Run.Source.EDITOR,
            agent=rehearsal.agent,
            function=rehearsal.tool.definition.name,
            revision=rehearsal.revision,
        )
        await in_database(record_runs, [run])

    # The run log is a service's; the platform has none.
    return await run_call(rehearsal.tool, rehearsal.input, effects, record=record if actor.scope else None)


def _of_pair(actor: Actor, pair: Pair, arguments: Any, agent: str, typed: Mapping[str, str]) -> _Rehearsal:
    pair = checked(replace(pair, tests="")).pair
    call = CallInput(arguments, conversation=CONVERSATION, tenant=actor.scope.slug if actor.scope else "")
    if agent:
        toolbox = get_toolbox(actor, agent)
        step = next((step.slug for step in toolbox.spec.steps if pair.name in step.functions), None)
        call = toolbox.call_input(arguments, toolbox.placed(replace(CONVERSATION, step=step)))
    variables = dict(call.variables)
    for name, value in typed.items():
        variables[name] = VariableValue(
            value, (name in variables and variables[name].secret) or is_secret_name(name)
        )
    saved = find_function(actor.scope, pair.name)
    revision = saved.current if saved and replace(saved.pair, tests="") == pair else None
    return _Rehearsal(script_tool(pair), replace(call, variables=variables), agent, revision)


def _of_declared(
    actor: Actor, agent: str, step: str, text: str, name: str, arguments: Any, caller: str | None
) -> _Rehearsal:
    toolbox = get_toolbox(actor, agent)
    entries, problems = read_functions_yaml(text, file=yaml_path(agent, step))
    declared = next((each for each in entries if each.definition.name == name), None)
    if declared is None:
        raise Invalid("Choose a function of this file that has no errors.", problems)
    caller = one_line(caller, what="The caller", max_length=200) if caller else None
    call = toolbox.call_input(arguments, toolbox.placed(replace(CONVERSATION, step=step, caller=caller)))
    head = yaml_heads(toolbox.agent).get(step)
    return _Rehearsal(
        yaml_tool(declared, toolbox.accounts), call, agent, head if head and head.text == text else None
    )
