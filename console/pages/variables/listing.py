"""The list of variables, in which their values are filled in."""

from dataclasses import replace
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.text import get_text_list

from console.links import variables_link
from console.pages.agents.overview import agent_context
from console.pages.erasing import asking_before_erasing
from console.pages.forms import refusals_on
from console.pages.variables.form import VariablesForm
from console.pages.variables.owners import agent_of, held_by
from console.pages.variables.rows import rows_of
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict
from functions_app.actions.variable_sharing import fill_in_for_all_agents
from functions_app.actions.variables import VariableChange, change_variables, remove_variable
from functions_app.airscript.scanner import is_usable_name
from functions_app.models import Agent
from functions_app.models.names import labelled
from functions_app.queries.unconnected import unmet_needs
from functions_app.queries.variables import states_at

MOST_AWAITED = 50
# The name of each row's button that empties it, with what the question before that and the news after say.
BUTTONS = {
    "remove": ("Remove {}", "Removed {}, and saved the variables."),
    "clear": ("Clear {}", "Cleared {}, and saved the variables."),
    "inherit": ("Drop the override of {}", "{} is inherited again, and the variables are saved."),
}


def variables(request: HttpRequest, actor: Actor, slug: str | None = None) -> HttpResponse:
    """Shows an agent's, the service's or the platform's.

    `?needs=NAME` adds a row for unsaved code, and `?copied` what else a new copy lacks.
    """
    agent = agent_of(actor, slug)
    is_copy = "copied" in request.GET and actor.scope is not None
    awaited = [name for name in request.GET.getlist("needs")[:MOST_AWAITED] if is_usable_name(name)]
    form = VariablesForm(request, states_at(actor.scope, agent, awaited=awaited))
    if form.is_valid():
        with refusals_on(form):
            _save(request, actor, agent, form)
            if is_copy:
                return redirect(f"{variables_link(actor, agent)}?copied")
            return redirect(variables_link(actor, agent))
    rows = list(rows_of(form, actor, agent))
    context: dict[str, Any] = {"form": form, "rows": rows}
    context["has_secrets"] = any(row.variable.is_secret and row.variable.has_value for row in rows)
    if is_copy:
        context |= {"is_copy": True, "unmet_needs": _unmet_needs(actor, agent)}
    if agent is None:
        context["missing_count"] = sum(state.missing for state in form.states)
        return render(request, "variables/shared.html", context)
    context["has_empty_rows"] = any(state.source is None for state in form.states)
    return render(request, "variables/agent.html", context | agent_context(agent))


def _unmet_needs(actor: Actor, agent: Agent | None) -> list[tuple[Agent, str]]:
    agents = labelled(actor.service.agents.all())
    if agent:
        agents = [agent]
    return [(each, sentence) for each in agents for sentence in unmet_needs(each)]


def _save(request: HttpRequest, actor: Actor, agent: Agent | None, form: VariablesForm) -> None:
    """Saves every row, with the Remove, Clear or Go back that was pressed, and says what it did."""
    pressed = {button: request.POST.get(button, "") for button in BUTTONS}
    _require_still_offered(form, pressed)
    verb, done = _wording(pressed)
    changes = list(form.changes(clear=pressed["clear"] or pressed["inherit"]))
    exposed = _once_plain(form, changes)
    held = partial(held_by, actor, agent, removing=pressed["remove"] or pressed["inherit"])
    with asking_before_erasing(request, actor, held, verb=verb, pressed=pressed):
        own = []
        for change in changes:
            if agent and form.is_for_all_agents(change):
                fill_in_for_all_agents(actor, agent=agent, change=change)
            elif change.name == pressed["inherit"] and actor.can_administer:
                own.append(replace(change, hosts=[], place=""))
            else:
                own.append(change)
        change_variables(actor, agent=agent, changes=own)
        if pressed["remove"]:
            remove_variable(actor, agent=agent, name=pressed["remove"])
    messages.success(request, done)
    if exposed:
        messages.warning(request, exposure_warning(exposed))


def _require_still_offered(form: VariablesForm, pressed: dict[str, str]) -> None:
    """Refuses a Go back or a Remove that would now leave functions without a value."""
    for state in form.states:
        name = state.variable.name
        if name == pressed["inherit"] and state.inherited is None:
            raise Conflict(f"Nothing was saved, because {name} no longer has a value to go back to.")
        if name == pressed["remove"] and state.read_by:
            raise Conflict(f"{name} was not removed, because {', '.join(state.read_by)} reads it.")


def _wording(pressed: dict[str, str]) -> tuple[str, str]:
    for button, (verb, done) in BUTTONS.items():
        if pressed[button]:
            return verb.format(pressed[button]), done.format(pressed[button])
    return "Erase and save", "Saved the variables."


def _once_plain(form: VariablesForm, changes: list[VariableChange]) -> list[str]:
    """Names the plain values that these changes turn into secrets as they are."""
    plain = {state.variable.name for state in form.states if state.variable.value}
    return [each.name for each in changes if each.name in plain and each.secret and each.value is None]


def exposure_warning(names: list[str]) -> str:
    return (
        f"Change {get_text_list([*names], 'and')} where it was issued, and enter the new value. Every member "
        "could read the old one, and it may be in exports and backups. "
        "It is being masked in earlier runs, which takes minutes on a long log."
    )


agent_routes = [path("<slug:slug>/variables/", variables, name="variables")]
routes = [path("", variables, name="shared_variables")]
