"""Which runs a change is replayed against, and all that replaying them needs. No secret is decrypted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice, zip_longest
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from functions_app.formats.function.kinds import FUNCTION, LIBRARY
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.transfer import read_transfer
from functions_app.models import Agent, AuditEntry, Function, Revision, Run, Service, SignIn, Variable
from functions_app.queries.catalogue import globals_in, of_kind, resolve
from functions_app.queries.dependants import Change, Source
from functions_app.queries.function_runs import RENAMED_FROM, former_names
from functions_app.queries.heads import reached_names
from functions_app.queries.runs import kept_runs
from functions_app.queries.sign_ins import why_unusable
from functions_app.queries.variable_values import variables_in_reach, winning
from functions_app.runtime.past_calls import Setting
from functions_app.runtime.sign_ins import SignInValue, TokenSlot
from functions_app.runtime.values import VariableValue

# An editor's and the playground's runs are experiments.
REAL_SOURCES = (Run.Source.API, Run.Source.MCP)


@dataclass(frozen=True)
class Target:
    """A function that a change reaches in one service, as it runs there now and as it would."""

    service: Service
    function: Function
    saved: Source
    new: Source


class Pick(NamedTuple):
    """A run that is to be replayed, without its contents."""

    started_at: datetime
    id: int
    target: Target


class Loaded(NamedTuple):
    """A picked run, with all that replaying it needs."""

    run: Run
    target: Target
    # The text that made the run. None if a revision is gone.
    own: Source | None
    setting: Setting


def targets_of(scope: Service | None, change: Change) -> list[list[Target]]:
    """Lists the functions that a change replaces or reaches through an import, for each service with runs.

    Unlike `shifts_of`, it has those whose text stays the same too. A trial narrows a platform's change.
    """
    keys = _keys_involved(change)
    callers = _services_that_ran(keys)
    chosen = [scope] if scope else change.trial
    if chosen:
        callers = callers.filter(pk__in=[service.pk for service in chosen])
    return [list(_targets_in(service, scope, change, keys)) for service in callers]


def _services_that_ran(keys: set[str]) -> QuerySet[Service]:
    """Lists the services with a run under any name that these keys' functions have had."""
    functions = Function.objects.filter(key__in=keys, deleted_at=None)
    names = set(former_names(functions))
    names.update(functions.values_list("name", flat=True))
    return Service.objects.filter(Exists(Run.objects.filter(service=OuterRef("pk"), function__in=names)))


def _keys_involved(change: Change) -> set[str]:
    keys = {name.lower() for name in change.names}
    wanted = of_kind(LIBRARY)
    if change.has_library:
        wanted |= Q(revisions__imports__gt="")
    return keys.union(
        Function.objects.filter(wanted, deleted_at=None).values_list("key", flat=True).distinct()
    )


def _targets_in(service: Service, scope: Service | None, change: Change, keys: set[str]) -> Iterator[Target]:
    winners = resolve(service, keys, kind=None)
    before = {key: function.pair for key, function in winners.items()}
    # The platform's change passes by whatever the service has of its own.
    hidden = {key for key, function in winners.items() if scope is None and not function.is_global}
    changed = {name.lower() for name in change.names} - hidden
    after = {key: pair for key, pair in before.items() if key not in changed}
    if scope and change.removed:
        after |= {key: each.pair for key, each in globals_in(scope, kind=None).items() if key in changed}
    after |= {pair.name.lower(): pair for pair in change.pairs if pair.name.lower() in changed}
    for key, function in winners.items():
        if function.kind is FUNCTION and key in after:
            saved, new = _source(before[key], before), _source(after[key], after)
            if key in changed or any(saved.involves(name) or new.involves(name) for name in changed):
                yield Target(service, function, saved, new)


def _source(pair: Pair, winners: Mapping[str, Pair]) -> Source:
    libraries = {LIBRARY.bare(each.name): each for each in winners.values() if each.kind is LIBRARY}
    names = reached_names(pair.imports, {name: library.imports for name, library in libraries.items()})
    return Source(replace(pair, tests=""), tuple((name, libraries[name].code) for name in names))


def pick_runs(targets: Sequence[Sequence[Target]], *, limit: int, run_id: UUID | None = None) -> list[Pick]:
    """Picks the newest real runs. Services take turns, and within each, its functions do.

    So a busy one crowds out no quiet one, also from a replay that is broken off.
    """
    lineages: dict[int, _Lineage] = {}
    by_service = []
    for in_service in targets:
        by_function = []
        for target in in_service:
            if target.function.pk not in lineages:
                lineages[target.function.pk] = _lineage_of(target.function)
            by_function.append(_newest_runs(target, lineages[target.function.pk], limit, run_id))
        by_service.append(_in_turns(by_function, limit))
    return _in_turns(by_service, limit)


def has_real_runs(service: Service, function: Function) -> bool:
    """Says whether the log has a call of the function that was no experiment."""
    lineage = _lineage_of(function)
    return _real_runs(service, lineage).filter(function__in=lineage.names).exists()


def _in_turns(lists: Sequence[Sequence[Pick]], limit: int) -> list[Pick]:
    newest_first = sorted(filter(None, lists), key=lambda picks: picks[0].started_at, reverse=True)
    picks = (pick for turn in zip_longest(*newest_first) for pick in turn if pick)
    return list(islice(picks, limit))


class _Lineage(NamedTuple):
    """The names and revisions under which a function's runs were logged."""

    names: set[str]
    revision_ids: list[int]


def _lineage_of(function: Function) -> _Lineage:
    """Gives a function's own past. A customised copy goes on from its global's."""
    rows = [function]
    if function.based_on and function.based_on.function.key == function.key:
        rows.append(function.based_on.function)
    names = {row.name for row in rows}
    revision_ids = []
    for row in rows:
        for id, note in _revisions_since_creation(row):
            revision_ids.append(id)
            # A revision has only the key of its time, and a run has the name in its own letter case.
            if note.startswith(RENAMED_FROM):
                names.add(note.removeprefix(RENAMED_FROM))
    return _Lineage(names, revision_ids)


def _revisions_since_creation(function: Function) -> list[tuple[int, str]]:
    """Gives the id and note of each revision, but for those of a deleted namesake whose row it took over."""
    revisions = function.revisions.all()
    # Taking over the row cuts the namesake's audit entries loose from it.
    deletions = AuditEntry.objects.filter(service=function.service, action="function.delete", subject_id=None)
    for name, deleted_at in deletions.order_by("-pk").values_list("subject", "at"):
        if revisions.filter(key=name.lower(), created_at__lt=deleted_at).exists():
            revisions = revisions.filter(created_at__gt=deleted_at)
            break
    return list(revisions.values_list("pk", "note"))


def _real_runs(service: Service, lineage: _Lineage) -> QuerySet[Run]:
    return kept_runs(service).filter(source__in=REAL_SOURCES, revision__in=lineage.revision_ids)


def _newest_runs(target: Target, lineage: _Lineage, limit: int, run_id: UUID | None) -> list[Pick]:
    runs = _real_runs(target.service, lineage)
    # Neither these nor the running ones have a whole record.
    runs = runs.exclude(error_code="interrupted")
    ended = [outcome for outcome in Run.Outcome.values if outcome != Run.Outcome.RUNNING]
    if run_id:
        runs = runs.filter(run_id=run_id)
    rows: list[tuple[datetime, int]] = []
    # A query for each name and outcome, since only then does an index give the newest first.
    for name in lineage.names:
        for outcome in ended:
            found = runs.filter(function=name, outcome=outcome).order_by("-started_at")
            rows += found.values_list("started_at", "pk")[:limit]
    return [Pick(started_at, id, target) for started_at, id in sorted(rows, reverse=True)[:limit]]


def own_source(run: Run, revisions: Mapping[int, Revision] | None = None) -> Source | None:
    """Gives the text that made a run, or None if any of it is gone. `revisions` spares their look-up."""
    ids = _revision_ids(run)
    if revisions is None:
        revisions = Revision.objects.in_bulk(ids)
    if run.revision_id is None or any(id not in revisions for id in ids):
        return None
    pair = replace(revisions[run.revision_id].as_pair(run.function), tests="")
    libraries = sorted((run.library_revisions or {}).items())
    return Source(pair, tuple((name, revisions[id].code) for name, id in libraries))


def _revision_ids(run: Run) -> list[int]:
    return [run.revision_id or 0, *(run.library_revisions or {}).values()]


class _AgentToday(NamedTuple):
    # None if it has been deleted.
    agent: Agent | None
    steps: list[str] | None
    variables: dict[str, VariableValue]
    refusals: dict[str, str]


class RunReader:
    """Reads the picked runs of one replay, a few at a time. It reads each agent and revision once."""

    def __init__(self) -> None:
        self._agents: dict[tuple[int, str], _AgentToday] = {}
        self._revisions: dict[int, Revision] = {}

    def load(self, picks: Sequence[Pick]) -> list[Loaded]:
        """Reads the runs, but for any that have been deleted since they were picked."""
        runs = Run.objects.in_bulk([pick.id for pick in picks])
        ids = {id for run in runs.values() for id in _revision_ids(run)}
        self._revisions |= Revision.objects.in_bulk(ids - self._revisions.keys())
        return [self._loaded(runs[pick.id], pick.target) for pick in picks if pick.id in runs]

    def _loaded(self, run: Run, target: Target) -> Loaded:
        key = (run.service_id, run.agent)
        if key not in self._agents:
            self._agents[key] = _agent_today(target.service, run.agent)
        today = self._agents[key]
        setting = Setting(
            started_at=run.started_at,
            tenant=target.service.slug,
            caller=run.caller or None,
            step=_step_before(run, today.steps),
            variables=today.variables,
            refusals=today.refusals,
            steps=today.steps,
            transfer_to=_transfer_to(today.agent, run.started_at),
        )
        return Loaded(run, target, own_source(run, self._revisions), setting)


def _agent_today(service: Service, slug: str) -> _AgentToday:
    agent = service.agents.filter(slug=slug).first()
    rows = winning(variables_in_reach(service, agent).select_related("sign_in", "agent"))
    variables = {name: _undecrypted(row) for name, row in rows.items() if row.has_value}
    refusals = {
        name: why_unusable(row, row.sign_in) for name, row in rows.items() if row.sign_in and not row.is_set
    }
    if agent is None:
        return _AgentToday(None, None, variables, refusals)
    return _AgentToday(agent, list(agent.steps.values_list("slug", flat=True)), variables, refusals)


def _undecrypted(variable: Variable) -> VariableValue:
    """Gives a row's value, blank for a secret. A sign-in that is connected counts as any other secret."""
    sign_in = variable.sign_in
    if sign_in is None or sign_in.is_connected:
        return VariableValue(variable.value, variable.is_secret, lock=variable.lock)
    # As in a live call: reading it fails, or if it needs reconnecting, sending it does.
    unusable = ""
    if sign_in.status == SignIn.Status.NOT_CONNECTED:
        unusable = why_unusable(variable, sign_in)
    without_token = SignInValue(TokenSlot(sign_in.pk, sign_in.version), unusable)
    return VariableValue("", secret=True, lock=variable.lock, sign_in=without_token)


def _step_before(run: Run, steps: Sequence[str] | None) -> str | None:
    """Finds the step in which a call began. If it moved on, the conversation's previous run has that."""
    if not any(event["type"] == "step" for event in run.result["events"]):
        return _step_after(run)
    if "step" in run.inputs:
        step: str | None = run.inputs["step"]
        return step
    earlier = Run.objects.filter(
        service=run.service_id, conversation=run.conversation, started_at__lt=run.started_at
    )
    # The agent stays out of the query, where it would tempt it away from the conversation's index.
    for agent, id in earlier.values_list("agent", "pk")[:100]:
        if agent == run.agent:
            return _step_after(Run.objects.only("result").get(pk=id))
    return steps[0] if steps else None


def _step_after(run: Run) -> str | None:
    step: str | None = run.result["conversation"]["step"]
    return step


def _transfer_to(agent: Agent | None, moment: datetime) -> str | None:
    if agent is None or not agent.transfer:
        return None
    transfer = read_transfer(agent.transfer)
    if transfer is None or not transfer.is_open(moment, agent.time_zone):
        return None
    return transfer.to
