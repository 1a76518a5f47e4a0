"""Pulling a service or the platform as files, and pushing files into one: all of them or none."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Literal

from django.db import transaction

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.folder_writer import FolderWriter
from functions_app.actions.functions import Save, require_fresh
from functions_app.actions.importers import Forecast
from functions_app.actions.pushed_code import libraries_below, vet_code, without_globals
from functions_app.actions.pushed_globals import require_no_agents, require_no_trials, with_updated_bundled
from functions_app.actions.pushed_prompts import check_pushed_prompts
from functions_app.actions.syncing import note_bundled, note_pulled, note_shared, settle_push
from functions_app.airscript.credentials import is_secret_name
from functions_app.airscript.libraries import Libraries
from functions_app.formats.function.kinds import LIBRARY, Kind
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.agent_checks import check_agent
from functions_app.formats.service.exposure import Exposed, exposed_lines, exposed_values, leaving_out
from functions_app.formats.service.folder import Folder, parse_folder, with_unread, write_folder
from functions_app.formats.service.folder_paths import (
    SERVICE_FILE,
    file_problem,
    is_in_folder_of,
    outside_folders_of,
    path_of,
)
from functions_app.formats.service.spellings import respelled
from functions_app.models import Role
from functions_app.problems import Problem, has_errors
from functions_app.queries import dependants
from functions_app.queries.catalogue import find_function, globals_in, resolve
from functions_app.queries.folders import folder_of, keeping_the_rest, prompt_paths, with_imported_globals
from functions_app.queries.libraries import libraries_of

# What a pull does with the plain values that look like credentials.
Credentials = Literal["include", "leave_out"]


@dataclass(frozen=True)
class Pulled:
    files: dict[str, str]
    # About what looks like a credential, whether it is in the files or was left out.
    warnings: list[Problem]


@dataclass(frozen=True)
class Change:
    """One file of the service, before and after a push."""

    path: str
    # None where there is no file.
    before: str | None
    after: str | None

    @property
    def kind(self) -> Literal["created", "updated", "deleted"]:
        if self.before is None:
            return "created"
        if self.after is None:
            return "deleted"
        return "updated"


@dataclass(frozen=True)
class Pushed:
    """What a push did, or in a dry run would do."""

    changes: list[Change]
    # What the service has and the folder lacks, and pruning would delete.
    kept: list[str]
    warnings: list[Problem]
    # The functions that went through although a saved test of theirs fails.
    failing: Sequence[Pair] = ()
    # The unchanged functions of which a saved test now fails, because a library changed.
    failing_importers: Sequence[Forecast] = ()
    # All that count after the push.
    libraries: Libraries = field(default_factory=dict)
    # The functions, libraries and prompts that it stores and deletes.
    code: dependants.Change = field(default_factory=dependants.Change)


def pull(
    actor: Actor,
    *,
    remember: bool = True,
    credentials: Credentials | None = None,
    service_file: bool = True,
    without: Collection[Kind] = (),
) -> Pulled:
    """Gives the files of the actor's scope by path, but for those of the kinds in `without`.

    With `remember`, the console's edits count as fetched, so that a push may overwrite them.
    Without `credentials`, only those that are also named like secrets are left out.
    """
    actor.require(Role.VIEWER)
    with actor.writing() if remember else nullcontext():
        own = folder_of(actor.scope).without(without)
        if not service_file:
            own = replace(own, service_variables={})
        folder = with_imported_globals(actor.scope, own).without(without)
        files = _pulled_files(folder, credentials)
        if remember:
            note_pulled(actor.scope, own, without=without)
            note_shared(actor.scope, files)
            actor.audit("bundle.pull", _subject(actor))
    return Pulled(files, _pull_warnings(folder, credentials))


def _subject(actor: Actor) -> str:
    """Names the scope for the audit log. The platform's name has a space, so that it is no service's slug."""
    if actor.scope is None:
        return "all globals"
    return actor.scope.slug


def _pulled_files(folder: Folder, credentials: Credentials | None) -> dict[str, str]:
    unwanted = [value for value in exposed_values(folder) if _is_left_out(value, credentials)]
    return write_folder(leaving_out(folder, unwanted))


def _is_left_out(value: Exposed, credentials: Credentials | None) -> bool:
    if credentials is None:
        return is_secret_name(value.name)
    return credentials == "leave_out"


def _pull_warnings(folder: Folder, credentials: Credentials | None) -> list[Problem]:
    warnings = []
    for value in exposed_values(folder):
        finding = f"The value of {value.name} looks like a credential"
        if _is_left_out(value, credentials):
            message = f"{finding}, so it was left out. Make it a secret."
            warnings.append(file_problem(value.file, "left_out", message, "warning"))
        else:
            message = f"{finding}, and is in this file. Make it a secret."
            warnings.append(file_problem(value.file, "credential", message, "warning"))
    return warnings + exposed_lines(folder)


def push(
    actor: Actor,
    *,
    files: Mapping[str, str],
    unread: Sequence[Problem] = (),
    amended: Sequence[Save] = (),
    dry_run: bool = False,
    prune: bool = False,
    force: bool = False,
    ignore_failed_tests: bool = False,
    from_zip: bool = False,
    without: Collection[Kind] = (),
) -> Pushed:
    """Lays the files over the actor's service or the platform: all of them, or none if any has an error.

    `unread` is what went wrong in getting the files, and `amended` has tests that replace those in them.
    `prune` deletes what the files lack. `force` overwrites edits that no pull has fetched, and ends trials.
    With `from_zip`, the push counts as an edit in the console.
    The folders of the kinds in `without` are not read, and what is stored of those stays as it is.
    """
    actor.require(Role.EDITOR)
    scope = actor.scope
    seen = folder_of(scope)
    files = outside_folders_of(_with_amended_tests(actor, files, amended), without)
    files = respelled(files, like=prompt_paths(scope))
    require_no_agents(scope, files)
    folder, problems = _read(actor, files, seen, prune=prune, without=without)
    if prune and not force and not has_errors([*problems, *unread]):
        _require_contents(folder, seen, from_zip=from_zip)
    removed = _lacking(folder, seen.without(without)) if prune else []
    wanted = _wanted(folder, seen, files, prune=prune)
    code = vet_code(actor, wanted, seen, removed, ignore_failed_tests=ignore_failed_tests)
    problems = with_unread([*problems, *code.stoppers], unread)
    with actor.writing():
        # The tests ran outside the lock, so the scope is read again.
        before = folder_of(scope)
        if before.pairs != seen.pairs or not code.still_holds(actor):
            raise Conflict("Someone saved a function while the tests ran. Nothing was changed: try again.")
        problems += require_no_trials(scope, code.change, force=force)
        wanted = _wanted(folder, before, files, prune=prune)
        problems += check_pushed_prompts(scope, code.change, wanted, before, prune=prune)
        note_bundled(scope)
        note = "Imported" if from_zip else "Pushed"
        FolderWriter(actor, problems, note).write(wanted, before, code, prune=prune)
        warnings = _require_only_warnings(problems)
        after = folder_of(scope)
        if not from_zip:
            settle_push(scope, folder, before, after, force=force)
            note_shared(scope, _without_unused_service_file(files, folder))
        changes, kept = _outcome(before, after, files, without)
        if prune:
            # Such as a config.yaml that an agent's folder never had. Pruning again would not delete it.
            kept = []
        if changes:
            action = "bundle.import" if from_zip else "bundle.push"
            actor.audit(action, _subject(actor), files=len(changes), prune=prune, force=force)
        transaction.set_rollback(dry_run)
    failing = [each.pair for each in code.vetted if each.failed]
    failing_importers = [forecast for forecast in code.forecasts if forecast.failed]
    return Pushed(changes, kept, warnings, failing, failing_importers, code.libraries, code.change)


def _with_amended_tests(actor: Actor, files: Mapping[str, str], amended: Sequence[Save]) -> dict[str, str]:
    """Gives the files with the tests that the user changed on seeing them fail, if those are still fresh."""
    for save in amended:
        require_fresh(find_function(actor.scope, save.pair.name), save.base_id)
    tests = {path_of(save.pair.name, "tests"): save.pair.tests for save in amended}
    return {**files, **tests}


def _read(
    actor: Actor, files: Mapping[str, str], stored: Folder, *, prune: bool, without: Collection[Kind]
) -> tuple[Folder, list[Problem]]:
    """Parses the files, and checks each agent as it would stand, with the steps and files that it keeps."""
    files, warnings = without_globals(actor.scope, files)
    files, outdated = with_updated_bundled(actor.scope, files)
    # Of what the files lack, pruning leaves a service only the globals.
    functions = globals_in(actor.scope) if prune else resolve(actor.scope)
    libraries = libraries_of(actor.scope)
    if prune and LIBRARY not in without:
        libraries = libraries_below(actor.scope)
    folder, problems = parse_folder(files, other_functions=functions.keys(), other_libraries=libraries)
    for spec in _wanted(folder, stored, files, prune=prune).agents:
        problems += check_agent(spec)
    return folder, problems + warnings + outdated


def _lacking(pushed: Folder, stored: Folder) -> list[str]:
    """Names the functions, libraries and prompts that pruning deletes."""
    names = {pair.name for pair in pushed.pairs}
    return [pair.name for pair in stored.pairs if pair.name not in names]


def _wanted(pushed: Folder, stored: Folder, files: Mapping[str, str], *, prune: bool) -> Folder:
    """Gives the pushed functions and agents as they are to be stored."""
    if prune:
        return pushed
    return keeping_the_rest(pushed, stored, files)


def _require_contents(folder: Folder, stored: Folder, *, from_zip: bool) -> None:
    if folder.functions or folder.agents:
        return
    if folder.pairs and not (stored.functions or stored.agents):
        return
    message = "No function or agent is in these files, so this would delete them all."
    if from_zip:
        raise Invalid(f"{message} Choose another zip.")
    raise Invalid(f"{message} That needs force.")


def _without_unused_service_file(files: Mapping[str, str], folder: Folder) -> Mapping[str, str]:
    """Drops a service.yaml that names no variable. It may be another tool's, which no pull may delete."""
    if folder.service_variables:
        return files
    return {path: text for path, text in files.items() if path != SERVICE_FILE}


def _require_only_warnings(problems: list[Problem]) -> list[Problem]:
    """Gives each problem once, in the order of the files, or raises Invalid if one is an error."""
    ordered = sorted(set(problems), key=lambda each: (each.file, each.line, each.column, each.message))
    if has_errors(ordered):
        raise Invalid("Nothing was changed, because of these problems.", ordered)
    return ordered


def _outcome(
    before: Folder, after: Folder, files: Mapping[str, str], without: Collection[Kind]
) -> tuple[list[Change], list[str]]:
    """Gives the files that changed, and those that only pruning would have deleted."""
    old, new = write_folder(before), write_folder(after)
    changes = []
    kept = []
    for path in sorted(old | new):
        is_prunable = path != SERVICE_FILE and not is_in_folder_of(path, without)
        if old.get(path) != new.get(path):
            changes.append(Change(path, old.get(path), new.get(path)))
        elif is_prunable and path not in files:
            kept.append(path)
    return changes, kept
