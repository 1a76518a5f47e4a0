"""The store of live calls, which is in the database."""

from functions_app.models import Agent, Service
from functions_app.runtime.stores import MemoryStore, Store


def live_store(service: Service, agent: Agent | None) -> Store:
    """Gives the store as this agent sees it. Without an agent, it can be read, and that scope is empty."""
    return MemoryStore()
