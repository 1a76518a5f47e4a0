"""Renaming a function, and which names it may take."""

from collections.abc import Sequence
from functools import partial

from functions_app.actions.actors import Actor
from functions_app.actions.attachments import follow_rename
from functions_app.actions.deleting import require_unused
from functions_app.actions.errors import Invalid
from functions_app.actions.functions import get_own_function, renamed, require_free_name
from functions_app.actions.importers import audit_ignored_tests
from functions_app.actions.storing import add_revision
from functions_app.actions.trial_steps import require_no_trial
from functions_app.actions.vetting import checked, writing_past_importers
from functions_app.formats.function.kinds import shown_name
from functions_app.formats.service.agent_checks import check_agent
from functions_app.models import Agent, Function
from functions_app.queries.agents import spec_of
from functions_app.queries.catalogue import agents_using, find_function, origin_of
from functions_app.queries.dependants import Change
from functions_app.queries.function_runs import RENAMED_FROM


def rename_function(actor: Actor, *, name: str, new_name: str, ignore_failed_tests: bool = False) -> Function:
    """Renames a function. The agents that use it follow it to its new name, and so do drafts.

    Imports do not follow, so a library that is in use keeps its name.
    """
    describe = partial(_renaming, actor, name, new_name)
    with writing_past_importers(actor, describe, ignore_failed_tests=ignore_failed_tests) as forecasts:
        function = get_own_function(actor, name)
        if new_name == function.name:
            return function
        vetted = checked(renamed(function.pair, new_name), actor.scope)
        users = list(agents_using(function))
        follow_rename(users, old_key=function.key, new_key=new_name.lower())
        function.name = new_name
        function.key = new_name.lower()
        add_revision(function, vetted, author=actor.label, note=RENAMED_FROM + shown_name(name))
        _require_undeclared(users, new_name)
        actor.audit(f"{function.kind.noun}.rename", name, new_name=new_name)
        audit_ignored_tests(actor, function, forecasts)
        return function


def _renaming(actor: Actor, name: str, new_name: str) -> Change:
    """Describes the change, unless it is refused. A copy that rejoins its global gains its importers."""
    function = get_own_function(actor, name)
    if new_name == function.name:
        return Change()
    require_no_trial(function)
    _require_available(actor, function, new_name)
    require_unused(function)
    return Change([renamed(function.pair, new_name)], removed=[function.name])


def _require_available(actor: Actor, function: Function, new_name: str) -> None:
    if problem := function.kind.name_problem(new_name):
        raise Invalid(problem)
    holder = find_function(actor.scope, new_name)
    only_changes_case = holder == function and origin_of(function) != "override"
    rejoins_its_global = holder is not None and holder.name == new_name and function.is_copy_of(holder)
    if only_changes_case or rejoins_its_global:
        return
    require_free_name(actor, new_name, function.kind)
    if function.is_global:
        _require_no_service_has(function, new_name)


def _require_no_service_has(original: Function, name: str) -> None:
    """Refuses a name for a global if a service has a function of that name, which its agents would get.

    Copies that an earlier rename of this global left behind are fine.
    """
    key = name.lower()
    namesakes = Function.objects.filter(key=key, deleted_at=None).select_related("service", "based_on")
    goes_back = original.revisions.filter(key=key).exists()
    in_the_way = list(namesakes)
    if goes_back:
        in_the_way = [namesake for namesake in in_the_way if not namesake.is_copy_of(original)]
    if in_the_way:
        labels = sorted(namesake.service.label for namesake in in_the_way if namesake.service)
        services = ", ".join(labels)
        noun = original.kind.noun
        raise Invalid(
            f"{shown_name(name)} is taken by a {noun} of {services}. Rename that, or choose another name."
        )


def _require_undeclared(agents: Sequence[Agent], name: str) -> None:
    """Refuses a name that a functions.yaml of one of these agents has taken."""
    for agent in agents:
        if any(problem.code == "name_collision" for problem in check_agent(spec_of(agent))):
            raise Invalid(
                f"{agent.label} has a function named {name} in a functions.yaml. Choose another name."
            )
