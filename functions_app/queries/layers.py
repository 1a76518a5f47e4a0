"""What the catalogue gives one service, for all services at once: released globals, trials, and their own."""

from collections import defaultdict
from dataclasses import dataclass, replace

from django.db.models import QuerySet

from functions_app.models import Function
from functions_app.queries.heads import Head, linked_heads

# Functions of any kind by key. Each one's `head` is the revision that runs.
Layer = dict[str, Function]


@dataclass(frozen=True)
class Layers:
    released: Layer
    # These two are by the service's id.
    tried: dict[int, Layer]
    own: dict[int, Layer]

    def winners(self, service_id: int) -> Layer:
        return {**self.released, **self.tried.get(service_id, {}), **self.own.get(service_id, {})}

    def after_trial(self, function: Function, *, is_released: bool) -> "Layers":
        """Gives the layers as they would be once a global's trial is released, or else withdrawn."""
        released = dict(self.released)
        if is_released:
            released[function.key] = function.as_run(is_in_trial=True)
        tried = {}
        for service_id, layer in self.tried.items():
            tried[service_id] = {key: each for key, each in layer.items() if key != function.key}
        return replace(self, released=released, tried=tried)


def read_layers(functions: QuerySet[Function]) -> Layers:
    """Sorts those of these rows that are not deleted into their layers, in two queries at most."""
    layers = Layers(released={}, tried=defaultdict(dict), own=defaultdict(dict))
    rows = functions.filter(deleted_at=None).select_related("head", "trial")
    for function in rows.prefetch_related("trial__tried_in"):
        if function.service_id:
            layers.own[function.service_id][function.key] = function
        elif function.is_released:
            layers.released[function.key] = function
        for service in function.trial_services:
            layers.tried[service.pk][function.key] = function.as_run(is_in_trial=True)
    return layers


def heads_of(winners: Layer) -> dict[str, Head]:
    """Gives the functions among one scope's winners by key, each with the libraries that it reaches."""
    rows = []
    for key, function in winners.items():
        revision = function.current
        rows.append((key, function.name, revision.pk, revision.created_at, revision.imports))
    return linked_heads(rows)
