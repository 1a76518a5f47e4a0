"""Which function a name means: a service's own wins over the global of the same name."""

from collections.abc import Iterable
from typing import Literal

from django.db.models import F, Q, QuerySet

from functions_app.models import Agent, Function, Revision, Service

Origin = Literal["global", "service", "override"]


def visible_functions(scope: Service | None) -> QuerySet[Function]:
    """The globals, then the service's own."""
    return (
        Function.objects.filter(Q(service=None) | Q(service=scope), deleted_at=None)
        .select_related("head")
        .order_by(F("service_id").asc(nulls_first=True), "key")
    )


def resolve(scope: Service | None, keys: Iterable[str] | None = None) -> dict[str, Function]:
    """The winning functions by key: all of them, or those of `keys` that exist."""
    functions = visible_functions(scope)
    if keys is not None:
        functions = functions.filter(key__in=list(keys))
    return {function.key: function for function in functions}


def find_function(scope: Service | None, name: str) -> Function | None:
    return visible_functions(scope).filter(key=name.lower()).last()


def visible_revisions(scope: Service | None) -> QuerySet[Revision]:
    """Those of the globals and of the service's own functions, deleted ones too."""
    return Revision.objects.filter(Q(function__service=None) | Q(function__service=scope))


def formerly_named(scope: Service | None, name: str) -> Function | None:
    """Finds the function that had this name last, if it is still there under another."""
    revision = visible_revisions(scope).filter(key=name.lower()).order_by("pk").last()
    if revision is None:
        return None
    holder = find_function(scope, revision.function.name)
    return holder if holder == revision.function else None


def hidden_global(function: Function) -> Function | None:
    """Finds the global that a service's function wins over, whether or not it was copied from it."""
    return None if function.is_global else find_function(None, function.name)


def origin_of(function: Function) -> Origin:
    if function.is_global:
        return "global"
    original = hidden_global(function)
    return "override" if original and function.is_copy_of(original) else "service"


def functions_of(agent: Agent) -> list[Function]:
    keys = dict.fromkeys(agent.attachments.values_list("key", flat=True))
    found = resolve(agent.service, keys)
    return [found[key] for key in keys if key in found]


def agents_using(function: Function) -> QuerySet[Agent]:
    """For a global, across all the services that have no function of their own by that name."""
    agents = Agent.objects.filter(attachments__key=function.key).select_related("service").distinct()
    if not function.is_global:
        return agents.filter(service=function.service)
    overrides = Function.objects.filter(key=function.key, service__isnull=False, deleted_at=None)
    return agents.exclude(service__in=overrides.values("service"))
