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

FUNCTION, YAML = "function/", "yaml/"
# Of the drafts that one has gone on from, only so many wait for their tabs to come back.
MOST_CONTINUED = 10


def new_token() -> str:
    return uuid4().hex


@dataclass(frozen=True)
class Tab:
    """Whose text it is. An action that rewrites a draft is a new tab, so that no open one can undo it."""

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
    if agent is None or (step and not agent.steps.filter(slug=step).exists()):
        return None
    return agent.slug, step


def drafts_of(actor: Actor) -> QuerySet[Draft]:
    """The actor's drafts, newest first. Someone who may not edit has none to open."""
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
    return next((each for each in drafts if not each.continued_by_id and not each.set_aside), None)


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
    Draft.objects.filter(pk__in=[draft.pk for draft in drafts]).update(set_aside=True)


def set_aside_everyones(subjects: Collection[str]) -> None:
    """For subjects that start a new life, so that they do not open on text that was typed in the last."""
    Draft.objects.filter(subject__in=subjects).update(set_aside=True)


def _opened(actor: Actor, tab: Tab) -> Draft | None:
    token = tab.opened.rpartition("@")[0]
    draft = drafts_of(actor).select_for_update().filter(token=token).first() if token else None
    if draft is None or draft.version != tab.opened:
        return None
    return draft


def _continue(earlier: Draft | None, *, by: Draft) -> None:
    if earlier is None:
        return
    earlier.continues.update(continued_by=by)
    Draft.objects.filter(pk=earlier.pk).update(continued_by=by)
    for old in by.continues.all()[MOST_CONTINUED:]:
        old.delete()
