"""Storing the variables of a pushed folder, without changing any secret."""

from collections.abc import Iterator

from functions_app.actions.actors import Actor
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.airscript.credentials import is_secret_name, names_a_credential, starts_as_secret
from functions_app.formats.service.folder import config_path
from functions_app.formats.service.folder_paths import SERVICE_FILE, file_problem
from functions_app.formats.service.variables import Values, Withheld
from functions_app.models import Agent, Variable
from functions_app.problems import Problem
from functions_app.queries.variables import empty_locked_rows, variables_at

# By a problem's code.
WARNINGS = {
    "secret_kept": "{} is a secret in the console, and a push never changes one. Remove its value here.",
    "value_kept": "{} keeps the other value that it has in the console. Change it on the Variables page.",
    "plain_kept": "{} stays plain, since it has a value in the console. Tick Secret on the Variables page.",
    "value_missing": "The value of {} was left out of this folder. Enter it on the Variables page.",
    "made_plain": "{} was an empty secret, as its name suggests. This file's value makes it plain.",
    "made_secret": "{} was plain. This file makes it a secret, so its value can no longer be read.",
}


class VariableWriter:
    """Lays a folder's variables over the scope's and its agents', and adds warnings to `problems`.

    Make it before the push writes anything, so that it can tell which secrets were there already.
    """

    def __init__(self, actor: Actor, problems: list[Problem]) -> None:
        self._actor = actor
        self._problems = problems
        rows = variables_at(actor.scope)
        if actor.scope:
            rows |= Variable.objects.filter(agent__service=actor.scope)
        self._earlier_secrets = set(rows.filter(is_secret=True).values_list("pk", flat=True))
        self._shared = {row.name: row for row in variables_at(actor.scope)}

    def write_service(self, values: Values) -> None:
        """Fills in the service's or the platform's variables that are empty, and leaves the others."""
        awaiting = empty_locked_rows(self._actor.scope)
        changes: list[VariableChange] = []
        for name, value in values.items():
            row = self._shared.get(name)
            if row is None or not row.value:
                if name in awaiting and isinstance(value, str):
                    self._warn(SERVICE_FILE, "secret_kept", name)
                else:
                    changes += self._changes(SERVICE_FILE, name, value, row)
            elif value is Withheld.SECRET:
                self._warn(SERVICE_FILE, "plain_kept", name)
            elif value not in (row.value, "", Withheld.LEFT_OUT):
                self._warn(SERVICE_FILE, "value_kept", name)
        self._store(None, changes)
        self._shared = {row.name: row for row in variables_at(self._actor.scope)}

    def write_agent(self, agent: Agent, values: Values, *, prune: bool) -> None:
        """Sets an agent's variables. `prune` clears the plain values that the folder does not name."""
        rows = {row.name: row for row in agent.variables.all()}
        changes: list[VariableChange] = []
        for name, value in values.items():
            changes += self._changes(config_path(agent.slug), name, value, rows.get(name))
        if prune:
            changes += [VariableChange(name, "") for name in rows if _is_pruned(rows[name], values)]
        self._store(agent, changes)

    def _changes(
        self, file: str, name: str, value: str | Withheld, row: Variable | None
    ) -> Iterator[VariableChange]:
        """Gives the change, if any, that one entry of a file asks for and may make."""
        if value is Withheld.SECRET:
            if row and row.value:
                self._warn(file, "made_secret", name)
            if row is None or not row.is_secret:
                yield VariableChange(name, secret=True)
        elif value is Withheld.LEFT_OUT:
            if not any(each and each.has_value for each in (row, self._shared.get(name))):
                self._warn(file, "value_missing", name)
        elif value != (row.value if row else ""):
            if self._is_guarded(name, row):
                self._warn(file, "secret_kept", name)
                return
            if row and row.pk in self._earlier_secrets:
                self._warn(file, "made_plain", name)
            yield VariableChange(name, value, secret=False)

    def _is_guarded(self, name: str, row: Variable | None) -> bool:
        """Says whether a plain value would take the place of a secret: the row's own, or the service's."""
        if row and row.value:
            return False
        if row and row.pk in self._earlier_secrets and not _is_only_a_guess(row):
            return True
        shared = self._shared.get(name)
        return bool(shared and shared.is_secret and (shared.has_value or shared.lock))

    def _store(self, agent: Agent | None, changes: list[VariableChange]) -> None:
        if changes:
            change_variables(self._actor, agent=agent, changes=changes)

    def _warn(self, file: str, code: str, name: str) -> None:
        self._problems.append(file_problem(file, code, WARNINGS[code].format(name), "warning"))


def _is_only_a_guess(secret: Variable) -> bool:
    """Says whether nothing but a doubtful name, such as max_tokens, makes this a secret."""
    if secret.has_value or secret.lock:
        return False
    return starts_as_secret(secret.name) and not names_a_credential(secret.name)


def _is_pruned(row: Variable, values: Values) -> bool:
    # Older consoles wrote no value that is named like a secret, so a folder may well lack one.
    return bool(row.value) and row.name not in values and not is_secret_name(row.name)
