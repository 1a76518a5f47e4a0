"""The store of live calls, which is in the database.

One thread does the operations of all calls, in batches at which the services take turns. So a flood of
them makes few transactions, and a frozen database holds no other thread.
"""

from dataclasses import dataclass
from typing import Any

from functions_app.actions.batches import Batches
from functions_app.actions.errors import Unavailable
from functions_app.actions.store_operations import (
    STORE_ERROR,
    Address,
    Delete,
    Get,
    Increment,
    Operation,
    Set,
    carry_out,
)
from functions_app.failures import CallFailure
from functions_app.models import Agent, Service, StoredValue
from functions_app.runtime.outputs import storable
from functions_app.runtime.stores import Place, Store, Stored

NO_ANSWER = "The store does not answer, because the console's database is not available just now."

_batches = Batches[Operation]("store", carry_out, tenant_of=lambda operation: operation.service.pk)


def live_store(service: Service, agent: Agent | None) -> Store:
    """Gives the store as this agent sees it. Without an agent, it can be read, and that scope is empty."""
    return _LiveStore(service, agent)


@dataclass(frozen=True)
class _LiveStore:
    service: Service
    agent: Agent | None

    async def get(self, place: Place) -> Stored | None:
        stored: Stored | None = await _ask(Get(self.service, self.agent, self._address(place)))
        return stored

    async def set(self, place: Place, stored: Stored, *, ttl: float | None, if_absent: bool) -> bool:
        operation = Set(self.service, self._writer(), self._address(place), stored, ttl, if_absent)
        was_stored: bool = await _ask(operation)
        return was_stored

    async def increment(self, place: Place, by: float, *, ttl: float | None) -> float:
        count: float = await _ask(Increment(self.service, self._writer(), self._address(place), by, ttl))
        return count

    async def delete(self, place: Place) -> None:
        await _ask(Delete(self.service, self._writer(), self._address(place)))

    def _writer(self) -> Agent:
        assert self.agent is not None, "Only an agent's calls write to the live store."
        return self.agent

    def _address(self, place: Place) -> Address:
        owner = place.caller
        if place.scope == StoredValue.Scope.AGENT and self.agent is not None:
            owner = str(self.agent.pk)
        return Address(place.scope, storable(owner), storable(place.key))


async def _ask(operation: Operation) -> Any:
    try:
        return await _batches.ask(operation)
    except Unavailable:
        raise CallFailure(STORE_ERROR, NO_ANSWER) from None
    finally:
        operation.is_abandoned = True
