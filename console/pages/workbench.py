"""The server's half of static/js/workbench.js, which every editing screen runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.template.loader import render_to_string

from console.pages.diffs import Diff
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import discard_draft, keep_draft
from functions_app.actions.errors import Conflict, Invalid
from functions_app.formats.text import clean_text
from functions_app.models.functions import BaseRevision, Revision
from functions_app.problems import Problem

# More would only slow the page: they come into view as the first are mended.
MOST_PROBLEMS = 200
PROBLEM_PANELS = {"problems": "editor/problems.html#list", "problem-count": "editor/problems.html#count"}


def posted_files(request: HttpRequest, names: Iterable[str]) -> dict[str, str]:
    return {name: clean_text(request.POST.get(name, "")) for name in names}


def posted_number(request: HttpRequest, field: str) -> int | None:
    text = request.POST.get(field, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None


def posted_revision(request: HttpRequest) -> int:
    if (number := posted_number(request, "base_revision")) is None:
        raise Invalid("This page does not say which revision it shows. Copy your text, then reload it.")
    return number


def replaced_revision(request: HttpRequest) -> int:
    """The one that was opened, unless its editor has agreed to save over a later one."""
    over = posted_number(request, "over")
    return posted_revision(request) if over is None else over


def sync_draft(
    request: HttpRequest,
    actor: Actor,
    subject: str,
    *,
    typed: Mapping[str, str],
    saved: Mapping[str, str],
    merged: Revision | None = None,
) -> None:
    if typed == saved and merged is None:
        discard_draft(actor, subject=subject)
    else:
        keep_draft(actor, subject=subject, files=typed, base_revision=posted_revision(request), merged=merged)


def problem_context(problems: Sequence[Problem]) -> dict[str, Any]:
    shown = sorted(problems, key=lambda problem: problem.severity)[:MOST_PROBLEMS]
    errors = sum(problem.severity == "error" for problem in problems)
    return {"problems": shown, "error_count": errors, "warning_count": len(problems) - errors}


def editor_state(context: Mapping[str, Any]) -> dict[str, Any]:
    """What the script needs besides HTML: the underlines and fixes, and the words to complete."""
    return {
        "problems": [asdict(problem) for problem in context["problems"]],
        "words": context.get("words", {}),
    }


def panels_response(
    request: HttpRequest, panels: Mapping[str, str], context: Mapping[str, Any], **fields: Any
) -> JsonResponse:
    """Renders each template for the element whose data-panel is its key. `fields` may hold:

    show      the id of a tab's panel or a dialog to bring into view
    files     new text for some of the editors
    revision  the one that was just saved
    toast     a short confirmation
    refusal   why nothing happened
    """
    html = {name: render_to_string(template, context, request) for name, template in panels.items()}
    state = editor_state(context) if "problems" in context else {}
    return JsonResponse({"panels": html, **state, **fields})


def conflict_response(
    request: HttpRequest, conflict: Conflict, *, latest: BaseRevision | None, diffs: list[Diff]
) -> JsonResponse:
    context = {"message": str(conflict), "latest": latest, "diffs": diffs}
    return panels_response(request, {"dialog": "editor/conflict.html"}, context, show="dialog")
