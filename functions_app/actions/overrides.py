"""What a service can do about a change in a global that it has customised."""

from dataclasses import replace

from functions_app.actions.actors import Actor
from functions_app.actions.edits import keep_edit, usual_edit
from functions_app.actions.errors import Conflict, NotFound
from functions_app.actions.functions import get_function, pair_under
from functions_app.formats.function.kinds import kind_of, shown_name
from functions_app.formats.function.merging import has_conflict, merge_text
from functions_app.formats.function.pair import Pair
from functions_app.models import Revision
from functions_app.queries.catalogue import visible_revisions
from functions_app.queries.overrides import Override, override_of


def get_override(actor: Actor, name: str) -> Override:
    override = override_of(get_function(actor, name))
    if override is None:
        raise NotFound(f"{shown_name(name)} is not a customised copy of a global {kind_of(name).noun}.")
    return override


def global_revision(actor: Actor, id: int) -> Revision | None:
    """Finds a revision by its id, if it is a global function's and the actor may see it."""
    return visible_revisions(actor.scope).filter(pk=id, function__service=None).first()


def merge_global(actor: Actor, *, name: str) -> None:
    """Merges the global's changes into the actor's draft. Agents see nothing until it is saved."""
    override = get_override(actor, name)
    edit = usual_edit(actor, override.copy)
    # The draft's own starting point, which is not the copy's if someone has saved since.
    base = edit.source.global_within if edit.source else None
    if base is None or base.function != override.original:
        raise Conflict("Your draft was not made from this global. Save or discard it, then merge.")
    if base == override.original.head:
        return
    if any(has_conflict(text) for text in edit.pair.parts.values()):
        raise Conflict("Your draft still has a conflict from the last merge. Resolve it, then merge again.")
    latest = override.original.current
    keep_edit(actor, replace(edit, pair=_merged(edit.pair, base, latest), merged=latest))


def _merged(yours: Pair, base: Revision, latest: Revision) -> Pair:
    """Gives your pair with what the global changed between these two revisions."""
    # Under one name, so that a rename on the way does not count as a change.
    before = pair_under(yours.name, base).parts
    theirs = pair_under(yours.name, latest).parts
    texts = {part: merge_text(before[part], text, theirs[part]) for part, text in yours.parts.items()}
    return Pair(yours.name, **texts)


def dismiss_update(actor: Actor, *, name: str, number: int) -> None:
    """Hides the global's revision `number`. A later one is announced again, and its merge includes this."""
    with actor.writing():
        override = get_override(actor, name)
        if override.original.current.number != number:
            raise Conflict(
                f"The global {kind_of(name).noun} has changed again since you looked. Reload the page."
            )
        override.copy.dismissed = override.original.current
        override.copy.save(update_fields=["dismissed"])
        actor.audit(f"{override.copy.kind.noun}.dismiss_update", name, global_revision=number)
