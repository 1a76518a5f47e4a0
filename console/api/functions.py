"""A service's functions, or the global ones."""

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import BaseRevision, Body
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from console.api.trials import TrialSlugs, add_trial_routes
from functions_app.actions import deleting, functions
from functions_app.actions.errors import Invalid, NotFound
from functions_app.formats.function.kinds import FUNCTION, kind_of
from functions_app.formats.function.pair import Pair
from functions_app.json_types import JsonObject
from functions_app.models import Function
from functions_app.queries.catalogue import Origin, origin_of, resolve

router = Router(tags=["Functions"])

_OTHER_KINDS = "Libraries are under /libraries, and prompts under /prompts."


class FunctionSummary(BaseModel):
    name: str
    origin: Origin
    revision: int
    # A service is not told of trials: its routes leave these two out, with `exclude_unset`.
    trial: list[str] | None = Field(
        default=None, description="Under /platform: the services that try this revision."
    )
    released_revision: int | None = Field(
        default=None, description="Under /platform: what the other services run."
    )


class FunctionFiles(FunctionSummary):
    code: str
    definition: str
    tests: str
    note: str


class FunctionChange(Body):
    code: str = Field(description="The text of NAME.py.")
    definition: str = Field(description="The text of NAME.function.")
    tests: str | None = Field(None, description="The text of NAME.tests.yaml. Omitted, the tests stay.")
    ignore_failed_tests: bool | None = Field(None, description="Saves although a test fails. It is audited.")
    note: str | None = Field(None, description="What changed, for the history.")
    base_revision: BaseRevision = None
    trial: TrialSlugs = None


@router.get("/functions", response=Page[FunctionSummary], exclude_unset=True)
def list_functions(request: KeyedRequest, after: str = "", limit: Limit = PAGE_SIZE) -> Page[FunctionSummary]:
    """What each name means in this service: its own function or else the global one."""
    winners = resolve(request.auth.scope, with_unreleased=True)
    rows = [function for key, function in sorted(winners.items()) if key > after]
    return page(request, rows, limit, present=summary_of, cursor="key")


@router.get("/functions/{name}", response=FunctionFiles, exclude_unset=True)
def get_function(request: KeyedRequest, name: str) -> FunctionFiles:
    """A function's files."""
    return _files(request, functions.get_function(request.auth, _functions_own(name)))


@router.put("/functions/{name}", response=FunctionFiles, exclude_unset=True)
def save_function(request: KeyedRequest, name: str, body: FunctionChange) -> FunctionFiles:
    """Checks, tests and saves a function. With a global's name, it makes the service's own copy."""
    if kind_of(name) is not FUNCTION:
        raise Invalid(f"{FUNCTION.name_problem(name)} {_OTHER_KINDS}")
    pair = Pair(name, body.code, body.definition, body.tests or "")
    function = functions.save_function(
        request.auth,
        pair=pair,
        keep_tests=body.tests is None,
        base_revision=body.base_revision,
        note=body.note or "",
        ignore_failed_tests=bool(body.ignore_failed_tests),
        trial=body.trial,
    )
    return _files(request, function)


@router.delete("/functions/{name}", response={204: None})
def delete_function(request: KeyedRequest, name: str) -> None:
    """Deletes the service's own function. Agents go back to the global of that name, if any."""
    deleting.delete_function(request.auth, name=_functions_own(name))


def _functions_own(name: str) -> str:
    """Lets no library's or prompt's full name pass for a function's."""
    if kind_of(name) is not FUNCTION:
        raise NotFound(f"There is no function by that name. {_OTHER_KINDS}")
    return name


def summary_of(function: Function) -> FunctionSummary:
    """Describes its newest revision. On the platform, it says who runs that."""
    summary = FunctionSummary(
        name=function.bare_name, origin=origin_of(function), revision=function.newest.number
    )
    if function.is_a_services_view or not function.is_global:
        return summary
    summary.trial = None
    if function.trial:
        summary.trial = sorted(service.slug for service in function.trial_services)
    summary.released_revision = None
    if function.is_released:
        summary.released_revision = function.current.number
    return summary


def summary_fields(function: Function) -> JsonObject:
    """Gives `summary_of` the function, as the arguments of a fuller answer."""
    return summary_of(function).model_dump(exclude_unset=True)


def _files(request: KeyedRequest, function: Function) -> FunctionFiles:
    newest = function.newest
    return FunctionFiles(
        **summary_fields(function),
        code=newest.code,
        definition=newest.definition,
        tests=newest.tests,
        note=newest.note,
    )


add_trial_routes("functions", FunctionFiles, full_name=_functions_own, present=_files)
