"""Settings > API keys."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.errors import NotFound
from functions_app.actions.keys import create_key, revoke_key
from functions_app.models import ApiKey, Role

SCOPES = {
    ApiKey.Scope.CALL: "Lists and calls the functions of this service's agents. It cannot read code, "
    "variables or runs. Give this one to a chatbot or an MCP client.",
    ApiKey.Scope.MANAGE: "Also reads and changes functions, agents, variables and knowledge, and reads runs. "
    "Keep it for your own deployment scripts.",
}


class KeyForm(forms.Form):
    name = forms.CharField(
        max_length=100,
        widget=forms.TextInput({"autofocus": True}),
        help_text="Where it will be used, such as Website chat.",
    )
    scope = forms.ChoiceField(choices=[(scope, scope.label) for scope in SCOPES], initial=ApiKey.Scope.CALL)


def keys(request: HttpRequest, actor: Actor) -> HttpResponse:
    context = {"keys": actor.service.keys.all(), "can_change": actor.can_administer}
    return render(request, "settings/keys.html", context)


def new_key(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.ADMIN)
    form = KeyForm(posted(request))
    key = None
    if form.is_valid():
        with refusals_on(form):
            # Shown in this very answer. After a redirect, it would have to be kept somewhere.
            key = create_key(actor, **form.cleaned_data)
    return render(request, "settings/new_key.html", {"form": form, "key": key, "scopes": SCOPES.items()})


def revoke(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    actor.require(Role.ADMIN)
    key = actor.service.keys.filter(pk=id).first()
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
