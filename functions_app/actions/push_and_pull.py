"""Pulling a service as files, and pushing files into one: all of them or none."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Literal

from django.db import transaction

from functions_app.actions.actors import Actor
from functions_app.actions.agents import delete_agent, get_agent, replace_agent
from functions_app.actions.deleting import discard_function
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import Save, get_function, require_fresh, store_function
from functions_app.actions.importers import Forecast, audit_ignored_tests
from functions_app.actions.pushed_code import PushedCode, pulled_global, vet_code, without_globals
from functions_app.actions.pushed_variables import VariableWriter
from functions_app.actions.syncing import note_pulled, note_shared, settle_push
from functions_app.airscript.credentials import is_secret_name
from functions_app.airscript.libraries import Libraries
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.agent import AgentSpec
from functions_app.formats.service.agent_checks import check_agent
from functions_app.formats.service.exposure import Exposed, exposed_lines, exposed_values, leaving_out
from functions_app.formats.service.folder import Folder, config_path, parse_folder, with_unread, write_folder
from functions_app.formats.service.folder_paths import (
    SERVICE_FILE,
    file_problem,
    is_in_lib,
    owner_of,
    path_of,
)
from functions_app.models import Function, Role
from functions_app.problems import Problem, has_errors
from functions_app.queries.catalogue import find_function, resolve
from functions_app.queries.folders import folder_of, keeping_the_rest, with_imported_globals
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


def pull(
    actor: Actor,
    *,
    remember: bool = True,
    credentials: Credentials | None = None,
    service_file: bool = True,
    with_libraries: bool = True,
) -> Pulled:
    """Gives the service's files by path.

    With `remember`, the console's edits count as fetched, so that a push may overwrite them.
    Without `credentials`, only those that are also named like secrets are left out.
    """
    actor.require(Role.VIEWER)
    with actor.writing() if remember else nullcontext():
        own = _folder_to_pull(actor, service_file=service_file, with_libraries=with_libraries)
        folder = own
        if with_libraries:
            folder = with_imported_globals(own)
        files = _pulled_files(folder, credentials)
        if remember:
            note_pulled(actor.service, own, with_libraries=with_libraries)
            note_shared(actor.service, files)
            actor.audit("bundle.pull", actor.service.slug)
    return Pulled(files, _pull_warnings(folder, credentials))


def _folder_to_pull(actor: Actor, *, service_file: bool, with_libraries: bool) -> Folder:
    folder = folder_of(actor.service)
    if not service_file:
        folder = replace(folder, service_variables={})
    if not with_libraries:
        folder = replace(folder, pairs=folder.functions)
    return folder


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
    with_libraries: bool = True,
) -> Pushed:
    """Lays the files over the actor's service: all of them, or none if any has an error.

    `unread` is what went wrong in getting the files, and `amended` has tests that replace those in them.
    `prune` deletes what the files lack. `force` overwrites edits that no pull has fetched.
    With `from_zip`, the push counts as an edit in the console.
    Without `with_libraries`, lib/ is not read, and the service's libraries stay as they are.
    """
    actor.require(Role.EDITOR)
    seen = folder_of(actor.service)
    files = _with_amended_tests(actor, files, amended)
    files = {path: text for path, text in files.items() if with_libraries or not is_in_lib(path)}
    folder, problems = _read(actor, files, seen, prune=prune, with_libraries=with_libraries)
    if prune and not force and not has_errors([*problems, *unread]):
        _require_contents(folder, seen, from_zip=from_zip)
    removed = _lacking(folder, seen, with_libraries=with_libraries) if prune else []
    wanted = _wanted(folder, seen, files, prune=prune)
    code = vet_code(actor, wanted, seen, removed, ignore_failed_tests=ignore_failed_tests)
    problems = with_unread([*problems, *code.stoppers], unread)
    with actor.writing():
        # The tests ran outside the lock, so the service is read again.
        before = folder_of(actor.service)
        if before.pairs != seen.pairs or not code.still_holds(actor):
            raise Conflict("Someone saved a function while the tests ran. Nothing was changed: try again.")
        wanted = _wanted(folder, before, files, prune=prune)
        note = "Imported" if from_zip else "Pushed"
        _FolderWriter(actor, problems, note).write(wanted, before, code, prune=prune)
        warnings = _require_only_warnings(problems)
        after = folder_of(actor.service)
        if not from_zip:
            settle_push(actor.service, folder, before, after, force=force)
            note_shared(actor.service, _without_unused_service_file(files, folder))
        changes, kept = _outcome(before, after, files, with_libraries=with_libraries)
        if changes:
            action = "bundle.import" if from_zip else "bundle.push"
            actor.audit(action, actor.service.slug, files=len(changes), prune=prune, force=force)
        transaction.set_rollback(dry_run)
    failing = [each.pair for each in code.vetted if each.failed]
    failing_importers = [forecast for forecast in code.forecasts if forecast.failed]
    return Pushed(changes, kept, warnings, failing, failing_importers, code.libraries)


def _with_amended_tests(actor: Actor, files: Mapping[str, str], amended: Sequence[Save]) -> dict[str, str]:
    """Gives the files with the tests that the user changed on seeing them fail, if those are still fresh."""
    for save in amended:
        require_fresh(find_function(actor.service, save.pair.name), save.base_id)
    tests = {path_of(save.pair.name, "tests"): save.pair.tests for save in amended}
    return {**files, **tests}


def _read(
    actor: Actor, files: Mapping[str, str], stored: Folder, *, prune: bool, with_libraries: bool
) -> tuple[Folder, list[Problem]]:
    """Parses the files, and checks each agent as it would stand, with the steps and files that it keeps."""
    files, warnings = without_globals(actor.service, files)
    # Of what the files lack, pruning leaves only the globals.
    functions = resolve(None if prune else actor.service)
    libraries = libraries_of(None if prune and with_libraries else actor.service)
    folder, problems = parse_folder(files, other_functions=functions.keys(), other_libraries=libraries)
    for spec in _wanted(folder, stored, files, prune=prune).agents:
        problems += check_agent(spec)
    return folder, problems + warnings


def _lacking(pushed: Folder, stored: Folder, *, with_libraries: bool) -> list[str]:
    """Names the functions and libraries that pruning deletes."""
    names = {pair.name for pair in pushed.pairs}
    prunable = stored.pairs if with_libraries else stored.functions
    return [pair.name for pair in prunable if pair.name not in names]


def _wanted(pushed: Folder, stored: Folder, files: Mapping[str, str], *, prune: bool) -> Folder:
    """Gives the pushed functions and agents as they are to be stored."""
    if prune:
        return pushed
    return keeping_the_rest(pushed, stored, files)


def _require_contents(folder: Folder, stored: Folder, *, from_zip: bool) -> None:
    if folder.functions or folder.agents:
        return
    if folder.libraries and not (stored.functions or stored.agents):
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
    ordered = sorted(set(problems), key=lambda problem: (problem.file, problem.line, problem.column))
    if has_errors(ordered):
        raise Invalid("Nothing was changed, because of these problems.", ordered)
    return ordered


@dataclass(frozen=True)
class _FolderWriter:
    """Stores a folder's functions, agents and variables, and adds what goes wrong to `problems`.

    It goes on past each refusal, so that every problem is found. The caller rolls back if there is one.
    """

    actor: Actor
    problems: list[Problem]
    note: str

    def write(self, wanted: Folder, stored: Folder, code: PushedCode, *, prune: bool) -> None:
        faulty = self._faulty_names()
        variables = VariableWriter(self.actor, self.problems)
        if prune:
            self._prune_agents(wanted, stored)
        self._write_code(code, faulty)
        with self._refusals_in(SERVICE_FILE):
            variables.write_service(wanted.service_variables)
        for spec in wanted.agents:
            with self._refusals_in(config_path(spec.slug)):
                agent = replace_agent(self.actor, spec=_without(spec, faulty), note=self.note)
                variables.write_agent(agent, wanted.variables[spec.slug], prune=prune)

    def _faulty_names(self) -> set[str]:
        """Gives the names, in lower case, of the functions and libraries that have an error in a file."""
        owners = [owner_of(problem.file) for problem in self.problems if problem.severity == "error"]
        return {name.lower() for _kind, name in filter(None, owners)}

    def _prune_agents(self, wanted: Folder, stored: Folder) -> None:
        for slug in {spec.slug for spec in stored.agents} - {spec.slug for spec in wanted.agents}:
            self._warn_of_loss(slug)
            delete_agent(self.actor, slug=slug)

    def _write_code(self, code: PushedCode, faulty: set[str]) -> None:
        for name in code.change.removed:
            function = get_function(self.actor, name)
            self._audit_failing_importers(function, code)
            discard_function(self.actor, function)
        for vetted in code.vetted:
            if vetted.pair.name.lower() in faulty:
                continue
            # The file that holds its name.
            path = path_of(vetted.pair.name, "definition" if vetted.pair.definition else "code")
            source = pulled_global(self.actor.service, vetted.pair)
            with self._refusals_in(path):
                function = store_function(self.actor, vetted, note=self.note, source=source)
                self._audit_failing_importers(function, code)

    def _audit_failing_importers(self, function: Function, code: PushedCode) -> None:
        forecasts = [
            forecast for forecast in code.forecasts if forecast.dependant.shift.after.involves(function.name)
        ]
        audit_ignored_tests(self.actor, function, forecasts)

    def _warn_of_loss(self, slug: str) -> None:
        agent = get_agent(self.actor, slug)
        if agent.variables.exclude(secret=None, sign_in=None).exists() or agent.connections.exists():
            message = f"The secrets and connections of {slug} go with it, and no folder can bring them back."
            self.problems.append(file_problem(config_path(slug), "secrets_deleted", message, "warning"))

    @contextmanager
    def _refusals_in(self, file: str) -> Iterator[None]:
        try:
            yield
        except Invalid as refusal:
            self.problems.extend(refusal.problems or [file_problem(file, "refused", str(refusal))])


def _without(spec: AgentSpec, faulty: set[str]) -> AgentSpec:
    """Takes the faulty functions out of an agent, so that they are not also reported as unknown."""

    def sound(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name.lower() not in faulty)

    steps = tuple(replace(step, functions=sound(step.functions)) for step in spec.steps)
    return replace(spec, functions=sound(spec.functions), steps=steps)


def _outcome(
    before: Folder, after: Folder, files: Mapping[str, str], *, with_libraries: bool
) -> tuple[list[Change], list[str]]:
    """Gives the files that changed, and those that only pruning would have deleted."""
    old, new = write_folder(before), write_folder(after)
    changes = []
    kept = []
    for path in sorted(old | new):
        is_prunable = path != SERVICE_FILE and (with_libraries or not is_in_lib(path))
        if old.get(path) != new.get(path):
            changes.append(Change(path, old.get(path), new.get(path)))
        elif is_prunable and path not in files:
            kept.append(path)
    return changes, kept
