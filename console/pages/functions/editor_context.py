"""What the editor's views share: the posted text, and the context of its panels."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse

from console.pages import workbench
from console.pages.functions.provider_fit import fits
from console.pages.run_form import argument_inputs
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import discard_draft
from functions_app.actions.edits import Edit, base_of, home_of, keep_edit, moved_to
from functions_app.actions.functions import with_saved_tests
from functions_app.actions.overrides import global_revision
from functions_app.airscript.inspections import find_inspections
from functions_app.formats.function.pair import PARTS, Pair, PairReport, check_pair
from functions_app.models import Function, Revision, Variable
from functions_app.problems import Problem
from functions_app.queries.catalogue import hidden_global, origin_of, visible_revisions
from functions_app.queries.overrides import override_of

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


def posted_edit(request: HttpRequest, actor: Actor, name: str) -> Edit:
    """Reads the text with what it started from. The address may name another function by now, or none."""
    number, subject = workbench.posted_revision(request), workbench.posted_subject(request)
    base = base_of(actor.scope, subject, number) if subject else _numbered(actor, name, number)
    # It travels with the text, so that another tab's older text is never taken for merged.
    merged_id = workbench.posted_number(request, "merged")
    merged = global_revision(merged_id) if merged_id else None
    return Edit(posted_pair(request, actor, name[:64]), base, merged)


def _numbered(actor: Actor, name: str, number: int) -> Revision | None:
    return visible_revisions(actor.scope).filter(key=name.lower(), number=number).order_by("pk").first()


def keep_typed(request: HttpRequest, actor: Actor, edit: Edit) -> Edit:
    """Keeps the text as this tab's draft, even if someone has deleted the function meanwhile."""
    tab, function = workbench.posted_tab(request, edit.subject), home_of(actor.scope, edit.base)
    is_saved = function is not None and not moved_to(edit, function).changes(function)
    if is_saved or edit.is_untouched:
        discard_draft(actor, tab=tab)
        return edit
    return replace(edit, draft=keep_edit(actor, edit, tab=tab))


def saved_context(function: Function) -> dict[str, Any]:
    return {
        "function": function,
        "origin": origin_of(function),
        "override": override_of(function),
        "hidden_global": hidden_global(function),
    }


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
