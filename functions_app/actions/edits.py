"""Unsaved text of a function, and where it belongs after renames, deletions, customising and resets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from functions_app.actions.actors import Actor
from functions_app.actions.drafts import FUNCTION, Tab, drafts_of, function_subject, keep_draft, usual_draft
from functions_app.actions.functions import clone_function, create_function, pair_under, renamed
from functions_app.formats.function.kinds import kind_of
from functions_app.formats.function.pair import Pair
from functions_app.models import Draft, Function, Revision, Service
from functions_app.queries.catalogue import find_function, visible_revisions


@dataclass(frozen=True)
class Edit:
    """Text as an editor holds it, with what it started from."""

    pair: Pair
    # None for a name that had no function.
    base: Revision | None
    # The global revision that was merged into it.
    merged: Revision | None = None
    # Where it is stored, if it is.
    draft: Draft | None = None

    @property
    def subject(self) -> str:
        """What its draft is filed under."""
        if self.base is None:
            return function_subject(0)
        return function_subject(self.base.function_id)

    @property
    def base_number(self) -> int:
        if self.base is None:
            return 0
        return self.base.number

    @property
    def source(self) -> Revision | None:
        """The revision that tells which of a global's changes the text holds."""
        return self.merged or self.base

    @property
    def is_untouched(self) -> bool:
        """Says whether it is still exactly the revision that it started from."""
        if self.base is None or self.merged is not None:
            return False
        return self.pair == self.base.as_pair(self.pair.name)

    def was_reset_to(self, function: Function | None) -> bool:
        """Says whether the text is of a copy that was deleted, so that this global took its place again."""
        if function is None or self.base is None:
            return False
        started_in = self.base.function
        return started_in.deleted_at is not None and started_in.is_copy_of(function)

    def changes(self, function: Function) -> bool:
        """Says whether saving it would change the function. A merge does, even with the same text."""
        return self.pair != function.newest_pair or self.merged is not None


def base_of(scope: Service | None, subject: str, number: int) -> Revision | None:
    """Finds the revision that a draft's subject and number name."""
    function_id = subject.removeprefix(FUNCTION)
    if not function_id.isdecimal():
        return None
    revisions = visible_revisions(scope).select_related("function")
    return revisions.filter(function=int(function_id), number=number).first()


def home_of(scope: Service | None, base: Revision | None) -> Function | None:
    """Finds the function whose editor shows text that started from `base`. A name alone never decides.

    A global and the service's copy of it stand in for each other.
    """
    if base is None:
        return None
    started_in = base.function
    holder = find_function(scope, started_in.name)
    if holder is None:
        return None
    is_related = holder == started_in or holder.is_copy_of(started_in) or started_in.is_copy_of(holder)
    if not is_related:
        return None
    return holder


def moved_to(edit: Edit, function: Function) -> Edit:
    """Brings text up to date with its function: the new name, and revisions that changed nothing else."""
    if edit.pair.name != function.name:
        edit = replace(edit, pair=renamed(edit.pair, function.name))
    base = edit.base
    if base is None or base.function != function or base == function.newest:
        return edit
    if pair_under(function.name, base) != function.newest_pair:
        return edit
    return replace(edit, base=function.newest)


def edit_of(draft: Draft) -> Edit:
    """Reads a function's draft as the edit that it stores."""
    base = base_of(draft.service, draft.subject, draft.base_revision)
    return Edit(Pair(draft.name, **draft.files), base, draft.merged, draft)


def edits_by_function(actor: Actor) -> Mapping[Function | None, list[Edit]]:
    """Sorts the actor's drafts, newest first, by where they belong. Under None are those with no function."""
    found: dict[Function | None, list[Edit]] = {}
    for draft in drafts_of(actor).filter(subject__startswith=FUNCTION).select_related("service", "merged"):
        edit = edit_of(draft)
        function = home_of(actor.scope, edit.base)
        if function:
            edit = moved_to(edit, function)
        if function is None or edit.changes(function):
            found.setdefault(function, []).append(edit)
    return found


def function_drafts(actor: Actor, function: Function) -> list[Draft]:
    """Lists the actor's drafts that belong to this function and differ from it, newest first."""
    edits = edits_by_function(actor).get(function, [])
    return [edit.draft for edit in edits if edit.draft]


def opened_edit(function: Function, draft: Draft | None) -> Edit:
    """Gives what the function's editor shows: one of its drafts, or else the saved text."""
    if draft is None:
        return Edit(function.newest_pair, function.newest)
    return moved_to(edit_of(draft), function)


def usual_edit(actor: Actor, function: Function) -> Edit:
    """Gives what the function's editor shows when no draft is asked for."""
    return opened_edit(function, usual_draft(function_drafts(actor, function)))


def keep_edit(actor: Actor, edit: Edit, *, tab: Tab | None = None) -> Draft:
    """Stores the text as a draft. Without a tab, that draft goes on from the one that the edit came from."""
    if tab is None and edit.draft:
        tab = Tab(opened=edit.draft.version)
    return keep_draft(
        actor,
        tab=tab or Tab(),
        subject=edit.subject,
        name=edit.pair.name,
        files=edit.pair.parts,
        base_revision=edit.base_number,
        merged=edit.merged,
    )


def clone_with_draft(actor: Actor, *, name: str, new_name: str, edit: Edit) -> Function:
    """Clones the saved function, and gives the clone the unsaved text as its draft."""
    with actor.writing():
        clone = clone_function(actor, name=name, new_name=new_name)
        keep_edit(actor, Edit(renamed(edit.pair, new_name), clone.current))
        return clone


def rehome_draft(actor: Actor, *, draft: Draft, name: str) -> Function:
    """Makes a new function for a draft that has lost its own. The text stays a draft, valid or not."""
    with actor.writing():
        description = f"Started from a draft of {draft.name}."
        function = create_function(actor, name=name, description=description, kind=kind_of(draft.name))
        pair = renamed(edit_of(draft).pair, name)
        keep_edit(actor, Edit(pair, function.current, draft=draft))
        return function
