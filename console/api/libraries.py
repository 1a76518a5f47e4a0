"""A service's libraries, or the global ones. Here they go by their names without `lib.`."""

from ninja import Router
from pydantic import Field

from console.api.bodies import BaseRevision, Body
from console.api.functions import FunctionSummary, summary_fields
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from console.api.trials import TrialSlugs, add_trial_routes
from functions_app.actions import functions
from functions_app.actions.deleting import delete_function
from functions_app.formats.function.kinds import LIBRARY
from functions_app.formats.function.pair import Pair
from functions_app.models import Function
from functions_app.queries.catalogue import resolve
from functions_app.queries.libraries import importers

router = Router(tags=["Libraries"])


class LibrarySummary(FunctionSummary):
    pass


class LibraryFile(LibrarySummary):
    code: str
    note: str
    imported_by: list[str] = Field(description="The functions, and libraries as `lib.NAME`, that import it.")


class LibraryChange(Body):
    code: str = Field(description="The text of lib/NAME.py.")
    ignore_failed_tests: bool | None = Field(
        None, description="Saves although an importer's test fails. It is audited."
    )
    note: str | None = Field(None, description="What changed, for the history.")
    base_revision: BaseRevision = None
    trial: TrialSlugs = None


@router.get("/libraries", response=Page[LibrarySummary], exclude_unset=True)
def list_libraries(request: KeyedRequest, after: str = "", limit: Limit = PAGE_SIZE) -> Page[LibrarySummary]:
    """What each name means in this service: its own library or else the global one."""
    libraries = sorted(resolve(request.auth.scope, kind=LIBRARY, with_unreleased=True).items())
    rows = [library for key, library in libraries if key > LIBRARY.qualified(after.lower())]
    return page(request, rows, limit, present=_summary, cursor="bare_name")


@router.get("/libraries/{name}", response=LibraryFile, exclude_unset=True)
def get_library(request: KeyedRequest, name: str) -> LibraryFile:
    """A library's code, and what imports it."""
    return _file(request, functions.get_function(request.auth, LIBRARY.qualified(name)))


@router.put("/libraries/{name}", response=LibraryFile, exclude_unset=True)
def save_library(request: KeyedRequest, name: str, body: LibraryChange) -> LibraryFile:
    """Saves a library, after checking and testing all that imports it. A global's name makes a copy."""
    library = functions.save_function(
        request.auth,
        pair=Pair(LIBRARY.qualified(name), body.code),
        base_revision=body.base_revision,
        note=body.note or "",
        ignore_failed_tests=bool(body.ignore_failed_tests),
        trial=body.trial,
    )
    return _file(request, library)


@router.delete("/libraries/{name}", response={204: None})
def delete_library(request: KeyedRequest, name: str, ignore_failed_tests: bool = False) -> None:
    """Deletes the service's own library. Its importers go back to the global, or else prevent it."""
    delete_function(request.auth, name=LIBRARY.qualified(name), ignore_failed_tests=ignore_failed_tests)


def _summary(library: Function) -> LibrarySummary:
    return LibrarySummary(**summary_fields(library))


def _file(request: KeyedRequest, library: Function) -> LibraryFile:
    names = [each.name for each in importers(request.auth.scope, library.name)]
    newest = library.newest
    return LibraryFile(**summary_fields(library), code=newest.code, note=newest.note, imported_by=names)


add_trial_routes("libraries", LibraryFile, full_name=LIBRARY.qualified, present=_file)
