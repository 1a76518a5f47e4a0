"""Variables: the values that an agent's functions ask for."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.agents import agent_context
from console.pages.forms import SecretInput, form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.errors import Invalid
from functions_app.actions.variables import VariableChange, change_variables, remove_variable
from functions_app.airscript.credentials import looks_like_credential
from functions_app.formats.env_text import read_env_text
from functions_app.formats.text import clean_text
from functions_app.models import Agent, Role, Variable
from functions_app.variables import VariableState, variable_states, variable_values
from vault.masking import MASK


@dataclass(frozen=True)
class Row:
    state: VariableState
    value: forms.BoundField
    secret: forms.BoundField
    seen: forms.BoundField
    unreadable: bool
    looks_secret: bool


class VariablesForm(forms.Form):
    """Changes only what was changed on the page, so a stale page cannot undo a colleague's work."""

    def __init__(self, request: HttpRequest, agent: Agent) -> None:
        super().__init__(posted(request))
        self.states = variable_states(agent)
        self.values = variable_values(agent)
        for state in self.states:
            self._add_fields(state.variable)

    def _add_fields(self, variable: Variable) -> None:
        id = variable.pk
        self.fields[f"value_{id}"] = forms.CharField(
            required=False, initial=variable.value, widget=self._widget(variable)
        )
        self.fields[f"secret_{id}"] = forms.BooleanField(
            required=False, initial=variable.is_secret, disabled=variable.lock is not None
        )
        self.fields[f"seen_{id}"] = forms.CharField(
            required=False,
            widget=forms.HiddenInput,
            initial=f"{variable.is_secret:d}{_digest(variable.value)}",
        )

    def _widget(self, variable: Variable) -> forms.Widget:
        if variable.is_secret or f"secret_{variable.pk}" in self.data:
            return SecretInput(placeholder=MASK if variable.is_set else "")
        plain = {"class": "code", "spellcheck": "false", "autocomplete": "off"}
        # A one-line input would drop the value's line breaks.
        return forms.Textarea({**plain, "rows": 3}) if "\n" in variable.value else forms.TextInput(plain)

    def rows(self) -> Iterator[Row]:
        for state in self.states:
            variable = state.variable
            value, secret, seen = (self[f"{part}_{variable.pk}"] for part in ("value", "secret", "seen"))
            unreadable = variable.name in self.values and self.values[variable.name].unreadable
            yield Row(state, value, secret, seen, unreadable, looks_like_credential(variable.value))

    def changes(self, *, clear: str | None) -> Iterator[VariableChange]:
        for variable in (state.variable for state in self.states):
            value, secret, seen = (
                self.cleaned_data[f"{part}_{variable.pk}"] for part in ("value", "secret", "seen")
            )
            if seen:
                value = clean_text(value)
                edited = value if _digest(value) != seen[1:] else None
                # What was typed as a secret stays one, even if a colleague has made the variable plain.
                flipped = secret if secret != (seen[0] == "1") or (secret and edited) else None
                yield VariableChange(variable.name, "" if clear == variable.name else edited, flipped)


def _digest(value: str) -> str:
    return sha256(clean_text(value).strip().encode()).hexdigest()[:16]


class _SecretTextarea(forms.Textarea):
    def format_value(self, value: object) -> None:
        """Pasted text holds secrets, so it is never sent back; the browser keeps it instead."""


class PasteForm(forms.Form):
    text = forms.CharField(
        label=".env text",
        help_text="One NAME=value on each line. Names match in any letter case; empty values change nothing.",
        widget=_SecretTextarea(
            {"rows": 10, "class": "code", "spellcheck": "false", "autocomplete": "off", "hx-preserve": "true"}
        ),
    )


def variables(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    agent = get_agent(actor, slug)
    form = VariablesForm(request, agent)
    if form.is_valid():
        with refusals_on(form):
            change_variables(actor, agent=agent, changes=list(form.changes(clear=request.POST.get("clear"))))
            if "remove" in request.POST:
                remove_variable(actor, agent=agent, name=request.POST["remove"])
            messages.success(request, "Saved the variables.")
            return redirect(link(actor, "variables", slug))
    return render(request, "agents/variables.html", {"form": form, **agent_context(agent)})


def paste(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    actor.require(Role.EDITOR)
    agent, form, back = get_agent(actor, slug), PasteForm(posted(request)), link(actor, "variables", slug)
    if form.is_valid():
        with refusals_on(form):
            changes, skipped = _pasted_changes(agent, form.cleaned_data["text"])
            change_variables(actor, agent=agent, changes=changes)
            rest = (
                f" Skipped {skipped} that had no value or that {agent.name} does not have." if skipped else ""
            )
            messages.success(request, f"Set {', '.join(change.name for change in changes)}.{rest}")
            return redirect(back)
    return form_page(
        request, form, title=f"Paste variables for {agent.name}", submit="Set variables", cancel=back
    )


def _pasted_changes(agent: Agent, text: str) -> tuple[list[VariableChange], int]:
    values, problems = read_env_text(text)
    if problems:
        raise Invalid("Nothing was set.", problems)
    folded = {name.casefold(): value for name, value in values.items()}
    names = [variable.name for variable in agent.variables.all()]
    found = {name: values.get(name) or folded.get(name.casefold()) for name in names}
    changes = [VariableChange(name, value) for name, value in found.items() if value]
    if not changes:
        raise Invalid(
            f"No line gives a value to one of this agent's variables: {', '.join(names) or 'it has none'}."
        )
    return changes, max(len(values) - len(changes), 0)


routes = [
    path("<slug:slug>/variables/", variables, name="variables"),
    path("<slug:slug>/variables/paste/", paste, name="paste_variables"),
]
