"""Platform: a new service, empty or as a copy of another."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse

from console.links import link
from console.pages.forms import form_page, posted, refusals_on
from console.pages.platform.services import ServiceForm
from functions_app.actions.actors import Actor
from functions_app.actions.copying import copy_service
from functions_app.actions.services import create_service
from functions_app.models import Service
from functions_app.models.names import labelled


class NewServiceForm(ServiceForm):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request), initial={"original": request.GET.get("copy_of")})
        copies = [(each.slug, f"A copy of {each.label}") for each in labelled(Service.objects.all())]
        self.fields["original"] = forms.ChoiceField(
            label="Start as",
            choices=[("", "An empty service"), *copies],
            required=False,
            help_text="A copy gets all the code, saved tests, prompts and agents. "
            "It gets no secrets, values, connections, knowledge, members or keys.",
            error_messages={"invalid_choice": "That service was deleted while this page was open."},
        )


def new_service(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = NewServiceForm(request)
    if form.is_valid():
        with refusals_on(form):
            return _create(request, actor, **form.cleaned_data)
    return form_page(
        request,
        form,
        title="New service",
        intro="A service has its own functions, agents and knowledge, and shares only what is global.",
        submit="Create service",
        cancel=link(actor, "services"),
    )


def _create(request: HttpRequest, actor: Actor, *, name: str, original: str) -> HttpResponse:
    if original:
        service = copy_service(actor, original=original, name=name)
        landing = f"{reverse('service:shared_variables', args=[service.slug])}?copied"
    else:
        service = create_service(actor, name=name)
        landing = reverse("service:functions", args=[service.slug])
    messages.success(request, f"Created {service.label}.")
    return redirect(landing)


routes = [path("services/new/", new_service, name="new_service")]
