"""Functions: the service's own and the global ones, then the libraries."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from console.pages.functions.deleted import deleted_title
from console.pages.functions.drafts import stray_yaml_drafts
from console.pages.workbench import other_drafts
from functions_app.actions.actors import Actor
from functions_app.actions.edits import edits_by_function
from functions_app.actions.history import deleted_functions
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, PROMPT
from functions_app.models import Agent, Attachment, Function, Service
from functions_app.models.names import labelled
from functions_app.queries.catalogue import TEXT_COLUMNS, as_run, head_field, of_kind, visible_functions
from functions_app.queries.function_runs import former_names, last_day_by_function
from functions_app.queries.libraries import importers_by_library
from functions_app.queries.overrides import Override, namesakes_of, overrides_of
from functions_app.queries.runs import Tally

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
    # Of a library: the functions and libraries that import it.
    importers: list[Function]
    # By the name that it was called by. It is empty on the platform, which has no run log.
    last_day: dict[str, Tally]


def function_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = request.GET.get("q", "").replace("\0", "").strip()
    matching = _matching(actor, query)
    found = matching.filter(of_kind(FUNCTION))
    # Only the actor's own list can grow long.
    page = Paginator(found.filter(service=actor.scope), PAGE_SIZE).get_page(request.GET.get("page"))
    edits = edits_by_function(actor)
    listed = list(page)
    if actor.scope:
        listed += found.filter(service=None)
    listed += matching.filter(of_kind(LIBRARY))
    rows = _rows(actor, as_run(actor.scope, listed), drafted=edits.keys())
    functions = [row for row in rows if row.function.kind is FUNCTION]
    strays = [edit.draft for edit in edits.get(None, []) if edit.draft and edit.pair.kind is not PROMPT]
    context = {
        "query": query,
        "page": page,
        "own": [row for row in functions if not row.function.is_global],
        "globals": [row for row in functions if row.function.is_global],
        "libraries": [row for row in rows if row.function.kind is LIBRARY and not row.is_hidden],
        "stray_drafts": [*other_drafts(strays), *stray_yaml_drafts(actor)],
    }
    if deleted_functions(actor).exclude(of_kind(PROMPT)).exists():
        context["deleted_title"] = deleted_title(actor)
    return render(request, "functions/list.html", context)


def _matching(actor: Actor, query: str) -> QuerySet[Function]:
    """Finds what the actor can see whose name or description holds each word."""
    functions = visible_functions(actor.scope, kind=None, with_unreleased=True).order_by("key")
    functions = functions.alias(description=head_field("description"))
    for word in query.split()[:MOST_WORDS]:
        functions = functions.filter(Q(name__icontains=word) | Q(description__icontains=word))
    return functions.defer(*TEXT_COLUMNS)


def _last_day(service: Service, functions: list[Function]) -> dict[int, dict[str, Tally]]:
    """Gives each function's calls by its id: under its name, then under any that it had and that is free."""
    former = former_names(functions)
    for name in visible_functions(service).filter(name__in=list(former)).values_list("name", flat=True):
        former.pop(name, None)
    names = [(function.name, function.pk) for function in functions] + list(former.items())
    tallies = last_day_by_function(service, {name for name, _id in names})
    by_function: dict[int, dict[str, Tally]] = defaultdict(dict)
    for name, id in names:
        if tallies[name].calls:
            by_function[id][name] = tallies[name]
    return by_function


def _rows(actor: Actor, functions: list[Function], *, drafted: Collection[Function | None]) -> list[Row]:
    keys = {function.key for function in functions}
    visible = visible_functions(actor.scope, kind=None, with_unreleased=True)
    originals = as_run(actor.scope, visible.filter(service=None, key__in=keys))
    copies = overrides_of(originals, scope=actor.scope)
    overrides: dict[str, Override] = {}
    hidden_keys: set[str] = set()
    behind: Counter[str] = Counter()
    tallies: dict[int, dict[str, Tally]] = {}
    if actor.scope:
        tallies = _last_day(actor.scope, functions)
        overrides = {override.copy.key: override for override in copies}
        hidden_keys = {namesake.key for namesake in namesakes_of(originals, scope=actor.scope)}
    else:
        behind = Counter(override.copy.key for override in copies if override.behind)
    users = _users(actor, keys)
    importers = {}
    if any(function.kind is LIBRARY for function in functions):
        importers = importers_by_library(actor.scope)

    def row(function: Function) -> Row:
        is_hidden = function.is_global and function.key in hidden_keys
        agents = [] if is_hidden else users[function.key]
        override = overrides.get(function.key)
        has_draft = function in drafted
        imported_by = importers.get(function.name, [])
        last_day = {} if is_hidden else tallies.get(function.pk, {})
        return Row(
            function, agents, override, is_hidden, has_draft, behind[function.key], imported_by, last_day
        )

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
