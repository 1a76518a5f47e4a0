"""API keys: a service's own under Settings, and the platform keys under Platform."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.errors import NotFound
from functions_app.actions.keys import create_key, keys_of, revoke_key
from functions_app.models import Agent, ApiKey, Role, Service
from functions_app.models.names import labelled

SCOPES = {
    ApiKey.Scope.CALL: "Lists and calls the functions of this service's agents. It cannot read code, "
    "variables or runs. Give this one to a chatbot or an MCP client.",
    ApiKey.Scope.MANAGE: "Also reads and changes functions, agents, variables and knowledge, and reads runs. "
    "Keep it for your own deployment scripts.",
}


class KeyForm(forms.Form):
    """Asks for a platform key, which has nothing to choose but its name."""

    name = forms.CharField(
        max_length=100,
        widget=forms.TextInput({"autofocus": True}),
        help_text="Where it will be used, such as Deployment script.",
    )

    def create(self, actor: Actor) -> str:
        return create_key(actor, name=self.cleaned_data["name"], scope=ApiKey.Scope.PLATFORM)


class ServiceKeyForm(KeyForm):
    scope = forms.ChoiceField(choices=[(scope, scope.label) for scope in SCOPES], initial=ApiKey.Scope.CALL)

    def __init__(self, request: HttpRequest, service: Service) -> None:
        super().__init__(posted(request))
        self.fields["name"].help_text = "Where it will be used, such as Website chat."
        self.fields["agents"] = forms.MultipleChoiceField(
            choices=[(agent.slug, agent.label) for agent in labelled(service.agents.all())],
            required=False,
            widget=forms.CheckboxSelectMultiple,
            error_messages={"invalid_choice": "The agent %(value)s is gone. Choose the key's agents again."},
        )

    def create(self, actor: Actor) -> str:
        chosen = self.cleaned_data
        return create_key(actor, name=chosen["name"], scope=chosen["scope"], agents=chosen["agents"] or None)


def keys(request: HttpRequest, actor: Actor) -> HttpResponse:
    agents = labelled(Agent.objects.filter(service=actor.scope))
    rows = [(key, _limited_to(key, agents)) for key in keys_of(actor)]
    context = {"rows": rows, "can_change": actor.can_administer}
    if actor.scope is None:
        return render(request, "platform/keys.html", context)
    return render(request, "settings/keys.html", context)


def _limited_to(key: ApiKey, agents: list[Agent]) -> list[Agent] | None:
    if key.agent_ids is None:
        return None
    return [agent for agent in agents if agent.pk in key.agent_ids]


def new_key(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.ADMIN)
    form = _form_for(request, actor)
    key = None
    if form.is_valid():
        with refusals_on(form):
            # Shown in this very answer. After a redirect, it would have to be kept somewhere.
            key = form.create(actor)
    return render(request, "settings/new_key.html", {"form": form, "key": key, "scopes": SCOPES.items()})


def _form_for(request: HttpRequest, actor: Actor) -> KeyForm:
    if actor.scope is None:
        return KeyForm(posted(request))
    return ServiceKeyForm(request, actor.scope)


def revoke(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    actor.require(Role.ADMIN)
    key = keys_of(actor).filter(pk=id).first()
    back = link(actor, "keys")
    if key is None:
        raise NotFound("There is no such key. It may have been revoked already.")
    if request.method == "POST":
        revoke_key(actor, id=id)
        messages.success(request, f"Revoked {key.name}.")
        return redirect(back)
    intro = f"Whatever uses the key that ends in {key.ending} stops working at once. This cannot be undone."
    return form_page(
        request, None, title=f"Revoke {key.name}?", intro=intro, submit="Revoke", danger=True, cancel=back
    )


routes = [
    path("keys/", keys, name="keys"),
    path("keys/new/", new_key, name="new_key"),
    path("keys/<int:id>/revoke/", revoke, name="revoke_key"),
]
