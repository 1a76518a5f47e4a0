"""A service's functions."""

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import BaseRevision, Body
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from functions_app.actions import deleting, functions
from functions_app.actions.errors import Invalid, NotFound
from functions_app.formats.function.kinds import FUNCTION, kind_of
from functions_app.formats.function.pair import Pair
from functions_app.models import Function
from functions_app.queries.catalogue import Origin, origin_of, resolve

router = Router(tags=["Functions"])


class FunctionSummary(BaseModel):
    name: str
    origin: Origin
    revision: int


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


@router.get("/functions", response=Page[FunctionSummary])
def list_functions(request: KeyedRequest, after: str = "", limit: Limit = PAGE_SIZE) -> Page[FunctionSummary]:
    """What each name means in this service: its own function or else the global one."""
    rows = [function for key, function in sorted(resolve(request.auth.service).items()) if key > after]
    return page(request, rows, limit, present=summary_of, cursor="key")


@router.get("/functions/{name}", response=FunctionFiles)
def get_function(request: KeyedRequest, name: str) -> FunctionFiles:
    """A function's files."""
    return _files(functions.get_function(request.auth, _functions_own(name)))


@router.put("/functions/{name}", response=FunctionFiles)
def save_function(request: KeyedRequest, name: str, body: FunctionChange) -> FunctionFiles:
    """Checks, tests and saves a function. With a global's name, it makes the service's own copy."""
    if kind_of(name) is not FUNCTION:
        raise Invalid(f"{FUNCTION.name_problem(name)} Libraries are under /libraries.")
    pair = Pair(name, body.code, body.definition, body.tests or "")
    function = functions.save_function(
        request.auth,
        pair=pair,
        keep_tests=body.tests is None,
        base_revision=body.base_revision,
        note=body.note or "",
        ignore_failed_tests=bool(body.ignore_failed_tests),
    )
    return _files(function)


@router.delete("/functions/{name}", response={204: None})
def delete_function(request: KeyedRequest, name: str) -> None:
    """Deletes the service's own function. Agents go back to the global of that name, if any."""
    deleting.delete_function(request.auth, name=_functions_own(name))


def _functions_own(name: str) -> str:
    """Lets no library's full name pass for a function's."""
    if kind_of(name) is not FUNCTION:
        raise NotFound("There is no function by that name. Libraries are under /libraries.")
    return name


def summary_of(function: Function) -> FunctionSummary:
    return FunctionSummary(
        name=function.bare_name, origin=origin_of(function), revision=function.current.number
    )


def _files(function: Function) -> FunctionFiles:
    head = function.current
    return FunctionFiles(
        **dict(summary_of(function)),
        code=head.code,
        definition=head.definition,
        tests=head.tests,
        note=head.note,
    )
