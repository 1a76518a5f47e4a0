"""Making a saved test from a run."""

from dataclasses import replace
from uuid import UUID

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid, NotFound
from functions_app.catalogue import find_function
from functions_app.formats.pair import Pair
from functions_app.formats.yaml_entries import append_entry
from functions_app.limits import limits
from functions_app.models import Function, Role, Run
from functions_app.runs import kept_runs
from functions_app.runtime.recording import NotRecordable, Recorded, as_test


def get_run(actor: Actor, run_id: UUID) -> Run:
    run = kept_runs(actor.service).select_related("revision__function").filter(run_id=run_id).first()
    if run is None:
        raise NotFound(f"There is no such run. Runs are kept for {limits().run_days:g} days.")
    return run


def function_of(actor: Actor, run: Run) -> Function | None:
    """What an AirScript run's function is now, also after a rename."""
    if run.revision:
        return find_function(actor.service, run.revision.function.name)
    is_unsaved_script = run.source == Run.Source.EDITOR and not run.yaml_revision_id
    return find_function(actor.service, run.function) if is_unsaved_script else None


def with_test_of(actor: Actor, *, pair: Pair, run: Recorded, ran: Pair | None = None) -> Pair:
    """With one more test. `ran` is the code that made the run, if that was other text. Nothing is stored."""
    actor.require(Role.EDITOR)
    try:
        return replace(pair, tests=append_entry(pair.tests, as_test(run, ran or pair)))
    except NotRecordable as refusal:
        raise Invalid(str(refusal)) from None
