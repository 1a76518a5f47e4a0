"""Saving, creating, cloning and deleting functions, in the actor's service or among the globals."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace

from django.db.models import Max, Q
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.attachments import audit_in_services, detach
from functions_app.actions.drafts import function_subject, set_aside_everyones
from functions_app.actions.errors import Conflict, Forbidden, Invalid, NotFound
from functions_app.actions.inputs import note_text
from functions_app.actions.variables import create_missing_variables
from functions_app.actions.vetting import Vetted, checked, cleaned, vet
from functions_app.formats.function.definition import name_problem, with_name
from functions_app.formats.function.pair import Pair
from functions_app.formats.function.starter import starter_pair
from functions_app.models import Function, Revision, Role
from functions_app.queries.catalogue import agents_using, find_function, hidden_global, visible_revisions

MOST_TRIES = 3
NO_SUCH_REVISION = -1


def get_function(actor: Actor, name: str) -> Function:
    function = _holder(actor, name)
    if function is None:
        raise NotFound("There is no function by that name.")
    return function


def get_own_function(actor: Actor, name: str) -> Function:
    function = get_function(actor, name)
    if function.service != actor.scope:
        raise Forbidden("A service cannot rename or delete a global function.")
    return function


@dataclass(frozen=True)
class Save:
    """One function's new text, and what it started from."""

    pair: Pair
    # The id of the revision that it may replace: 0 for none, and None for whichever is there.
    base_id: int | None = None
    # It brings no tests, and takes those that the name has when it is stored, a global's too.
    keep_tests: bool = False
    # The revision that the text was made from, which tells which of a global's changes it holds.
    # Without one, it counts as made from the text that it replaces.
    source: Revision | None = None


def save_function(
    actor: Actor,
    *,
    pair: Pair,
    base_revision: int | None = None,
    keep_tests: bool = False,
    note: str = "",
    ignore_failed_tests: bool = False,
) -> Function:
    """Saves one function. `base_revision` is the number that it started from, and 0 for a new name."""
    save = Save(pair, id_of_number(actor, pair.name, base_revision), keep_tests)
    return save_functions(actor, saves=[save], note=note, ignore_failed_tests=ignore_failed_tests)[0]


def save_functions(
    actor: Actor, *, saves: Sequence[Save], note: str = "", ignore_failed_tests: bool = False
) -> list[Function]:
    """Adds a revision to each function or, with every problem listed, to none.

    A service that saves a global gets its own copy. No change writes nothing.
    """
    actor.require(Role.EDITOR)
    for _ in range(MOST_TRIES):
        # The tests take long, so they run before the lock, and the plan is made again under it.
        plan = _changes(actor, saves)
        pairs = [each.pair for each in plan]
        vetted = vet(actor, pairs, ignore_failed_tests=ignore_failed_tests)
        with actor.writing() if plan else nullcontext():
            if _changes(actor, saves) != plan:
                continue
            for save, each in zip(plan, vetted, strict=True):
                store_function(actor, each, note=note, source=save.source)
            return [get_function(actor, save.pair.name) for save in saves]
    raise Conflict("Someone kept saving while the tests ran. Nothing was changed: try again.")


def with_saved_tests(actor: Actor, pair: Pair) -> Pair:
    """Gives the pair with the tests that its name has now, a global's too."""
    existing = _holder(actor, pair.name)
    return replace(pair, tests=existing.current.tests) if existing else pair


def store_function(
    actor: Actor, vetted: Vetted, *, note: str = "", source: Revision | None = None
) -> Function:
    """Adds the revision, and the function or copy if it is new. Call it within `actor.writing`."""
    name = vetted.pair.name
    existing = find_function(actor.scope, name)
    if existing and existing.name != name:
        raise Invalid(f"There is already a function named {existing.name}; only the letter case differs.")
    function = existing if existing and existing.service == actor.scope else _start(actor, name, existing)
    if source and actor.scope:
        function.based_on = source.global_within
    starts_copy = existing is not None and function != existing and function.is_copy_of(existing)
    add_revision(function, vetted, author=actor.label, note=note, starts_copy=starts_copy)
    actor.audit("function.save", name, revision=function.current.number)
    if vetted.failed:
        failed = [outcome.test.name for outcome in vetted.failed]
        actor.audit("function.ignore_failed_tests", name, revision=function.current.number, tests=failed)
    return function


def create_function(actor: Actor, *, name: str, description: str) -> Function:
    with actor.writing():
        require_free_name(actor, name)
        return store_function(actor, checked(starter_pair(name, description)))


def clone_function(actor: Actor, *, name: str, new_name: str) -> Function:
    with actor.writing():
        original = get_function(actor, name)
        require_free_name(actor, new_name)
        return store_function(actor, checked(renamed(original.pair, new_name)), note=f"Cloned from {name}")


def delete_function(actor: Actor, *, name: str) -> None:
    """Agents go back to the global of that name if there is one, and otherwise lose the function."""
    with actor.writing():
        function = get_own_function(actor, name)
        users = list(agents_using(function))
        if hidden_global(function) is None:
            function.detached = detach(function, users)
        function.deleted_at = timezone.now()
        function.save()
        create_missing_variables(users)
        actor.audit("function.delete", function.name, agents=[agent.slug for agent in users])
        audit_in_services(actor, "function.delete", function, users)


def add_revision(
    function: Function, vetted: Vetted, *, author: str, note: str = "", starts_copy: bool = False
) -> None:
    report = vetted.report
    assert report.definition is not None
    function.head = function.revisions.create(
        number=_next_number(function),
        key=function.key,
        starts_copy=starts_copy,
        **vetted.pair.parts,
        based_on=function.based_on,
        description=report.definition.description.replace("\0", ""),
        variables=[asdict(use) for use in report.variables],
        author=author,
        note=note_text(note),
    )
    function.save()
    create_missing_variables(agents_using(function))


def renamed(pair: Pair, name: str) -> Pair:
    return replace(pair, name=name, definition=with_name(pair.definition, name))


def pair_under(name: str, revision: Revision) -> Pair:
    """Gives a revision's text under this name, whatever its function was called then."""
    return renamed(revision.as_pair(name), name)


def require_fresh(existing: Function | None, base_id: int | None) -> None:
    """Refuses a change that did not start from the function's latest revision."""
    if base_id is None or base_id == (existing.head_id if existing else 0):
        return
    if existing is None:
        raise Conflict("This function was deleted or renamed since you opened it.")
    raise Conflict(f"{existing.name} has changed since you opened it, and is now at {existing.current}.")


def require_free_name(actor: Actor, name: str) -> None:
    if problem := name_problem(name):
        raise Invalid(problem)
    if taken := find_function(actor.scope, name):
        kind = "global function" if taken.is_global else "function"
        raise Invalid(f"There is already a {kind} named {taken.name}. Choose another name.")


def id_of_number(actor: Actor, name: str, number: int | None) -> int | None:
    """Turns the number of the revision that someone saw under a name into a `Save`'s `base_id`."""
    if not number:
        return number
    existing = _holder(actor, name)
    if existing and existing.current.number == number:
        return existing.head_id
    return NO_SUCH_REVISION


def _holder(actor: Actor, name: str) -> Function | None:
    return None if name_problem(name) else find_function(actor.scope, name)


def _changes(actor: Actor, saves: Sequence[Save]) -> list[Save]:
    """Gives the saves that change something, each with the text that would be stored now."""
    changes = []
    for save in saves:
        existing, pair = _holder(actor, save.pair.name), cleaned(save.pair)
        if existing and save.keep_tests:
            pair = replace(pair, tests=existing.current.tests)
        if not _is_stored(existing, pair, save.source):
            require_fresh(existing, save.base_id)
            changes.append(replace(save, pair=pair))
    return changes


def _is_stored(existing: Function | None, pair: Pair, source: Revision | None) -> bool:
    if existing is None or existing.pair != pair:
        return False
    # A merge that kept every line of the copy changes no text, and must be saved all the same.
    return existing.is_global or source is None or source.global_within == existing.based_on


def _next_number(function: Function) -> int:
    """Counts past every revision that the name has meant to anyone who can see this function.

    The API names a revision by name and number alone, so that pair must never mean two texts:
    not after a rename, and not between a global and any service's copy.
    """
    seen = Revision.objects.all() if function.is_global else visible_revisions(function.service)
    earlier = seen.filter(Q(key=function.key) | Q(function=function))
    return (earlier.aggregate(last=Max("number"))["last"] or 0) + 1


def _start(actor: Actor, name: str, copied: Function | None) -> Function:
    """Gives the row for a new function or copy. A name that was deleted carries on its old history."""
    key = name.lower()
    function = Function.objects.filter(service=actor.scope, key=key).order_by("deleted_at").last()
    if function is None or _was_copied(function):
        function = Function(service=actor.scope, key=key)
    elif copied is None or not function.is_copy_of(copied):
        set_aside_everyones([function_subject(function.pk)])
    function.name, function.deleted_at, function.dismissed, function.detached = name, None, None, []
    function.based_on = copied.head if copied else None
    function.save()
    return function


def _was_copied(function: Function) -> bool:
    """Such a global keeps its row, or its copies would follow the next function of its name."""
    return Revision.objects.filter(based_on__function=function).exists()
