"""Widening, releasing and withdrawing a global's trial. A save with `trial` starts or replaces one.

Each takes the number of the `revision` that someone was shown, and is refused if another is on trial now.
"""

from collections.abc import Sequence

from functions_app.actions import trial_steps
from functions_app.actions.actors import Actor
from functions_app.actions.deleting import discard_function
from functions_app.actions.errors import Conflict, Forbidden, Invalid
from functions_app.actions.functions import Plan, Save, carry_out, get_function
from functions_app.actions.importers import audit_ignored_tests
from functions_app.actions.vetting import writing_past_importers
from functions_app.airscript.libraries import reached_libraries
from functions_app.formats.function.kinds import LIBRARY, shown_name
from functions_app.formats.function.pair import check_pair
from functions_app.models import Function, Service
from functions_app.problems import has_errors
from functions_app.queries.dependants import Change
from functions_app.queries.libraries import libraries_of


def get_tried(actor: Actor, name: str, revision: int | None = None) -> Function:
    """Gives a global that has a trial: of that revision, if one is given."""
    if actor.scope:
        raise Forbidden("Only the platform can change a trial.")
    function = get_function(actor, name)
    if function.trial is None:
        raise Conflict(f"{shown_name(name)} has no trial. It may have been released or withdrawn already.")
    if revision not in (None, function.trial.number):
        raise Conflict(f"The trial of {shown_name(name)} is {function.trial} now. Look at that first.")
    return function


def add_to_trial(
    actor: Actor,
    *,
    name: str,
    services: Sequence[str],
    revision: int | None = None,
    ignore_failed_tests: bool = False,
) -> Function:
    """Gives the trial to the services of these slugs too."""
    function = get_tried(actor, name, revision)
    added = trial_steps.chosen_services(actor, services)
    _require_its_libraries(function, added, advice="Add these services to that trial first.")
    save = Save(function.newest_pair, function.newest.pk, trial=services, widens_trial=True)
    [widened] = carry_out(actor, plans=[Plan(save, function)], ignore_failed_tests=ignore_failed_tests)
    return widened


def release_trial(
    actor: Actor, *, name: str, revision: int | None = None, ignore_failed_tests: bool = False
) -> Function:
    """Makes the trial the revision that all services run. It is vetted as a save of its text for all."""
    function = get_tried(actor, name, revision)
    _require_its_libraries(function, None, advice="Release that first.")
    save = Save(function.newest_pair, function.newest.pk)
    [released] = carry_out(actor, plans=[Plan(save, function)], ignore_failed_tests=ignore_failed_tests)
    return released


def _require_its_libraries(function: Function, services: Sequence[Service] | None, *, advice: str) -> None:
    """Refuses a trial that needs a library's trial, which these services (None for all) are not in.

    The save would refuse it too, but by saying that the library or its member does not exist.
    """
    pair = function.newest_pair
    if not pair.imports:
        return
    available = libraries_of(None, services)
    tried_with = reached_libraries(pair.code, libraries_of(None, function.trial_services))
    awaited = [LIBRARY.qualified(name) for name, code in tried_with.items() if available.get(name) != code]
    if not awaited:
        return
    problems = check_pair(pair, available).problems
    if has_errors(problems):
        raise Invalid(f"{function.name} needs what is on trial in {', '.join(awaited)}. {advice}", problems)


def withdraw_trial(
    actor: Actor, *, name: str, revision: int | None = None, ignore_failed_tests: bool = False
) -> Function:
    """Puts the trial's services back on the released revision. A global that has none is deleted."""
    shown = get_tried(actor, name, revision).newest.number

    def withdrawal() -> Change:
        function = get_tried(actor, name, shown)
        if function.is_released:
            return Change([function.pair])
        return Change(removed=[function.name])

    with writing_past_importers(
        actor, withdrawal, ignore_failed_tests=ignore_failed_tests, with_tests=True
    ) as forecasts:
        function = get_tried(actor, name, shown)
        audit_ignored_tests(actor, function, forecasts)
        if function.is_released:
            trial_steps.withdraw(actor, function)
        else:
            discard_function(actor, function)
        return function
