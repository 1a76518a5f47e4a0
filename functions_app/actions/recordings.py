"""Making a saved test from a run."""

from uuid import UUID

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid, NotFound
from functions_app.actions.late_runs import INTERRUPTED
from functions_app.airscript.libraries import Libraries
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.function.saved_tests import Expectation
from functions_app.models import Function, Role, Run
from functions_app.queries.catalogue import find_function
from functions_app.queries.libraries import libraries_for
from functions_app.queries.runs import kept_runs, run_days
from functions_app.runtime.recording import NotRecordable, StaleRun, with_test
from functions_app.runtime.records import Recorded


def get_run(actor: Actor, run_id: UUID) -> Run:
    run = kept_runs(actor.service).select_related("revision__function").filter(run_id=run_id).first()
    if run is None:
        raise NotFound(f"There is no such run. Runs are kept for {run_days(actor.service):g} days.")
    return run


def function_of(actor: Actor, run: Run) -> Function | None:
    """Finds the AirScript function that made a run, also after a rename."""
    if run.revision:
        return find_function(actor.service, run.revision.function.name)
    is_unsaved_script = run.source == Run.Source.EDITOR and not run.yaml_revision_id
    if not is_unsaved_script:
        return None
    return find_function(actor.service, run.function)


def require_ended(run: Run) -> None:
    """Refuses to make a test from a run whose record stops half way."""
    if run.outcome == Run.Outcome.RUNNING:
        raise Invalid("This run is still running. Keep it as a test once it has ended.")
    if run.error_code == INTERRUPTED.code:
        raise Invalid("This run was interrupted, so its record is not whole. Keep a run that has ended.")


class RunAgain(Invalid):
    """A refusal to make a test from this run, where a new run would do."""


def with_test_of(
    actor: Actor, *, pair: Pair, run: Recorded, ran: Pair | None = None, libraries: Libraries | None = None
) -> Pair:
    """Gives the pair with one more test, unsaved. `ran` is the code that made the run, if it is known.

    The test is tried with the stored libraries, unless those that made the run are given.
    """
    actor.require(Role.EDITOR)
    if libraries is None:
        libraries = libraries_for(actor.scope, (ran or pair).code)
    try:
        return with_test(pair, run, ran, libraries)
    except StaleRun as refusal:
        raise RunAgain(str(refusal)) from None
    except NotRecordable as refusal:
        raise Invalid(str(refusal)) from None


def added_test_text(pair: Pair) -> str:
    """Tells the user of the test that `with_test_of` added, and of a reply that it had to leave open."""
    tests = check_pair(pair).tests
    if tests and _lacks_reply(tests[-1].expect):
        return "Added a test that checks no reply, since a replay gives another one. Save to keep it."
    return "Added a test. Save to keep it."


def _lacks_reply(expect: Expectation) -> bool:
    # A call that ends at a question has no reply of its own.
    return expect.ok and expect.reply is None and not expect.contains.get("approval_contains")
