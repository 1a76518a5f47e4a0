"""What the editor's views share: the posted text, and the context of its panels."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse

from console.pages import workbench
from console.pages.functions.imports import imports_of
from console.pages.functions.provider_fit import fits
from console.pages.prompts.panels import PROMPT_PANELS, prompt_context
from console.pages.run_form import argument_inputs
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import discard_draft
from functions_app.actions.edits import Edit, base_of, keep_edit, moved_to
from functions_app.actions.functions import with_saved_tests
from functions_app.actions.overrides import global_revision
from functions_app.airscript.inspections import find_inspections
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, PROMPT, kind_of
from functions_app.formats.function.pair import Pair, PairReport
from functions_app.models import Function, Revision, Variable
from functions_app.problems import Problem
from functions_app.queries.catalogue import hidden_global, origin_given_global, visible_revisions
from functions_app.queries.overrides import override_given_global
from functions_app.queries.variables import variables_throughout

_CODE_PANELS = {
    **workbench.PROBLEM_PANELS,
    "imports": "editor/imports.html",
    "variables": "editor/variables.html",
}
_DEFINITION_PANELS = {
    "fit-badges": "editor/providers.html#badges",
    "providers": "editor/providers.html#list",
    "run-arguments": "editor/run_parts.html#inputs",
    "run-values": "editor/run.html#values",
    "mail-mark": "editor/run.html#mail_mark",
}
# By kind, the panels that a check of the text fills.
CHECK_PANELS = {FUNCTION: _CODE_PANELS | _DEFINITION_PANELS, LIBRARY: _CODE_PANELS, PROMPT: PROMPT_PANELS}


def posted_pair(request: HttpRequest, actor: Actor, name: str) -> Pair:
    """Reads the editor's files. A post that has no tests field gets the saved tests."""
    pair = Pair(name, **workbench.posted_files(request, kind_of(name).parts))
    if "tests" in request.POST or "tests" not in pair.parts:
        return pair
    return with_saved_tests(actor, pair)


def posted_edit(request: HttpRequest, actor: Actor, name: str) -> Edit:
    """Reads the text with what it started from. The address may name another function by now, or none."""
    base = _posted_base(request, actor, name)
    merged = _posted_merge(request, actor)
    return Edit(posted_pair(request, actor, name[:64]), base, merged)


def _posted_base(request: HttpRequest, actor: Actor, name: str) -> Revision | None:
    """Finds the revision that the tab opened: by its subject or, if it gives none, by the name."""
    number = workbench.posted_revision(request)
    subject = workbench.posted_subject(request)
    if subject:
        return base_of(actor.scope, subject, number)
    return visible_revisions(actor.scope).filter(key=name.lower(), number=number).order_by("pk").first()


def _posted_merge(request: HttpRequest, actor: Actor) -> Revision | None:
    """Finds the global revision that was merged into the text.

    Its id travels with the text, so that another tab's older text is never taken for merged.
    """
    merged_id = workbench.posted_number(request, "merged")
    if not merged_id:
        return None
    return global_revision(actor, merged_id)


def keep_typed(request: HttpRequest, actor: Actor, edit: Edit, home: Function | None) -> Edit:
    """Keeps the text as this tab's draft, even if someone has deleted the function meanwhile.

    `home` is the edit's `home_of`. Text that holds nothing new drops the draft instead.
    """
    tab = workbench.posted_tab(request, edit.subject)
    is_saved = home is not None and not moved_to(edit, home).changes(home)
    if is_saved or edit.is_untouched:
        discard_draft(actor, tab=tab)
        return edit
    return replace(edit, draft=keep_edit(actor, edit, tab=tab))


def saved_context(function: Function) -> dict[str, Any]:
    """Gives what the heading and the banner say of the stored function."""
    hidden = hidden_global(function)
    return {
        "function": function,
        "origin": origin_given_global(function, hidden),
        "override": override_given_global(function, hidden),
        "hidden_global": hidden,
    }


def checked_context(actor: Actor, pair: Pair, report: PairReport) -> dict[str, Any]:
    """Gives what CHECK_PANELS show of a checked pair, and the words that the editor completes."""
    if pair.kind is PROMPT:
        return prompt_context(actor, pair, report)
    inputs = None
    provider_fits = []
    if report.definition:
        inputs = argument_inputs(report.definition.parameters)
        provider_fits = fits([report.definition])
    known = variables_throughout(actor.scope).only("name", "hosts", "place")
    variable_names = {variable.name for variable in known} | {use.name for use in report.variables}
    words = {"arguments": [each.name for each in inputs or []], "variables": sorted(variable_names)}
    return {
        **workbench.problem_context([*report.problems, *_lock_warnings(pair, report, known)]),
        "noun": pair.kind.noun,
        "imports": imports_of(actor.scope, pair, report),
        "variables": report.variables,
        "fits": provider_fits,
        "inputs": inputs,
        "words": words,
        "sends_mail": _mentions_mail(pair, report),
    }


def _mentions_mail(pair: Pair, report: PairReport) -> bool:
    return any("send_email" in code for code in (pair.code, *report.libraries.values()))


def _lock_warnings(pair: Pair, report: PairReport, known: Iterable[Variable]) -> list[Problem]:
    """Warns where the code looks inside a secret that is locked for any of the service's agents."""
    locked = {variable.name for variable in known if variable.lock} & {use.name for use in report.variables}
    if not locked:
        return []
    inspections = find_inspections(pair.code, report.libraries)
    return [each.as_problem(pair.kind.file(pair.name)) for each in inspections if each.variable in locked]


def refused(request: HttpRequest, actor: Actor, pair: Pair, report: PairReport, message: str) -> HttpResponse:
    """Says why nothing happened, and brings the pair's problems into view."""
    context = checked_context(actor, pair, report)
    panels = CHECK_PANELS[pair.kind]
    return workbench.panels_response(request, panels, context, show="problems", refusal=message)
