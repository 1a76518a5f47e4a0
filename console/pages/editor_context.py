"""What the editor's views share: the posted text, and the context of its panels."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest, HttpResponse

from console.pages import workbench
from console.pages.provider_fit import fits
from console.pages.run_form import argument_inputs
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import function_subject
from functions_app.actions.functions import with_saved_tests
from functions_app.actions.overrides import global_revision
from functions_app.airscript.inspections import find_inspections
from functions_app.catalogue import find_function, origin_of
from functions_app.formats.pair import PARTS, Pair, PairReport, check_pair
from functions_app.models import Function, Revision, Variable
from functions_app.overrides import override_of
from functions_app.problems import Problem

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


def checked_context(actor: Actor, pair: Pair, report: PairReport) -> dict[str, Any]:
    inputs = argument_inputs(report.definition.parameters) if report.definition else None
    known = Variable.objects.filter(agent__service=actor.scope).only("name", "hosts", "place")
    words = {
        "arguments": [each.name for each in inputs or []],
        "variables": sorted({*(each.name for each in known), *(use.name for use in report.variables)}),
    }
    return {
        **workbench.problem_context([*report.problems, *_lock_warnings(pair, report, known)]),
        "variables": report.variables,
        "fits": fits([report.definition]) if report.definition else [],
        "inputs": inputs,
        "words": words,
    }


def _lock_warnings(pair: Pair, report: PairReport, known: Iterable[Variable]) -> list[Problem]:
    locked = {each.name for each in known if each.lock} & {use.name for use in report.variables}
    inspections = find_inspections(pair.code) if locked else []
    return [each.as_problem(f"{pair.name}.py") for each in inspections if each.variable in locked]


def refused(request: HttpRequest, actor: Actor, pair: Pair, message: str) -> HttpResponse:
    context = checked_context(actor, pair, check_pair(pair))
    return workbench.panels_response(request, CHECK_PANELS, context, show="problems", refusal=message)
