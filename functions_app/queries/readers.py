"""Which functions of an agent's functions.yaml files read a variable, without parsing a file twice."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Q, QuerySet

from functions_app.airscript.scanner import VariableUse
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.models import Agent, Step, YamlRevision
from functions_app.operations import Custom
from functions_app.outbound.urls import wire_url
from functions_app.queries.memo import Memo

# A backslash can spell the word in quotes.
_MAY_HAVE_AUTH = Q(text__contains="auth") | Q(text__contains="\\")
_REMEMBERED_FILES = 8192


@dataclass(frozen=True)
class Reader:
    """A function, of either kind, that reads variables."""

    name: str
    # None for AirScript, "" for the agent's own functions.yaml, and otherwise a step's slug.
    step: str | None
    uses: list[VariableUse]
    # The host of a YAML function's URL, as a lock names it.
    hosts: list[str] = field(default_factory=list)
    # The place that a lock needs for a YAML function's `auth`: blank for Authorization. None for AirScript.
    place: str | None = None


# A YamlRevision's id and time. A database that was put back gives the same ids again.
_File = tuple[int, datetime]


def yaml_readers(agent: Agent) -> list[Reader]:
    """Lists the functions with an `auth`: those of the agent's own file, then those of its steps."""
    is_current = Q(pk=agent.yaml_id) | Q(pk__in=agent.steps.values("yaml"))
    return _readers_in_current(is_current)[agent.pk]


def yaml_readers_by_agent(agents: QuerySet[Agent]) -> defaultdict[int, list[Reader]]:
    """Gives the `yaml_readers` of any number of agents, by id, in two queries at most."""
    steps = Step.objects.filter(agent__in=agents)
    return _readers_in_current(Q(pk__in=agents.values("yaml")) | Q(pk__in=steps.values("yaml")))


def _readers_in_current(is_current: Q) -> defaultdict[int, list[Reader]]:
    revisions = YamlRevision.objects.filter(is_current, _MAY_HAVE_AUTH).order_by("step")
    rows = revisions.values_list("pk", "created_at", "agent_id")
    agent_ids = {(id, saved_at): agent_id for id, saved_at, agent_id in rows}
    by_agent: defaultdict[int, list[Reader]] = defaultdict(list)
    for file, readers in _parsed(agent_ids).items():
        by_agent[agent_ids[file]] += readers
    return by_agent


def _parse(files: list[_File]) -> dict[_File, list[Reader]]:
    wanted = set(files)
    parsed = {}
    for revision in YamlRevision.objects.filter(pk__in=[id for id, _saved_at in files]):
        file = (revision.pk, revision.created_at)
        if file in wanted:
            parsed[file] = _readers_in(revision)
    return parsed


_parsed = Memo(_parse, size=_REMEMBERED_FILES)


def _readers_in(revision: YamlRevision) -> list[Reader]:
    functions, _problems = read_functions_yaml(revision.text, file="functions.yaml")
    readers = []
    for function in functions:
        request = function.execution
        if isinstance(request, Custom) and request.auth:
            hosts = [_host_of(request.url)]
            name = function.definition.name
            readers.append(Reader(name, revision.step, request.variables(), hosts, request.auth.lock_place))
    return readers


def _host_of(url: str) -> str:
    return wire_url(url).host_port_subcomponent or ""
