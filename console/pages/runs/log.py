"""Runs: the log of calls, and each call's trace."""

from datetime import datetime
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from console.links import link, yaml_link
from console.pages.runs.blanked import blanked_in
from console.pages.runs.charts import calls_chart, latency_chart
from console.pages.runs.conversation import conversation
from console.pages.runs.libraries import libraries_that_ran
from console.pages.runs.periods import PERIODS
from console.templatetags.console import viewers_zone
from functions_app.actions.actors import Actor
from functions_app.actions.draft_tests import draft_test
from functions_app.actions.recordings import added_test_text, function_of, get_run
from functions_app.models import Run, Service, YamlRevision
from functions_app.models.names import labelled
from functions_app.queries.run_approvals import approvals_of, asking_among
from functions_app.queries.run_log import CURSOR_PATTERN, Cursor, RunFilter, RunLog, read_cursor, write_cursor
from functions_app.queries.run_search import LONGEST_SEARCH
from functions_app.queries.runs import kept_runs, run_days
from functions_app.time_zones import read_moment

PAGE_SIZE = 50


class FilterForm(forms.Form):
    q = forms.CharField(
        label="Arguments or reply",
        required=False,
        max_length=LONGEST_SEARCH,
        widget=forms.SearchInput({"placeholder": "Any text"}),
    )
    caller = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "Number, or its end"}))
    conversation = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "Any"}))
    function = forms.CharField(
        required=False, widget=forms.TextInput({"placeholder": "Any", "list": "function-names"})
    )
    agent = forms.CharField(required=False, widget=forms.Select)
    outcome = forms.ChoiceField(required=False, choices=[("", "Any"), *Run.Outcome.choices])
    period = forms.ChoiceField(required=False, choices=[(key, span.label) for key, span in PERIODS.items()])
    until = forms.CharField(required=False, widget=forms.TextInput({"type": "datetime-local"}))
    before = forms.RegexField(CURSOR_PATTERN, required=False)

    def __init__(self, query: QueryDict, service: Service) -> None:
        super().__init__(query)
        # Runs outlive their agents, so a link may name one that has gone.
        chosen = query.get("agent", "")
        agents = {agent.slug: agent.label for agent in labelled(service.agents.all())}
        choices = {chosen: chosen, "": "Any", **agents}
        self.fields["agent"].widget.choices = list(choices.items())
        self.fields["until"].label = f"Until ({viewers_zone()})"

    def uses_folded_filters(self) -> bool:
        return any(self[name].value() for name in ("agent", "conversation", "until"))

    def clean_until(self) -> datetime | None:
        if not self.cleaned_data["until"]:
            return None
        until = read_moment(self.cleaned_data["until"], timezone.get_current_timezone(), is_end=True)
        if until is None:
            raise forms.ValidationError("Enter a date and a time.")
        if not 2000 <= until.year < 3000:
            raise forms.ValidationError("Enter a year from 2000 to 2999.")
        return until

    def clean_before(self) -> Cursor | None:
        if not self.cleaned_data["before"]:
            return None
        return read_cursor(self.cleaned_data["before"])


def runs(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = FilterForm(request.GET, actor.service)
    context = {
        "form": form,
        "kept_days": run_days(actor.service),
        "has_runs": kept_runs(actor.service).exists,
    }
    if form.is_valid():
        context |= _log_context(actor.service, **form.cleaned_data)
    return render(request, "runs/list.html", context)


def _log_context(
    service: Service, *, period: str, until: datetime | None, before: Cursor | None, q: str, **fields: str
) -> dict[str, Any]:
    span = PERIODS[period or "day"]
    *starts, end = span.edges(until or timezone.now())
    wanted = RunFilter(starts[0], until or end, text=q, **fields)
    log = RunLog(service, wanted)
    whole, steps = log.tally(starts)
    found = log.newest(before=before, limit=PAGE_SIZE + 1)
    return {
        "runs": found[:PAGE_SIZE],
        "asking": asking_among(found),
        "older": _next_page_cursor(found),
        "names": sorted({run.function for run in found}),
        "wanted": wanted,
        "narrowed": until or q or any(fields.values()),
        "period": span,
        "whole": whole,
        "is_cut": log.is_cut,
        "steps": steps,
        "midway": starts[len(starts) // 2],
        "calls": calls_chart(steps),
        "latency": latency_chart(steps),
    }


def _next_page_cursor(found: list[Run]) -> str | None:
    """Gives the `before` that leads to older runs, or None if this page is the last."""
    if len(found) <= PAGE_SIZE:
        return None
    return write_cursor(found[PAGE_SIZE - 1])


def run(request: HttpRequest, actor: Actor, run_id: UUID) -> HttpResponse:
    if "watch" in request.GET:
        return _refresh_once_ended(actor.service, run_id)
    found = get_run(actor, run_id)
    yaml_revision = (
        YamlRevision.objects.filter(pk=found.yaml_revision_id or 0).select_related("agent").first()
    )
    context = {
        "run": found,
        "result": {**found.result, "trace": found.trace},
        "approvals": approvals_of(actor.service, [found])[found.run_id],
        "blanked": blanked_in(found.result["reply"], actor, found.agent),
        "function": function_of(actor, found),
        "revision": found.revision or yaml_revision,
        "yaml_url": _yaml_url(actor, yaml_revision),
        "lines": _text_that_ran(found, yaml_revision).rstrip("\n").split("\n"),
        "libraries": libraries_that_ran(actor, found),
    }
    return render(request, "runs/run.html", context)


def _refresh_once_ended(service: Service, run_id: UUID) -> HttpResponse:
    """Answers the page of a running run, which asks every few seconds."""
    if service.runs.filter(run_id=run_id, outcome=Run.Outcome.RUNNING).exists():
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    return HttpResponseClientRefresh()


def _text_that_ran(run: Run, yaml_revision: YamlRevision | None) -> str:
    if run.revision:
        return run.revision.code
    if yaml_revision:
        return yaml_revision.text
    return ""


def _yaml_url(actor: Actor, revision: YamlRevision | None) -> str | None:
    """Links to the editor of the revision's file, unless its step is gone."""
    if revision is None:
        return None
    if revision.step and not revision.agent.steps.filter(slug=revision.step).exists():
        return None
    return yaml_link(actor, revision.agent.slug, revision.step)


@require_POST
def keep_as_test(request: HttpRequest, actor: Actor, run_id: UUID) -> HttpResponse:
    pair = draft_test(actor, run_id=run_id)
    messages.success(request, added_test_text(pair))
    return redirect(link(actor, "editor", pair.name) + "#tests")


routes = [
    path("", runs, name="runs"),
    path("conversation/", conversation, name="conversation"),
    path("<uuid:run_id>/", run, name="run"),
    path("<uuid:run_id>/keep-as-test/", keep_as_test, name="run_as_test"),
]
