"""The routes that read the run log."""

from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from ninja import Query, Router
from pydantic import BaseModel, Field

from console.api.calls import CallResult
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from functions_app.actions.errors import Invalid, NotFound
from functions_app.json_types import Json, JsonObject
from functions_app.models import Revision, Run, Service
from functions_app.queries.libraries import revisions_run_by
from functions_app.queries.run_log import CURSOR_PATTERN, RunFilter, RunLog, read_cursor, write_cursor
from functions_app.queries.run_search import LONGEST_SEARCH
from functions_app.queries.runs import kept_runs
from functions_app.runtime.acts import tried_to_act
from functions_app.time_zones import read_moment

router = Router(tags=["Runs"])

FunctionName = Annotated[str, Query(description="An exact name, or else a part of one in any case.")]
Caller = Annotated[str, Query(description="A phone number in any punctuation, or else its last digits.")]
Search = Annotated[str, Query(max_length=LONGEST_SEARCH, description="Text in the arguments or the reply.")]
Outcome = Annotated[str, Query(description=", ".join(Run.Outcome.values))]
Since = Annotated[str, Query(description="From this ISO 8601 time or date on. UTC unless it has an offset.")]
Until = Annotated[str, Query(description="Before this time, or up to the end of this date.")]
Place = Annotated[str | None, Query(pattern=CURSOR_PATTERN, description="Set by `next`. Leave it as it is.")]


class RunSummary(BaseModel):
    id: UUID = Field(description="The call result's `run_id`.")
    agent: str | None
    function: str
    revision: int | None = Field(description="The function's revision that ran.")
    conversation: str | None
    caller: str | None
    source: str = Field(description=", ".join(Run.Source.values))
    started_at: datetime
    duration_ms: int
    ok: bool = Field(description="False only if it failed.")
    outcome: str = Field(description=", ".join(Run.Outcome.values))
    upstream_trouble: bool = Field(description="It succeeded, but a request or a mail of its went wrong.")
    error_code: str | None


class LibraryRevision(BaseModel):
    name: str
    revision: int


class RunRecord(RunSummary):
    libraries: list[LibraryRevision] = Field(description="Those that the function imported, directly or not.")
    arguments: Json
    result: CallResult
    trace: list[JsonObject] = Field(description="Requests, mail, searches and prints, in order.")


@router.get("/runs", response=Page[RunSummary])
def list_runs(
    request: KeyedRequest,
    agent: str = "",
    function: FunctionName = "",
    conversation: str = "",
    caller: Caller = "",
    q: Search = "",
    outcome: Outcome = "",
    since: Since = "",
    until: Until = "",
    after: UUID | None = None,
    place: Place = None,
    limit: Limit = PAGE_SIZE,
) -> Page[RunSummary]:
    """Calls from every source, newest first."""
    start, end = _period(since, until)
    wanted = RunFilter(start, end, agent, function, _outcome(outcome), conversation, caller, q)
    runs = _runs_after(request.auth.service, wanted, after, place, limit=limit + 1)
    prefetch_related_objects(runs, Prefetch("revision", Revision.objects.only("number")))
    return page(request, runs, limit, present=_summary, cursor="run_id", place=write_cursor)


def _outcome(text: str) -> str:
    outcome = text.strip().lower()
    if outcome and outcome not in Run.Outcome.values:
        raise Invalid(f"`outcome` should be one of {', '.join(Run.Outcome.values)}.")
    return outcome


def _period(since: str, until: str) -> tuple[datetime | None, datetime | None]:
    start = _moment("since", since, is_end=False)
    end = _moment("until", until, is_end=True)
    if start and end and start > end:
        raise Invalid("`since` should not be later than `until`.")
    return start, end


def _moment(name: str, text: str, *, is_end: bool) -> datetime | None:
    if not text:
        return None
    moment = read_moment(text, UTC, is_end=is_end)
    if moment is None:
        raise Invalid(f"`{name}` should be a time or a date, such as 2026-03-04T09:30:00Z or 2026-03-04.")
    return moment


def _runs_after(
    service: Service, wanted: RunFilter, run_id: UUID | None, place: str | None, *, limit: int
) -> list[Run]:
    """Gives the runs that are listed after this one, or without one the newest."""
    cursor = None
    if run_id:
        cursor = kept_runs(service).filter(run_id=run_id).values_list("started_at", "pk").first()
        if cursor is None and place:
            # It may have been erased from the middle of the log.
            cursor = read_cursor(place)
        if cursor is None:
            return []
    return RunLog(service, wanted).newest(before=cursor, limit=limit)


@router.get("/runs/{id}", response=RunRecord)
def get_run(request: KeyedRequest, id: str) -> RunRecord:
    """One call with its arguments, result and trace. Secrets are masked."""
    try:
        run = _runs(request).get(run_id=UUID(id))
    except (ValueError, Run.DoesNotExist):
        raise NotFound("There is no such run. It may have expired.") from None
    return RunRecord(
        **dict(_summary(run)),
        libraries=_libraries(run),
        arguments=run.arguments,
        result=_result(run),
        trace=run.trace,
    )


def _libraries(run: Run) -> list[LibraryRevision]:
    revisions = revisions_run_by(run).items()
    return [LibraryRevision(name=name, revision=revision.number) for name, revision in revisions]


def _result(run: Run) -> CallResult:
    """Gives the stored result, with the fields that one from an earlier release lacks."""
    result = {**run.result, "recorded": True}
    if result["error"]:
        result["error"] = {"may_have_acted": tried_to_act(run.trace), **result["error"]}
    return CallResult(**result)


def _runs(request: KeyedRequest) -> QuerySet[Run]:
    runs = kept_runs(request.auth.service).select_related("revision")
    return runs.defer("revision__code", "revision__definition")


def _summary(run: Run) -> RunSummary:
    revision_number = run.revision.number if run.revision else None
    return RunSummary(
        id=run.run_id,
        agent=run.agent or None,
        function=run.function,
        revision=revision_number,
        conversation=run.conversation or None,
        caller=run.caller or None,
        source=run.source,
        started_at=run.started_at,
        duration_ms=run.duration_ms,
        ok=not run.error_code,
        outcome=run.outcome,
        upstream_trouble=run.outcome == Run.Outcome.TROUBLE,
        error_code=run.error_code or None,
    )
