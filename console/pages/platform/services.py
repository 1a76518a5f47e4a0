"""Platform: the overview of the services, and what each needs."""

from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link, sign_in_link
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.services import delete_service, get_service, rename_service
from functions_app.models import Service
from functions_app.queries.overview import Needs, needs_of, standings


class ServiceForm(forms.Form):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"autofocus": True}))


class DeleteForm(forms.Form):
    slug = forms.CharField(widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}))

    def __init__(self, request: HttpRequest, service: Service) -> None:
        super().__init__(posted(request))
        self.expected = service.slug
        self.fields["slug"].label = f"Type {service.slug} to confirm"

    def clean_slug(self) -> str:
        if self.cleaned_data["slug"].lower() != self.expected:
            raise forms.ValidationError(f"That is not {self.expected}, so nothing was deleted.")
        return self.expected


class Reconnect(NamedTuple):
    """A refused sign-in, with whose it is and its page."""

    name: str
    owner: str
    problem: str
    url: str


def services(request: HttpRequest, actor: Actor) -> HttpResponse:
    rows = standings()
    context = {
        "rows": rows,
        "troubled": sum(row.needs_attention for row in rows),
        # A column of zeros would only bring up what nobody here has to deal with.
        "shows_missing": any(row.needs.missing for row in rows),
        "shows_sign_ins": any(row.needs.sign_ins for row in rows),
        "shows_behind": any(row.needs.behind for row in rows),
    }
    return render(request, "platform/services.html", context)


def attention(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    """Lists a service's refused sign-ins and old copies, which its own pages show in several places."""
    service = get_service(actor, slug)
    needs = needs_of(service)
    context = {"service": service, "needs": needs, "sign_ins": _reconnects(service, needs)}
    return render(request, "platform/attention.html", context)


def _reconnects(service: Service, needs: Needs) -> list[Reconnect]:
    agents = {agent.pk: agent for agent in needs.agents}
    reconnects = []
    for variable in needs.sign_ins:
        assert variable.sign_in is not None
        if variable.agent_id:
            agent = agents[variable.agent_id]
            owner, url = f"Of the agent {agent.label}", sign_in_link(service, agent, variable.name)
        elif variable.service_id:
            owner, url = "Of the service", sign_in_link(service, None, variable.name)
        else:
            owner, url = "Of the platform, for all services", sign_in_link(None, None, variable.name)
        reconnects.append(Reconnect(variable.name, owner, variable.sign_in.problem, url))
    return sorted(reconnects)


def rename(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    service = get_service(actor, slug)
    back = link(actor, "services")
    form = ServiceForm(posted(request), initial={"name": service.name})
    if form.is_valid():
        with refusals_on(form):
            renamed = rename_service(actor, slug=slug, **form.cleaned_data)
            messages.success(request, f"The service is now called {renamed.label}.")
            return redirect(back)
    intro = f"Its address stays /s/{slug}/, so links and API keys go on working."
    return form_page(
        request, form, title=f"Rename {service.label}", intro=intro, submit="Rename", cancel=back
    )


def delete(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    service = get_service(actor, slug)
    back = link(actor, "services")
    form = DeleteForm(request, service)
    if form.is_valid():
        label = service.label
        delete_service(actor, slug=slug)
        messages.success(request, f"Deleted {label}.")
        return redirect(back)
    return form_page(
        request,
        form,
        title=f"Delete {service.label}?",
        intro="Its functions, agents, secrets, knowledge, runs, API keys and audit log are deleted for good. "
        "Its members keep their accounts.",
        submit="Delete service",
        danger=True,
        cancel=back,
    )


routes = [
    path("", services, name="services"),
    path("services/<slug:slug>/attention/", attention, name="service_attention"),
    path("services/<slug:slug>/rename/", rename, name="rename_service"),
    path("services/<slug:slug>/delete/", delete, name="delete_service"),
]
