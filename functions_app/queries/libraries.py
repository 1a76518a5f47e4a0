"""The libraries that count in a service or on the platform, and what imports them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from functions_app.airscript.libraries import NO_LIBRARIES, Libraries, imported_libraries
from functions_app.airscript.scanner import VariableUse
from functions_app.formats.function.kinds import LIBRARY
from functions_app.formats.function.pair import Pair, PairReport, check_pair
from functions_app.formats.text import clean_text
from functions_app.models import Function, Revision, Run, Service
from functions_app.queries.catalogue import find_function, resolve
from functions_app.queries.heads import Head, scanned_uses
from functions_app.queries.layers import Layer, heads_of, read_layers


@dataclass(frozen=True)
class LinkedFunction:
    """A function as it runs in one scope."""

    function: Function
    # Those that it reaches.
    libraries: Libraries
    uses: list[VariableUse]

    def reads(self, name: str) -> bool:
        return any(use.name == name for use in self.uses)


def linked_functions(scope: Service | None) -> list[LinkedFunction]:
    """Lists the winning functions, each with its libraries and the variables that they read together.

    On the platform, a global comes once more for each other way in which a trial makes it run.
    """
    if scope:
        return list(_linked(resolve(scope, kind=None)).values())
    layers = read_layers(Function.objects.filter(service=None))
    linked = _linked(layers.released)
    for service_id in layers.tried:
        linked |= _linked(layers.winners(service_id))
    return list(linked.values())


def _linked(winners: Layer) -> dict[Head, LinkedFunction]:
    revisions = {each.current.pk: each.current for each in winners.values()}
    linked = {}
    for key, head in heads_of(winners).items():
        uses = winners[key].current.variable_uses
        if head.libraries:
            uses = list(scanned_uses(head))
        linked[head] = LinkedFunction(winners[key], head.libraries_in(revisions), uses)
    return linked


def libraries_of(scope: Service | None, trial: Sequence[Service] | None = None) -> Libraries:
    """Gives the code of each winning library. See `_library_revisions` for `trial`."""
    return {name: revision.code for name, revision in _library_revisions(scope, trial).items()}


def _library_revisions(scope: Service | None, trial: Sequence[Service] | None) -> dict[str, Revision]:
    """Gives the winning libraries. A global that is tried on services gets the trials that they all run."""
    revisions = {}
    for library in resolve(scope, kind=LIBRARY, with_unreleased=True).values():
        if trial and set(trial) <= set(library.trial_services):
            revisions[library.bare_name] = library.newest
        elif scope or library.is_released:
            revisions[library.bare_name] = library.current
    return revisions


def services_trying(scope: Service | None, pair: Pair) -> list[Service] | None:
    """Gives the `trial` to check or run a global's unsaved text with: the services of the one that it has."""
    if scope or not pair.imports:
        return None
    function = find_function(None, pair.name)
    return function.trial_services if function else None


def libraries_for(scope: Service | None, code: str, trial: Sequence[Service] | None = None) -> Libraries:
    """Gives the libraries to check or run the code with. Code that imports none costs no query."""
    if not imported_libraries(clean_text(code)):
        return NO_LIBRARIES
    return libraries_of(scope, trial)


def libraries_with(
    scope: Service | None, pairs: Iterable[Pair], trial: Sequence[Service] | None = None
) -> Libraries:
    """Gives the libraries to check these pairs with, if they are to be saved or tried together."""
    pairs = list(pairs)
    if not any(pair.imports for pair in pairs):
        return NO_LIBRARIES
    unsaved = {LIBRARY.bare(pair.name): clean_text(pair.code) for pair in pairs if pair.kind is LIBRARY}
    return {**libraries_of(scope, trial), **unsaved}


def library_revisions_for(
    scope: Service | None, pair: Pair, trial: Sequence[Service] | None = None
) -> dict[str, Revision]:
    """Gives what `libraries_for` would, as revisions."""
    if not pair.imports:
        return {}
    return _library_revisions(scope, trial)


def check_in(scope: Service | None, pair: Pair, trial: Sequence[Service] | None = None) -> PairReport:
    """Checks a function or a library with the libraries that count in this scope."""
    return check_pair(pair, libraries_for(scope, pair.code, trial))


def importers(scope: Service | None, name: str) -> list[Function]:
    """Lists the winning functions and libraries that themselves import a library, such as `lib.crm`."""
    return importers_by_library(scope).get(name, [])


def importers_by_library(scope: Service | None) -> dict[str, list[Function]]:
    """Gives the `importers` of every library that has any, in one query."""
    found = defaultdict(list)
    for _key, function in sorted(resolve(scope, kind=None, with_unreleased=True).items()):
        for bare_name in {*function.current.imports.split(), *function.newest.imports.split()}:
            found[LIBRARY.qualified(bare_name)].append(function)
    return dict(found)


def revisions_run_by(run: Run) -> dict[str, Revision]:
    """Gives the revisions of the libraries that a run's function reached, by their names at the time."""
    ids = run.library_revisions or {}
    revisions = Revision.objects.select_related("function").in_bulk(ids.values())
    return {name: revisions[id] for name, id in ids.items() if id in revisions}
