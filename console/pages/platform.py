"""Platform: the services."""

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.services import create_service
from functions_app.models import Service


class ServiceForm(forms.Form):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"autofocus": True}))


def services(request: HttpRequest, actor: Actor) -> HttpResponse:
    rows = Service.objects.annotate(agent_count=Count("agents")).order_by("name")
    return render(request, "platform/services.html", {"services": rows})


def new_service(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ServiceForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            service = create_service(actor, **form.cleaned_data)
            messages.success(request, f"Created {service.name}.")
            return redirect("service:functions", service.slug)
    return form_page(
        request,
        form,
        title="New service",
        intro="A service has its own functions, agents and knowledge, and shares only the global functions.",
        submit="Create service",
        cancel=link(actor, "services"),
    )


routes = [
    path("", services, name="services"),
    path("services/new/", new_service, name="new_service"),
]
