"""Saving, creating and cloning functions, libraries and prompts, of a service or global.

Every save is a `Save` (what is asked for), then a `Plan` (what that would change), then `carry_out`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.utils.functional import cached_property

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Forbidden, Invalid, NotFound
from functions_app.actions.importers import Bench, Forecast, audit_ignored_tests, still_hold
from functions_app.actions.prompts import require_expandable
from functions_app.actions.storing import store_function, store_over
from functions_app.actions.trial_steps import chosen_services, require_no_trial
from functions_app.actions.vetting import (
    MOST_TRIES,
    KeptChanging,
    Vetted,
    checked,
    cleaned,
    still_reach,
    vet,
)
from functions_app.airscript.libraries import Libraries
from functions_app.formats.function.definition import with_name
from functions_app.formats.function.kinds import FUNCTION, PROMPT, Kind, kind_of, shown_name
from functions_app.formats.function.pair import Pair, PairReport, check_pair
from functions_app.formats.function.starter import starter_pair
from functions_app.models import Function, Revision, Role, Service
from functions_app.queries.catalogue import find_function
from functions_app.queries.dependants import Change
from functions_app.queries.libraries import libraries_with

# A `base_id` that matches no revision, so that the save is refused as stale.
NO_SUCH_REVISION = -1


def get_function(actor: Actor, name: str) -> Function:
    function = _holder(actor, name)
    if function is None:
        raise NotFound(f"There is no {kind_of(name).noun} by that name.")
    return function


def get_own_function(actor: Actor, name: str) -> Function:
    """Gives the function of that name. Raises Forbidden for a global, if the actor is in a service."""
    function = get_function(actor, name)
    if function.service != actor.scope:
        raise Forbidden(f"A service cannot rename or delete a global {function.kind.noun}.")
    return function


@dataclass(frozen=True)
class Save:
    """One function's new text, and what it started from."""

    pair: Pair
    # The id of the revision that it may replace: 0 for none, and None for whichever is there.
    base_id: int | None = None
    # The pair brings no tests. It takes those that its name has when it is stored, even from a global.
    keep_tests: bool = False
    # The revision that the text was made from, which tells which of a global's changes it holds.
    # Without one, it counts as made from the text that it replaces.
    source: Revision | None = None
    # The slugs of the services that are to try a global. With None it is for all, and ends any trial.
    trial: Sequence[str] | None = None
    # `trial` names further services, beside whichever have the trial by then.
    widens_trial: bool = False
    # Whoever asks had no say about a trial, so a global that has one is refused.
    spares_trial: bool = False


@dataclass(frozen=True)
class Plan:
    """A save, set against the function that its name meant when it was looked up.

    A page can read the report before it saves, but cannot supply one: the plan checks its own text.
    """

    save: Save
    # None for a new name.
    existing: Function | None
    # What `report` checks it with. `carry_out` sees to these itself.
    libraries: Libraries = field(default_factory=dict)

    @property
    def key(self) -> str:
        return self.save.pair.name.lower()

    @property
    def pair(self) -> Pair:
        """The text that would be stored."""
        pair = cleaned(self.save.pair)
        if self.existing and pair.kind is PROMPT:
            # Its name means it in any letter case.
            return replace(pair, name=self.existing.name)
        if self.existing and self.save.keep_tests:
            return _with_tests_of(self.existing, pair)
        return pair

    # Django's, since Python 3.11's own takes one lock for all plans, and saves would wait for each other.
    @cached_property
    def report(self) -> PairReport:
        """The check of that text. It is made when first read, so a plan made under the lock skips it."""
        return check_pair(self.pair, self.libraries)

    def under(self, libraries: Libraries) -> "Plan":
        """Gives the plan with these libraries. It keeps its report if they are the same."""
        if libraries == self.libraries:
            return self
        return replace(self, libraries=libraries)

    @property
    def is_change(self) -> bool:
        if self.existing and self.existing.trial:
            return self._changes_trial(self.existing)
        if self.existing is None or self.existing.pair != self.pair:
            return True
        if self.existing.is_global or self.save.source is None:
            return False
        # A merge that kept every line of the copy changes no text, and must be saved all the same.
        return self.save.source.global_within != self.existing.based_on

    @property
    def trial_slugs(self) -> list[str] | None:
        """The services that would have the trial. None if the text is for all."""
        if self.save.trial is None:
            return None
        if self.existing and self.save.widens_trial:
            return [*(service.slug for service in self.existing.trial_services), *self.save.trial]
        return list(self.save.trial)

    def _changes_trial(self, function: Function) -> bool:
        if self.save.spares_trial:
            return self.pair not in (function.pair, function.newest_pair)
        if self.save.trial is None or self.pair != function.newest_pair:
            return True
        return set(self.trial_slugs or ()) != {service.slug for service in function.trial_services}


def _with_tests_of(function: Function, pair: Pair) -> Pair:
    """Gives the pair the newest tests, unless it goes back from a trial to the released files."""
    newest = replace(pair, tests=function.newest.tests)
    released = replace(pair, tests=function.current.tests)
    if newest != function.newest_pair and released == function.pair:
        return released
    return newest


def save_function(
    actor: Actor,
    *,
    pair: Pair,
    base_revision: int | None = None,
    keep_tests: bool = False,
    note: str = "",
    ignore_failed_tests: bool = False,
    trial: Sequence[str] | None = None,
) -> Function:
    """Saves one function. `base_revision` is the number that it started from, and 0 for a new name."""
    existing = _holder(actor, pair.name)
    plan = Plan(Save(pair, id_of_number(existing, base_revision), keep_tests, trial=trial), existing)
    [function] = carry_out(actor, plans=[plan], note=note, ignore_failed_tests=ignore_failed_tests)
    return function


def save_functions(
    actor: Actor, *, saves: Sequence[Save], note: str = "", ignore_failed_tests: bool = False
) -> list[Function]:
    """Saves several functions together, for a caller that has not looked them up. It ends no trial."""
    plans = [_plan(actor, replace(save, spares_trial=True)) for save in saves]
    return carry_out(actor, plans=plans, note=note, ignore_failed_tests=ignore_failed_tests)


def carry_out(
    actor: Actor, *, plans: Sequence[Plan], note: str = "", ignore_failed_tests: bool = False
) -> list[Function]:
    """Adds a revision to each function or, with every problem listed, to none.

    A service that saves a global gets its own copy. No change writes nothing.
    Plans that are carried out together must have the same `trial`.
    """
    actor.require(Role.EDITOR)
    bench = Bench(actor)
    for _ in range(MOST_TRIES):
        trial = _trial_of(actor, plans)
        changes = _fresh_changes(plans)
        if not changes:
            return [plan.existing for plan in plans if plan.existing]
        # The checks and tests take long, so they run before the lock.
        libraries = libraries_with(actor.scope, [plan.pair for plan in changes], trial)
        reports = {plan.pair: plan.under(libraries).report for plan in changes}
        vetted, forecasts = vet(actor, reports, bench, ignore_failed_tests=ignore_failed_tests, trial=trial)
        with actor.writing():
            # Someone may have saved meanwhile. If that alters what was vetted, it is vetted again.
            plans = [_plan(actor, plan.save) for plan in plans]
            changes = _fresh_changes(plans)
            if trial == _trial_of(actor, plans) and _is_as_vetted(actor, changes, vetted, forecasts, trial):
                return _store_plans(actor, plans, changes, vetted, forecasts, note=note, trial=trial)
    raise KeptChanging


def _trial_of(actor: Actor, plans: Sequence[Plan]) -> list[Service] | None:
    if not plans:
        return None
    return chosen_services(actor, plans[0].trial_slugs)


def _is_as_vetted(
    actor: Actor,
    changes: Sequence[Plan],
    vetted: Mapping[Pair, Vetted],
    forecasts: Sequence[Forecast],
    trial: Sequence[Service] | None,
) -> bool:
    if {plan.pair for plan in changes} != vetted.keys():
        return False
    change = Change(list(vetted), trial=trial)
    return still_reach(actor.scope, vetted.values(), trial) and still_hold(actor, change, forecasts)


def _plan(actor: Actor, save: Save) -> Plan:
    return Plan(save, _holder(actor, save.pair.name))


def _fresh_changes(plans: Sequence[Plan]) -> list[Plan]:
    """Gives the plans that change something. Raises Conflict if one of those started from an old revision."""
    changes = [plan for plan in plans if plan.is_change]
    for plan in changes:
        if plan.save.spares_trial:
            require_no_trial(plan.existing)
        require_fresh(plan.existing, plan.save.base_id, plan.pair.kind)
    return changes


def _store_plans(
    actor: Actor,
    plans: Sequence[Plan],
    changes: Sequence[Plan],
    vetted: Mapping[Pair, Vetted],
    forecasts: Sequence[Forecast],
    *,
    note: str,
    trial: Sequence[Service] | None,
) -> list[Function]:
    """Stores the changes among the plans, and gives the function of every plan."""
    # Kept up to date, so that of two saves under one name the second meets what the first stored.
    functions = {plan.key: plan.existing for plan in plans if plan.existing}
    for plan in changes:
        existing = functions.get(plan.key)
        functions[plan.key] = store_over(
            actor, vetted[plan.pair], existing, note=note, source=plan.save.source, trial=trial
        )
        its_own = [
            forecast for forecast in forecasts if forecast.dependant.shift.after.involves(plan.pair.name)
        ]
        audit_ignored_tests(actor, functions[plan.key], its_own)
    return [functions[plan.key] for plan in plans]


def create_function(actor: Actor, *, name: str, description: str, kind: Kind = FUNCTION) -> Function:
    """Makes a function or a library from the starter code. The name has its kind's prefix."""
    with actor.writing():
        require_free_name(actor, name, kind)
        return store_function(actor, checked(starter_pair(name, description), actor.scope))


def clone_function(actor: Actor, *, name: str, new_name: str) -> Function:
    """Makes a function of its own from another's saved text."""
    with actor.writing():
        original = get_function(actor, name)
        require_free_name(actor, new_name, original.kind)
        if not (actor.scope or original.is_released):
            require_no_trial(original)
        vetted = checked(renamed(original.pair, new_name), actor.scope)
        require_expandable(actor.scope, Change([vetted.pair]))
        return store_function(actor, vetted, note=f"Cloned from {shown_name(name)}")


def with_saved_tests(actor: Actor, pair: Pair) -> Pair:
    """Gives the pair with the tests that its name has now, even from a global."""
    existing = _holder(actor, pair.name)
    if existing is None:
        return pair
    return _with_tests_of(existing, pair)


def renamed(pair: Pair, name: str) -> Pair:
    """Gives the pair under another name, in its definition too."""
    return replace(pair, name=name, definition=with_name(pair.definition, name))


def pair_under(name: str, revision: Revision) -> Pair:
    """Gives a revision's text under this name, whatever its function was called then."""
    return renamed(revision.as_pair(name), name)


def require_fresh(existing: Function | None, base_id: int | None, kind: Kind = FUNCTION) -> None:
    """Refuses a change that did not start from the function's latest revision. See `Save.base_id`."""
    if base_id is None:
        return
    if existing is None and base_id != 0:
        raise Conflict(f"This {kind.noun} was deleted or renamed since you opened it.")
    if existing and base_id != existing.newest.pk:
        name = shown_name(existing.name)
        raise Conflict(f"{name} has changed since you opened it, and is now at {existing.newest}.")


def require_free_name(actor: Actor, name: str, kind: Kind = FUNCTION) -> None:
    if problem := kind.name_problem(name):
        raise Invalid(problem)
    if taken := find_function(actor.scope, name):
        noun = f"global {kind.noun}" if taken.is_global else kind.noun
        raise Invalid(f"There is already a {noun} named {shown_name(taken.name)}. Choose another name.")


def id_of_number(existing: Function | None, number: int | None) -> int | None:
    """Turns the number of the revision that someone saw into a `Save`'s `base_id`. 0 and None pass as is."""
    if not number:
        return number
    if existing and existing.newest.number == number:
        return existing.newest.pk
    return NO_SUCH_REVISION


def _holder(actor: Actor, name: str) -> Function | None:
    """Finds the function that a name means. The name may be any text that a request held."""
    if kind_of(name).name_problem(name):
        return None
    return find_function(actor.scope, name)
