"""Naming a function's revision, and those of the libraries that it reaches, without reading their text."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from functions_app.airscript.libraries import Libraries
from functions_app.airscript.scanner import VariableUse, scan_variables
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, kind_of
from functions_app.formats.function.pair import Pair, PairReport
from functions_app.formats.text import clean_text
from functions_app.models import Revision
from functions_app.queries.memo import Memo

_REMEMBERED_SCANS = 8192
# Fewer, since these are remembered with their text.
_REMEMBERED_TEXTS = 512


class Head(NamedTuple):
    """Names the revision of a function that runs, without any of its text."""

    name: str
    revision_id: int
    # A database that was put back to an earlier state gives the same ids again.
    saved_at: datetime
    # The winning libraries that it imports, directly or not.
    libraries: tuple["Head", ...] = ()

    @property
    def library_ids(self) -> dict[str, int]:
        """The revision of each of its libraries, by the name without `lib.`."""
        return {LIBRARY.bare(library.name): library.revision_id for library in self.libraries}

    @property
    def revision_ids(self) -> list[int]:
        return [self.revision_id, *self.library_ids.values()]

    def libraries_in(self, revisions: Mapping[int, Revision]) -> Libraries:
        """Picks the code of its libraries from revisions that are given by id."""
        return {name: revisions[id].code for name, id in self.library_ids.items()}


# `linked_heads` takes a function's key and name, and then these fields of its head.
HEAD_FIELDS = ("id", "created_at", "imports")
HeadRow = tuple[str, str, int, datetime, str]


def linked_heads(rows: Iterable[HeadRow]) -> dict[str, Head]:
    """Gives the functions among the rows by key, each with its libraries. Of one key, the last row wins."""
    winners = {key: (Head(name, id, saved_at), imports.split()) for key, name, id, saved_at, imports in rows}
    libraries = {}
    imports_of = {}
    for head, imports in winners.values():
        if kind_of(head.name) is LIBRARY:
            libraries[LIBRARY.bare(head.name)] = head
            imports_of[LIBRARY.bare(head.name)] = imports
    heads = {}
    for key, (head, imports) in winners.items():
        if kind_of(head.name) is FUNCTION:
            reached = tuple(libraries[name] for name in reached_names(imports, imports_of))
            heads[key] = head._replace(libraries=reached)
    return heads


def reached_names(imports: Sequence[str], imports_of: Mapping[str, Sequence[str]]) -> list[str]:
    """Names the libraries that these imports lead to, in order of name. Those that are missing drop out."""
    reached = set()
    pending = list(imports)
    for name in pending:
        if name in imports_of and name not in reached:
            reached.add(name)
            pending += imports_of[name]
    return sorted(reached)


def revisions_of(head: Head) -> dict[int, Revision] | None:
    """Reads its revision and its libraries', by id. None if their service has just been deleted."""
    ids = head.revision_ids
    revisions = Revision.objects.in_bulk(ids)
    if len(revisions) < len(ids):
        return None
    return revisions


def scanned_uses(head: Head) -> tuple[VariableUse, ...]:
    """Finds the variables that a function reads together with its libraries.

    They cannot be stored with its revision: a library may change, and a service may have its own copy.
    """
    return scanned_uses_of([head]).get(head, ())


def _scan(heads: list[Head]) -> dict[Head, tuple[VariableUse, ...]]:
    ids = {id for head in heads for id in head.revision_ids}
    revisions = {revision.pk: revision for revision in Revision.objects.filter(pk__in=ids).only("code")}
    scanned = {}
    for head in heads:
        # A service that has just been deleted takes its revisions with it.
        if all(id in revisions for id in head.revision_ids):
            scanned[head] = variables_in(revisions[head.revision_id].code, head.libraries_in(revisions))
    return scanned


# Gives the `scanned_uses` of any number of heads, in one query at most.
scanned_uses_of = Memo(_scan, size=_REMEMBERED_SCANS)


def variables_in(code: str, libraries: Libraries) -> tuple[VariableUse, ...]:
    """Scans code with the libraries that it reaches, unless that was done a short while ago."""
    return _variables_in(clean_text(code), tuple(sorted(libraries.items())))


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _variables_in(code: str, libraries: tuple[tuple[str, str], ...]) -> tuple[VariableUse, ...]:
    return tuple(scan_variables(code, dict(libraries)))


def prepare_variables(pair: Pair, report: PairReport) -> None:
    """Scans an importer before a save takes its lock, under which its agents' variables are made."""
    if report.libraries:
        variables_in(pair.code, report.libraries)
