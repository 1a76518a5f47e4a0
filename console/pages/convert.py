"""Bring existing tools: read a file, choose among the functions that it gives, and add them.

The server keeps nothing between the two steps. The file stays in the form, and is sent and converted again.
"""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.forms import posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import Save, save_functions
from functions_app.catalogue import resolve
from functions_app.formats.convert.conversion import Conversion, Converted, convert
from functions_app.formats.text import FileError
from functions_app.impact import Impact, impact_of
from functions_app.limits import limits
from functions_app.models import Function, Role

Effect = Literal["adds", "replaces", "customises", "same", "clashes"]


@dataclass(frozen=True)
class Choice:
    converted: Converted
    existing: Function | None
    effect: Effect
    # Covers the pair and what it would replace, so that nothing is saved but what was shown.
    token: str
    impact: Impact | None

    @property
    def is_open(self) -> bool:
        return self.effect not in ("same", "clashes")


class SourceForm(forms.Form):
    upload = forms.FileField(
        label="File",
        required=False,
        widget=forms.FileInput({"hx-preserve": "true"}),
        help_text="JSON, JSON Lines or YAML.",
    )
    text = forms.CharField(
        label="Or paste it",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 5, "class": "code", "spellcheck": "false"}),
        help_text="Pasted text is read instead of the file.",
    )
    variable_prefix = forms.CharField(
        label="Start of the variables' names",
        required=False,
        max_length=40,
        widget=forms.TextInput({"class": "code", "spellcheck": "false"}),
        help_text="For an API: crm gives crm_url and crm_token. Left empty, it comes from the API's title.",
    )

    def read(self) -> tuple[str, Conversion]:
        upload, text = self.cleaned_data["upload"], self.cleaned_data["text"]
        if text.strip():
            file, data = "the pasted text", text.encode()
        elif upload:
            file, data = upload.name, upload.read(limits().convert_bytes + 1)
        else:
            raise Invalid("Choose a file, or paste its text.")
        try:
            return file, convert(data, file=file, prefix=self.cleaned_data["variable_prefix"])
        except FileError as error:
            raise Invalid(f"Line {error.problem.line} of {file}: {error}") from None


def convert_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = SourceForm(posted(request), request.FILES or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with refusals_on(form):
            file, conversion = form.read()
            choices = _choices(actor, conversion)
            is_adding = "add" in request.POST
            new = (choice.token for choice in choices if choice.effect == "adds")
            chosen = set(request.POST.getlist("take") if is_adding else new)
            context |= {"file": file, "conversion": conversion, "choices": choices, "chosen": chosen}
            if is_adding:
                messages.success(request, _add(actor, choices, chosen, file))
                return redirect(link(actor, "functions"))
    return render(request, "convert/page.html", context)


def _choices(actor: Actor, conversion: Conversion) -> list[Choice]:
    functions = resolve(actor.scope)
    return [_choice(actor, each, functions.get(each.pair.name.lower())) for each in conversion.converted]


def _choice(actor: Actor, converted: Converted, existing: Function | None) -> Choice:
    pair = converted.pair
    effect: Effect
    if existing is None:
        effect = "adds"
    elif existing.name != pair.name:
        effect = "clashes"
    elif (existing.pair.code, existing.pair.definition) == (pair.code, pair.definition):
        effect = "same"
    else:
        effect = "replaces" if existing.service_id == (actor.scope and actor.scope.pk) else "customises"
    digest = sha256(repr((pair, existing and existing.head_id)).encode()).hexdigest()[:16]
    impact = impact_of(actor.scope, pair) if effect in ("replaces", "customises") else None
    return Choice(converted, existing, effect, f"{pair.name}:{digest}", impact)


def _add(actor: Actor, choices: list[Choice], chosen: set[str], file: str) -> str:
    pairs = [each.converted.pair for each in choices if each.is_open and each.token in chosen]
    if not chosen:
        raise Invalid("Tick at least one function.")
    if len(pairs) < len(chosen):
        raise Conflict(
            "Nothing was added: the file, or a function of the same name, has changed. "
            "Look through the list again."
        )
    save_functions(
        actor, saves=[Save(pair, keep_tests=True) for pair in pairs], note=f"Converted from {file}"
    )
    return f"Added {pairs[0].name}." if len(pairs) == 1 else f"Added {len(pairs)} functions."


routes = [path("-/convert/", convert_page, name="convert")]
