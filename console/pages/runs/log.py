"""Runs: the log of calls, and each call's trace."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from console.links import link, yaml_link
from console.pages.runs.blanked import blanked_in
from console.pages.runs.charts import chart
from console.pages.runs.conversation import conversation
from console.pages.runs.libraries import libraries_that_ran
from functions_app.actions.actors import Actor
from functions_app.actions.draft_tests import draft_test
from functions_app.actions.recordings import added_test_text, function_of, get_run
from functions_app.limits import limits
from functions_app.models import Run, Service, YamlRevision
from functions_app.models.names import labelled
from functions_app.queries.runs import EPOCH, HOUR, Cursor, RunFilter, find_runs, round_up, tally_runs

PAGE_SIZE = 50


class Period(NamedTuple):
    label: str
    length: timedelta
    step: timedelta
    step_label: str


PERIODS = {
    "day": Period("24 hours", 24 * HOUR, HOUR, "hour"),
    "week": Period("7 days", 7 * 24 * HOUR, 6 * HOUR, "6 hours"),
    "month": Period("30 days", 30 * 24 * HOUR, 24 * HOUR, "day"),
}


class FilterForm(forms.Form):
    agent = forms.CharField(required=False, widget=forms.Select)
    function = forms.CharField(
        required=False, widget=forms.TextInput({"placeholder": "Any", "list": "function-names"})
    )
    outcome = forms.ChoiceField(required=False, choices=[("", "Any"), *Run.Outcome.choices])
    conversation = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "Any"}))
    period = forms.ChoiceField(required=False, choices=[(key, span.label) for key, span in PERIODS.items()])
    until = forms.DateTimeField(
        label="Until (UTC)", required=False, widget=forms.DateTimeInput({"type": "datetime-local"})
    )
    before = forms.RegexField(r"^[0-9]{1,17}-[0-9]{1,18}$", required=False)

    def __init__(self, query: QueryDict, service: Service) -> None:
        super().__init__(query)
        # Runs outlive their agents, so a link may name one that has gone.
        chosen = query.get("agent", "")
        agents = {agent.slug: agent.label for agent in labelled(service.agents.all())}
        choices = {chosen: chosen, "": "Any", **agents}
        self.fields["agent"].widget.choices = list(choices.items())

    def clean_until(self) -> datetime | None:
        until: datetime | None = self.cleaned_data["until"]
        if until and not 2000 <= until.year < 3000:
            raise forms.ValidationError("Enter a year from 2000 to 2999.")
        return until

    def clean_before(self) -> Cursor | None:
        if not self.cleaned_data["before"]:
            return None
        microseconds, id = map(int, self.cleaned_data["before"].split("-"))
        return EPOCH + timedelta(microseconds=microseconds), id


def runs(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = FilterForm(request.GET, actor.service)
    context = {"form": form, "kept_days": limits().run_days}
    if form.is_valid():
        context |= _log_context(actor.service, **form.cleaned_data)
    return render(request, "runs/list.html", context)


def _log_context(
    service: Service, *, period: str, until: datetime | None, before: Cursor | None, **fields: str
) -> dict[str, Any]:
    span = PERIODS[period or "day"]
    if until:
        end = round_up(until, HOUR)
    else:
        end = round_up(timezone.now(), span.step)
    wanted = RunFilter(end - span.length, end, **fields)
    if until and not before:
        # The list stops at the very minute. The totals know only hours.
        before = (until, 0)
    found = find_runs(service, wanted, before=before, limit=PAGE_SIZE + 1)
    whole, steps = tally_runs(service, wanted, span.step)
    return {
        "runs": found[:PAGE_SIZE],
        "older": _next_page_cursor(found),
        "names": sorted({run.function for run in found}),
        "wanted": wanted,
        "narrowed": until or any(fields.values()),
        "period": span,
        "whole": whole,
        "steps": steps,
        "midway": wanted.start + span.length / 2,
        "calls": chart(steps, whole="calls", part="failures"),
        "latency": chart(steps, whole="average_ms"),
    }


def _next_page_cursor(found: list[Run]) -> str | None:
    """Gives the `before` that leads to older runs, or None if this page is the last."""
    if len(found) <= PAGE_SIZE:
        return None
    last = found[PAGE_SIZE - 1]
    microseconds = (last.started_at - EPOCH) // timedelta(microseconds=1)
    return f"{microseconds}-{last.pk}"


def run(request: HttpRequest, actor: Actor, run_id: UUID) -> HttpResponse:
    found = get_run(actor, run_id)
    yaml_revision = (
        YamlRevision.objects.filter(pk=found.yaml_revision_id or 0).select_related("agent").first()
    )
    context = {
        "run": found,
        "result": {**found.result, "trace": found.trace},
        "blanked": blanked_in(found.result["reply"], actor, found.agent),
        "function": function_of(actor, found),
        "revision": found.revision or yaml_revision,
        "yaml_url": _yaml_url(actor, yaml_revision),
        "lines": _text_that_ran(found, yaml_revision).rstrip("\n").split("\n"),
        "libraries": libraries_that_ran(actor, found),
    }
    return render(request, "runs/run.html", context)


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
