"""The effects of a call that really runs, for an agent or from an editor."""

from functools import partial

from functions_app.models import Service
from functions_app.queries.search import search_for_call
from functions_app.runtime.effects import Effects


def live_effects(service: Service | None) -> Effects:
    """Gives real requests and mail, and a search of the service's documents if there is a service."""
    if service is None:
        return Effects()
    return Effects(search=partial(search_for_call, service))
