"""Where each draft opens, and the page for one whose function, agent or step is gone."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link, yaml_link
from console.pages.forms import posted, refusals_on
from console.pages.functions.lifecycle import NameForm, name_beside
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import FUNCTION, YAML, Tab, discard_draft, drafts_of, get_draft, yaml_place
from functions_app.actions.edits import edit_of, home_of, rehome_draft
from functions_app.actions.history import deleted_functions
from functions_app.formats.function.kinds import PROMPT, kind_of, shown_name
from functions_app.models import Draft, Role
from functions_app.queries.catalogue import find_function


def draft_link(actor: Actor, draft: Draft) -> str:
    """Gives the address of the editor with this draft in it or, if there is none, of the draft's own page."""
    editor = _editor_link(actor, draft)
    if editor:
        return f"{editor}?draft={draft.token}"
    if kind_of(draft.name) is PROMPT:
        return link(actor, "prompt_draft", draft.pk)
    return link(actor, "draft", draft.pk)


def stray_yaml_drafts(actor: Actor) -> list[Draft]:
    """Lists the actor's drafts of a functions.yaml whose agent or step is gone."""
    drafts = drafts_of(actor).filter(subject__startswith=YAML, continued_by=None)
    return [draft for draft in drafts if yaml_place(draft) is None]


def way_back(actor: Actor, draft: Draft) -> str | None:
    """Gives the address that brings back the draft's function, if the actor's own was deleted."""
    if not draft.subject.startswith(FUNCTION):
        return None
    base = edit_of(draft).base
    if base is None or not deleted_functions(actor).filter(pk=base.function_id).exists():
        return None
    return link(actor, "bring_back_function", base.function_id)


def _editor_link(actor: Actor, draft: Draft) -> str | None:
    if draft.subject.startswith(YAML):
        place = yaml_place(draft)
        if place is None:
            return None
        return yaml_link(actor, *place)
    function = home_of(actor.scope, edit_of(draft).base)
    if function is None:
        return None
    return link(actor, "editor", function.name)


def stray_draft(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    """Shows a draft that has no editor to open in, so that it can be copied, rehomed or discarded."""
    actor.require(Role.EDITOR)
    draft = get_draft(actor, id)
    if _editor_link(actor, draft):
        return redirect(draft_link(actor, draft))
    if "discard" in request.POST:
        discard_draft(actor, tab=Tab(draft.token))
        messages.success(request, f"Discarded your draft of {shown_name(draft.name)}.")
        return redirect(link(actor, kind_of(draft.name).section))
    if draft.subject.startswith(YAML):
        context = {"draft": draft, "files": {draft.name: draft.files["text"]}, "section": "functions"}
        return render(request, "history/draft.html", context)
    return _stray_function_draft(request, actor, draft)


def _stray_function_draft(request: HttpRequest, actor: Actor, draft: Draft) -> HttpResponse:
    """Offers to make a new function for the draft, or to bring its own back."""
    kind = kind_of(draft.name)
    suggestion = draft.name
    if find_function(actor.scope, draft.name):
        suggestion = name_beside(draft.name, "draft")
    form = NameForm(posted(request), kind, suggestion)
    # Focus on the field would scroll the page past the text.
    del form.fields["name"].widget.attrs["autofocus"]
    if form.is_valid():
        with refusals_on(form):
            function = rehome_draft(actor, draft=draft, name=form.cleaned_data["name"])
            return redirect(link(actor, "editor", function.name))
    context = {
        "draft": draft,
        "files": edit_of(draft).pair.files,
        "form": form,
        "noun": kind.noun,
        "section": kind.section,
        "way_back": way_back(actor, draft),
    }
    return render(request, "history/draft.html", context)


routes = [path("-/drafts/<int:id>/", stray_draft, name="draft")]
