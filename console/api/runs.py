"""The routes that read the run log."""

from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Router
from pydantic import BaseModel, Field

from console.api.calls import CallResult
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from functions_app.actions.errors import NotFound
from functions_app.json_types import Json, JsonObject
from functions_app.models import Run
from functions_app.queries.libraries import revisions_run_by
from functions_app.queries.runs import kept_runs
from functions_app.runtime.acts import tried_to_act

router = Router(tags=["Runs"])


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
    ok: bool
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
    function: str = "",
    conversation: str = "",
    after: UUID | None = None,
    limit: Limit = PAGE_SIZE,
) -> Page[RunSummary]:
    """Calls from every source, newest first."""
    filters = {"agent": agent, "function": function, "conversation": conversation}
    given_filters = {name: value for name, value in filters.items() if value}
    runs = _runs(request).filter(**given_filters).defer("arguments", "result", "trace")
    if after:
        runs = _older(runs, after)
    return page(request, runs, limit, present=_summary, cursor="run_id")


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


def _older(runs: QuerySet[Run], run_id: UUID) -> QuerySet[Run]:
    """Narrows the runs to those listed after this one. Runs that started together go by primary key."""
    last = runs.filter(run_id=run_id).first()
    if last is None:
        # It has expired, and so has everything before it.
        return runs.none()
    return runs.filter(started_at__lte=last.started_at).exclude(started_at=last.started_at, pk__gte=last.pk)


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
        error_code=run.error_code or None,
    )
