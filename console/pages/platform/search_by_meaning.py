"""Platform: the switch for search by meaning, and how far embedding has come."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.forms import posted, refusals_on
from functions_app import embedding
from functions_app.actions.actors import Actor
from functions_app.actions.search_by_meaning import turn_off, turn_on
from functions_app.queries.search.meaning_state import status

ACTIONS = {"on": turn_on, "off": turn_off}


class SwitchForm(forms.Form):
    turn = forms.ChoiceField(choices=[(name, name) for name in ACTIONS])


def search_by_meaning(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = SwitchForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            ACTIONS[form.cleaned_data["turn"]](actor)
            return redirect(link(actor, "search_by_meaning"))
    context: dict[str, object] = {"meaning": status()}
    if not embedding.is_installed():
        context["how_to_install"] = embedding.NOT_INSTALLED
    return render(request, "platform/search.html", context)


routes = [path("search/", search_by_meaning, name="search_by_meaning")]
