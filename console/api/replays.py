"""Replaying recent real calls against text that is not saved."""

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import Body
from console.api.calls import CallResult
from console.api.keys import KeyedRequest
from functions_app.actions.errors import NotFound
from functions_app.actions.functions import get_function
from functions_app.actions.replays import MOST_RUNS, USUAL_RUNS, plan_replay
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, kind_of
from functions_app.formats.function.pair import Pair
from functions_app.queries.dependants import Change
from functions_app.runtime.replay_outcomes import Group, Replayed, Summary, Verdict

router = Router(tags=["Replay"])


class LibraryReplay(Body):
    code: str = Field(description="The new code.")
    limit: int | None = Field(None, ge=1, le=MOST_RUNS, description=f"The most runs. Omitted, {USUAL_RUNS}.")


class FunctionReplay(LibraryReplay):
    definition: str | None = Field(None, description="The text of NAME.function. Omitted, the saved one.")


class ReplayedRun(BaseModel):
    run_id: str
    service: str
    agent: str
    function: str


class RunDifference(BaseModel):
    topic: str
    what: str
    before: str | None
    after: str | None


class ChangedRun(ReplayedRun):
    verdict: Verdict
    as_saved: bool = Field(description="Whether the saved text fails it too, or changes it in just this way.")
    before: CallResult
    after: CallResult
    differences: list[RunDifference]


class UnreplayableRun(ReplayedRun):
    reason: str


class RunGroup(BaseModel):
    verdict: Verdict
    function: str
    title: str
    as_saved: bool
    count: int
    run_ids: list[str]


class ReplayReport(BaseModel):
    summary: str = Field(description="All of it, in a few sentences.")
    same: int
    changed: list[ChangedRun]
    not_replayable: list[UnreplayableRun]
    left_out: int = Field(description="The runs for which the replay's time or memory did not suffice.")
    newly_failing: int = Field(
        description="Those that succeeded, would fail, and do not with the saved text."
    )
    groups: list[RunGroup] = Field(description="The runs that fare alike, the worst first.")


@router.post("/functions/{name}/replay", response=ReplayReport)
def replay_function(request: KeyedRequest, name: str, body: FunctionReplay) -> ReplayReport:
    """Runs new text against the function's recent real calls. Nothing goes out, and nothing is stored."""
    if kind_of(name) is not FUNCTION:
        raise NotFound("There is no function by that name. Libraries are under /libraries.")
    saved = get_function(request.auth, name).newest_pair
    definition = saved.definition if body.definition is None else body.definition
    return _replay(request, Pair(saved.name, body.code, definition), body.limit)


@router.post("/libraries/{name}/replay", response=ReplayReport)
def replay_library(request: KeyedRequest, name: str, body: LibraryReplay) -> ReplayReport:
    """Runs new code against its importers' recent real calls. Nothing goes out, and nothing is stored."""
    library = get_function(request.auth, LIBRARY.qualified(name))
    return _replay(request, Pair(library.name, body.code), body.limit)


def _replay(request: KeyedRequest, pair: Pair, limit: int | None) -> ReplayReport:
    replay = plan_replay(request.auth, Change([pair]), limit=limit or USUAL_RUNS)
    return report_of(replay.wait())


def report_of(summary: Summary) -> ReplayReport:
    return ReplayReport(
        summary=summary.sentence,
        same=summary.same,
        changed=[_changed(each) for each in summary.changed],
        not_replayable=[
            UnreplayableRun(**_named(each), reason=each.reason) for each in summary.not_replayable
        ],
        left_out=summary.left_out,
        newly_failing=len(summary.newly_failing),
        groups=[_group(group) for group in summary.groups],
    )


def _named(outcome: Replayed) -> dict[str, str]:
    return {field: getattr(outcome.run, field) for field in ReplayedRun.model_fields}


def _changed(outcome: Replayed) -> ChangedRun:
    differences = [
        RunDifference(topic=each.topic, what=each.what, before=each.expected, after=each.actual)
        for each in outcome.differences
    ]
    return ChangedRun(
        **_named(outcome),
        verdict=outcome.verdict,
        as_saved=outcome.as_saved,
        before=CallResult.model_validate(outcome.before),
        after=CallResult.model_validate(outcome.after),
        differences=differences,
    )


def _group(group: Group) -> RunGroup:
    return RunGroup(
        verdict=group.verdict,
        function=group.function,
        title=group.title,
        as_saved=group.as_saved,
        count=len(group.outcomes),
        run_ids=[each.run.run_id for each in group.outcomes],
    )
