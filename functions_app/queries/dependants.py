"""What depends on a library, and what a change would make of it in each service that it reaches."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from django.db.models import Q

from functions_app.airscript.libraries import Libraries
from functions_app.formats.function.kinds import LIBRARY, kind_of
from functions_app.formats.function.pair import Pair
from functions_app.models import Agent, Attachment, Function, Revision, Service
from functions_app.queries.catalogue import agents_using, of_kind
from functions_app.queries.heads import reached_names


@dataclass(frozen=True)
class Change:
    """What a service, or the platform, is about to store and to delete of its own."""

    pairs: Sequence[Pair] = ()
    # Full names, such as `lib.crm`.
    removed: Sequence[str] = ()
    # The services that are to try the platform's pairs. With None they are for all, and end their trials.
    trial: Sequence[Service] | None = None

    @property
    def names(self) -> list[str]:
        return [*(pair.name for pair in self.pairs), *self.removed]

    @property
    def has_library(self) -> bool:
        return any(kind_of(name) is LIBRARY for name in self.names)


@dataclass(frozen=True)
class Source:
    """All the text that a check or a call goes by: a pair, and the libraries that it reaches."""

    pair: Pair
    reached: tuple[tuple[str, str], ...] = ()

    @property
    def libraries(self) -> Libraries:
        return dict(self.reached)

    def involves(self, name: str) -> bool:
        """Says whether this is the function or library of that name, or reaches it."""
        return name == self.pair.name or any(LIBRARY.qualified(each) == name for each, _code in self.reached)


class Shift(NamedTuple):
    """What one name means before a change, and after it."""

    # None for a new name.
    before: Source | None
    after: Source

    @property
    def key(self) -> str:
        return self.after.pair.name.lower()


@dataclass(frozen=True)
class Dependant:
    """A function or a library that a change reaches through an import."""

    shift: Shift
    # The services in which it shifts in this way. Empty for the scope in which the change is made.
    services: list[Service] = field(default_factory=list)

    @property
    def pair(self) -> Pair:
        return self.shift.after.pair

    @property
    def libraries(self) -> Libraries:
        return self.shift.after.libraries

    @property
    def label(self) -> str:
        return label_of(self.pair.name, self.services)


class _Entry(NamedTuple):
    pair: Pair
    imports: Sequence[str]


# What some names mean in one scope, by key.
_Layer = dict[str, _Entry]


@dataclass(frozen=True)
class _Layers:
    """What names mean everywhere: a service's own wins over what it tries, and that over what is released."""

    released: _Layer
    tried: dict[Service, _Layer]
    own: dict[Service, _Layer]

    def over_released(self, scope: Service | None) -> _Layer:
        if scope is None:
            return {}
        return {**self.tried.get(scope, {}), **self.own.get(scope, {})}

    def winners(self, scope: Service | None) -> _Layer:
        return {**self.released, **self.over_released(scope)}

    def shared_by(self, services: Sequence[Service]) -> _Layer:
        """Gives the globals, each as its trial if all of these services are in that."""
        trials = [self.tried.get(service, {}) for service in services]
        shared = {key: entry for key, entry in trials[0].items() if all(key in each for each in trials)}
        return {**self.released, **shared}

    def after(self, scope: Service | None, change: Change) -> "_Layers":
        entries = {pair.name.lower(): _Entry(pair, pair.imports) for pair in change.pairs}
        if scope:
            return replace(self, own={scope: _without(self.own.get(scope, {}), change.removed) | entries})
        released = _without(self.released, change.removed)
        tried = {service: _without(layer, change.names) for service, layer in self.tried.items()}
        if change.trial is None:
            released |= entries
        for service in change.trial or ():
            tried[service] = tried.get(service, {}) | entries
        return _Layers(released, tried, self.own)


def dependants_of(scope: Service | None, change: Change) -> list[Dependant]:
    """Lists what must be checked beside the change's own pairs. Services that fare alike share an item.

    A global that is saved is among them, for the services whose libraries differ from the platform's.
    """
    if scope and not (change.has_library or change.removed):
        return []
    before = _layers(scope, change.names)
    after = before.after(scope, change)
    shifts = _shifts(scope, before, after)
    at_home = shifts.pop(scope)
    dependants = {shift: Dependant(shift) for shift in at_home}
    for service, in_service in shifts.items():
        assert service is not None
        for shift in set(in_service).difference(at_home):
            dependants.setdefault(shift, Dependant(shift)).services.append(service)
    own = _own_sources(scope, change, after)
    importing = [each for each in dependants.values() if each.shift.after not in own and each.pair.imports]
    return sorted(importing, key=lambda each: (each.pair.name, [service.pk for service in each.services]))


def _own_sources(scope: Service | None, change: Change, after: _Layers) -> set[Source]:
    """Gives the change's own pairs, with the libraries that their own check goes by."""
    winners = after.winners(scope)
    if change.trial:
        winners = after.shared_by(change.trial)
    return {source for source in _sources(winners).values() if source.pair in change.pairs}


def shifts_of(scope: Service | None, change: Change) -> dict[Service | None, list[Shift]]:
    """Gives the names whose meaning the change alters, for the scope and each service below it.

    A service that is not listed fares as the platform does, which a trial leaves as it is.
    """
    before = _layers(scope, change.names)
    return _shifts(scope, before, before.after(scope, change))


def _shifts(scope: Service | None, before: _Layers, after: _Layers) -> dict[Service | None, list[Shift]]:
    shifts = {}
    for each in _scopes_reached(scope, after):
        old = _sources(before.winners(each))
        new = _sources(after.winners(each))
        shifts[each] = [Shift(old.get(key), new[key]) for key in sorted(new) if old.get(key) != new[key]]
    return shifts


def users_of(library: Function) -> list[str]:
    """Names what itself imports this library: for a global, in each service that has none of its name."""
    if library.kind is not LIBRARY:
        return []
    layers = _layers(library.service, [library.name])
    users = []
    for scope in _scopes_using(library, layers):
        if scope == library.service:
            entries, services = layers.winners(scope), []
        else:
            assert scope is not None
            entries, services = layers.over_released(scope), [scope]
        names = [entry.pair.name for entry in entries.values() if library.bare_name in entry.imports]
        users += [label_of(name, services) for name in sorted(names)]
    return users


def agents_reached(function: Function) -> list[Agent]:
    """Lists the agents that call a function, or that call any function that reaches a library."""
    if function.kind is not LIBRARY:
        return list(agents_using(function))
    layers = _layers(function.service, [function.name])
    keys: dict[Service | None, list[str]] = {scope: [] for scope in _scopes_reached(function.service, layers)}
    for scope in _scopes_using(function, layers):
        sources = _sources(layers.winners(scope))
        keys[scope] = [key for key, source in sources.items() if source.involves(function.name)]
    callers = agents_calling(keys).values()
    return list(dict.fromkeys(agent for agents in callers for agent in agents))


def agents_calling(
    keys: Mapping[Service | None, Collection[str]],
) -> dict[tuple[Service | None, str], list[Agent]]:
    """Finds the agents of each scope's functions. The platform's are in the services that are not listed."""
    attachments = Attachment.objects.filter(key__in={key for each in keys.values() for key in each})
    if None not in keys:
        attachments = attachments.filter(agent__service__in=list(keys))
    agents = defaultdict(set)
    for attachment in attachments.select_related("agent__service"):
        service = attachment.agent.service
        scope = service if service in keys else None
        if attachment.key in keys[scope]:
            agents[scope, attachment.key].add(attachment.agent)
    return {place: sorted(found, key=lambda agent: agent.pk) for place, found in agents.items()}


def label_of(name: str, services: Sequence[Service]) -> str:
    if not services:
        return name
    return f"{name} in {services_text(services)}"


def services_text(services: Sequence[Service]) -> str:
    return " and ".join(service.label for service in services)


def _layers(scope: Service | None, names: Sequence[str]) -> _Layers:
    """Reads the libraries, what imports any, these names, and whatever shares a name with them.

    All their text comes in one query, so that no save comes between a function and its libraries.
    """
    functions = Function.objects.filter(deleted_at=None)
    if scope:
        functions = functions.filter(Q(service=None) | Q(service=scope))
    importing = functions.filter(Q(head__imports__gt="") | Q(trial__imports__gt="")).values("key")
    wanted = of_kind(LIBRARY) | Q(key__in=importing) | Q(key__in=[name.lower() for name in names])
    rows = functions.filter(wanted).select_related("head", "trial", "service")
    layers = _Layers(released={}, tried={}, own={})
    for function in rows.prefetch_related("trial__tried_in"):
        entry = _entry(function, function.current)
        if function.service:
            layers.own.setdefault(function.service, {})[function.key] = entry
        elif function.is_released:
            layers.released[function.key] = entry
        for service in function.trial_services:
            layers.tried.setdefault(service, {})[function.key] = _entry(function, function.newest)
    return layers


def _entry(function: Function, revision: Revision) -> _Entry:
    return _Entry(revision.as_pair(function.name), revision.imports.split())


def _scopes_reached(scope: Service | None, layers: _Layers) -> list[Service | None]:
    if scope:
        return [scope]
    return [None, *sorted({*layers.tried, *layers.own}, key=lambda service: service.pk)]


def _scopes_using(library: Function, layers: _Layers) -> list[Service | None]:
    """Lists the scopes in which the library wins."""
    if library.service:
        return [library.service]
    hidden_in = {service for service, own in layers.own.items() if library.key in own}
    scopes = [scope for scope in _scopes_reached(None, layers) if scope not in hidden_in]
    return [scope for scope in scopes if library.key in layers.winners(scope)]


def _without(layer: _Layer, names: Sequence[str]) -> _Layer:
    keys = {name.lower() for name in names}
    return {key: entry for key, entry in layer.items() if key not in keys}


def _sources(winners: _Layer) -> dict[str, Source]:
    libraries = {LIBRARY.bare(each.pair.name): each for each in winners.values() if each.pair.kind is LIBRARY}
    imports_of = {name: library.imports for name, library in libraries.items()}
    sources = {}
    for key, entry in winners.items():
        names = reached_names(entry.imports, imports_of)
        sources[key] = Source(entry.pair, tuple((name, libraries[name].pair.code) for name in names))
    return sources
