"""A global's page, which says what each service has of it, and the steps that widen or end its trial."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.diffs import compare_files
from console.pages.forms import goes_past_importers, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict
from functions_app.actions.functions import get_function
from functions_app.actions.trials import add_to_trial, get_tried, release_trial, withdraw_trial
from functions_app.formats.function.kinds import shown_name
from functions_app.models import Function
from functions_app.problems import Problem
from functions_app.queries.dependants import Change
from functions_app.queries.global_uses import GlobalUses, Lack, Use
from functions_app.queries.includers import services_problems
from functions_app.queries.runs import Tally
from functions_app.queries.trial_calls import trial_calls

View = Callable[[HttpRequest, Actor, str], HttpResponse]


@dataclass
class Side:
    """One column of a trial's figures: the trial's own, or the released revision's."""

    # Those whose agents get it.
    services: int
    lacks: dict[str, list[Lack]]
    # None for a prompt.
    calls: Tally | None = None

    @property
    def services_lacking(self) -> int:
        return len({lack.service for lacks in self.lacks.values() for lack in lacks})


def global_page(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    function = get_function(actor, name)
    found = GlobalUses(function)
    context = {
        "function": function,
        "users": found.on_released,
        "copies": [use for use in found.uses if use.override],
        "unrelated": [use for use in found.uses if use.own and not use.override],
        "lacks": found.by_value(found.lacking, found.uses),
    }
    if function.trial:
        context |= _trial_context(function, found)
    return render(request, "platform/global.html", context)


def _trial_context(function: Function, found: GlobalUses) -> dict[str, Any]:
    trial = _side(found, [use for use in found.in_trial if use.runs_it])
    released = _side(found, found.on_released)
    calls = trial_calls(function)
    by_service: dict[int, Tally] = {}
    if calls:
        trial.calls = calls.trial
        released.calls = calls.released
        by_service = calls.by_service
    sides = [trial]
    released_files = {}
    if function.is_released:
        sides.append(released)
        released_files = function.pair.files
    return {
        "calls": calls,
        "sides": sides,
        "diffs": compare_files(released_files, function.newest_pair.files),
        "trying": [(use, by_service.get(use.service.pk)) for use in found.in_trial],
        "can_add": len(found.in_trial) < len(found.uses),
    }


def _side(found: GlobalUses, uses: list[Use]) -> Side:
    return Side(len(uses), found.by_value(found.lacking, uses))


class StepForm(forms.Form):
    # The number of the trial's revision that the user was shown.
    revision = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, request: HttpRequest, function: Function) -> None:
        super().__init__(posted(request), initial={"revision": function.newest.number})
        self._request = request
        self._name = function.name

    def take(self, step: Callable[..., Function], actor: Actor) -> Function:
        past = goes_past_importers(self._request)
        return step(actor, name=self._name, revision=self.cleaned_data["revision"], ignore_failed_tests=past)


class AddForm(StepForm):
    services = forms.MultipleChoiceField(
        error_messages={
            "required": "Choose at least one service.",
            "invalid_choice": "The service %(value)s no longer exists.",
        }
    )

    def __init__(self, request: HttpRequest, function: Function, uses: list[Use]) -> None:
        super().__init__(request, function)
        # Also those in the trial, which a colleague may have added since the page was opened.
        choices = [(use.service.slug, use.service.label) for use in uses]
        self.fields["services"].choices = choices  # type: ignore[attr-defined]


def about_the_trial_shown(view: Callable[[HttpRequest, Actor, Function], HttpResponse]) -> View:
    """Gives a view its global, or leads back to its page if the trial has ended or been replaced."""

    @wraps(view)
    def guarded(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
        try:
            function = get_tried(actor, name, _shown_revision(request))
        except Conflict as refusal:
            messages.error(request, f"Nothing was changed. {refusal}")
            return redirect(link(actor, "global_page", name))
        return view(request, actor, function)

    return guarded


def _shown_revision(request: HttpRequest) -> int | None:
    text = (posted(request) or request.GET).get("revision", "")
    if text.isdecimal() and len(text) < 10:
        return int(text)
    return None


def _problems(function: Function) -> list[Problem]:
    """Finds the services in which a prompt on trial would close a cycle, or make a text too long."""
    return services_problems(Change([function.newest_pair]))


@about_the_trial_shown
def add(request: HttpRequest, actor: Actor, function: Function) -> HttpResponse:
    found = GlobalUses(function)
    form = AddForm(request, function, found.uses)
    if form.is_valid():
        with refusals_on(form):
            form.take(partial(add_to_trial, services=form.cleaned_data["services"]), actor)
            messages.success(request, "Added to the trial, from the next call on.")
            return redirect(link(actor, "global_page", function.name))
    lacking = found.newly_lacking(if_released=True)
    others = [use for use in found.uses if not use.is_in_trial]
    others.sort(key=lambda use: not use.runs_it)
    offered = [(use, list(found.by_value(lacking, [use]))) for use in others]
    context = {"function": function, "form": form, "offered": offered, "problems": _problems(function)}
    return render(request, "platform/trial_add.html", context)


@about_the_trial_shown
def release(request: HttpRequest, actor: Actor, function: Function) -> HttpResponse:
    form = StepForm(request, function)
    if form.is_valid():
        with refusals_on(form):
            form.take(release_trial, actor)
            messages.success(request, f"Released {function.newest} of {shown_name(function.name)} to all.")
            return redirect(link(actor, "global_page", function.name))
    found = GlobalUses(function)
    context = {
        "function": function,
        "form": form,
        "reached": found.on_released,
        "keeping": [use for use in found.uses if use.own],
        "lacks": found.by_value(found.newly_lacking(if_released=True), found.uses),
        "calls": trial_calls(function),
        "problems": _problems(function),
    }
    return render(request, "platform/trial_release.html", context)


@about_the_trial_shown
def withdraw(request: HttpRequest, actor: Actor, function: Function) -> HttpResponse:
    form = StepForm(request, function)
    if form.is_valid():
        with refusals_on(form):
            withdrawn = form.take(withdraw_trial, actor)
            messages.success(request, f"Withdrew {function.newest} of {shown_name(function.name)}.")
            if withdrawn.deleted_at:
                return redirect(link(actor, function.kind.section))
            return redirect(link(actor, "global_page", function.name))
    found = GlobalUses(function)
    context = {
        "function": function,
        "form": form,
        "reached": [use for use in found.in_trial if use.runs_it],
        "keeping": [use for use in found.in_trial if use.own],
        "lacks": found.by_value(found.newly_lacking(if_released=False), found.uses),
    }
    return render(request, "platform/trial_withdraw.html", context)


routes = [
    path("<any_kind:name>/services/", global_page, name="global_page"),
    path("<any_kind:name>/trial/add/", add, name="add_to_trial"),
    path("<any_kind:name>/trial/release/", release, name="release_trial"),
    path("<any_kind:name>/trial/withdraw/", withdraw, name="withdraw_trial"),
]
