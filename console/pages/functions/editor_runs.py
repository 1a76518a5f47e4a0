"""Trying the editor's text: one run, its saved tests, a run made into a test, and failed tests changed."""

from dataclasses import asdict
from uuid import UUID

from asgiref.sync import sync_to_async
from django.core import signing
from django.db import connections
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages import workbench
from console.pages.functions.editor_context import posted_pair, refused
from console.pages.functions.importers import forecasts_with
from console.pages.run_form import typed_values
from console.pages.runs.blanked import blanked_in
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.actions.recordings import RunAgain, added_test_text, with_test_of
from functions_app.actions.rehearsals import rehearse
from functions_app.actions.replays import with_replayed_test
from functions_app.actions.vetting import outcomes_of, tested, with_amended_tests
from functions_app.database import in_database
from functions_app.formats.function.kinds import LIBRARY
from functions_app.formats.function.pair import Pair, PairReport
from functions_app.formats.service.folder import digest_of
from functions_app.models import Role, Service
from functions_app.problems import has_errors
from functions_app.queries.libraries import check_in, services_trying
from functions_app.runtime.found_credentials import logged_result
from functions_app.runtime.records import Recorded
from functions_app.runtime.saved_tests import Outcome

SALT = "editor run"
TEST_PANELS = {"tests": "editor/tests.html"}
SHARE_PANELS = {"dialog": "editor/replay.html#share"}
CHANGED_SINCE = "Nothing was changed: the text is no longer what was tested. This is how the tests go now."


@require_POST
async def run(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Runs the editor's text once, unsaved, and shows the result."""
    pair = Pair(name, **workbench.posted_files(request, ("code", "definition")))
    agent = request.POST.get("agent", "")
    typed = typed_values(request)
    # This request's thread opened a connection to sign the user in; the call may wait for long.
    await sync_to_async(connections.close_all)()
    try:
        result = await rehearse(
            actor,
            pair=pair,
            arguments=request.POST.get("arguments"),
            agent=agent,
            typed_values=typed,
            send_mail="send_mail" in request.POST,
        )
    except Invalid as refusal:
        return await sync_to_async(_not_run)(request, actor, pair, refusal)
    # The page holds the run for `keep_as_test`, signed, since a run on the platform is in no log.
    recorded = Recorded(result.arguments, result.inputs, logged_result(result), result.trace)
    context = {
        "result": result,
        "blanked": await in_database(blanked_in, result.reply, actor, agent, typed),
        "code_file": f"{name}.py",
        "keep_url": link(actor, "keep_as_test", name),
        "recorded": signing.dumps([asdict(recorded), _code_digest(pair)], salt=SALT, compress=True),
    }
    return workbench.panels_response(request, {"result": "parts/result.html"}, context, show="result")


def _check(actor: Actor, pair: Pair) -> PairReport:
    """Checks the text as the editor does: a global on trial with the libraries that its services run."""
    return check_in(actor.scope, pair, services_trying(actor.scope, pair))


def _not_run(request: HttpRequest, actor: Actor, pair: Pair, refusal: Invalid) -> HttpResponse:
    return refused(request, actor, pair, _check(actor, pair), f"Not run. {refusal}")


@require_POST
def run_tests(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Runs a function's saved tests or, with a library's text, those of all that import it."""
    return _show_tests(request, actor, posted_pair(request, actor, name))


@require_POST
def keep_as_test(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Adds the run that the page shows to the editor's tests, without saving them."""
    pair = posted_pair(request, actor, name)
    recorded, digest = _posted_run(request)
    report = _check(actor, pair)
    if has_errors(report.problems):
        return refused(request, actor, pair, report, "No test can be added until the errors are mended.")
    ran = pair if digest == _code_digest(pair) else None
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
    report = _check(actor, pair)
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


def _posted_run(request: HttpRequest) -> tuple[Recorded, str]:
    """Gives the run that a result's button carries, and the digest of the code that made it."""
    try:
        fields, digest = signing.loads(request.POST.get("value", ""), salt=SALT)
    except (signing.BadSignature, ValueError):
        raise Invalid("That run can no longer be read. Run the function again.") from None
    return Recorded(**fields), digest


def _code_digest(pair: Pair) -> str:
    return digest_of(ascii((pair.code, pair.definition)))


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
    failed = tested(actor, pair, _check(actor, pair)).failed
    return [outcome for outcome in failed if outcome.key in keys]


def _show_tests(request: HttpRequest, actor: Actor, pair: Pair, **fields: object) -> HttpResponse:
    """Runs the pair's tests and shows how they went. `fields` are those of `panels_response`."""
    report = _check(actor, pair)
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
