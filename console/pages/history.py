"""History: the revisions of a function or a functions.yaml, their differences, and going back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link, yaml_link
from console.pages.diffs import compare_files
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions import history
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.errors import Invalid
from functions_app.actions.functions import get_function, get_own_function
from functions_app.actions.vetting import FailedTests
from functions_app.catalogue import find_function
from functions_app.impact import impact_of, impacts_of
from functions_app.models import Role

PAGE_SIZE = 25


@dataclass(frozen=True)
class Subject:
    """What has a history."""

    name: str
    editor_url: str
    history_url: str
    # Newest first.
    revisions: QuerySet[Any]
    files: Callable[[Any], Mapping[str, str]]
    can_restore: bool


class RestoreForm(forms.Form):
    base_revision = forms.IntegerField(widget=forms.HiddenInput)
    ignore_failed_tests = forms.BooleanField(required=False)


def _function(actor: Actor, name: str) -> Subject:
    function = get_function(actor, name)
    return Subject(
        function.name,
        link(actor, "editor", function.name),
        link(actor, "history", function.name),
        function.revisions.all(),
        files=lambda revision: revision.as_pair(function.name).files,
        can_restore=actor.can_edit and function.service == actor.scope,
    )


def _yaml(actor: Actor, slug: str, step: str) -> Subject:
    agent, url = get_agent(actor, slug, step=step), yaml_link(actor, slug, step)
    return Subject(
        f"{step or agent.slug}/functions.yaml",
        url,
        f"{url}history/",
        history.yaml_revisions(actor, slug=slug, step=step),
        files=lambda revision: {"functions.yaml": revision.text},
        can_restore=actor.can_edit,
    )


def function_history(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    return _history(request, _function(actor, name))


def yaml_history(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    return _history(request, _yaml(actor, slug, step))


def _history(request: HttpRequest, subject: Subject) -> HttpResponse:
    numbers = list(subject.revisions.values_list("number", flat=True))
    new = _chosen(request, "new", numbers) or next(iter(numbers), 0)
    old = _chosen(request, "old", numbers) or next((number for number in numbers if number < new), 0)
    files = {each.number: subject.files(each) for each in subject.revisions.filter(number__in=(old, new))}
    listed = subject.revisions.values("number", "author", "note", "created_at")
    context = {
        "subject": subject,
        "numbers": numbers,
        "old": old,
        "new": new,
        "old_label": f"Revision {old}" if old else "Nothing",
        "new_label": f"Revision {new}",
        "diffs": compare_files(files.get(old, {}), files.get(new, {})),
        "page": Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "history/list.html", context)


def _chosen(request: HttpRequest, field: str, numbers: list[int]) -> int | None:
    return next((number for number in numbers if str(number) == request.GET.get(field)), None)


def restore_function(request: HttpRequest, actor: Actor, name: str, number: int) -> HttpResponse:
    actor.require(Role.EDITOR)
    function = get_own_function(actor, name)
    pair = history.restored_pair(function, history.revision_of(function, number))
    return _restore(
        request,
        _function(actor, name),
        number,
        pair.files,
        lambda **fields: history.restore_function(actor, name=name, number=number, **fields),
        impact=impact_of(actor.scope, pair),
    )


def restore_yaml(request: HttpRequest, actor: Actor, slug: str, number: int, step: str = "") -> HttpResponse:
    actor.require(Role.EDITOR)
    subject = _yaml(actor, slug, step)

    def restore(*, base_revision: int, ignore_failed_tests: bool) -> None:
        history.restore_yaml(actor, slug=slug, step=step, number=number, base_revision=base_revision)

    files = subject.files(history.yaml_revision_of(actor, slug=slug, step=step, number=number))
    return _restore(request, subject, number, files, restore)


def _restore(
    request: HttpRequest,
    subject: Subject,
    number: int,
    files: Mapping[str, str],
    restore: Callable[..., object],
    **context: Any,
) -> HttpResponse:
    latest = subject.revisions[0]
    form = RestoreForm(posted(request), initial={"base_revision": latest.number})
    if form.is_valid():
        with refusals_on(form):
            try:
                restore(**form.cleaned_data)
                is_new = subject.revisions[0] != latest
                done = (
                    f"Restored revision {number} as a new revision."
                    if is_new
                    else "That text is live already."
                )
                messages.success(request, done)
                return redirect(subject.editor_url)
            except FailedTests as failure:
                context["outcomes"] = failure.outcomes
    context |= {"subject": subject, "number": number, "form": form, "latest": latest}
    return render(
        request, "history/restore.html", {**context, "diffs": compare_files(subject.files(latest), files)}
    )


def deleted(request: HttpRequest, actor: Actor) -> HttpResponse:
    page = Paginator(history.deleted_functions(actor), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "history/deleted.html", {"page": page})


@require_POST
def bring_back(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    actor.require(Role.EDITOR)
    deleted = history.deleted_functions(actor).filter(pk=id)
    pairs = [each.pair for each in deleted if _would_replace_a_global(actor, each.name)]
    if "seen" not in request.POST and (impacts := impacts_of(actor.scope, pairs)):
        return form_page(
            request,
            None,
            title=f"Bring back {pairs[0].name}?",
            intro="It takes the place of the global function again.",
            impacts=impacts,
            seen="impact",
            submit="Bring back",
            cancel=link(actor, "deleted_functions"),
        )
    try:
        function = history.bring_back_function(actor, id=id)
    except Invalid as refusal:
        messages.error(request, str(refusal))
        return redirect(link(actor, "deleted_functions"))
    messages.success(request, f"{function.name} is back.")
    return redirect(link(actor, "editor", function.name))


def _would_replace_a_global(actor: Actor, name: str) -> bool:
    holder = find_function(actor.scope, name)
    return holder is not None and holder.service != actor.scope


routes = [
    path("-/deleted/", deleted, name="deleted_functions"),
    path("-/deleted/<int:id>/", bring_back, name="bring_back_function"),
    path("<slug:name>/history/", function_history, name="history"),
    path("<slug:name>/history/<int:number>/", restore_function, name="restore_function"),
]
agent_routes = [
    path("<slug:slug>/functions.yaml/history/", yaml_history, name="yaml_history"),
    path("<slug:slug>/functions.yaml/history/<int:number>/", restore_yaml, name="restore_yaml"),
    path("<slug:slug>/steps/<slug:step>/functions.yaml/history/", yaml_history, name="step_yaml_history"),
    path(
        "<slug:slug>/steps/<slug:step>/functions.yaml/history/<int:number>/",
        restore_yaml,
        name="restore_step_yaml",
    ),
]
