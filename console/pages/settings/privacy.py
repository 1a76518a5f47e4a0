"""Settings: erasing a person, and how long runs are kept. The person is named only in POST bodies."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import path
from django.utils.text import get_text_list

from console.links import link
from console.pages.forms import refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.erasures import Erasure, erase_person
from functions_app.actions.retention import longest_run_days, set_run_days, shortening_to
from functions_app.limits import limits
from functions_app.models import Role

# By the keys of `Erasure.counts`.
NOUNS = {
    "runs": "run",
    "conversations": "conversation",
    "stored_values": "stored value",
    "approvals": "approval",
    "kept_results": "kept result",
    "chats": "playground chat",
}


class ErasureForm(forms.Form):
    by = forms.ChoiceField(choices=[("caller", "Caller"), ("text", "Text")], initial="caller")
    sought = forms.CharField(
        label="Caller or text",
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )

    def erase(self, actor: Actor, *, dry_run: bool) -> Erasure:
        sought = self.cleaned_data["sought"]
        if self.cleaned_data["by"] == "caller":
            return erase_person(actor, caller=sought, dry_run=dry_run)
        return erase_person(actor, text=sought, dry_run=dry_run)


class RetentionForm(forms.Form):
    run_days = forms.IntegerField(label="Days", required=False)

    def __init__(self, actor: Actor, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"run_days": actor.service.run_days})
        longest = f"{limits().run_days:g}"
        field = self.fields["run_days"]
        field.widget.attrs |= {"min": 1, "max": longest_run_days(), "placeholder": longest}
        field.help_text = f"Leave it empty for this server's limit, {longest} days, which is also the most."


def privacy(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.ADMIN)
    if request.method != "POST":
        return _page(request, actor)
    if "run_days" in request.POST:
        return _set_retention(request, actor)
    return _erase(request, actor)


def _page(request: HttpRequest, actor: Actor, **shown: object) -> HttpResponse:
    context = {"erasure_form": ErasureForm(), "retention_form": RetentionForm(actor), **shown}
    return render(request, "settings/privacy.html", context)


def _erase(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ErasureForm(request.POST)
    is_confirmed = "confirmed" in request.POST
    if form.is_valid():
        with refusals_on(form):
            erasure = form.erase(actor, dry_run=not is_confirmed)
            if not is_confirmed:
                return _page(request, actor, erasure_form=form, erasure=erasure, going=_counted(erasure))
            _tell_of(request, erasure)
            return redirect(link(actor, "privacy"))
    return _page(request, actor, erasure_form=form)


def _counted(erasure: Erasure) -> dict[str, str]:
    """Words the counts that are not zero: 3 runs."""
    counts = erasure.counts.items()
    return {name: f"{count:,} {NOUNS[name]}{pluralize(count)}" for name, count in counts if count}


def _tell_of(request: HttpRequest, erasure: Erasure) -> None:
    gone = list(_counted(erasure).values())
    if gone:
        messages.success(request, f"Erased {get_text_list([*gone], 'and')}.")
    else:
        messages.success(request, "Nothing was left to erase.")
    # Not the tests' own names, which may hold the text. A message is kept in a cookie or the session.
    functions = sorted({each.function for each in erasure.mentions.saved_tests})
    if functions:
        names = get_text_list([*functions], "and")
        messages.warning(request, f"The saved tests of {names} still mention this person.")


def _set_retention(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = RetentionForm(actor, request.POST)
    if form.is_valid():
        days = form.cleaned_data["run_days"]
        with refusals_on(form):
            shortening = shortening_to(actor, days)
            if shortening is not None and "confirmed" not in request.POST:
                return _page(request, actor, retention_form=form, shortening=shortening, days=days)
            set_run_days(actor, days)
            kept = days or limits().run_days
            messages.success(request, f"Runs are now kept for {kept:g} day{pluralize(kept)}.")
            return redirect(link(actor, "privacy"))
    return _page(request, actor, retention_form=form)


routes = [path("privacy/", privacy, name="privacy")]
