"""Writing a vetted pair as a revision: of a function that is there, of a new one, or of a service's copy."""

from collections.abc import Sequence
from dataclasses import asdict

from django.db.models import Max, Q

from functions_app.actions import trial_steps
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import function_subject, set_aside_everyones
from functions_app.actions.errors import Invalid
from functions_app.actions.inputs import UNSTORABLE, note_text
from functions_app.actions.trial_steps import require_no_trial
from functions_app.actions.variables import create_missing_variables
from functions_app.actions.vetting import Vetted
from functions_app.formats.function.kinds import PROMPT
from functions_app.formats.function.pair import description_of
from functions_app.models import Function, Revision, Service
from functions_app.queries.catalogue import find_function
from functions_app.queries.dependants import agents_reached


def store_function(
    actor: Actor, vetted: Vetted, *, note: str = "", source: Revision | None = None
) -> Function:
    """Stores a pair for an action that has vetted it already. Call it within `actor.writing`.

    It refuses a global that has a trial.
    """
    existing = find_function(actor.scope, vetted.pair.name)
    require_no_trial(existing)
    return store_over(actor, vetted, existing, note=note, source=source)


def store_over(
    actor: Actor,
    vetted: Vetted,
    existing: Function | None,
    *,
    note: str,
    source: Revision | None = None,
    trial: Sequence[Service] | None = None,
) -> Function:
    """Stores the pair, and audits the tests that it fails. Look `existing` up under the lock."""
    name = vetted.pair.name
    if existing and existing.name != name and existing.kind is not PROMPT:
        noun = vetted.pair.kind.noun
        raise Invalid(f"There is already a {noun} named {existing.name}; only the letter case differs.")
    if existing and trial_steps.take_step_for(actor, existing, vetted.pair, trial):
        function = existing
    else:
        function = _store_new_text(actor, vetted, existing, note=note, source=source, trial=trial)
    if vetted.failed:
        failed = [outcome.test.name for outcome in vetted.failed]
        actor.audit("function.ignore_failed_tests", name, revision=function.newest.number, tests=failed)
    return function


def _store_new_text(
    actor: Actor,
    vetted: Vetted,
    existing: Function | None,
    *,
    note: str,
    source: Revision | None,
    trial: Sequence[Service] | None,
) -> Function:
    """Adds the revision, and the function or copy if it is new."""
    if existing and existing.service == actor.scope:
        function = existing
    else:
        function = _start(actor, vetted.pair.name, copied=existing)
    if source and actor.scope:
        function.based_on = source.global_within
    starts_copy = existing is not None and function != existing and function.is_copy_of(existing)
    trial_steps.give_way(actor, function, trial)
    add_revision(function, vetted, author=actor.label, note=note, starts_copy=starts_copy, trial=trial)
    actor.audit(f"{function.kind.noun}.save", function.name, revision=function.newest.number)
    if trial is not None:
        trial_steps.audit_step(actor, "try", function, function.newest, trial)
    return function


def add_revision(
    function: Function,
    vetted: Vetted,
    *,
    author: str,
    note: str = "",
    starts_copy: bool = False,
    trial: Sequence[Service] | None = None,
) -> None:
    """Makes the pair the function's newest revision, and gives its agents the variables that it reads."""
    report = vetted.report
    revision = function.revisions.create(
        number=_next_number(function),
        key=function.key,
        starts_copy=starts_copy,
        **vetted.pair.parts,
        based_on=function.based_on,
        description=UNSTORABLE.sub("", description_of(vetted.pair, report)),
        imports=" ".join(vetted.pair.imports),
        variables=[asdict(use) for use in report.variables],
        author=author,
        note=note_text(note),
        is_released=trial is None,
    )
    if trial is None or not function.is_released:
        function.head = revision
    function.trial = None
    if trial is not None:
        revision.tried_in.set(trial)
        function.trial = revision
    function.save()
    create_missing_variables(agents_reached(function))


def _next_number(function: Function) -> int:
    """Counts past every revision that the name has meant to anyone who can see this function.

    The API names a revision by name and number alone, so that pair must never mean two texts:
    not after a rename, and not between a global and any service's copy. A trial on other services counts
    too, since it may be released.
    """
    seen = Revision.objects.all()
    if not function.is_global:
        seen = seen.filter(Q(function__service=None) | Q(function__service=function.service))
    earlier = seen.filter(Q(key=function.key) | Q(function=function))
    last: int = earlier.aggregate(last=Max("number", default=0))["last"]
    return last + 1


def _start(actor: Actor, name: str, *, copied: Function | None) -> Function:
    """Gives the row for a new function or copy. A name that was deleted carries on its old history."""
    key = name.lower()
    function = Function.objects.filter(service=actor.scope, key=key).order_by("deleted_at").last()
    if function is None or _was_copied(function):
        function = Function(service=actor.scope, key=key)
    elif copied is None or not function.is_copy_of(copied):
        set_aside_everyones([function_subject(function.pk)])
    function.name = name
    function.head = None
    function.deleted_at = None
    function.dismissed = None
    function.detached = []
    function.based_on = copied.head if copied else None
    function.save()
    return function


def _was_copied(function: Function) -> bool:
    """Says whether a service has ever copied this global.

    If so, it keeps its row when deleted, or its copies would follow the next function of its name.
    """
    return Revision.objects.filter(based_on__function=function).exists()
