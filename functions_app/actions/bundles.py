"""Pulling a service as files, and pushing files into one: all of them or none."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

from django.db import transaction

from functions_app.actions.actors import Actor
from functions_app.actions.agents import delete_agent, replace_agent
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import delete_function, store_function
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.actions.vetting import Vetted, tested
from functions_app.folders import digests_of, folder_of, keeping_the_rest
from functions_app.formats.agent import AgentSpec
from functions_app.formats.folder import Folder, config_path, read_folder, write_folder
from functions_app.formats.folder_paths import file_problem
from functions_app.formats.pair import Pair, check_pair, split_name
from functions_app.models import Role, SyncedFile
from functions_app.problems import Problem, has_errors

EDITED = "This was changed in the console, and no pull has fetched that. Pull first, or push with force."


@dataclass(frozen=True)
class Pulled:
    files: dict[str, str]
    # The digest that each file had at the last pull or push, if it has been deleted in the console since.
    deleted: dict[str, str]


@dataclass(frozen=True)
class Change:
    path: str
    # None where there is no file.
    before: str | None
    after: str | None

    @property
    def kind(self) -> Literal["created", "updated", "deleted"]:
        return "created" if self.before is None else "deleted" if self.after is None else "updated"


@dataclass(frozen=True)
class Pushed:
    changes: list[Change]
    # What the service has and the folder lacks.
    kept: list[str]
    warnings: list[Problem]


def pull(actor: Actor, *, remember: bool = True) -> Pulled:
    """With `remember`, the console's edits count as fetched, so that a push may overwrite them."""
    actor.require(Role.VIEWER)
    if not remember:
        return Pulled(write_folder(folder_of(actor.service)), {})
    with actor.writing():
        folder, synced = folder_of(actor.service), _synced(actor)
        digests = digests_of(folder)
        _remember(actor, digests)
        actor.audit("bundle.pull", actor.service.slug)
    gone = {path: digest for path, digest in synced.items() if path not in digests and "#" not in path}
    return Pulled(write_folder(folder), gone)


def push(
    actor: Actor,
    *,
    files: Mapping[str, str],
    dry_run: bool = False,
    prune: bool = False,
    force: bool = False,
    ignore_failed_tests: bool = False,
    from_zip: bool = False,
) -> Pushed:
    """A zip is no synced folder: importing one counts as an edit in the console."""
    actor.require(Role.EDITOR)
    folder, problems = read_folder(files)
    if prune and not force and not (folder.pairs or folder.agents or problems):
        raise Invalid(
            "The folder holds no function or agent, so pruning would delete them all. That needs force."
        )
    seen = folder_of(actor.service)
    vetted = _vet_changed(actor, (folder if prune else keeping_the_rest(folder, seen, files)), seen)
    for each in vetted.values():
        stoppers = each.stoppers(ignore_failed_tests=ignore_failed_tests)
        problems += [replace(problem, file=f"functions/{problem.file}") for problem in stoppers]
    with actor.writing():
        before = folder_of(actor.service)
        if before.pairs != seen.pairs:
            raise Conflict("Someone saved a function while the tests ran. Nothing was changed: try again.")
        wanted = folder if prune else keeping_the_rest(folder, before, files)
        _Laying(actor, problems, "Imported" if from_zip else "Pushed").lay(
            wanted, before, vetted, prune=prune
        )
        problems = sorted(set(problems), key=lambda problem: (problem.file, problem.line, problem.column))
        if has_errors(problems):
            raise Invalid("Nothing was changed, because of these problems.", problems)
        after = folder_of(actor.service)
        if not from_zip:
            _settle(actor, folder, before, after, force=force)
        pushed = _outcome(write_folder(before), write_folder(after), files, problems)
        if pushed.changes:
            action = "bundle.import" if from_zip else "bundle.push"
            actor.audit(action, actor.service.slug, files=len(pushed.changes), prune=prune, force=force)
        transaction.set_rollback(dry_run)
    return pushed


def _vet_changed(actor: Actor, folder: Folder, stored: Folder) -> dict[str, Vetted]:
    changed = (pair for pair in folder.pairs if pair not in stored.pairs)
    return {pair.name: tested(actor, pair, check_pair(pair)) for pair in changed}


@dataclass(frozen=True)
class _Laying:
    """Goes on past each refusal, so that every problem is found. The caller rolls back if there is one."""

    actor: Actor
    problems: list[Problem]
    note: str

    def lay(self, wanted: Folder, stored: Folder, vetted: Mapping[str, Vetted], *, prune: bool) -> None:
        faulty = {named[0].lower() for named in map(split_name, self._faulty_function_files()) if named}
        if prune:
            self._prune(wanted, stored)
        for name, each in vetted.items():
            if name.lower() not in faulty:
                with self._refusals_in(f"functions/{name}.function"):
                    store_function(self.actor, each, note=self.note)
        for spec in wanted.agents:
            values = dict.fromkeys(stored.variables.get(spec.slug, ()), "") | {**wanted.variables[spec.slug]}
            with self._refusals_in(config_path(spec.slug)):
                self._agent(_without(spec, faulty), values)

    def _faulty_function_files(self) -> list[str]:
        errors = (problem.file for problem in self.problems if problem.severity == "error")
        return [file.removeprefix("functions/") for file in errors if file.startswith("functions/")]

    def _prune(self, wanted: Folder, stored: Folder) -> None:
        for slug in {spec.slug for spec in stored.agents} - {spec.slug for spec in wanted.agents}:
            delete_agent(self.actor, slug=slug)
        for name in _names(stored.pairs) - _names(wanted.pairs):
            delete_function(self.actor, name=name)

    def _agent(self, spec: AgentSpec, values: Mapping[str, str]) -> None:
        agent = replace_agent(self.actor, spec=spec, note=self.note)
        stored = {variable.name: variable for variable in agent.variables.all()}
        changes = []
        for name, value in values.items():
            if name in stored and stored[name].is_secret:
                message = f"{name} is a secret of this agent, and a push never changes one. Remove it here."
                self.problems.append(file_problem(config_path(spec.slug), "secret_kept", message, "warning"))
            elif value != (stored[name].value if name in stored else ""):
                changes.append(VariableChange(name, value))
        change_variables(self.actor, agent=agent, changes=changes)

    @contextmanager
    def _refusals_in(self, file: str) -> Iterator[None]:
        try:
            yield
        except Invalid as refusal:
            self.problems.extend(refusal.problems or [file_problem(file, "refused", str(refusal))])


def _names(pairs: tuple[Pair, ...]) -> set[str]:
    return {pair.name for pair in pairs}


def _without(spec: AgentSpec, faulty: set[str]) -> AgentSpec:
    """A function that could not be stored has its own problem; it need not be missed here too."""

    def sound(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name.lower() not in faulty)

    steps = tuple(replace(step, functions=sound(step.functions)) for step in spec.steps)
    return replace(spec, functions=sound(spec.functions), steps=steps)


def _settle(actor: Actor, pushed: Folder, before: Folder, after: Folder, *, force: bool) -> None:
    """Refuses to overwrite what no pull has fetched, and notes what the folder and the service now share."""
    synced, old, new = _synced(actor), digests_of(before), digests_of(after)
    touched = {path for path in old | new if old.get(path) != new.get(path)}
    if not force and (edited := sorted(path for path in touched if old.get(path) != synced.get(path))):
        message = "This would overwrite edits made in the console. Pull first, or push with force."
        raise Conflict(message, [_edited(path) for path in edited])
    shared = touched | {path for path, digest in digests_of(pushed).items() if new.get(path) == digest}
    rest = {path: digest for path, digest in synced.items() if path not in shared}
    _remember(actor, rest | {path: digest for path, digest in new.items() if path in shared})


def _edited(path: str) -> Problem:
    file, _, variable = path.partition("#")
    return file_problem(
        file, "edited_in_console", f"The variable {variable}: {EDITED}" if variable else EDITED
    )


def _synced(actor: Actor) -> dict[str, str]:
    return dict(actor.service.synced_files.values_list("path", "digest"))


def _remember(actor: Actor, digests: Mapping[str, str]) -> None:
    actor.service.synced_files.all().delete()
    SyncedFile.objects.bulk_create(
        SyncedFile(service=actor.service, path=path, digest=digest) for path, digest in digests.items()
    )


def _outcome(
    before: dict[str, str], after: dict[str, str], files: Mapping[str, str], warnings: list[Problem]
) -> Pushed:
    changes = [Change(path, before.get(path), after.get(path)) for path in sorted(before | after)]
    kept = [each.path for each in changes if each.before == each.after and each.path not in files]
    return Pushed([each for each in changes if each.before != each.after], kept, warnings)
