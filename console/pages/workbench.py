"""The server's half of static/js/workbench.js, which every editing screen runs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from functions_app.actions.actors import Actor
from functions_app.actions.drafts import Tab, drafts_of, new_token, usual_draft
from functions_app.actions.errors import Invalid
from functions_app.formats.text import clean_text
from functions_app.json_types import Json, JsonObject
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
    """Reads a whole number that is small enough for the database, or gives None."""
    text = request.POST.get(field, "")
    if text.isdecimal() and len(text) < 10:
        return int(text)
    return None


def posted_revision(request: HttpRequest) -> int:
    """Reads the number of the revision that the tab was opened on."""
    number = posted_number(request, "base_revision")
    if number is None:
        raise Invalid("This page does not say which revision it shows. Copy your text, then reload it.")
    return number


def replaced_revision(request: HttpRequest) -> int:
    """Gives the revision that a save may replace: the one that was opened, or one agreed to since."""
    over = posted_number(request, "over")
    if over is None:
        return posted_revision(request)
    return over


def posted_subject(request: HttpRequest) -> str:
    """Reads what the tab is editing. One that was loaded before tabs said so gives nothing."""
    subject = request.POST.get("subject", "")
    if not SUBJECT.fullmatch(subject):
        return ""
    return subject


def posted_tab(request: HttpRequest, subject: str) -> Tab:
    """Reads which tab is posting. All those that do not say share one draft of the subject."""
    token = request.POST.get("tab", "")
    if not TOKEN.fullmatch(token):
        return Tab(subject)
    opened = request.POST.get("opened", "")
    if not opened.isprintable():
        return Tab(token)
    return Tab(token, opened)


def asked_token(request: HttpRequest) -> str:
    """Reads the token of the draft that the address asks for. It is blank if there is none."""
    token = request.GET.get("draft", "")
    if not TOKEN.fullmatch(token):
        return ""
    return token


def asked_draft(request: HttpRequest, drafts: Sequence[Draft]) -> Draft | None:
    """Picks the draft that an editor opens on. `?draft=` names one by its token, and none if it is blank."""
    if "draft" not in request.GET:
        return usual_draft(drafts)
    token = asked_token(request)
    return next((draft for draft in drafts if draft.token == token), None)


def other_drafts(drafts: Sequence[Draft], shown: Draft | None = None) -> list[Draft]:
    """Picks the drafts to offer beside the one shown: those that no other has gone on from."""
    return [draft for draft in drafts if draft != shown and not draft.continued_by_id]


def tab_state(actor: Actor, subject: str, shown: Draft | None) -> JsonObject:
    """Gives what static/js/drafts.js needs to keep this tab's text apart from the user's other tabs'."""
    tokens = list(drafts_of(actor).values_list("token", flat=True))
    state = {"subject": subject, "tab": new_token(), "opened": "", "shown": "", "existing": tokens}
    if shown:
        state |= {"opened": shown.version, "shown": shown.token}
    return state


def problem_context(problems: Sequence[Problem]) -> dict[str, Any]:
    """Gives what PROBLEM_PANELS show: the first problems, errors before warnings, and the counts."""
    shown = sorted(problems, key=lambda problem: problem.severity)[:MOST_PROBLEMS]
    errors = sum(problem.severity == "error" for problem in problems)
    return {"problems": shown, "error_count": errors, "warning_count": len(problems) - errors}


def editor_state(context: Mapping[str, Any]) -> JsonObject:
    """Gives what the script needs besides HTML: the underlines and fixes, and the words to complete."""
    return {
        "problems": [asdict(problem) for problem in context["problems"]],
        "words": context.get("words", {}),
    }


def panels_response(
    request: HttpRequest, panels: Mapping[str, str], context: Mapping[str, Any], **fields: Json
) -> JsonResponse:
    """Renders each template for the element whose data-panel is its key. `fields` may hold:

    show      the id of a tab's panel or a dialog to bring into view
    files     new text for some of the editors
    revision  the one that was just saved, with its `subject`
    toast     a short confirmation
    refusal   why nothing happened
    """
    html = {name: render_to_string(template, context, request) for name, template in panels.items()}
    state = {}
    if "problems" in context:
        state = editor_state(context)
    return JsonResponse({"panels": html, **state, **fields})


def conflict_response(request: HttpRequest, message: str, **context: object) -> JsonResponse:
    """Shows why a save must wait. editor/conflict.html says what `context` may hold."""
    panels = {"dialog": "editor/conflict.html"}
    return panels_response(request, panels, {"message": message, **context}, show="dialog")


def confirmed(request: HttpRequest) -> list[str]:
    """Lists the topics, of "impact" and "tests", on which the user has chosen to save anyway."""
    return request.POST.get("confirm", "").split()


def ask(
    request: HttpRequest, topic: str, *, only_if_replay_fails: bool = False, **context: object
) -> HttpResponse:
    """Shows the dialog whose "Save anyway" posts again, with this topic confirmed too.

    With `only_if_replay_fails` the script holds it back, replays, and saves if no call would newly fail.
    """
    context["confirm"] = " ".join([*confirmed(request), topic])
    context["over"] = request.POST.get("over", "")
    panels = {"dialog": "editor/impact.html"}
    if only_if_replay_fails:
        return panels_response(request, panels, context, replay_first=True)
    return panels_response(request, panels, context, show="dialog")
