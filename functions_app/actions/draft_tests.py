"""Adding a logged run, as a test, to its function's draft."""

from dataclasses import replace
from uuid import UUID

from functions_app.actions.actors import Actor
from functions_app.actions.drafts import find_draft, function_subject, keep_draft
from functions_app.actions.errors import Invalid
from functions_app.actions.functions import renamed
from functions_app.actions.recordings import function_of, get_run, with_test_of
from functions_app.models import Function
from functions_app.runtime.recording import Recorded


def draft_test(actor: Actor, *, run_id: UUID) -> Function:
    """Adds a logged run as a test to the actor's draft of its function."""
    run = get_run(actor, run_id)
    if (function := function_of(actor, run)) is None:
        raise Invalid("Only a run of an AirScript function that still exists can become a test.")
    name, subject = function.name, function_subject(function.name)
    draft = find_draft(actor, subject)
    pair = with_test_of(
        actor,
        pair=replace(function.pair, **draft.files) if draft else function.pair,
        run=Recorded(run.arguments, run.inputs, run.result, run.trace),
        ran=renamed(run.revision.as_pair(name), name) if run.revision else None,
    )
    base_revision = draft.base_revision if draft else function.current.number
    keep_draft(
        actor,
        subject=subject,
        files=pair.parts,
        base_revision=base_revision,
        merged=draft.merged if draft else None,
    )
    return function
