"""Settings: browsing and deleting what functions keep with `air.store`."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.forms import form_page
from functions_app.actions import store_entries
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.limits import limits, size_text
from functions_app.models import Role, StoredValue
from functions_app.models.names import labelled
from functions_app.queries.stored_values import Match, bytes_used, kept_values

PAGE_SIZE = 50
NEARLY_FULL = 0.9
CONSEQUENCE = (
    "A count then starts again, and what was marked as done can be done again. This cannot be undone."
)


class FilterForm(forms.Form):
    q = forms.CharField(required=False)
    # A scope, or one agent's as in agent/desk.
    scope = forms.ChoiceField(required=False, widget=forms.Select({"aria-label": "Scope"}))
    before = forms.IntegerField(required=False)

    def __init__(self, query: QueryDict, actor: Actor) -> None:
        super().__init__(query)
        choices = [
            ("", "Any scope"),
            ("service", "Service"),
            ("caller", "Any caller"),
            ("agent", "Any agent"),
        ]
        for agent in labelled(actor.service.agents.all()):
            choices.append((f"agent/{agent.slug}", f"Agent {agent.label}"))
        self.fields["scope"].choices = choices  # type: ignore[attr-defined]

    def match(self) -> Match:
        scope, _, agent = self.cleaned_data["scope"].partition("/")
        return Match(self.cleaned_data["q"], scope, agent)


class DeleteForm(forms.Form):
    # The newest entry that the question counted.
    seen = forms.IntegerField()


def store(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.ADMIN)
    form = FilterForm(request.GET, actor)
    used, most = bytes_used(actor.service), limits().store_bytes
    context = {
        "form": form,
        "is_empty": not kept_values(actor.service).exists(),
        "used": used,
        "most": most,
        "limit": size_text(most),
        "is_nearly_full": used >= most * NEARLY_FULL,
    }
    if form.is_valid():
        context |= _found(actor, form)
    return render(request, "settings/store.html", context)


def _found(actor: Actor, form: FilterForm) -> dict[str, object]:
    matching = store_entries.find_entries(actor, form.match())
    from_here = matching
    if form.cleaned_data["before"]:
        from_here = matching.filter(pk__lt=form.cleaned_data["before"])
    # One more than a page, to tell whether there are older ones.
    found = list(from_here[: PAGE_SIZE + 1])
    entries = found[:PAGE_SIZE]
    older = None
    if len(found) > PAGE_SIZE:
        older = entries[-1].pk
    is_filtered = form.match() != Match()
    return {"entries": entries, "older": older, "count": matching.count(), "is_filtered": is_filtered}


def show_entry(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    return render(request, "settings/store_entry.html", {"entry": store_entries.get_entry(actor, id)})


def delete_entry(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    entry = store_entries.get_entry(actor, id)
    back = _list_url(request, actor)
    if request.method == "POST":
        store_entries.delete_entry(actor, id=id)
        messages.success(request, "Deleted the entry.")
        return redirect(back)
    intro = f"Functions will find nothing under “{entry.key}” for {_whose(entry)}. {CONSEQUENCE}"
    return form_page(
        request, None, title="Delete this entry?", intro=intro, submit="Delete", danger=True, cancel=back
    )


def _whose(entry: StoredValue) -> str:
    if entry.agent:
        return f"the agent {entry.agent.label}"
    if entry.caller:
        return f"the caller {entry.caller}"
    return "the service"


def delete_matching(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.ADMIN)
    filters = FilterForm(request.GET, actor)
    if not filters.is_valid():
        raise Invalid("These filters cannot be used, so nothing was deleted. Their agent may be gone.")
    answer = DeleteForm(request.POST)
    if not answer.is_valid():
        return _ask_about_matching(request, actor, filters)
    deleted = store_entries.delete_entries(actor, match=filters.match(), up_to_id=answer.cleaned_data["seen"])
    messages.success(request, f"Deleted {_entries(deleted)}.")
    return redirect(link(actor, "store"))


def _ask_about_matching(request: HttpRequest, actor: Actor, filters: FilterForm) -> HttpResponse:
    back = _list_url(request, actor)
    matching = store_entries.find_entries(actor, filters.match())
    newest = matching.first()
    if newest is None:
        intro = "No entry matches any more."
        return form_page(request, None, title="Nothing to delete", intro=intro, submit="", cancel=back)
    entries = _entries(matching.filter(pk__lte=newest.pk).count())
    return form_page(
        request,
        None,
        title=f"Delete {entries}?",
        intro=f"This deletes {_described(filters)}. {CONSEQUENCE}",
        submit=f"Delete {entries}",
        danger=True,
        cancel=back,
        seen=newest.pk,
    )


def _described(filters: FilterForm) -> str:
    match = filters.match()
    if match == Match():
        return "everything in this service's store"
    words = "every entry"
    if match.agent:
        words += f" of the agent {match.agent}"
    elif match.scope:
        words += f" in the scope “{match.scope}”"
    if match.search:
        words += f" that has “{match.search}” in its key, caller or value"
    return words


def _entries(count: int) -> str:
    if count == 1:
        return "1 entry"
    return f"{count:,} entries"


def _list_url(request: HttpRequest, actor: Actor) -> str:
    """Leads back to the list, with the filters that it had."""
    return f"{link(actor, 'store')}?{request.GET.urlencode()}".removesuffix("?")


routes = [
    path("store/", store, name="store"),
    path("store/delete/", delete_matching, name="delete_store_entries"),
    path("store/<int:id>/", show_entry, name="store_entry"),
    path("store/<int:id>/delete/", delete_entry, name="delete_store_entry"),
]
