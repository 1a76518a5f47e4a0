"""What a service can do about a change in a global that it has customised."""

from functions_app.actions.actors import Actor
from functions_app.actions.drafts import find_draft, function_subject, keep_draft
from functions_app.actions.errors import Conflict, NotFound
from functions_app.actions.functions import get_function
from functions_app.formats.merging import merge_text
from functions_app.models import Revision
from functions_app.overrides import Override, override_of


def get_override(actor: Actor, name: str) -> Override:
    if (override := override_of(get_function(actor, name))) is None:
        raise NotFound(f"{name} is not a customised copy of a global function.")
    return override


def global_revision(name: str, id: int) -> Revision | None:
    return Revision.objects.filter(pk=id, function__service=None, function__key=name.lower()).first()


def merge_global(actor: Actor, *, name: str) -> None:
    """Into the actor's draft, with whatever that holds. Nothing changes for agents until it is saved."""
    override, subject = get_override(actor, name), function_subject(name)
    draft = find_draft(actor, subject)
    base = (draft and draft.merged) or override.base
    if base is None:
        raise Conflict(f"Your {name} was not copied from this global function, so there is nothing to merge.")
    yours = {**override.copy.pair.parts, **(draft.files if draft else {})}
    before, theirs = base.as_pair(name).parts, override.original.pair.parts
    keep_draft(
        actor,
        subject=subject,
        files={part: merge_text(before[part], yours[part], theirs[part]) for part in theirs},
        base_revision=draft.base_revision if draft else override.copy.current.number,
        merged=override.original.current,
    )


def dismiss_update(actor: Actor, *, name: str, number: int) -> None:
    """Hides the global's revision `number`. A later one is announced again, and its merge includes this."""
    with actor.writing():
        override = get_override(actor, name)
        if override.original.current.number != number:
            raise Conflict("The global function has changed again since you looked. Reload the page.")
        override.copy.dismissed = override.original.current
        override.copy.save(update_fields=["dismissed"])
        actor.audit("function.dismiss_update", name, global_revision=number)
