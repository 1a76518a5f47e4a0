"""Each user's unsaved work. It changes nothing that runs, so it is not audited."""

from collections.abc import Mapping

from functions_app.actions.actors import Actor
from functions_app.actions.inputs import UNSTORABLE
from functions_app.models import Draft, Revision, Role


def function_subject(name: str) -> str:
    return f"function/{name.lower()}"


def yaml_subject(agent_id: int, step: str) -> str:
    return f"yaml/{agent_id}/{step}"


def draft_subjects(actor: Actor) -> set[str]:
    return set(Draft.objects.filter(user=actor.user, service=actor.scope).values_list("subject", flat=True))


def find_draft(actor: Actor, subject: str) -> Draft | None:
    return Draft.objects.filter(user=actor.user, service=actor.scope, subject=subject).first()


def keep_draft(
    actor: Actor,
    *,
    subject: str,
    files: Mapping[str, str],
    base_revision: int,
    merged: Revision | None = None,
) -> None:
    storable = {name: UNSTORABLE.sub("\ufffd", text) for name, text in files.items()}
    actor.require(Role.EDITOR)
    Draft.objects.update_or_create(
        user=actor.user,
        service=actor.scope,
        subject=subject,
        defaults={"files": storable, "base_revision": base_revision, "merged": merged},
    )


def discard_draft(actor: Actor, *, subject: str) -> None:
    actor.require(Role.EDITOR)
    Draft.objects.filter(user=actor.user, service=actor.scope, subject=subject).delete()


def move_drafts(actor: Actor, *, subject: str, to: str) -> None:
    """Everyone's work on something follows it to its new name."""
    if subject != to:
        with actor.writing():
            Draft.objects.filter(service=actor.scope, subject=to).delete()
            Draft.objects.filter(service=actor.scope, subject=subject).update(subject=to)
