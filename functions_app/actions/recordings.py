"""Making a saved test from a run."""

from uuid import UUID

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid, NotFound
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.limits import limits
from functions_app.models import Function, Role, Run
from functions_app.queries.catalogue import find_function
from functions_app.queries.runs import kept_runs
from functions_app.runtime.recording import NotRecordable, Recorded, StaleRun, with_test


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


class RunAgain(Invalid):
    """Only a new run can become a test."""


def with_test_of(actor: Actor, *, pair: Pair, run: Recorded, ran: Pair | None = None) -> Pair:
    """Gives the pair with one more test, unsaved. `ran` is the code that made the run, if it is known."""
    actor.require(Role.EDITOR)
    try:
        return with_test(pair, run, ran)
    except StaleRun as refusal:
        raise RunAgain(str(refusal)) from None
    except NotRecordable as refusal:
        raise Invalid(str(refusal)) from None


def added_test_text(pair: Pair) -> str:
    """Tells the user of the test that `with_test_of` added, and of a reply that it had to leave open."""
    last = check_pair(pair).tests[-1:]
    if any(test.expect.ok and test.expect.reply is None for test in last):
        return "Added a test that checks no reply, since a replay gives another one. Save to keep it."
    return "Added a test. Save to keep it."
