"""The Integrations tab's forms: a connection's, made from its provider's fields, and the transfers'."""

import re
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.dates import WEEKDAYS

from console.pages.forms import SecretInput, posted
from console.pages.merging import AgentPartForm, MergingForm
from functions_app.formats.service.transfer import DAYS, Transfer, read_transfer
from functions_app.integrations import Account, Field, Provider
from functions_app.json_types import JsonObject
from functions_app.models import Agent
from vault.masking import MASK

CLOSED = "closed"
_PLAIN = {"spellcheck": "false", "autocomplete": "off"}


class ConnectionForm(MergingForm):
    # A key must not reach an address that someone else has entered meanwhile.
    separable = False

    def __init__(self, request: HttpRequest, provider: Provider, account: Account | None) -> None:
        initial = dict(account.settings) if account else {}
        super().__init__(posted(request), initial=initial)
        has_credentials = bool(account and account.credentials)
        for field in provider.fields:
            if field.kind == "flag":
                self.fields[field.name] = _checkbox(field)
            elif field.kind == "text":
                self.fields[field.name] = _text_input(field)
            elif field.kind == "secret":
                self.fields[field.name] = _secret_input(field, is_stored=has_credentials)
            elif account:
                # What there is to choose from is known only once the account is connected.
                self.fields[field.name] = _checkboxes(provider, field, account)
                self.initial[field.name] = [str(id) for id in self.initial.get(field.name) or ()]
        self.merge(int(account.id) if account else None)

    def clean(self) -> None:
        super().clean()
        # Before the provider is asked. `save_connection` guards the time that the asking takes.
        with self.saving():
            self.require_no_conflict({})


def _checkbox(field: Field) -> forms.Field:
    return forms.BooleanField(label=field.label, help_text=field.help, required=False)


def _text_input(field: Field) -> forms.Field:
    widget = forms.TextInput(_PLAIN)
    return forms.CharField(label=field.label, help_text=field.help, required=field.required, widget=widget)


def _secret_input(field: Field, *, is_stored: bool) -> forms.Field:
    if is_stored:
        help_text = f"{field.help} Leave it blank to keep it."
        widget = SecretInput(placeholder=MASK)
    else:
        help_text = f"{field.help} It is encrypted, and never shown again."
        widget = SecretInput(placeholder="")
    required = field.required and not is_stored
    return forms.CharField(label=field.label, help_text=help_text, required=required, widget=widget)


def _checkboxes(provider: Provider, field: Field, account: Account) -> forms.Field:
    choices = [(choice.id, f"{choice.label} (id {choice.id})") for choice in field.choices(account.settings)]
    help_text = field.help
    if not choices:
        help_text = "The account has none. Add some there, then verify again."
    general = warnings_with(provider, account, {})
    warnings = {}
    for id, _label in choices:
        when_ticked = warnings_with(provider, account, {field.name: [id]})
        warnings[id] = [warning for warning in when_ticked if warning not in general]
    return forms.MultipleChoiceField(
        label=field.label, help_text=help_text, choices=choices, required=False, widget=_Checkboxes(warnings)
    )


def warnings_with(provider: Provider, account: Account, ticked: JsonObject) -> list[str]:
    """Gives the warnings that the account would have if only these choices were ticked, by field."""
    unticked: JsonObject = {field.name: [] for field in provider.fields if field.kind == "choices"}
    return provider.warnings({**account.settings, **unticked, **ticked}, time_zone=account.agent_zone)


class _Checkboxes(forms.CheckboxSelectMultiple):
    """Shows under each choice the warnings that ticking it brings."""

    template_name = "agents/integrations_choices.html"

    def __init__(self, warnings: dict[int | str, list[str]]) -> None:
        super().__init__()
        self._warnings = warnings

    def create_option(self, name: str, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **kwargs)
        return option | {"warnings": self._warnings[value]}


class TransferForm(AgentPartForm):
    enabled = forms.BooleanField(label="Let the agent transfer calls to a person", required=False)
    to = forms.CharField(
        label="Transfer to",
        required=False,
        help_text="A phone number with its country code, or whatever else your telephony host can dial.",
        widget=forms.TextInput(_PLAIN),
    )
    closed = forms.CharField(
        label="Closed dates",
        required=False,
        help_text="One on each line, such as 2030-12-25.",
        widget=forms.Textarea({"rows": 3, **_PLAIN}),
    )

    def __init__(self, request: HttpRequest, agent: Agent) -> None:
        hours = {day: ", ".join(spans) or CLOSED for day, spans in agent.transfer.get("hours", {}).items()}
        closed = "\n".join(agent.transfer.get("closed", ()))
        initial = {**agent.transfer, **hours, "closed": closed, "base_revision": agent.revision}
        super().__init__(posted(request), initial=initial)
        for number, day in enumerate(DAYS):
            widget = forms.TextInput({"aria-describedby": "hours-hint", **_PLAIN})
            self.fields[day] = forms.CharField(label=WEEKDAYS[number], required=False, widget=widget)
        self.merge(agent.pk)

    def days(self) -> list[forms.BoundField]:
        return [self[day] for day in DAYS]

    def clean(self) -> None:
        if not self.errors:
            try:
                self.transfer = self._read(self.cleaned_data)
            except ValueError as problem:
                self.add_error(None, str(problem))

    @staticmethod
    def _read(typed: dict[str, Any]) -> Transfer:
        hours = {day: _open_spans(typed[day]) for day in DAYS if typed[day]}
        return read_transfer(
            {
                "enabled": typed["enabled"],
                "to": typed["to"],
                "hours": hours,
                "closed": _items(typed["closed"]),
            }
        )


def _open_spans(text: str) -> list[str]:
    if text.lower() == CLOSED:
        return []
    return _items(text)


def _items(text: str) -> list[str]:
    return [item for item in re.split(r"[,;\n]", text) if item.strip()]
