"""An agent's variables: made from what its functions read, filled in by an admin."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.audited_values import VALUE_DETAILS, audited_value, withhold_secrets
from functions_app.actions.errors import Conflict, Forbidden, Invalid, NotFound
from functions_app.actions.inputs import storable_text
from functions_app.airscript.credentials import is_secret_name
from functions_app.models import Agent, Variable
from functions_app.outbound.locks import Lock, read_lock
from functions_app.queries.catalogue import functions_of
from functions_app.queries.connections import accounts_of
from functions_app.queries.variables import variable_states, variable_values
from vault.masking import MASK
from vault.store import VaultError, discard, store


@dataclass(frozen=True)
class VariableChange:
    """None, or the mask, keeps what is there; an empty value clears it."""

    name: str
    value: str | None = field(default=None, repr=False)
    secret: bool | None = None
    # The lock's. No hosts and no place lifts it.
    hosts: Sequence[str] | None = None
    place: str | None = None


def create_missing_variables(agents: Iterable[Agent]) -> None:
    """Follows every change in what an agent resolves to. Never overwrites or drops a value."""
    Variable.objects.bulk_create(
        (
            Variable(agent=agent, name=use.name, is_secret=use.secret)
            for agent in agents
            for function in functions_of(agent)
            for use in function.current.variable_uses
        ),
        ignore_conflicts=True,
    )


def change_variables(actor: Actor, *, agent: Agent, changes: Sequence[VariableChange]) -> None:
    with actor.writing():
        _require_own(actor, agent)
        secrets = _secrets_of(agent)
        for change in changes:
            _change(actor, _variable(agent, change.name), change, secrets)


def remove_variable(actor: Actor, *, agent: Agent, name: str) -> None:
    with actor.writing():
        _require_own(actor, agent)
        state = next((state for state in variable_states(agent) if state.variable.name == name), None)
        if state is None:
            return
        if state.read_by:
            raise Conflict(f"{name} was not removed, because {', '.join(state.read_by)} reads it.")
        if state.variable.lock:
            _require_admin(actor, name)
        discard(state.variable.vault_owner)
        state.variable.delete()
        detail = {"old_value": state.variable.value} if state.variable.value else {}
        _audit(actor, "variable.remove", state.variable, _secrets_of(agent), **detail)


def _require_own(actor: Actor, agent: Agent) -> None:
    if agent.service_id != actor.service.pk:
        raise NotFound("There is no such agent.")


def _variable(agent: Agent, name: str) -> Variable:
    if not (0 < len(name) <= 128 and name.isprintable()):
        raise Invalid("A variable's name needs 1 to 128 printable characters.")
    return agent.variables.get_or_create(name=name, defaults={"is_secret": is_secret_name(name)})[0]


def _change(actor: Actor, variable: Variable, change: VariableChange, secrets: set[str]) -> None:
    """`secrets` holds what the audit log must not show, and gains this value if it is one."""
    secret = variable.is_secret if change.secret is None else change.secret
    given = None if change.value == MASK else change.value
    if _relock(actor, variable, _wanted_lock(variable, change, secret=secret)):
        given = given or ""
    if secret == variable.is_secret and given is None:
        return
    # A secret's `value` is blank, so making it plain clears it rather than showing it.
    old_value, was_secret = variable.value, variable.is_secret
    value = old_value if given is None else given
    _put(variable, storable_text(value, what=f"The value of {variable.name}"), secret=secret)
    variable.set_by, variable.set_at = (actor.label, timezone.now()) if value else ("", None)
    variable.save()
    detail: dict[str, Any] = {} if secret == was_secret else {"old_secret": was_secret}
    if secret:
        secrets.update(filter(None, [value]))
        withhold_secrets(actor.service, [value], subject=_subject(variable))
    elif was_secret:
        detail["value"] = value
    else:
        detail |= {"old_value": old_value, "value": value}
    _audit(actor, "variable.set" if value else "variable.clear", variable, secrets, **detail)


def _audit(actor: Actor, action: str, variable: Variable, secrets: set[str], **detail: Any) -> None:
    for part in detail.keys() & VALUE_DETAILS:
        detail[part] = audited_value(variable.name, detail[part], secrets=secrets)
    actor.audit(action, _subject(variable), secret=variable.is_secret, **detail)


def _subject(variable: Variable) -> str:
    return f"{variable.agent.slug}/{variable.name}"


def _secrets_of(agent: Agent) -> set[str]:
    """Gives the values of its secret variables, and its connections' credentials."""
    values = {each.value for each in variable_values(agent).values() if each.secret}
    for account in accounts_of(agent):
        values.update((account.credentials or {}).values())
    return values - {""}


def _wanted_lock(variable: Variable, change: VariableChange, *, secret: bool) -> Lock | None:
    if change.hosts is None and change.place is None:
        return variable.lock if secret else None
    hosts = variable.hosts if change.hosts is None else change.hosts
    # Emptying the hosts lifts the lock, and its place goes with them.
    place = change.place if change.place is not None else variable.place if hosts else ""
    try:
        lock = read_lock(hosts, place)
    except ValueError as error:
        raise Invalid(str(error)) from None
    if lock and not secret:
        raise Invalid(f"Only a secret can be locked. Make {variable.name} a secret first.")
    return lock


def _relock(actor: Actor, variable: Variable, lock: Lock | None) -> bool:
    """Says whether the old value must go: whoever gave it did not agree to where it could go now."""
    old = variable.lock
    if lock == old:
        return False
    _require_admin(actor, variable.name)
    replaced = {"old_hosts": variable.hosts, "old_place": variable.place}
    variable.hosts, variable.place = (list(lock.hosts), lock.place) if lock else ([], "")
    variable.save(update_fields=["hosts", "place"])
    action = "variable.lock" if lock else "variable.unlock"
    actor.audit(action, _subject(variable), hosts=variable.hosts, place=variable.place, **replaced)
    return old is not None and not (lock and old.covers(lock))


def _require_admin(actor: Actor, name: str) -> None:
    if not actor.can_administer:
        raise Forbidden(f"Only a service admin can set, change or lift the lock on {name}.")


def _put(variable: Variable, value: str, *, secret: bool) -> None:
    variable.is_secret, variable.value, variable.secret = secret, "" if secret else value, None
    if not (secret and value):
        discard(variable.vault_owner)
        return
    try:
        variable.secret = store(variable.vault_owner, value)
    except VaultError as error:
        raise Invalid(f"{variable.name} was not saved. {error}") from None
