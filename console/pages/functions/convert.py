"""Bring existing tools: read a file, choose among the functions that it gives, and add them.

The server keeps nothing between the two steps. The file stays in the form, and is sent and converted again.
"""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import Any, Literal

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.html import format_html

from console.links import link
from console.pages.failed_tests import Review
from console.pages.forms import posted, refusals_on
from console.pages.functions.convert_progress import Progress, progress_page
from console.pages.variables.needed import save_and_tell
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import Save
from functions_app.formats.convert.conversion import Conversion, Converted, convert
from functions_app.formats.function.pair import Pair
from functions_app.formats.text import FileError
from functions_app.limits import limits
from functions_app.models import Function, Role
from functions_app.problems import Problem
from functions_app.queries.catalogue import resolve
from functions_app.queries.dependants import agents_calling
from functions_app.queries.impact import Impact, impact_of

Effect = Literal["adds", "replaces", "customises", "same", "clashes", "on_trial"]
# How many functions one transaction saves. Hundreds would hold up other writers, and calls, for seconds.
BATCH = 25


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
    """The file or text that was sent, with the prefix for an API's variables."""

    file: str
    data: bytes
    # A hash of its content alone, so that another prefix leaves the ticks as they are.
    digest: str
    prefix: str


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
        """Gives the pasted text or, if there is none, the file."""
        upload = self.cleaned_data["upload"]
        text = self.cleaned_data["text"]
        if text.strip():
            file, data = "the pasted text", text.encode()
        elif upload:
            file, data = upload.name, upload.read(limits().convert_bytes + 1)
        else:
            raise Invalid("Choose a file, or paste its text.")
        return Source(file, data, sha256(data).hexdigest(), self.cleaned_data["variable_prefix"])


def convert_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = SourceForm(posted(request), request.FILES or None)
    context: dict[str, Any] = {"form": form, "most_pasted": limits().request_bytes}
    if form.is_valid():
        with closing(Progress(request, actor)) as progress, refusals_on(form):
            source = form.read()
            if "add" in request.POST:
                taken = _taken(request, actor, source, progress)
                # After a refusal, the list is shown again.
                with refusals_on(form):
                    review = context["review"] = _review(request, actor, source, taken)
                    if review.is_answered:
                        added = _add(form, review, source, progress)
                        messages.success(request, _added(added))
                        return redirect(link(actor, "functions"))
            context |= _listing(request, actor, source, progress)
        context["ignores_file"] = form.cleaned_data["upload"] and form.cleaned_data["text"].strip()
    return render(request, "convert/page.html", context)


def _listing(request: HttpRequest, actor: Actor, source: Source, progress: Progress) -> dict[str, Any]:
    conversion = _convert(source, progress, checks=True)
    choices = _choices(actor, source, conversion.converted, progress)
    ticked = _ticked(request, source, choices)
    return {"source": source, "conversion": conversion, "choices": choices, "ticked": ticked}


def _taken(request: HttpRequest, actor: Actor, source: Source, progress: Progress) -> list[Choice]:
    """Makes the choices that have the name of a ticked one. Saving checks them, so converting need not."""
    names = _ticked_names(request)
    conversion = _convert(source, progress, checks=False)
    named = [converted for converted in conversion.converted if converted.pair.name in names]
    return _choices(actor, source, named, progress)


def _review(request: HttpRequest, actor: Actor, source: Source, choices: list[Choice]) -> Review:
    saves = _chosen_saves(request, choices)
    save_and_tell(request, actor, [choice.impact for choice in choices])
    return Review(request, actor, saves, source=f"From {source.file}")


def _add(form: SourceForm, review: Review, source: Source, progress: Progress) -> list[Function]:
    """Saves the functions a batch at a time. If one is refused, the form says how many came before it."""
    saves = review.settled_saves()
    review.ask_about_importers()
    added: list[Function] = []
    try:
        for start in range(0, len(saves), BATCH):
            progress.count("Adding", start, len(saves))
            added += review.store(saves[start : start + BATCH], note=f"Converted from {source.file}")
    except (Invalid, Conflict):
        if added:
            form.add_error(None, f"Added {len(added)} of {len(saves)} functions. As for the rest:")
        raise
    return added


def _convert(source: Source, progress: Progress, *, checks: bool) -> Conversion:
    track = partial(progress.counting, "Reading")
    try:
        return convert(source.data, file=source.file, prefix=source.prefix, checks=checks, track=track)
    except FileError as error:
        raise Invalid(_refusal(source, error.problem)) from None


def _refusal(source: Source, problem: Problem) -> str:
    """Words why nothing could be converted. A command at its end is set as code, to be copied."""
    if problem.code != "not_convertible":
        return f"Line {problem.line} of {source.file}: {problem.message}"
    advice, _, command = problem.message.partition(" run: ")
    if not command:
        return advice
    return format_html('{} run: <code class="convert-command">{}</code>', advice, command)


def _choices(actor: Actor, source: Source, offered: list[Converted], progress: Progress) -> list[Choice]:
    functions = resolve(actor.scope, with_unreleased=True)
    keys = [converted.pair.name.lower() for converted in offered]
    in_use = {key for _, key in agents_calling({actor.scope: functions.keys() & keys})}
    choices = []
    for converted in progress.counting("Comparing", offered):
        key = converted.pair.name.lower()
        choices.append(_choice(actor, source, converted, functions.get(key), is_used=key in in_use))
    return choices


def _choice(
    actor: Actor, source: Source, converted: Converted, existing: Function | None, *, is_used: bool
) -> Choice:
    pair = converted.pair
    effect = _effect(actor, pair, existing)
    head_id = existing.newest.pk if existing else None
    digest = sha256(repr((source.digest, head_id)).encode()).hexdigest()[:16]
    impact = None
    # An impact takes longer than a conversion, and the list shows only that on agents.
    if is_used and effect in ("replaces", "customises"):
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
    names = _ticked_names(request)
    return taken | {choice.token for choice in new if choice.converted.pair.name in names}


def _ticked_names(request: HttpRequest) -> set[str]:
    return {token.partition(":")[0] for token in request.POST.getlist("take")}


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


routes = [
    path("-/convert/", convert_page, name="convert"),
    path("-/convert/progress/", progress_page, name="convert_progress"),
]
