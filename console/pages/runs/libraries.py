"""The libraries of a run: which revisions ran, and where in one it failed."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from functions_app.actions.actors import Actor
from functions_app.formats.function.kinds import LIBRARY
from functions_app.models import Revision, Run
from functions_app.queries.catalogue import resolve
from functions_app.queries.libraries import revisions_run_by

# As runtime/script.py ends the message of a failure inside a library.
_PLACE = re.compile(r"\(in lib/(\w+)\.py, line (\d{1,9})\)$", re.ASCII)


class Place(NamedTuple):
    name: str
    line: int


@dataclass(frozen=True)
class LibraryRun:
    """One library as a run had it."""

    # As it was named then.
    name: str
    revision: Revision
    # Its revision that the service's imports get now. None if they no longer get this library.
    running: Revision | None
    failed_line: int | None

    @property
    def is_in_use(self) -> bool:
        """Says whether its pages can be linked."""
        return self.running is not None

    @property
    def lines(self) -> list[str]:
        return self.revision.code.rstrip("\n").split("\n")

    @property
    def fate(self) -> str:
        """What has become of it since, if anything."""
        library = self.revision.function
        if library.deleted_at:
            return "Since deleted"
        if not (self.is_in_use or library.is_released):
            return "Since withdrawn"
        if not self.is_in_use:
            return "Since replaced by your own"
        if self.running != self.revision:
            return "Changed since"
        return ""


def library_place(message: str) -> Place | None:
    """Gives the library and the line that a failure's message names, if any."""
    found = _PLACE.search(message)
    if found is None:
        return None
    return Place(LIBRARY.qualified(found[1]), int(found[2]))


def libraries_that_ran(actor: Actor, run: Run) -> list[LibraryRun]:
    revisions = revisions_run_by(run)
    if not revisions:
        return []
    running = {library.pk: library.current for library in resolve(actor.scope, kind=LIBRARY).values()}
    error = run.result.get("error") or {}
    place = library_place(error.get("message", ""))
    ran = []
    for bare_name, revision in sorted(revisions.items()):
        name = LIBRARY.qualified(bare_name)
        failed_line = None
        if place and place.name == name:
            failed_line = place.line
        ran.append(LibraryRun(name, revision, running.get(revision.function_id), failed_line))
    return ran
