"""Duplicating an agent."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from console.links import link
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.copying import duplicate_agent, plain_values
from functions_app.models import Agent, Role
from functions_app.queries.unconnected import unmet_needs
from functions_app.queries.variables import variable_states

LONGEST_NAME = 100


class DuplicateForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME, widget=forms.TextInput({"autofocus": True}))
    with_values = forms.BooleanField(required=False, initial=True, label="Copy its plain values too")
    # A later agent may have the same slug.
    agent = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, request: HttpRequest, original: Agent) -> None:
        name = f"Copy of {original.name}"[:LONGEST_NAME]
        super().__init__(posted(request), initial={"name": name, "agent": original.pk})
        self.original = original
        names = [row.name for row in plain_values(original)]
        self.fields["with_values"].help_text = f"It has values for: {', '.join(names)}."
        if not names:
            del self.fields["with_values"]

    def clean(self) -> None:
        if self.cleaned_data.pop("agent", None) not in (None, self.original.pk):
            raise forms.ValidationError(
                f"The agent that you opened was deleted, and {self.original.slug} is now another one."
            )


def duplicate(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    actor.require(Role.EDITOR)
    original = get_agent(actor, slug)
    form = DuplicateForm(request, original)
    if form.is_valid():
        with refusals_on(form):
            agent = duplicate_agent(actor, slug=slug, **form.cleaned_data)
            messages.success(request, f"Created {agent.label}.")
            return redirect(_what_is_left(actor, agent))
    return form_page(
        request,
        form,
        title=f"Duplicate {original.label}",
        intro="The new agent gets its saved prompt, functions, steps and transfer settings. "
        "Its own secrets and connections are not copied.",
        submit="Duplicate agent",
        cancel=link(actor, "agent", slug),
    )


def _what_is_left(actor: Actor, agent: Agent) -> str:
    """Gives the address of what must be filled in, or of the agent if nothing must."""
    if unmet_needs(agent) or any(state.missing for state in variable_states(agent)):
        return f"{link(actor, 'variables', agent.slug)}?copied"
    return link(actor, "agent", agent.slug)


routes = [path("<slug:slug>/duplicate/", duplicate, name="duplicate_agent")]
