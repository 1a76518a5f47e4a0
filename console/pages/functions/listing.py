"""Functions: the service's own and the global ones."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from console.pages.functions.drafts import stray_yaml_drafts
from console.pages.workbench import other_drafts
from functions_app.actions.actors import Actor
from functions_app.actions.edits import edits_by_function
from functions_app.actions.history import deleted_functions
from functions_app.models import Agent, Attachment, Function
from functions_app.models.names import labelled
from functions_app.queries.catalogue import visible_functions
from functions_app.queries.overrides import Override, namesakes_of, overrides_of

PAGE_SIZE = 100
MOST_WORDS = 10


@dataclass(frozen=True)
class Row:
    function: Function
    agents: list[Agent]
    # Set for both a customised copy and its global.
    override: Override | None
    # It is a global, and the service's own function of that name wins over it.
    is_hidden: bool
    has_draft: bool
    # On the platform: how many services have a copy that lacks this global's latest revision.
    behind: int


def function_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = request.GET.get("q", "").replace("\0", "").strip()
    found = _matching(actor, query)
    # Only the actor's own list can grow long.
    page = Paginator(found.filter(service=actor.scope), PAGE_SIZE).get_page(request.GET.get("page"))
    edits = edits_by_function(actor)
    listed = list(page)
    if actor.scope:
        listed += found.filter(service=None)
    rows = _rows(actor, listed, drafted=edits.keys())
    strays = other_drafts([edit.draft for edit in edits.get(None, []) if edit.draft])
    context = {
        "query": query,
        "page": page,
        "own": [row for row in rows if not row.function.is_global],
        "globals": [row for row in rows if row.function.is_global],
        "stray_drafts": [*strays, *stray_yaml_drafts(actor)],
        "has_deleted": deleted_functions(actor).exists(),
    }
    return render(request, "functions/list.html", context)


def _matching(actor: Actor, query: str) -> QuerySet[Function]:
    """Finds the functions, of every service, whose name or description holds each word."""
    functions = Function.objects.filter(deleted_at=None).select_related("head").order_by("key")
    for word in query.split()[:MOST_WORDS]:
        functions = functions.filter(Q(name__icontains=word) | Q(head__description__icontains=word))
    return functions.defer("head__code", "head__definition", "head__tests", "head__variables")


def _rows(actor: Actor, functions: list[Function], *, drafted: Collection[Function | None]) -> list[Row]:
    keys = {function.key for function in functions}
    originals = list(visible_functions(None).filter(key__in=keys))
    copies = overrides_of(originals, scope=actor.scope)
    overrides: dict[str, Override] = {}
    hidden_keys: set[str] = set()
    behind: Counter[str] = Counter()
    if actor.scope:
        overrides = {override.copy.key: override for override in copies}
        hidden_keys = {namesake.key for namesake in namesakes_of(originals, scope=actor.scope)}
    else:
        behind = Counter(override.copy.key for override in copies if override.behind)
    users = _users(actor, keys)

    def row(function: Function) -> Row:
        is_hidden = function.is_global and function.key in hidden_keys
        agents = [] if is_hidden else users[function.key]
        override = overrides.get(function.key)
        return Row(function, agents, override, is_hidden, function in drafted, behind[function.key])

    return [row(function) for function in functions]


def _users(actor: Actor, keys: set[str]) -> dict[str, list[Agent]]:
    """Gives, by function key, the service's agents that have it attached."""
    users: dict[str, list[Agent]] = defaultdict(list)
    agents = {agent.pk: agent for agent in labelled(Agent.objects.filter(service=actor.scope))}
    for attachment in Attachment.objects.filter(agent__in=agents, key__in=keys):
        agent = agents[attachment.agent_id]
        if agent not in users[attachment.key]:
            users[attachment.key].append(agent)
    return users


routes = [path("", function_list, name="functions")]
