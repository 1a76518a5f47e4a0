"""The functions and libraries of a push: what it stores and deletes, and what that does to importers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from functions_app.actions.actors import Actor
from functions_app.actions.importers import Forecast, still_hold, try_importers
from functions_app.actions.vetting import Vetted, tested
from functions_app.airscript.libraries import Libraries
from functions_app.formats.function.kinds import LIBRARY, kind_of
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.service.folder import Folder, digest_of, libraries_among
from functions_app.formats.service.folder_paths import file_problem, in_service_folder, path_of
from functions_app.formats.text import clean_text
from functions_app.models import Revision, Service
from functions_app.problems import Problem, has_errors
from functions_app.queries.catalogue import find_function, resolve
from functions_app.queries.dependants import Change
from functions_app.queries.libraries import libraries_of

_EARLIER_GLOBAL = (
    "This is an earlier text of the global library, so no copy was made, and the newest text counts. "
    "Pull to get that. To keep this text as a copy, change something in it."
)


def without_globals(service: Service, files: Mapping[str, str]) -> tuple[dict[str, str], list[Problem]]:
    """Drops the files that only repeat a global library, as a pull writes them. It warns of outdated ones."""
    own_files = dict(files)
    warnings = []
    for library in resolve(service, kind=LIBRARY).values():
        path = path_of(library.name)
        if not library.is_global or path not in files:
            continue
        code = clean_text(files[path])
        if code == library.current.code:
            del own_files[path]
        elif code in library.revisions.values_list("code", flat=True).iterator():
            del own_files[path]
            warnings.append(file_problem(path, "earlier_global", _EARLIER_GLOBAL, "warning"))
    return own_files, warnings


def pulled_global(service: Service, pair: Pair) -> Revision | None:
    """Finds the revision of a global library that a new copy was made from: the newest that a folder had.

    So the console offers to merge whatever the global has gained since.
    """
    if pair.kind is not LIBRARY:
        return None
    library = find_function(service, pair.name)
    if library is None or not library.is_global:
        return None
    shared = set(service.shared_texts.filter(path=path_of(pair.name)).values_list("digest", flat=True))
    newest_first = library.revisions.order_by("-number").iterator()
    return next((revision for revision in newest_first if digest_of(revision.code) in shared), None)


@dataclass(frozen=True)
class PushedCode:
    """What a push would do to functions and libraries, checked and tested."""

    change: Change
    # The changed pairs, libraries first.
    vetted: Sequence[Vetted]
    # What it reaches through imports, and does not itself change.
    forecasts: Sequence[Forecast]
    # All that would count afterwards.
    libraries: Libraries
    # What keeps it from being stored.
    stoppers: Sequence[Problem]

    def still_holds(self, actor: Actor) -> bool:
        """Says whether no global has changed under it. Ask under the lock."""
        if self.libraries != _libraries_after(actor.service, self.change):
            return False
        return still_hold(actor, self.change, self.forecasts)


def _libraries_after(service: Service, change: Change) -> Libraries:
    staying = [
        each.pair for each in resolve(service, kind=LIBRARY).values() if each.name not in change.removed
    ]
    return {**libraries_of(None), **libraries_among(staying), **libraries_among(change.pairs)}


def vet_code(
    actor: Actor, wanted: Folder, stored: Folder, removed: Sequence[str], *, ignore_failed_tests: bool
) -> PushedCode:
    """Checks and tests the changed pairs and their importers. It refuses nothing."""
    changed = [pair for pair in wanted.pairs if pair not in stored.pairs]
    changed.sort(key=lambda pair: pair.kind is not LIBRARY)
    change = Change(changed, removed)
    libraries = _libraries_after(actor.service, change)
    reports = {pair: check_pair(pair, libraries) for pair in changed}
    # No code can run with a library that has errors.
    faulty = libraries_among(pair for pair in changed if has_errors(reports[pair].problems))
    vetted = []
    for pair, report in reports.items():
        if faulty.keys().isdisjoint(report.libraries):
            vetted.append(tested(actor, pair, report))
        else:
            vetted.append(Vetted(pair, report))
    forecasts = try_importers(actor, change, with_tests=change.has_library and not faulty)
    stoppers = list(_still_imported(removed, wanted, libraries))
    for each in vetted:
        stoppers += in_service_folder(each.pair, each.stoppers(ignore_failed_tests=ignore_failed_tests))
    for forecast in forecasts:
        stoppers += _importer_stoppers(forecast, wanted, ignore_failed_tests=ignore_failed_tests)
    return PushedCode(change, vetted, forecasts, libraries, stoppers)


def _still_imported(removed: Sequence[str], wanted: Folder, libraries: Libraries) -> Iterator[Problem]:
    """Reports each library that would be deleted, with no global to take its place, although it is in use."""
    for name in removed:
        bare_name = LIBRARY.bare(name)
        if kind_of(name) is not LIBRARY or bare_name in libraries:
            continue
        users = [pair.name for pair in wanted.pairs if bare_name in pair.imports]
        if users:
            message = f"{name} cannot be deleted: it is imported by {', '.join(users)}. Put this file back."
            yield file_problem(path_of(name), "library_in_use", message)


def _importer_stoppers(forecast: Forecast, wanted: Folder, *, ignore_failed_tests: bool) -> list[Problem]:
    pair = forecast.dependant.pair
    problems = forecast.errors if ignore_failed_tests else forecast.problems
    problems = in_service_folder(pair, problems)
    if pair in wanted.pairs:
        return problems
    place = f"This would break the console's {pair.name}, which is not among these files."
    return [replace(problem, message=f"{place} {problem.message}") for problem in problems]
