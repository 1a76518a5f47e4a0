"""The editor's text under test: its saved tests, a run made into a test, and failed tests changed."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import path
from django.views.decorators.http import require_POST

from console.pages import workbench
from console.pages.functions.editor_context import posted_pair, refused
from console.pages.functions.importers import forecasts_with
from console.pages.functions.try_it import check_as_editor, code_digest, posted_run, run
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.actions.recordings import RunAgain, added_test_text, with_test_of
from functions_app.actions.replays import with_replayed_test
from functions_app.actions.vetting import outcomes_of, tested, with_amended_tests
from functions_app.formats.function.kinds import LIBRARY
from functions_app.formats.function.pair import Pair
from functions_app.models import Role, Service
from functions_app.problems import has_errors
from functions_app.runtime.saved_tests import Outcome

TEST_PANELS = {"tests": "editor/tests.html"}
SHARE_PANELS = {"dialog": "editor/replay.html#share"}
CHANGED_SINCE = "Nothing was changed: the text is no longer what was tested. This is how the tests go now."


@require_POST
def run_tests(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Runs a function's saved tests or, with a library's text, those of all that import it."""
    return _show_tests(request, actor, posted_pair(request, actor, name))


@require_POST
def keep_as_test(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Adds the run that the page shows to the editor's tests, without saving them."""
    pair = posted_pair(request, actor, name)
    recorded, digest = posted_run(request)
    report = check_as_editor(actor, pair)
    if has_errors(report.problems):
        return refused(request, actor, pair, report, "No test can be added until the errors are mended.")
    ran = pair if digest == code_digest(pair) else None
    try:
        pair = with_test_of(actor, pair=pair, run=recorded, ran=ran, libraries=report.libraries)
    except RunAgain as reason:
        panels = {"result": "editor/run_again.html"}
        return workbench.panels_response(request, panels, {"reason": reason}, show="result")
    except Invalid as refusal:
        return workbench.panels_response(request, {}, {}, refusal=f"No test was added. {refusal}")
    return _show_tests(request, actor, pair, files={"tests": pair.tests}, toast=added_test_text(pair))


@require_POST
def keep_replayed(request: HttpRequest, actor: Actor, name: str, run_id: UUID) -> HttpResponse:
    """Adds a call that a replay shows to the editor's tests, without saving them. The platform asks first."""
    pair = posted_pair(request, actor, name)
    report = check_as_editor(actor, pair)
    if has_errors(report.problems):
        return refused(request, actor, pair, report, "No test can be added until the errors are mended.")
    try:
        pair = with_replayed_test(actor, pair=pair, run_id=run_id)
    except Invalid as refusal:
        return workbench.panels_response(request, {}, {}, refusal=f"No test was added. {refusal}")
    if actor.scope is None and request.POST.get("value") != "share":
        context = {"name": name, "run_id": run_id, "owner": Service.objects.get(runs__run_id=run_id)}
        return workbench.panels_response(request, SHARE_PANELS, context, show="dialog")
    return _show_tests(request, actor, pair, files={"tests": pair.tests}, toast=added_test_text(pair))


@require_POST
def expect_results(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Makes the chosen failed tests expect what the code does now, for a change that was meant."""
    pair = posted_pair(request, actor, name)
    chosen = [outcome for outcome in _chosen_failures(request, actor, pair) if outcome.edits]
    if not chosen:
        return _show_tests(request, actor, pair, refusal=CHANGED_SINCE)
    try:
        pair = with_amended_tests(actor, pair, expect=chosen)
    except Invalid as refusal:
        return _show_tests(request, actor, pair, refusal=str(refusal))
    toast = f"Changed {len(chosen)} test{pluralize(len(chosen))}. Save to keep the change."
    return _show_tests(request, actor, pair, files={"tests": pair.tests}, toast=toast)


@require_POST
def drop_tests(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Takes the chosen failed tests out of the editor's text."""
    pair = posted_pair(request, actor, name)
    chosen = _chosen_failures(request, actor, pair)
    if not chosen:
        return _show_tests(request, actor, pair, refusal=CHANGED_SINCE)
    pair = with_amended_tests(actor, pair, drop=chosen)
    toast = f"Dropped {len(chosen)} test{pluralize(len(chosen))}. Save to keep the change."
    return _show_tests(request, actor, pair, files={"tests": pair.tests}, toast=toast)


def _chosen_failures(request: HttpRequest, actor: Actor, pair: Pair) -> list[Outcome]:
    """Runs the tests again, and gives the failures that the pressed button names."""
    actor.require(Role.EDITOR)
    keys = request.POST.get("value", "").split()
    failed = tested(actor, pair, check_as_editor(actor, pair)).failed
    return [outcome for outcome in failed if outcome.key in keys]


def _show_tests(request: HttpRequest, actor: Actor, pair: Pair, **fields: object) -> HttpResponse:
    """Runs the pair's tests and shows how they went. `fields` are those of `panels_response`."""
    report = check_as_editor(actor, pair)
    if has_errors(report.problems):
        return refused(request, actor, pair, report, "The tests cannot run until the errors are mended.")
    if pair.kind is LIBRARY:
        panels = {"tests": "editor/importers.html#tests"}
        return workbench.panels_response(
            request, panels, {"forecasts": forecasts_with(actor, pair)}, show="tests"
        )
    context = {"outcomes": outcomes_of(actor, pair, report), "name": pair.name}
    return workbench.panels_response(request, TEST_PANELS, context, show="tests", **fields)


routes = [
    path("<slug:name>/run/", run, name="run_function"),
    path("<any_kind:name>/test/", run_tests, name="test_function"),
    path("<slug:name>/keep-as-test/", keep_as_test, name="keep_as_test"),
    path("<slug:name>/keep-as-test/<uuid:run_id>/", keep_replayed, name="keep_replayed"),
    path("<slug:name>/expect-results/", expect_results, name="expect_results"),
    path("<slug:name>/drop-tests/", drop_tests, name="drop_tests"),
]
