"""Pulling a service as files, and pushing files into one: all of them or none."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

from django.db import transaction

from functions_app.actions.actors import Actor
from functions_app.actions.agents import delete_agent, get_agent, replace_agent
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import Save, delete_function, require_fresh, store_function
from functions_app.actions.syncing import note_shared, note_synced, settle_push
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.actions.vetting import Vetted, tested
from functions_app.formats.function.pair import PARTS, Pair, check_pair, split_name
from functions_app.formats.service.agent import AgentSpec
from functions_app.formats.service.agent_checks import check_agent
from functions_app.formats.service.folder import Folder, config_path, parse_folder, with_unread, write_folder
from functions_app.formats.service.folder_paths import file_problem
from functions_app.models import Role
from functions_app.problems import Problem, has_errors
from functions_app.queries.catalogue import find_function, resolve
from functions_app.queries.folders import digests_of, folder_of, keeping_the_rest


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
    # The functions that went through although a saved test of theirs fails.
    failing: Sequence[Pair] = ()


def pull(actor: Actor, *, remember: bool = True) -> dict[str, str]:
    """With `remember`, the console's edits count as fetched, so that a push may overwrite them."""
    actor.require(Role.VIEWER)
    if not remember:
        return write_folder(folder_of(actor.service))
    with actor.writing():
        files = write_folder(folder := folder_of(actor.service))
        note_synced(actor.service, digests_of(folder))
        note_shared(actor.service, files)
        actor.audit("bundle.pull", actor.service.slug)
    return files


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
) -> Pushed:
    """`unread` is what went wrong in getting the files. Importing a zip counts as an edit in the console."""
    actor.require(Role.EDITOR)
    seen = folder_of(actor.service)
    files = _with_tests_of(actor, files, amended)
    folder, problems = _read(actor, files, None if prune else seen)
    problems = with_unread(problems, unread)
    if prune and not force and not (folder.pairs or folder.agents or has_errors(problems)):
        way_out = "Choose another zip." if from_zip else "That needs force."
        raise Invalid(f"No function or agent is in these files, so this would delete them all. {way_out}")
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
            settle_push(actor.service, folder, before, after, force=force)
            note_shared(actor.service, files)
        pushed = _outcome(write_folder(before), write_folder(after), files, problems)
        if pushed.changes:
            action = "bundle.import" if from_zip else "bundle.push"
            actor.audit(action, actor.service.slug, files=len(pushed.changes), prune=prune, force=force)
        transaction.set_rollback(dry_run)
    return replace(pushed, failing=[each.pair for each in vetted.values() if each.failed])


def tests_path(name: str) -> str:
    return f"functions/{name}{PARTS['tests']}"


def _with_tests_of(actor: Actor, files: Mapping[str, str], amended: Sequence[Save]) -> dict[str, str]:
    """Gives the files with the tests that the user changed on seeing them fail, if those are still fresh."""
    for save in amended:
        require_fresh(find_function(actor.service, save.pair.name), save.base_id)
    return {**files, **{tests_path(save.pair.name): save.pair.tests for save in amended}}


def _read(actor: Actor, files: Mapping[str, str], kept: Folder | None) -> tuple[Folder, list[Problem]]:
    """Each agent is checked as it would stand, with the steps and files that it keeps."""
    folder, problems = parse_folder(files, other_functions=resolve(actor.service if kept else None).keys())
    agents = (keeping_the_rest(folder, kept, files) if kept else folder).agents
    return folder, problems + [problem for spec in agents for problem in check_agent(spec)]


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
            self._warn_of_loss(slug)
            delete_agent(self.actor, slug=slug)
        for name in _names(stored.pairs) - _names(wanted.pairs):
            delete_function(self.actor, name=name)

    def _warn_of_loss(self, slug: str) -> None:
        agent = get_agent(self.actor, slug)
        if agent.variables.exclude(secret=None).exists() or agent.connections.exists():
            message = f"The secrets and connections of {slug} go with it, and no folder can bring them back."
            self.problems.append(file_problem(config_path(slug), "secrets_deleted", message, "warning"))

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


def _outcome(
    before: dict[str, str], after: dict[str, str], files: Mapping[str, str], warnings: list[Problem]
) -> Pushed:
    changes = [Change(path, before.get(path), after.get(path)) for path in sorted(before | after)]
    kept = [each.path for each in changes if each.before == each.after and each.path not in files]
    return Pushed([each for each in changes if each.before != each.after], kept, warnings)
