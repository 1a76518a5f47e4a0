"""The history of an agent's or a step's own prompt, and restoring a revision of it."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from console.links import link
from console.pages.functions.history import History, history_page
from console.pages.functions.restoring import RestoreForm, ask_to_restore
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, get_prompt_revision, restore_prompt
from functions_app.models import Role


def _history_of(actor: Actor, slug: str, step: str) -> History:
    agent = get_agent(actor, slug, step=step)
    form_url = link(actor, "agent", slug)
    if step:
        form_url = link(actor, "step", slug, step)
    return History(
        name=f"{step or agent.name}'s prompt",
        editor_url=form_url,
        history_url=f"{form_url}prompt/history/",
        revisions=agent.prompt_revisions.filter(step=step),
        files=lambda revision: {"Prompt": revision.text},
        can_restore=actor.can_edit,
    )


def history(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    return history_page(request, _history_of(actor, slug, step))


def restore(request: HttpRequest, actor: Actor, slug: str, number: int, step: str = "") -> HttpResponse:
    actor.require(Role.EDITOR)
    subject = _history_of(actor, slug, step)
    revision = get_prompt_revision(actor, slug=slug, step=step, number=number)

    def confirmed(form: RestoreForm) -> None:
        restore_prompt(actor, revision=revision, base_revision=form.cleaned_data["base_revision"])

    return ask_to_restore(
        request, actor, subject, number, subject.files(revision), drafts=[], restore=confirmed
    )


routes = [
    path("<slug:slug>/prompt/history/", history, name="own_prompt_history"),
    path("<slug:slug>/prompt/history/<int:number>/", restore, name="restore_own_prompt"),
    path("<slug:slug>/steps/<slug:step>/prompt/history/", history, name="step_prompt_history"),
    path("<slug:slug>/steps/<slug:step>/prompt/history/<int:number>/", restore, name="restore_step_prompt"),
]
