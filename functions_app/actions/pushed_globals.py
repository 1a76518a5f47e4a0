"""What only a push to the platform must mind: it has no agents, and a global may be bundled or on trial."""

from collections.abc import Collection, Mapping

from functions_app.actions.errors import Conflict, Invalid
from functions_app.formats.function.kinds import FUNCTION, shown_name
from functions_app.formats.service.folder_paths import file_problem, path_of, sort_paths
from functions_app.formats.text import clean_text
from functions_app.models import Function, Service
from functions_app.problems import Problem
from functions_app.queries.catalogue import resolve
from functions_app.queries.dependants import Change, services_text
from functions_app.queries.folders import unedited_bundled

_EARLIER_BUNDLED = (
    "An upgrade has updated this bundled function, and its newest text stays. "
    "Pull to get that. To keep this text instead, change something in it."
)


def require_no_agents(scope: Service | None, paths: Collection[str]) -> None:
    """Refuses a service's folder on the platform, where its functions would reach every service."""
    if scope:
        return
    parts, _ = sort_paths(paths)
    if any(path.startswith("agents/") for path in parts):
        raise Invalid(
            "This folder has agents, so it is a service's, and the platform has none. "
            "Nothing was changed. Push it to a service."
        )


def with_updated_bundled(
    scope: Service | None, files: Mapping[str, str]
) -> tuple[dict[str, str], list[Problem]]:
    """Puts a bundled function's text in place of an earlier one, so that no push undoes an upgrade."""
    updated = dict(files)
    warnings = []
    for function in unedited_bundled(scope):
        paths = {part: path_of(function.name, part) for part in FUNCTION.parts}
        texts = {part: clean_text(files.get(path, "")) for part, path in paths.items()}
        newest = {part: getattr(function.pair, part) for part in paths}
        if texts != newest and texts in function.revisions.filter(author="").values(*paths):
            updated |= {path: newest[part] for part, path in paths.items()}
            warnings.append(file_problem(paths["code"], "earlier_global", _EARLIER_BUNDLED, "warning"))
    return updated, warnings


def require_no_trials(scope: Service | None, change: Change, *, force: bool) -> list[Problem]:
    """Refuses a change to globals that are on trial. With `force`, it gives a warning for each instead."""
    if scope:
        return []
    keys = [name.lower() for name in change.names]
    tried = [each for each in resolve(None, keys, kind=None, with_unreleased=True).values() if each.trial]
    if tried and not force:
        problems = [file_problem(path_of(each.name), "on_trial", _on_trial(each)) for each in tried]
        raise Conflict(
            "This would end a trial. Release or withdraw it and pull, or push with force.", problems
        )
    return [
        file_problem(path_of(each.name), "on_trial", f"{_on_trial(each)} This push ends that.", "warning")
        for each in tried
    ]


def _on_trial(function: Function) -> str:
    services = services_text(function.trial_services) or "no service"
    return f"{shown_name(function.name)} is on trial in {services}."
