"""Trying a function in an editor, saved or not."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.functions import checked
from functions_app.actions.runs import record_run
from functions_app.airscript.credentials import is_secret_name
from functions_app.catalogue import find_function
from functions_app.database import in_database
from functions_app.formats.pair import Pair
from functions_app.models import Role, Run, Service
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.script import script_tool
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput, CallResult, Variable
from functions_app.search import search
from functions_app.variables import variable_values


async def rehearse(
    actor: Actor,
    *,
    pair: Pair,
    arguments: Any,
    agent: str | None = None,
    typed_values: Mapping[str, str] | None = None,
    send_mail: bool = False,
) -> CallResult:
    """Runs unsaved text, with an agent's variables and any typed over them. Requests are real."""
    actor.require(Role.EDITOR)
    tool, variables, revision_id = await in_database(
        _prepare_rehearsal, actor, pair, agent, typed_values or {}
    )
    effects = live_effects(actor.scope)
    call = CallInput(arguments, variables, tenant=actor.scope.slug if actor.scope else "")

    async def record(result: CallResult) -> None:
        # The run log is a service's; the platform has none.
        if actor.scope:
            where = {"agent": agent or "", "function": pair.name}
            await in_database(
                record_run, actor, result, source=Run.Source.EDITOR, revision_id=revision_id, **where
            )

    return await run_call(tool, call, effects if send_mail else replace(effects, mail=None), record=record)


def live_effects(service: Service | None) -> Effects:
    if service is None:
        return Effects()
    return Effects(search=lambda query, limit: in_database(search, service.pk, query, limit))


def _prepare_rehearsal(
    actor: Actor, pair: Pair, agent: str | None, typed_values: Mapping[str, str]
) -> tuple[Tool, dict[str, Variable], int | None]:
    checked(pair)
    variables = variable_values(get_agent(actor, agent)) if agent else {}
    for name, value in typed_values.items():
        flagged = name in variables and variables[name].secret
        variables[name] = Variable(value, secret=flagged or is_secret_name(name))
    saved = find_function(actor.scope, pair.name)
    return script_tool(pair), variables, saved.head_id if saved and saved.pair == pair else None
