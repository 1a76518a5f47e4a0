"""Adding a logged run, as a test, to its function's draft."""

from dataclasses import replace
from uuid import UUID

from functions_app.actions.actors import Actor
from functions_app.actions.edits import keep_edit, usual_edit
from functions_app.actions.errors import Invalid
from functions_app.actions.functions import pair_under
from functions_app.actions.recordings import function_of, get_run, require_ended, with_test_of
from functions_app.formats.function.pair import Pair
from functions_app.queries.libraries import revisions_run_by
from functions_app.runtime.records import Recorded


def draft_test(actor: Actor, *, run_id: UUID) -> Pair:
    """Adds a logged run as a test to the actor's draft of its function, and gives that draft's text."""
    run = get_run(actor, run_id)
    function = function_of(actor, run)
    if function is None:
        raise Invalid("Only a run of an AirScript function that still exists can become a test.")
    require_ended(run)
    edit = usual_edit(actor, function)
    recorded = Recorded(run.arguments, run.inputs, run.result, run.trace)
    ran = None
    libraries = None
    if run.revision:
        ran = pair_under(function.name, run.revision)
        libraries = {name: revision.code for name, revision in revisions_run_by(run).items()}
    pair = with_test_of(actor, pair=edit.pair, run=recorded, ran=ran, libraries=libraries)
    keep_edit(actor, replace(edit, pair=pair))
    return pair
