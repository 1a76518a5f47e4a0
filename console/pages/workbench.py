"""The server's half of static/js/workbench.js, which every editing screen runs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.template.loader import render_to_string

from functions_app.actions.actors import Actor
from functions_app.actions.drafts import Tab, drafts_of, new_token, usual_draft
from functions_app.actions.errors import Invalid
from functions_app.formats.text import clean_text
from functions_app.models import Draft
from functions_app.problems import Problem

SUBJECT = re.compile(r"function/[0-9]{1,15}|yaml/[0-9]{1,15}/[a-z0-9_-]{0,64}")
TOKEN = re.compile(r"[\w/-]{1,100}", re.ASCII)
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


def posted_subject(request: HttpRequest) -> str:
    """Reads what the tab is editing. One that was loaded before tabs said so gives nothing."""
    subject = request.POST.get("subject", "")
    return subject if SUBJECT.fullmatch(subject) else ""


def posted_tab(request: HttpRequest, subject: str) -> Tab:
    """Reads which tab is posting. All those that do not say share one draft of the subject."""
    token, opened = request.POST.get("tab", ""), request.POST.get("opened", "")
    if not TOKEN.fullmatch(token):
        return Tab(subject)
    return Tab(token, opened if opened.isprintable() else "")


def asked_token(request: HttpRequest) -> str:
    token = request.GET.get("draft", "")
    return token if TOKEN.fullmatch(token) else ""


def asked_draft(request: HttpRequest, drafts: Sequence[Draft]) -> Draft | None:
    """Picks the draft that an editor opens on. `?draft=` names one by its token, and none if it is blank."""
    if "draft" not in request.GET:
        return usual_draft(drafts)
    return next((draft for draft in drafts if draft.token == asked_token(request)), None)


def other_drafts(drafts: Sequence[Draft], shown: Draft | None = None) -> list[Draft]:
    return [draft for draft in drafts if draft != shown and not draft.continued_by_id]


def tab_state(actor: Actor, subject: str, shown: Draft | None) -> dict[str, Any]:
    """Gives what static/js/drafts.js needs to keep this tab's text apart from the user's other tabs'."""
    return {
        "subject": subject,
        "tab": new_token(),
        "opened": shown.version if shown else "",
        "shown": shown.token if shown else "",
        "existing": list(drafts_of(actor).values_list("token", flat=True)),
    }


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
    revision  the one that was just saved, with its `subject`
    toast     a short confirmation
    refusal   why nothing happened
    """
    html = {name: render_to_string(template, context, request) for name, template in panels.items()}
    state = editor_state(context) if "problems" in context else {}
    return JsonResponse({"panels": html, **state, **fields})


def conflict_response(request: HttpRequest, message: str, **context: Any) -> JsonResponse:
    """Shows why a save must wait. editor/conflict.html says what `context` may hold."""
    panels = {"dialog": "editor/conflict.html"}
    return panels_response(request, panels, {"message": message, **context}, show="dialog")
