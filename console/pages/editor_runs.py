"""Trying the editor's text: one run, its saved tests, and a run made into a test."""

from dataclasses import asdict, replace

from asgiref.sync import sync_to_async
from django.core import signing
from django.db import connections
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages import workbench
from console.pages.editor_context import posted_pair, refused
from console.pages.run_form import typed_values
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.actions.recordings import with_test_of
from functions_app.actions.rehearsals import rehearse
from functions_app.actions.vetting import outcomes_of
from functions_app.formats.pair import Pair, check_pair
from functions_app.formats.saved_tests import with_reply
from functions_app.problems import has_errors
from functions_app.runtime.recording import Recorded

SALT = "editor run"
TEST_PANELS = {"tests": "editor/tests.html"}


@require_POST
async def run(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    pair = Pair(name, **workbench.posted_files(request, ("code", "definition")))
    # This request's thread opened a connection to sign the user in; the call may wait for long.
    await sync_to_async(connections.close_all)()
    try:
        result = await rehearse(
            actor,
            pair=pair,
            arguments=request.POST.get("arguments"),
            agent=request.POST.get("agent"),
            typed_values=typed_values(request),
            send_mail="send_mail" in request.POST,
        )
    except Invalid as refusal:
        return await sync_to_async(refused)(request, actor, pair, f"Not run. {refusal}")
    # The page keeps it, since a run on the platform is in no log.
    recorded = Recorded(result.arguments, result.inputs, result.as_json(), result.trace)
    context = {
        "result": result,
        "code_file": f"{name}.py",
        "keep_url": link(actor, "keep_as_test", name),
        "recorded": signing.dumps(asdict(recorded), salt=SALT, compress=True),
    }
    return workbench.panels_response(request, {"result": "parts/result.html"}, context, show="result")


@require_POST
def run_tests(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    return _tested(request, actor, posted_pair(request, actor, name))


@require_POST
def keep_as_test(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    try:
        recorded = Recorded(**signing.loads(request.POST.get("value", ""), salt=SALT))
    except signing.BadSignature:
        raise Invalid("That run can no longer be read. Run the function again.") from None
    pair = with_test_of(actor, pair=posted_pair(request, actor, name), run=recorded)
    return _tested(request, actor, pair, files={"tests": pair.tests}, toast="Added a test. Save to keep it.")


@require_POST
def accept_reply(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """For a change that was meant: the test on the posted line expects the reply that the code gives now."""
    pair, line = posted_pair(request, actor, name), workbench.posted_number(request, "value")
    for outcome in outcomes_of(actor, pair, check_pair(pair)):
        if outcome.test.line == line and outcome.can_accept_reply:
            pair = replace(pair, tests=with_reply(pair.tests, outcome.test, outcome.result.reply))
    return _tested(request, actor, pair, files={"tests": pair.tests})


def _tested(request: HttpRequest, actor: Actor, pair: Pair, **fields: object) -> HttpResponse:
    report = check_pair(pair)
    if has_errors(report.problems):
        return refused(request, actor, pair, "The tests cannot run until the errors are mended.")
    context = {"outcomes": outcomes_of(actor, pair, report), "name": pair.name}
    return workbench.panels_response(request, TEST_PANELS, context, show="tests", **fields)


routes = [
    path("<slug:name>/run/", run, name="run_function"),
    path("<slug:name>/test/", run_tests, name="test_function"),
    path("<slug:name>/keep-as-test/", keep_as_test, name="keep_as_test"),
    path("<slug:name>/accept-reply/", accept_reply, name="accept_reply"),
]
