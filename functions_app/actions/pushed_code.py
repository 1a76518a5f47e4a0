"""The functions and libraries of a push: what it stores and deletes, and what that does to importers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from functions_app.actions.actors import Actor
from functions_app.actions.importers import Forecast, still_hold, try_importers
from functions_app.actions.syncing import shared_digests
from functions_app.actions.vetting import Vetted, tested
from functions_app.airscript.libraries import Libraries
from functions_app.formats.function.kinds import LIBRARY, PROMPT, kind_of
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.service.folder import Folder, digest_of, libraries_among
from functions_app.formats.service.folder_paths import file_problem, in_service_folder, path_of
from functions_app.formats.text import clean_text
from functions_app.models import Revision, Service
from functions_app.problems import Problem, has_errors
from functions_app.queries.catalogue import find_function, globals_in, resolve, revisions_seen
from functions_app.queries.dependants import Change

_EARLIER_GLOBAL = (
    "This is an earlier text of the global library, so no copy was made, and the newest text counts. "
    "Pull to get that. To keep this text as a copy, change something in it."
)


def without_globals(scope: Service | None, files: Mapping[str, str]) -> tuple[dict[str, str], list[Problem]]:
    """Drops a service's files that only repeat a global library, and warns of outdated ones."""
    own_files = dict(files)
    warnings: list[Problem] = []
    if scope is None:
        return own_files, warnings
    for library in resolve(scope, kind=LIBRARY).values():
        path = path_of(library.name)
        if not library.is_global or path not in files:
            continue
        code = clean_text(files[path])
        if code == library.current.code:
            del own_files[path]
        elif code in revisions_seen(scope, library).values_list("code", flat=True).iterator():
            del own_files[path]
            warnings.append(file_problem(path, "earlier_global", _EARLIER_GLOBAL, "warning"))
    return own_files, warnings


def pulled_global(scope: Service | None, pair: Pair) -> Revision | None:
    """Finds the revision of a global library that a new copy was made from: the newest that a folder had.

    So the console offers to merge whatever the global has gained since.
    """
    if scope is None or pair.kind is not LIBRARY:
        return None
    library = find_function(scope, pair.name)
    if library is None or not library.is_global:
        return None
    shared = shared_digests(scope).get(path_of(pair.name), ())
    newest_first = revisions_seen(scope, library).order_by("-number").iterator()
    return next((revision for revision in newest_first if digest_of(revision.code) in shared), None)


@dataclass(frozen=True)
class PushedCode:
    """What a push would do to functions, libraries and prompts, checked and tested."""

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
        if self.libraries != _libraries_after(actor.scope, self.change):
            return False
        return still_hold(actor, _without_prompts(self.change), self.forecasts)


def _without_prompts(change: Change) -> Change:
    """Leaves out the prompts, which must be checked with the pushed agents, not with the stored ones."""
    pairs = [pair for pair in change.pairs if pair.kind is not PROMPT]
    return Change(pairs, [name for name in change.removed if kind_of(name) is not PROMPT])


def libraries_below(scope: Service | None) -> Libraries:
    """Gives the libraries that would count if the scope had none of its own."""
    if scope is None:
        return {}
    return libraries_among(each.pair for each in globals_in(scope, kind=LIBRARY).values())


def _libraries_after(scope: Service | None, change: Change) -> Libraries:
    staying = [each.pair for each in resolve(scope, kind=LIBRARY).values() if each.name not in change.removed]
    return {**libraries_below(scope), **libraries_among(staying), **libraries_among(change.pairs)}


def vet_code(
    actor: Actor, wanted: Folder, stored: Folder, removed: Sequence[str], *, ignore_failed_tests: bool
) -> PushedCode:
    """Checks and tests the changed pairs and their importers. It refuses nothing."""
    changed = [pair for pair in wanted.pairs if pair not in stored.pairs]
    changed.sort(key=lambda pair: pair.kind is not LIBRARY)
    change = Change(changed, removed)
    libraries = _libraries_after(actor.scope, change)
    reports = {pair: check_pair(pair, libraries) for pair in changed}
    # No code can run with a library that has errors.
    faulty = libraries_among(pair for pair in changed if has_errors(reports[pair].problems))
    vetted = []
    for pair, report in reports.items():
        if faulty.keys().isdisjoint(report.libraries):
            vetted.append(tested(actor, pair, report))
        else:
            vetted.append(Vetted(pair, report))
    # A global function is tested in each service whose libraries differ from the platform's.
    with_tests = change.has_library or (actor.scope is None and bool(changed))
    forecasts = try_importers(actor, _without_prompts(change), with_tests=with_tests and not faulty)
    stoppers = list(_still_imported(removed, wanted, libraries, forecasts))
    for each in vetted:
        stoppers += in_service_folder(each.pair, each.stoppers(ignore_failed_tests=ignore_failed_tests))
    for forecast in forecasts:
        stoppers += _importer_stoppers(forecast, wanted, ignore_failed_tests=ignore_failed_tests)
    return PushedCode(change, vetted, forecasts, libraries, stoppers)


def _still_imported(
    removed: Sequence[str], wanted: Folder, libraries: Libraries, forecasts: Sequence[Forecast]
) -> Iterator[Problem]:
    """Reports each library that would be deleted, with no global to take its place, although it is in use."""
    for name in removed:
        bare_name = LIBRARY.bare(name)
        if kind_of(name) is not LIBRARY or bare_name in libraries:
            continue
        users = [pair.name for pair in wanted.pairs if bare_name in pair.imports]
        for dependant in (forecast.dependant for forecast in forecasts):
            if dependant.services and bare_name in set(dependant.pair.imports) - dependant.libraries.keys():
                users.append(dependant.label)
        if users:
            message = f"{name} cannot be deleted: it is imported by {', '.join(users)}. Put this file back."
            yield file_problem(path_of(name), "library_in_use", message)


def _importer_stoppers(forecast: Forecast, wanted: Folder, *, ignore_failed_tests: bool) -> list[Problem]:
    pair = forecast.dependant.pair
    if ignore_failed_tests and not forecast.is_refusal:
        return []
    problems = in_service_folder(pair, forecast.errors if ignore_failed_tests else forecast.problems)
    if forecast.objection and not problems:
        message = f"{forecast.dependant.label} {forecast.objection}."
        return [file_problem(path_of(pair.name), "test_failed", message)]
    if pair in wanted.pairs:
        return problems
    place = f"This would break the console's {pair.name}, which is not among these files."
    return [replace(problem, message=f"{place} {problem.message}") for problem in problems]
