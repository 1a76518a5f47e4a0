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
from console.pages.variables.needed import save_and_tell
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import Save
from functions_app.formats.convert.conversion import Conversion, Converted, convert
from functions_app.formats.function.pair import Pair
from functions_app.formats.text import FileError
from functions_app.limits import limits
from functions_app.models import Function, Role
from functions_app.queries.catalogue import resolve
from functions_app.queries.impact import Impact, impact_of

Effect = Literal["adds", "replaces", "customises", "same", "clashes", "on_trial"]


@dataclass(frozen=True)
class Choice:
    """A converted function as the list offers it, with what adding it would do."""

    converted: Converted
    existing: Function | None
    effect: Effect
    # Its checkbox's value. It changes with the file and with what this would replace, so that nothing
    # is saved but what was shown.
    token: str
    impact: Impact | None

    @property
    def is_open(self) -> bool:
        """Says whether it can be ticked."""
        return self.effect not in ("same", "clashes", "on_trial")

    @property
    def replaced_id(self) -> int:
        """The id of the revision that it would replace, or 0."""
        if self.existing is None:
            return 0
        return self.existing.newest.pk


@dataclass(frozen=True)
class Source:
    """The file or text that was sent, converted."""

    file: str
    # A hash of its content alone, so that another prefix leaves the ticks as they are.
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
        """Converts the pasted text or, if there is none, the file."""
        upload = self.cleaned_data["upload"]
        text = self.cleaned_data["text"]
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
                taken = request.POST.getlist("take")
                save_and_tell(request, actor, [choice.impact for choice in choices if choice.token in taken])
                review = Review(request, actor, saves, source=f"From {source.file}")
                context["review"] = review
                if review.is_answered:
                    added = review.save(note=f"Converted from {source.file}")
                    messages.success(request, _added(added))
                    return redirect(link(actor, "functions"))
    return render(request, "convert/page.html", context)


def _choices(actor: Actor, source: Source) -> list[Choice]:
    functions = resolve(actor.scope, with_unreleased=True)
    return [
        _choice(actor, source, converted, functions.get(converted.pair.name.lower()))
        for converted in source.conversion.converted
    ]


def _choice(actor: Actor, source: Source, converted: Converted, existing: Function | None) -> Choice:
    pair = converted.pair
    effect = _effect(actor, pair, existing)
    head_id = existing.newest.pk if existing else None
    digest = sha256(repr((source.digest, head_id)).encode()).hexdigest()[:16]
    impact = None
    if effect in ("replaces", "customises"):
        impact = impact_of(actor.scope, pair)
    return Choice(converted, existing, effect, f"{pair.name}:{digest}", impact)


def _effect(actor: Actor, pair: Pair, existing: Function | None) -> Effect:
    if existing is None:
        return "adds"
    if existing.name != pair.name:
        # The two differ only in letter case.
        return "clashes"
    if existing.trial:
        return "on_trial"
    if (existing.pair.code, existing.pair.definition) == (pair.code, pair.definition):
        return "same"
    if existing.is_global and actor.scope:
        return "customises"
    return "replaces"


def _ticked(request: HttpRequest, source: Source, choices: list[Choice]) -> set[str]:
    """Gives the tokens to show ticked: the new functions at first, and from then on the user's choice."""
    new = [choice for choice in choices if choice.effect == "adds"]
    if "add" not in request.POST and request.POST.get("listed") != source.digest:
        return {choice.token for choice in new}
    taken = set(request.POST.getlist("take"))
    # After a change to the file, only a tick that would replace something has to be made again.
    names = {token.partition(":")[0] for token in taken}
    return taken | {choice.token for choice in new if choice.converted.pair.name in names}


def _chosen_saves(request: HttpRequest, choices: list[Choice]) -> list[Save]:
    """Gives a save for each ticked function, unless the list that was shown is out of date."""
    taken = set(request.POST.getlist("take"))
    chosen = [choice for choice in choices if choice.effect != "clashes" and choice.token in taken]
    if not taken:
        raise Invalid("Tick at least one function.")
    if len(chosen) < len(taken):
        raise Conflict(
            "Nothing was added: the file, or a function of the same name, has changed. "
            "Look through the list again."
        )
    is_new_prefix = request.POST.get("variable_prefix", "") != request.POST.get("listed_prefix", "")
    if is_new_prefix and any(choice.impact for choice in chosen):
        raise Conflict(
            "Nothing was added yet: the new prefix changes what this would do to agents. "
            "Look at that in the list, then add them."
        )
    return [Save(choice.converted.pair, base_id=choice.replaced_id, keep_tests=True) for choice in chosen]


def _added(functions: list[Function]) -> str:
    if len(functions) == 1:
        return f"Added {functions[0].name}."
    return f"Added {len(functions)} functions."


routes = [path("-/convert/", convert_page, name="convert")]
