"""Prompts: those that count in a service or the global ones, each with what includes it."""

from collections import Counter
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from console.pages.functions import deleted, drafts, lifecycle
from console.pages.workbench import other_drafts
from functions_app.actions.actors import Actor
from functions_app.actions.edits import edits_by_function
from functions_app.actions.history import deleted_functions
from functions_app.formats.function.kinds import PROMPT
from functions_app.models import Function
from functions_app.queries.catalogue import of_kind, resolve
from functions_app.queries.includers import Includer, includers_by_key
from functions_app.queries.overrides import Override, overrides_of

PAGE_SIZE = 100


@dataclass(frozen=True)
class Row:
    prompt: Function
    # On the platform, only the global prompts among them.
    includers: list[Includer]
    # On the platform: in how many services something includes it.
    services: int
    # In a service: set for its customised copy.
    override: Override | None
    # On the platform: how many services have a copy that lacks this global's latest revision.
    behind: int
    has_draft: bool


def prompt_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    prompts = [
        prompt for _key, prompt in sorted(resolve(actor.scope, kind=PROMPT, with_unreleased=True).items())
    ]
    found = [prompt for prompt in prompts if _matches(prompt, query)]
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    edits = edits_by_function(actor)
    strays = [edit.draft for edit in edits.get(None, []) if edit.draft and edit.pair.kind is PROMPT]
    context = {
        "query": query,
        "has_prompts": bool(prompts),
        "page": page,
        "rows": _rows(actor, list(page), drafted=set(edits)),
        "stray_drafts": other_drafts(strays),
        "has_deleted": deleted_functions(actor).filter(of_kind(PROMPT)).exists(),
    }
    return render(request, "prompts/list.html", context)


def _matches(prompt: Function, query: str) -> bool:
    text = f"{prompt.bare_name} {prompt.newest.code}".casefold()
    return all(word in text for word in query.casefold().split())


def _rows(actor: Actor, prompts: list[Function], *, drafted: set[Function | None]) -> list[Row]:
    if not prompts:
        return []
    includers = includers_by_key(actor.scope)
    copies = overrides_of(list(resolve(None, kind=PROMPT, with_unreleased=True).values()), scope=actor.scope)
    overrides = {override.copy: override for override in copies}
    behind = Counter(override.original for override in copies if override.behind)

    def row(prompt: Function) -> Row:
        its_own = includers.get(prompt.key, [])
        nearby = [includer for includer in its_own if includer.service in (None, actor.scope)]
        services = {includer.service for includer in its_own} - {None, actor.scope}
        return Row(prompt, nearby, len(services), overrides.get(prompt), behind[prompt], prompt in drafted)

    return [row(prompt) for prompt in prompts]


# No prompt is named "-", so "-/" can never be taken for one.
routes = [
    path("", prompt_list, name="prompts"),
    path("-/new/", lifecycle.new, {"kind": PROMPT}, name="new_prompt"),
    path("-/deleted/", deleted.deleted_prompts, name="deleted_prompts"),
    path("-/deleted/<int:id>/", deleted.bring_back, name="bring_back_prompt"),
    path("-/drafts/<int:id>/", drafts.stray_draft, name="prompt_draft"),
]
