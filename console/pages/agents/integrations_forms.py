"""The Integrations tab's forms: a connection's, made from its provider's fields, and the transfers'."""

import re
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.dates import WEEKDAYS

from console.pages.forms import SecretInput, posted
from functions_app.formats.service.transfer import DAYS, Transfer, read_transfer
from functions_app.integrations import Account, Field, Provider
from functions_app.models import Agent
from vault.masking import MASK

CLOSED = "closed"
_PLAIN = {"spellcheck": "false", "autocomplete": "off"}


class ConnectionForm(forms.Form):
    def __init__(self, request: HttpRequest, provider: Provider, account: Account | None) -> None:
        super().__init__(posted(request), initial=dict(account.settings) if account else {})
        for field in provider.fields:
            if field.kind != "choices":
                self.fields[field.name] = _input(field, kept=bool(account and account.credentials))
            elif account:
                self.fields[field.name] = _checkboxes(field, account)


def _input(field: Field, *, kept: bool) -> forms.Field:
    texts: dict[str, Any] = {"label": field.label, "help_text": field.help}
    if field.kind == "flag":
        return forms.BooleanField(required=False, **texts)
    if field.kind == "text":
        return forms.CharField(required=field.required, widget=forms.TextInput(_PLAIN), **texts)
    texts["help_text"] += (
        " Leave it blank to keep it." if kept else " It is encrypted, and never shown again."
    )
    widget = SecretInput(placeholder=MASK if kept else "")
    return forms.CharField(required=field.required and not kept, widget=widget, **texts)


def _checkboxes(field: Field, account: Account) -> forms.Field:
    choices = [(each.id, f"{each.label} (id {each.id})") for each in field.choices(account.settings)]
    return forms.MultipleChoiceField(
        label=field.label,
        help_text=field.help if choices else "The account has none. Add some there, then verify again.",
        choices=choices,
        required=False,
        widget=_Checkboxes,
    )


class _Checkboxes(forms.CheckboxSelectMultiple):
    template_name = "agents/integrations_choices.html"


class TransferForm(forms.Form):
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
    base_revision = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, request: HttpRequest, agent: Agent) -> None:
        hours = {day: ", ".join(spans) or CLOSED for day, spans in agent.transfer.get("hours", {}).items()}
        closed = "\n".join(agent.transfer.get("closed", ()))
        initial = {**agent.transfer, **hours, "closed": closed, "base_revision": agent.revision}
        super().__init__(posted(request), initial=initial)
        for number, day in enumerate(DAYS):
            widget = forms.TextInput({"aria-describedby": "hours-hint", **_PLAIN})
            self.fields[day] = forms.CharField(label=WEEKDAYS[number], required=False, widget=widget)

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
        hours = {
            day: [] if typed[day].lower() == CLOSED else _items(typed[day]) for day in DAYS if typed[day]
        }
        return read_transfer(
            {
                "enabled": typed["enabled"],
                "to": typed["to"],
                "hours": hours,
                "closed": _items(typed["closed"]),
            }
        )


def _items(text: str) -> list[str]:
    return [item for item in re.split(r"[,;\n]", text) if item.strip()]
