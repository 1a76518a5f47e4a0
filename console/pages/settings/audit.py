"""The audit log: a service's own, or for platform admins everyone's."""

from datetime import date, datetime, time, timedelta

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from console.pages.settings.audit_actions import in_words
from console.pages.settings.audit_entries import rows_of
from functions_app.actions.actors import Actor
from functions_app.models import AuditEntry, Role, Service
from functions_app.models.names import labelled
from functions_app.queries.audit import about_something_named

PAGE_SIZE = 50
DAY = timedelta(days=1)
# No slug starts with a hyphen.
PLATFORM = "-"
LOOKUPS = {
    "who": "actor__icontains",
    "action": "action",
    "since": "at__gte",
    "until": "at__lte",
    "before": "pk__lt",
}


class FilterForm(forms.Form):
    where = forms.CharField(required=False, widget=forms.Select)
    who = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "Anyone"}))
    action = forms.CharField(required=False, widget=forms.Select)
    subject = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "Any"}))
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(required=False)

    def __init__(self, query: QueryDict, actor: Actor, entries: QuerySet[AuditEntry]) -> None:
        super().__init__(query)
        actions = entries.order_by("action").values_list("action", flat=True).distinct()
        worded = [(name, in_words(name)) for name in sorted(actions, key=in_words)]
        self.fields["action"].widget.choices = [("", "Any"), *worded]
        if actor.scope:
            del self.fields["where"]
        else:
            services = [(service.slug, service.label) for service in labelled(Service.objects.all())]
            self.fields["where"].widget.choices = [("", "Anywhere"), (PLATFORM, "The platform"), *services]

    def clean_since(self) -> datetime | None:
        return _moment(self.cleaned_data["since"], time.min)

    def clean_until(self) -> datetime | None:
        return _moment(self.cleaned_data["until"], time.max)

    def narrow(self, entries: QuerySet[AuditEntry]) -> QuerySet[AuditEntry]:
        chosen = {name: value for name, value in self.cleaned_data.items() if value}
        where = chosen.pop("where", None)
        if where == PLATFORM:
            entries = entries.filter(service=None)
        elif where:
            entries = entries.filter(service__slug=where)
        if "subject" in chosen:
            entries = entries.filter(about_something_named(chosen.pop("subject")))
        return entries.filter(**{LOOKUPS[name]: value for name, value in chosen.items()})


def _moment(day: date | None, at: time) -> datetime | None:
    if day is None:
        return None
    # At the calendar's very ends, the time could not be put into UTC.
    day = min(max(day, date.min + DAY), date.max - DAY)
    return datetime.combine(day, at, timezone.get_current_timezone())


def audit(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.ADMIN)
    if actor.scope:
        entries = actor.scope.audit_entries.prefetch_related("service")
        template = "settings/audit.html"
    else:
        entries = AuditEntry.objects.prefetch_related("service")
        template = "platform/audit.html"
    form = FilterForm(request.GET, actor, entries)
    found = []
    if form.is_valid():
        # One more than a page, to tell whether there are older ones.
        found = list(form.narrow(entries)[: PAGE_SIZE + 1])
    page = found[:PAGE_SIZE]
    older = None
    if len(found) > PAGE_SIZE:
        older = page[-1].pk
    return render(request, template, {"form": form, "entries": list(rows_of(page)), "older": older})


routes = [path("audit/", audit, name="audit")]
