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
from console.pages.failed_tests import Review
from console.pages.forms import posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import Save
from functions_app.formats.convert.conversion import Conversion, Converted, convert
from functions_app.formats.text import FileError
from functions_app.limits import limits
from functions_app.models import Function, Role
from functions_app.queries.catalogue import resolve
from functions_app.queries.impact import Impact, impact_of

Effect = Literal["adds", "replaces", "customises", "same", "clashes"]


@dataclass(frozen=True)
class Choice:
    converted: Converted
    existing: Function | None
    effect: Effect
    # Covers the file and what this would replace, so that nothing is saved but what was shown.
    token: str
    impact: Impact | None

    @property
    def is_open(self) -> bool:
        return self.effect not in ("same", "clashes")

    @property
    def replaced_id(self) -> int:
        """The id of the revision that it would replace, or 0."""
        return self.existing.current.pk if self.existing else 0


@dataclass(frozen=True)
class Source:
    file: str
    # Of its content alone, so that another prefix leaves the ticks as they are.
    digest: str
    conversion: Conversion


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

    def read(self) -> Source:
        upload, text = self.cleaned_data["upload"], self.cleaned_data["text"]
        if text.strip():
            file, data = "the pasted text", text.encode()
        elif upload:
            file, data = upload.name, upload.read(limits().convert_bytes + 1)
        else:
            raise Invalid("Choose a file, or paste its text.")
        try:
            conversion = convert(data, file=file, prefix=self.cleaned_data["variable_prefix"])
        except FileError as error:
            raise Invalid(f"Line {error.problem.line} of {file}: {error}") from None
        return Source(file, sha256(data).hexdigest(), conversion)


def convert_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = SourceForm(posted(request), request.FILES or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with refusals_on(form):
            source = form.read()
            choices = _choices(actor, source)
            context |= {"source": source, "choices": choices, "ticked": _ticked(request, source, choices)}
            if "add" in request.POST:
                saves = _chosen_saves(request, choices)
                review = context["review"] = Review(request, actor, saves, source=f"From {source.file}")
                if review.is_answered:
                    messages.success(request, _added(review.save(note=f"Converted from {source.file}")))
                    return redirect(link(actor, "functions"))
    return render(request, "convert/page.html", context)


def _choices(actor: Actor, source: Source) -> list[Choice]:
    functions = resolve(actor.scope)
    return [
        _choice(actor, source, each, functions.get(each.pair.name.lower()))
        for each in source.conversion.converted
    ]


def _choice(actor: Actor, source: Source, converted: Converted, existing: Function | None) -> Choice:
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
    digest = sha256(repr((source.digest, existing and existing.head_id)).encode()).hexdigest()[:16]
    impact = impact_of(actor.scope, pair) if effect in ("replaces", "customises") else None
    return Choice(converted, existing, effect, f"{pair.name}:{digest}", impact)


def _ticked(request: HttpRequest, source: Source, choices: list[Choice]) -> set[str]:
    """Gives the tokens to show ticked: the new functions at first, and from then on the user's choice."""
    new = [each for each in choices if each.effect == "adds"]
    if "add" not in request.POST and request.POST.get("listed") != source.digest:
        return {each.token for each in new}
    taken = set(request.POST.getlist("take"))
    # After a change to the file, only a tick that would replace something has to be made again.
    names = {token.partition(":")[0] for token in taken}
    return taken | {each.token for each in new if each.converted.pair.name in names}


def _chosen_saves(request: HttpRequest, choices: list[Choice]) -> list[Save]:
    taken = set(request.POST.getlist("take"))
    chosen = [each for each in choices if each.effect != "clashes" and each.token in taken]
    if not taken:
        raise Invalid("Tick at least one function.")
    if len(chosen) < len(taken):
        raise Conflict(
            "Nothing was added: the file, or a function of the same name, has changed. "
            "Look through the list again."
        )
    is_new_prefix = request.POST.get("variable_prefix", "") != request.POST.get("listed_prefix", "")
    if is_new_prefix and any(each.impact for each in chosen):
        raise Conflict(
            "Nothing was added yet: the new prefix changes what this would do to agents. "
            "Look at that in the list, then add them."
        )
    return [Save(each.converted.pair, base_id=each.replaced_id, keep_tests=True) for each in chosen]


def _added(functions: list[Function]) -> str:
    return f"Added {functions[0].name}." if len(functions) == 1 else f"Added {len(functions)} functions."


routes = [path("-/convert/", convert_page, name="convert")]
