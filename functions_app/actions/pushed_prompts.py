"""Checking what a push makes of each {{prompt:Name}}: in the folder, and in what stays in the console."""

from functions_app.formats.service.folder import Folder, include_problems
from functions_app.formats.service.folder_paths import path_of
from functions_app.models import Service
from functions_app.problems import Problem, has_errors
from functions_app.queries.dependants import Change
from functions_app.queries.includers import change_problems, prompts_after, services_problems


def check_pushed_prompts(
    scope: Service | None, change: Change, wanted: Folder, stored: Folder, *, prune: bool
) -> list[Problem]:
    """Lists the problems of the includes. Ask under the lock, before anything is written.

    A fault that an unchanged text had already does not count, since a change to a global may have caused it.
    """
    rewritten = _rewritten_agents_prompts(wanted, stored, prune=prune)
    changed = rewritten | {path_of(name) for name in change.names}
    in_folder = include_problems(wanted, prompts_after(scope, change))
    problems = [each for each in in_folder if each.file in changed or each.severity == "warning"]
    # This goes by the agents as they are stored.
    problems += [each for each in change_problems(scope, change) if each.file not in rewritten]
    if scope is None and not has_errors(problems):
        problems += services_problems(change)
    return problems


def _rewritten_agents_prompts(wanted: Folder, stored: Folder, *, prune: bool) -> set[str]:
    """Gives the paths of the agents' and steps' own prompts that the push changes or deletes."""
    old, new = stored.agents_prompts, wanted.agents_prompts
    if not prune:
        new = old | new
    return {path for path in old | new if old.get(path) != new.get(path)}
