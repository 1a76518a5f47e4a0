"""Storing a pushed folder, once its code has been vetted."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from functions_app.actions import trial_steps
from functions_app.actions.actors import Actor
from functions_app.actions.agents import delete_agent, get_agent, replace_agent
from functions_app.actions.deleting import discard_function
from functions_app.actions.errors import Invalid
from functions_app.actions.functions import get_function
from functions_app.actions.importers import audit_ignored_tests
from functions_app.actions.pushed_code import PushedCode, pulled_global
from functions_app.actions.pushed_variables import VariableWriter
from functions_app.actions.storing import store_function
from functions_app.formats.function.kinds import FUNCTION, PROMPT, shown_name
from functions_app.formats.service.agent import AgentSpec
from functions_app.formats.service.folder import Folder, config_path
from functions_app.formats.service.folder_paths import SERVICE_FILE, file_problem, owner_of, path_of
from functions_app.models import Function
from functions_app.problems import Problem
from functions_app.queries.catalogue import find_function
from functions_app.queries.dead_ends import dead_end_warnings
from functions_app.queries.dependants import agents_reached
from functions_app.queries.includers import includers_of


@dataclass(frozen=True)
class FolderWriter:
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
                # A faulty function was left out, and may be the very way on.
                if not faulty:
                    self.problems.extend(dead_end_warnings(agent, spec))

    def _faulty_names(self) -> set[str]:
        """Gives the names, in lower case, of each function, library and prompt with an error in a file."""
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
            if function.is_global:
                self._warn_services(function)
            discard_function(self.actor, function)
        for vetted in code.vetted:
            if vetted.pair.name.lower() in faulty:
                continue
            # The file that holds its name.
            path = path_of(vetted.pair.name, "definition" if vetted.pair.definition else "code")
            source = pulled_global(self.actor.scope, vetted.pair)
            self._end_trial(vetted.pair.name)
            with self._refusals_in(path):
                function = store_function(self.actor, vetted, note=self.note, source=source)
                self._audit_failing_importers(function, code)

    def _end_trial(self, name: str) -> None:
        """Withdraws the trial of a global that is about to be replaced. Only a forced push gets this far."""
        if self.actor.scope:
            return
        function = find_function(None, name)
        if function and function.trial:
            trial_steps.withdraw(self.actor, function)

    def _audit_failing_importers(self, function: Function, code: PushedCode) -> None:
        forecasts = [
            forecast for forecast in code.forecasts if forecast.dependant.shift.after.involves(function.name)
        ]
        audit_ignored_tests(self.actor, function, forecasts)

    def _warn_services(self, function: Function) -> None:
        """Says, for each service, what loses a global that is about to be deleted."""
        losers = defaultdict(list)
        if function.kind is FUNCTION:
            for agent in agents_reached(function):
                losers[agent.service].append(agent.label)
        if function.kind is PROMPT:
            for includer in includers_of(None, function.name):
                if includer.service:
                    losers[includer.service].append(includer.label)
        for service, labels in losers.items():
            message = f"In {service.label}, these lose {shown_name(function.name)}: {'; '.join(labels)}."
            self.problems.append(file_problem(path_of(function.name), "global_in_use", message, "warning"))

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
