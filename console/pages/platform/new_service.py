"""Platform: a new service."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from console.links import link
from console.pages.forms import form_page, posted, refusals_on
from console.pages.platform.services import ServiceForm
from functions_app.actions.actors import Actor
from functions_app.actions.services import create_service


def new_service(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ServiceForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            service = create_service(actor, **form.cleaned_data)
            messages.success(request, f"Created {service.label}.")
            return redirect("service:functions", service.slug)
    return form_page(
        request,
        form,
        title="New service",
        intro="A service has its own functions, agents and knowledge, and shares only the global functions.",
        submit="Create service",
        cancel=link(actor, "services"),
    )


routes = [path("services/new/", new_service, name="new_service")]
