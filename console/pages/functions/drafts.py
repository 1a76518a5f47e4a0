"""Where each draft opens, and the page for one whose function, agent or step is gone."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link, yaml_link
from console.pages.forms import posted, refusals_on
from console.pages.functions.lifecycle import NameForm
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import FUNCTION, YAML, Tab, discard_draft, drafts_of, get_draft, yaml_place
from functions_app.actions.edits import edit_of, home_of, rehome_draft
from functions_app.actions.history import deleted_functions
from functions_app.models import Draft, Role
from functions_app.queries.catalogue import find_function


def draft_link(actor: Actor, draft: Draft) -> str:
    """Gives the address of the editor with this draft in it or, if there is none, of the draft's own page."""
    editor = _editor_link(actor, draft)
    return f"{editor}?draft={draft.token}" if editor else link(actor, "draft", draft.pk)


def stray_yaml_drafts(actor: Actor) -> list[Draft]:
    drafts = drafts_of(actor).filter(subject__startswith=YAML, continued_by=None)
    return [draft for draft in drafts if yaml_place(draft) is None]


def way_back(actor: Actor, draft: Draft) -> str | None:
    """Gives the address that brings back the draft's function, if the actor's own was deleted."""
    base = edit_of(draft).base if draft.subject.startswith(FUNCTION) else None
    if base is None or not deleted_functions(actor).filter(pk=base.function_id).exists():
        return None
    return link(actor, "bring_back_function", base.function_id)


def _editor_link(actor: Actor, draft: Draft) -> str | None:
    if draft.subject.startswith(YAML):
        place = yaml_place(draft)
        return yaml_link(actor, *place) if place else None
    function = home_of(actor.scope, edit_of(draft).base)
    return link(actor, "editor", function.name) if function else None


def stray_draft(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    actor.require(Role.EDITOR)
    draft = get_draft(actor, id)
    if _editor_link(actor, draft):
        return redirect(draft_link(actor, draft))
    if "discard" in request.POST:
        discard_draft(actor, tab=Tab(draft.token))
        messages.success(request, f"Discarded your draft of {draft.name}.")
        return redirect(link(actor, "functions"))
    if draft.subject.startswith(YAML):
        return render(
            request, "history/draft.html", {"draft": draft, "files": {draft.name: draft.files["text"]}}
        )
    suggestion = f"{draft.name[:58]}_draft" if find_function(actor.scope, draft.name) else draft.name
    form = NameForm(posted(request), initial={"name": suggestion})
    # It would scroll the page past the text.
    del form.fields["name"].widget.attrs["autofocus"]
    if form.is_valid():
        with refusals_on(form):
            function = rehome_draft(actor, draft=draft, name=form.cleaned_data["name"])
            return redirect(link(actor, "editor", function.name))
    context = {
        "draft": draft,
        "files": edit_of(draft).pair.files,
        "form": form,
        "way_back": way_back(actor, draft),
    }
    return render(request, "history/draft.html", context)


routes = [path("-/drafts/<int:id>/", stray_draft, name="draft")]
