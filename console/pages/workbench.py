"""The server's half of static/js/workbench.js, which every editing screen runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.template.loader import render_to_string

from functions_app.actions.actors import Actor
from functions_app.actions.drafts import discard_draft, keep_draft
from functions_app.actions.errors import Invalid
from functions_app.formats.text import clean_text
from functions_app.problems import Problem

# More would only slow the page: they come into view as the first are mended.
MOST_PROBLEMS = 200


def posted_files(request: HttpRequest, names: Iterable[str]) -> dict[str, str]:
    return {name: clean_text(request.POST.get(name, "")) for name in names}


def posted_revision(request: HttpRequest) -> int:
    text = request.POST.get("base_revision", "")
    if not (text.isdecimal() and len(text) < 10):
        raise Invalid("This page does not say which revision it shows. Copy your text, then reload it.")
    return int(text)


def sync_draft(
    request: HttpRequest, actor: Actor, subject: str, *, typed: Mapping[str, str], saved: Mapping[str, str]
) -> None:
    if typed == saved:
        discard_draft(actor, subject=subject)
    else:
        keep_draft(actor, subject=subject, files=typed, base_revision=posted_revision(request))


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
    revision  the one that was just saved
    toast     a short confirmation
    refusal   why nothing happened
    """
    html = {name: render_to_string(template, context, request) for name, template in panels.items()}
    state = editor_state(context) if "problems" in context else {}
    return JsonResponse({"panels": html, **state, **fields})
