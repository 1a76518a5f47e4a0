"""Keeping each user's unsaved work, whatever it is of. It changes nothing that runs, so it is not audited."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet

from functions_app.actions.actors import Actor
from functions_app.actions.errors import NotFound
from functions_app.actions.inputs import UNSTORABLE
from functions_app.models import Agent, Draft, Revision, Role

# How a draft's subject starts, for a function and for a functions.yaml.
FUNCTION = "function/"
YAML = "yaml/"
# A draft that another has gone on from is kept in case its tab comes back, but only this many of them.
MOST_CONTINUED = 10


def new_token() -> str:
    return uuid4().hex


@dataclass(frozen=True)
class Tab:
    """The browser tab that a draft belongs to.

    An action that rewrites a draft acts as a new tab, so that no open one can undo what it did.
    """

    token: str = field(default_factory=new_token)
    # The `version` of the draft that the tab was opened on.
    opened: str = ""


def function_subject(function_id: int) -> str:
    return f"{FUNCTION}{function_id}"


def yaml_subject(agent_id: int, step: str) -> str:
    return f"{YAML}{agent_id}/{step}"


def yaml_place(draft: Draft) -> tuple[str, str] | None:
    """Gives the slugs of the agent and step that a functions.yaml's draft is for, if they are still there."""
    agent_id, step = draft.subject.removeprefix(YAML).split("/")
    agent = Agent.objects.filter(service=draft.service_id, pk=int(agent_id)).first()
    if agent is None:
        return None
    if step and not agent.steps.filter(slug=step).exists():
        return None
    return agent.slug, step


def drafts_of(actor: Actor) -> QuerySet[Draft]:
    """Lists the actor's drafts, newest first. Someone who may not edit has none to open."""
    if not actor.can_edit:
        return Draft.objects.none()
    return Draft.objects.filter(user=actor.user, service=actor.scope)


def yaml_drafts(actor: Actor, subject: str, *, saved: str) -> list[Draft]:
    """Lists the actor's drafts of a functions.yaml that differ from its saved text."""
    return [draft for draft in drafts_of(actor).filter(subject=subject) if draft.files["text"] != saved]


def get_draft(actor: Actor, id: int) -> Draft:
    draft = drafts_of(actor).filter(pk=id).first()
    if draft is None:
        raise NotFound("There is no such draft. It may have been saved or discarded in another tab.")
    return draft


def usual_draft(drafts: Iterable[Draft]) -> Draft | None:
    """Picks the one that an editor opens on when none is asked for."""
    for draft in drafts:
        if not draft.continued_by_id and not draft.set_aside:
            return draft
    return None


def keep_draft(
    actor: Actor,
    *,
    tab: Tab,
    subject: str,
    name: str,
    files: Mapping[str, str],
    base_revision: int,
    merged: Revision | None = None,
) -> Draft:
    """Stores the tab's text. A tab's first draft goes on from the one that the tab was opened on."""
    actor.require(Role.EDITOR)
    fields = {
        "subject": subject,
        "name": name,
        "files": {file: UNSTORABLE.sub("\ufffd", text) for file, text in files.items()},
        "base_revision": base_revision,
        "merged": merged,
        "continued_by": None,
        "set_aside": False,
    }
    with transaction.atomic():
        draft, is_new = Draft.objects.update_or_create(
            user=actor.user, service=actor.scope, token=tab.token, defaults=fields
        )
        if is_new:
            _continue(_opened(actor, tab), by=draft)
    return draft


def discard_draft(actor: Actor, *, tab: Tab) -> None:
    """Drops the tab's text, and the draft that it was opened on unless more has been typed there since."""
    actor.require(Role.EDITOR)
    with transaction.atomic():
        if opened := _opened(actor, tab):
            opened.delete()
        drafts_of(actor).filter(token=tab.token).delete()


def set_aside(drafts: Iterable[Draft]) -> None:
    """Keeps the editor from opening on these drafts. It still offers them."""
    Draft.objects.filter(pk__in=[draft.pk for draft in drafts]).update(set_aside=True)


def set_aside_everyones(subjects: Collection[str]) -> None:
    """Sets aside every user's drafts of these subjects.

    It is for a subject that starts a new life, which must not open on text that was typed in the last.
    """
    Draft.objects.filter(subject__in=subjects).update(set_aside=True)


def _opened(actor: Actor, tab: Tab) -> Draft | None:
    """Finds and locks the draft that the tab was opened on, unless that has changed since."""
    token = tab.opened.rpartition("@")[0]
    if not token:
        return None
    draft = drafts_of(actor).select_for_update().filter(token=token).first()
    if draft is None or draft.version != tab.opened:
        return None
    return draft


def _continue(earlier: Draft | None, *, by: Draft) -> None:
    """Records that `by` goes on from the earlier draft, and from that draft's own forerunners."""
    if earlier is None:
        return
    earlier.continues.update(continued_by=by)
    Draft.objects.filter(pk=earlier.pk).update(continued_by=by)
    for old in by.continues.all()[MOST_CONTINUED:]:
        old.delete()
