"""What calls ask of the store, and how a batch of one service's operations becomes one transaction.

The rows that the batch names are read once, changed in memory in the operations' order, and written once.
"""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import IntegrityError
from django.db.models.expressions import RawSQL
from django.utils import timezone

from functions_app.actions.digests import digest
from functions_app.actions.stored_values import as_text, delete_piece, entry_size, locked_total
from functions_app.failures import CallFailure, over_limit
from functions_app.limits import limits, size_text
from functions_app.models import Agent, Service, StoredValue
from functions_app.models.store import StoreTotal
from functions_app.runtime.stores import Stored, counted_on
from vault.models import DISPOSABLE, Secret
from vault.store import VaultError, reveal, store

STORE_ERROR = "store_error"
DELETED = "This agent has just been deleted, so it can no longer use the store."


class Address(NamedTuple):
    """What tells a row from the others of its service."""

    scope: str
    owner: str
    key: str


@dataclass(eq=False)
class Operation:
    service: Service
    # None only for a Get.
    agent: Agent | None
    address: Address
    # Set once its call has stopped waiting. If the database was only slow, it must not happen late.
    is_abandoned: bool = field(default=False, init=False)


class Get(Operation):
    pass


class Delete(Operation):
    pass


@dataclass(eq=False)
class Set(Operation):
    stored: Stored
    ttl: float | None
    if_absent: bool


@dataclass(eq=False)
class Increment(Operation):
    by: float
    ttl: float | None


def carry_out(operations: list[Operation]) -> list[Any]:
    """Does one service's operations, and gives the outcome of each: its result, or an exception for it."""
    if all(isinstance(operation, Get) for operation in operations):
        entries = _Entries(operations)
        return [entries.outcome_of(operation) for operation in operations]
    service_id = operations[0].service.pk
    try:
        with locked_total(service_id) as total:
            writable = _WritableEntries(operations, total)
            outcomes = [writable.outcome_of(operation) for operation in operations]
            writable.save()
    except IntegrityError:
        if Service.objects.filter(pk=service_id).exists():
            raise
        return [CallFailure(STORE_ERROR, DELETED) for _ in operations]
    return outcomes


class _Entries:
    """The rows that a batch names, for reading."""

    def __init__(self, operations: list[Operation]) -> None:
        self._service = operations[0].service
        self._now = timezone.now()
        addresses = {operation.address for operation in operations}
        found = StoredValue.objects.filter(pk__in=_ids_at(self._service, addresses)).select_related("secret")
        self._rows = {Address(row.scope, row.owner, row.key): row for row in found}
        # After the rows, so that a deleted agent's values are never taken for absent.
        agents = Agent.objects.filter(pk__in={each.agent.pk for each in operations if each.agent})
        self._agent_ids = set(agents.order_by().values_list("pk", flat=True))

    def outcome_of(self, operation: Operation) -> Any:
        if operation.is_abandoned:
            return None
        if operation.agent and operation.agent.pk not in self._agent_ids:
            return CallFailure(STORE_ERROR, DELETED)
        try:
            return self._do(operation)
        except (CallFailure, TypeError, ValueError) as refusal:
            return refusal

    def _do(self, operation: Operation) -> Any:
        return self._get(operation)

    def _get(self, operation: Operation) -> Stored | None:
        row = self._rows.get(operation.address)
        if row is None or (row.expires_at and row.expires_at <= self._now):
            return None
        if not row.is_secret:
            return Stored(json.loads(row.value))
        if row.secret is None:
            return None
        try:
            return Stored(json.loads(reveal(_vault_owner(operation), row.secret)), secret=True)
        except VaultError:
            # Its key is lost. The function can then make the value again, which nobody else could.
            return None


class _WritableEntries(_Entries):
    """The rows that a batch names, under their service's lock. A refused operation changes nothing."""

    def __init__(self, operations: list[Operation], total: StoreTotal) -> None:
        super().__init__(operations)
        self._total = total
        self._read_ids = {address: row.pk for address, row in self._rows.items()}
        self._changed: set[Address] = set()
        self._dropped_secret_ids: set[int] = set()
        for address, row in list(self._rows.items()):
            if row.expires_at and row.expires_at <= self._now:
                self._drop(address)

    def save(self) -> None:
        old_ids = [self._read_ids[address] for address in self._changed if address in self._read_ids]
        new_rows = [row for address, row in self._rows.items() if address in self._changed]
        if old_ids:
            StoredValue.objects.filter(pk__in=old_ids).delete()
        StoredValue.objects.bulk_create(new_rows)
        # A secret that replaces another takes over its row in the vault.
        if unused := self._dropped_secret_ids - {row.secret_id for row in new_rows}:
            Secret.objects.filter(pk__in=unused).delete()

    def _do(self, operation: Operation) -> Any:
        match operation:
            case Set():
                return self._set(operation)
            case Increment():
                return self._increment(operation)
            case Delete():
                return self._drop(operation.address)
        return self._get(operation)

    def _set(self, operation: Set) -> bool:
        if operation.if_absent and self._get(operation) is not None:
            return False
        self._put(operation, operation.stored, expires_at=self._after(operation.ttl))
        return True

    def _increment(self, operation: Increment) -> float:
        before = self._get(operation)
        count = counted_on(before, operation.by)
        if before is None:
            self._put(operation, Stored(count), expires_at=self._after(operation.ttl))
        else:
            row = self._rows[operation.address]
            self._put(operation, Stored(count), expires_at=row.expires_at, id=row.pk)
        return count

    def _put(
        self, operation: Operation, stored: Stored, *, expires_at: datetime | None, id: int | None = None
    ) -> None:
        address = operation.address
        text = as_text(stored.value)
        row = StoredValue(id=id, service_id=self._service.pk, **address._asdict())
        row.size = entry_size(address.key, text)
        row.set_at = self._now
        row.expires_at = expires_at
        if address.scope == StoredValue.Scope.AGENT:
            row.agent = operation.agent
        self._require_room(address, row.size)
        if stored.secret:
            row.secret = _in_vault(operation, text)
        else:
            row.value = text
        self._drop(address)
        self._rows[address] = row
        self._changed.add(address)
        self._total.size += row.size

    def _drop(self, address: Address) -> None:
        row = self._rows.pop(address, None)
        if row is None:
            return
        self._changed.add(address)
        self._total.size -= row.size
        if row.secret_id:
            self._dropped_secret_ids.add(row.secret_id)

    def _require_room(self, address: Address, size: int) -> None:
        """Deletes expired values until one of that size fits there, or else fails the call."""
        growth = size
        if address in self._rows:
            growth -= self._rows[address].size
        most = limits().store_bytes
        while growth > 0 and self._total.size + growth > most:
            expired = self._service.stored_values.filter(expires_at__lte=self._now)
            # The batch's own expired rows have been subtracted already.
            if not delete_piece(self._total, expired.exclude(pk__in=self._read_ids.values())):
                raise over_limit(
                    f"The service's store is full: it may hold {size_text(most)}. "
                    "An admin can delete entries under Settings, Store."
                )

    def _after(self, seconds: float | None) -> datetime | None:
        if seconds is None:
            return None
        try:
            return self._now + timedelta(seconds=seconds)
        except OverflowError:
            # Beyond the calendar's end is as good as never.
            return None


def _ids_at(service: Service, addresses: set[Address]) -> RawSQL:
    """Looks up each address by itself.

    Given them with OR, PostgreSQL goes through a whole scope that has grown since it last counted.
    """
    table = StoredValue._meta.db_table
    one = f"SELECT id FROM {table} WHERE service_id = %s AND scope = %s AND owner = %s AND key = %s"
    parameters: list[int | str] = []
    for address in addresses:
        parameters += [service.pk, *address]
    return RawSQL(" UNION ALL ".join([one] * len(addresses)), parameters)


def _vault_owner(operation: Operation) -> str:
    """Gives a path below that of the agent or the service, so that the secret goes when they do."""
    above = operation.service.vault_owner
    if operation.agent and operation.address.scope == StoredValue.Scope.AGENT:
        above = operation.agent.vault_owner
    return f"{above}{DISPOSABLE}{digest(json.dumps(operation.address))}"


def _in_vault(operation: Operation, text: str) -> Secret:
    try:
        return store(_vault_owner(operation), text)
    except VaultError as error:
        raise CallFailure(STORE_ERROR, f"The secret cannot be stored. {error}") from None
