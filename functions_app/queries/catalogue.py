"""Which function a name means: a service's own wins over the global of the same name.

A service that is in a global's trial gets the trial as that global's `head`. No other sees a sign of it.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When

from functions_app.airscript.scanner import VariableUse
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, Kind, kind_of
from functions_app.formats.functions_yaml.function import combined_uses
from functions_app.json_types import JsonObject
from functions_app.models import Agent, Function, Revision, Service
from functions_app.queries.heads import HEAD_FIELDS, Head, linked_heads, scanned_uses
from functions_app.queries.readers import Reader, yaml_readers

Origin = Literal["global", "service", "override"]
# What a query of many functions can leave unread.
TEXT_COLUMNS = [f"{which}__{part}" for which in ("head", "trial") for part in ("code", "definition", "tests")]


def of_kind(kind: Kind | None) -> Q:
    """Matches the `Function` rows of one kind, or with None, of every kind."""
    if kind is None:
        return Q()
    if kind is FUNCTION:
        return ~Q(key__contains=".")
    return Q(key__startswith=kind.prefix)


def visible_functions(
    scope: Service | None, *, kind: Kind | None = FUNCTION, with_unreleased: bool = False
) -> QuerySet[Function]:
    """Lists the globals, then the service's own functions. Read their text with `as_run` or `head_field`.

    A global that is only a trial is there for its services, and for the platform `with_unreleased`.
    """
    service_id = scope.pk if scope else None
    return _visible_query(service_id, kind, with_unreleased).all()


@lru_cache(maxsize=512)
def _visible_query(service_id: int | None, kind: Kind | None, with_unreleased: bool) -> QuerySet[Function]:
    """Builds the query, which takes longer than running it. It keeps no rows, as only its copies are run."""
    in_scope = Q(service=None) | Q(service=service_id)
    functions = Function.objects.filter(in_scope, of_kind(kind), deleted_at=None)
    tried_here = Revision.tried_in.through.objects.filter(revision=OuterRef("trial"), service=service_id)
    functions = functions.annotate(is_in_trial=Exists(tried_here))
    if service_id or not with_unreleased:
        functions = functions.filter(Q(head__is_released=True) | Q(is_in_trial=True))
    return functions.select_related("head", "trial").order_by(F("service_id").asc(nulls_first=True), "key")


def as_run(scope: Service | None, functions: Iterable[Any]) -> list[Function]:
    """Gives rows of `visible_functions` with the `head` that runs in the scope."""
    found = []
    for function in functions:
        if scope and function.is_global:
            found.append(function.as_run(is_in_trial=function.is_in_trial))
        else:
            found.append(function)
    return found


def head_field(field: str) -> Case:
    """Selects, in a query of `visible_functions`, a field of the revision that runs in its scope."""
    return Case(When(is_in_trial=True, then=F(f"trial__{field}")), default=F(f"head__{field}"))


def resolve(
    scope: Service | None,
    keys: Iterable[str] | None = None,
    *,
    kind: Kind | None = FUNCTION,
    with_unreleased: bool = False,
) -> dict[str, Function]:
    """Gives the winning functions by key: all of them, or those of `keys` that exist."""
    functions = visible_functions(scope, kind=kind, with_unreleased=with_unreleased)
    if keys is not None:
        functions = functions.filter(key__in=list(keys))
    return {function.key: function for function in as_run(scope, functions)}


def globals_in(scope: Service | None, *, kind: Kind | None = FUNCTION) -> dict[str, Function]:
    """Gives by key the globals as the scope would run them if it had nothing of its own."""
    functions = visible_functions(scope, kind=kind).filter(service=None)
    return {function.key: function for function in as_run(scope, functions)}


def find_function(scope: Service | None, name: str, *, only_global: bool = False) -> Function | None:
    """Finds what a name means, in any letter case. The platform finds a global that is only a trial too.

    With `only_global`, it finds the global as the scope has it, even if the service's own wins over that.
    """
    namesakes = visible_functions(scope, kind=kind_of(name), with_unreleased=True).filter(key=name.lower())
    if only_global:
        namesakes = namesakes.filter(service=None)
    found = as_run(scope, namesakes.select_related("service"))
    if not found:
        return None
    return found[-1]


def visible_revisions(scope: Service | None) -> QuerySet[Revision]:
    """Lists the revisions of the globals and of the service's own functions, deleted ones too.

    A service does not get those that were only ever tried on others.
    """
    revisions = Revision.objects.filter(Q(function__service=None) | Q(function__service=scope))
    if scope is None:
        return revisions
    return revisions.filter(Q(is_released=True) | Q(pk__in=scope.tried_revisions.values("pk")))


def revisions_seen(scope: Service | None, function: Function) -> QuerySet[Revision]:
    """Lists the function's revisions that the scope may see, newest first."""
    return visible_revisions(scope).filter(function=function)


def formerly_named(scope: Service | None, name: str) -> Function | None:
    """Finds the function that had this name last, if it is still there under another."""
    revision = visible_revisions(scope).filter(key=name.lower()).order_by("pk").last()
    if revision is None:
        return None
    holder = find_function(scope, revision.function.name)
    if holder != revision.function:
        return None
    return holder


def hidden_global(function: Function) -> Function | None:
    """Finds the global that a service's function wins over, whether or not it was copied from it."""
    if function.is_global:
        return None
    return find_function(function.service, function.name, only_global=True)


def origin_of(function: Function) -> Origin:
    """Says whether the function is a global, a service's copy of one, or the service's own work."""
    return origin_given_global(function, hidden_global(function))


def origin_given_global(function: Function, hidden: Function | None) -> Origin:
    """Gives `origin_of` the function, for a caller that has its `hidden_global` already."""
    if function.is_global:
        return "global"
    if hidden and function.is_copy_of(hidden):
        return "override"
    return "service"


def functions_of(agent: Agent) -> list[Function]:
    """Lists the functions attached to the agent or any of its steps, each once."""
    keys = dict.fromkeys(agent.attachments.values_list("key", flat=True))
    found = resolve(agent.service, keys)
    return [found[key] for key in keys if key in found]


def attached_heads(agent: Agent) -> defaultdict[str, list[Head]]:
    """Lists the agent's AirScript functions in their order, by step. The agent's own are under "".

    It costs a fraction of `functions_of`, since it reads no text and builds no model.
    """
    heads = linked_heads(_head_rows(_attached_to(agent)))
    attached = defaultdict(list)
    for step, key in agent.attachments.values_list("step", "key"):
        if key in heads:
            attached[step].append(heads[key])
    return attached


def variable_readers(agent: Agent) -> list[Reader]:
    """Lists the agent's functions that read a variable: AirScript ones in their order, then YAML ones."""
    scripts = _scripts(_attached_to(agent))
    keys = dict.fromkeys(attachment.key for attachment in agent.attachments.all())
    readers = [scripts[key].reader() for key in keys if key in scripts]
    return [reader for reader in readers if reader.uses] + yaml_readers(agent)


class _Script(NamedTuple):
    head: Head
    # `Revision.variables`
    stored_uses: list[JsonObject]

    def reader(self) -> Reader:
        if self.head.libraries:
            return Reader(self.head.name, None, list(scanned_uses(self.head)))
        return Reader(self.head.name, None, [VariableUse(**use) for use in self.stored_uses])


def _scripts(functions: QuerySet[Function]) -> dict[str, _Script]:
    rows = _head_rows(functions, "variables")
    stored_uses = {row[0]: row[-1] for row in rows}
    heads = linked_heads(row[:-1] for row in rows)
    return {key: _Script(head, stored_uses[key]) for key, head in heads.items()}


def _head_rows(functions: QuerySet[Function], *more_fields: str) -> list[Any]:
    """Reads `visible_functions` as the rows that `linked_heads` takes, with these fields of each head."""
    columns = [head_field(field) for field in (*HEAD_FIELDS, *more_fields)]
    return list(functions.values_list("key", "name", *columns))


def variables_read_by(agent: Agent) -> list[VariableUse]:
    """Lists the variables that the agent's functions read, in the functions' order and without repeats.

    A name that any function needs is required, and one that any `auth` sends is a secret.
    """
    return combined_uses(use for reader in variable_readers(agent) for use in reader.uses)


def _attached_to(agent: Agent) -> QuerySet[Function]:
    """Lists the agent's functions and all libraries: in one query, no save can come between the two."""
    is_attached = Q(key__in=agent.attachments.values("key"))
    return visible_functions(agent.service, kind=None).filter(is_attached | of_kind(LIBRARY))


def agents_using(function: Function) -> QuerySet[Agent]:
    """Lists the agents that call it. For a global, those are in every service that does not hide it."""
    agents = Agent.objects.filter(attachments__key=function.key).select_related("service").distinct()
    if not function.is_global:
        return agents.filter(service=function.service)
    overrides = Function.objects.filter(key=function.key, service__isnull=False, deleted_at=None)
    return agents.exclude(service__in=overrides.values("service"))
