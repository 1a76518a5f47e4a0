"""What the editor's views share: the posted text, and the context of its panels."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from console.pages import workbench
from console.pages.provider_fit import fits
from console.pages.run_form import argument_inputs
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import function_subject
from functions_app.actions.functions import with_saved_tests
from functions_app.actions.overrides import global_revision
from functions_app.catalogue import find_function, origin_of
from functions_app.formats.pair import PARTS, Pair, PairReport
from functions_app.models import Function, Revision, Variable
from functions_app.overrides import override_of

CHECK_PANELS = {
    **workbench.PROBLEM_PANELS,
    "variables": "editor/variables.html",
    "fit-badges": "editor/providers.html#badges",
    "providers": "editor/providers.html#list",
    "run-arguments": "editor/run_parts.html#inputs",
    "run-values": "editor/run.html#values",
}


def posted_pair(request: HttpRequest, actor: Actor, name: str) -> Pair:
    pair = Pair(name, **workbench.posted_files(request, PARTS))
    return pair if "tests" in request.POST else with_saved_tests(actor, pair)


def posted_merge(request: HttpRequest, name: str) -> Revision | None:
    """It travels with the text, so that another tab's older text is never taken for merged."""
    id = workbench.posted_number(request, "merged")
    return global_revision(name, id) if id else None


def keep_typed(request: HttpRequest, actor: Actor, name: str) -> Pair:
    """Keeps the posted text as a draft, even if someone has deleted the function meanwhile."""
    pair, function = posted_pair(request, actor, name), find_function(actor.scope, name)
    workbench.sync_draft(
        request,
        actor,
        function_subject(name[:64]),
        typed=pair.parts,
        saved=function.pair.parts if function else {},
        merged=posted_merge(request, name),
    )
    return pair


def saved_context(function: Function) -> dict[str, Any]:
    return {"function": function, "origin": origin_of(function), "override": override_of(function)}


def checked_context(actor: Actor, report: PairReport) -> dict[str, Any]:
    inputs = argument_inputs(report.definition.parameters) if report.definition else None
    known = Variable.objects.filter(agent__service=actor.scope).values_list("name", flat=True)
    words = {
        "arguments": [each.name for each in inputs or []],
        "variables": sorted({*known, *(use.name for use in report.variables)}),
    }
    return {
        **workbench.problem_context(report.problems),
        "variables": report.variables,
        "fits": fits([report.definition]) if report.definition else [],
        "inputs": inputs,
        "words": words,
    }


def refused(request: HttpRequest, actor: Actor, report: PairReport, message: str) -> HttpResponse:
    context = checked_context(actor, report)
    return workbench.panels_response(request, CHECK_PANELS, context, show="problems", refusal=message)
