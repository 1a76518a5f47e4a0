"""Deleted functions, libraries and prompts, and bringing one back."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages.forms import ImportersError, form_page, goes_past_importers
from console.pages.variables.needed import save_and_tell
from functions_app.actions import history
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid, NotFound
from functions_app.actions.importers import BrokenImporters
from functions_app.actions.vetting import FailedTests
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, PROMPT, shown_name
from functions_app.models import Function, Role
from functions_app.queries.catalogue import find_function, of_kind
from functions_app.queries.impact import Impact, impacts_of

PAGE_SIZE = 25
MOST_NAMED = 5


def deleted(request: HttpRequest, actor: Actor) -> HttpResponse:
    functions = history.deleted_functions(actor).exclude(of_kind(PROMPT))
    return _list(
        request, functions, kind=FUNCTION, title=deleted_title(actor), bring_back="bring_back_function"
    )


def deleted_prompts(request: HttpRequest, actor: Actor) -> HttpResponse:
    prompts = history.deleted_functions(actor).filter(of_kind(PROMPT))
    return _list(request, prompts, kind=PROMPT, title="Deleted prompts", bring_back="bring_back_prompt")


def _list(request: HttpRequest, functions: QuerySet[Function], **context: object) -> HttpResponse:
    page = Paginator(functions, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "history/deleted.html", {"page": page, **context})


def deleted_title(actor: Actor) -> str:
    """Names the page. It mentions libraries only to someone who has deleted one."""
    if history.deleted_functions(actor).filter(of_kind(LIBRARY)).exists():
        return "Deleted functions and libraries"
    return "Deleted functions"


@require_POST
def bring_back(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    actor.require(Role.EDITOR)
    function = history.deleted_functions(actor).filter(pk=id).first()
    if function is None:
        raise NotFound("It is not among the deleted. It may be back already.")
    impacts = {}
    if _would_replace_a_global(actor, function.name):
        impacts = impacts_of(actor.scope, [function.pair])
    if impacts and "seen" not in request.POST:
        return _question(request, actor, function, impacts)
    try:
        save_and_tell(request, actor, impacts.values())
        returned = history.bring_back_function(actor, id=id, ignore_failed_tests=goes_past_importers(request))
    except (BrokenImporters, FailedTests) as refusal:
        form = forms.Form(request.POST)
        form.add_error(None, ImportersError(refusal))
        return _question(request, actor, function, impacts, form)
    except Invalid as refusal:
        messages.error(request, _why_not(function, refusal))
        return redirect(link(actor, f"deleted_{function.kind.section}"))
    messages.success(request, _news(returned))
    for miss in returned.misses:
        messages.error(request, miss)
    return redirect(link(actor, "editor", returned.function.name))


def _question(
    request: HttpRequest,
    actor: Actor,
    function: Function,
    impacts: dict[str, Impact],
    form: forms.Form | None = None,
) -> HttpResponse:
    """Asks first, since agents or importers would feel the change."""
    intro = ""
    if _would_replace_a_global(actor, function.name):
        intro = f"It takes the place of the global {function.kind.noun} again."
    return form_page(
        request,
        form,
        title=f"Bring back {shown_name(function.name)}?",
        intro=intro,
        impacts=impacts,
        seen="impact",
        submit="Bring back",
        cancel=link(actor, f"deleted_{function.kind.section}"),
    )


def _why_not(function: Function, refusal: Invalid) -> str:
    """Explains a refusal. It names the first error, since deleted code cannot be opened to see it."""
    errors = [problem for problem in refusal.problems if problem.severity == "error"]
    if not errors:
        return str(refusal)
    first = errors[0]
    name = shown_name(function.name)
    return f"{name} cannot come back yet. {first.file}, line {first.line}: {first.message}"


def _would_replace_a_global(actor: Actor, name: str) -> bool:
    holder = find_function(actor.scope, name)
    return holder is not None and holder.service != actor.scope


def _news(returned: history.Return) -> str:
    name = shown_name(returned.function.name)
    count = len(returned.agents)
    if returned.function.kind is not FUNCTION:
        return f"{name} is back."
    if not count:
        return f"{name} is back. No agent uses it."
    if returned.function.is_global or count > MOST_NAMED:
        return f"{name} is back, on {count} agent{pluralize(count)}."
    return f"{name} is back, on {', '.join(agent.label for agent in returned.agents)}."


routes = [
    path("-/deleted/", deleted, name="deleted_functions"),
    path("-/deleted/<int:id>/", bring_back, name="bring_back_function"),
]
