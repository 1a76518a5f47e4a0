"""Making and revoking API keys: a service's own, or on the platform those that work in every service."""

import secrets
from collections.abc import Sequence

from django.db.models import QuerySet

from functions_app.actions.actors import Actor
from functions_app.actions.digests import digest
from functions_app.actions.errors import Invalid, NotFound
from functions_app.actions.inputs import one_line
from functions_app.formats.schema.structure import shorten
from functions_app.json_types import JsonObject
from functions_app.models import Agent, ApiKey, Role

# Lets people and secret scanners recognise a key that has leaked.
PREFIX = "air_"


def keys_of(actor: Actor) -> QuerySet[ApiKey]:
    """Gives the keys of the actor's service or, on the platform, the platform keys."""
    return ApiKey.objects.filter(service=actor.scope)


def _scopes_for(actor: Actor) -> list[ApiKey.Scope]:
    """Gives the scopes that a key can have where the actor is."""
    if actor.scope is None:
        return [ApiKey.Scope.PLATFORM]
    return [ApiKey.Scope.CALL, ApiKey.Scope.MANAGE]


def create_key(actor: Actor, *, name: str, scope: str, agents: Sequence[str] | None = None) -> str:
    """Creates an API key and gives its text. Only its digest is kept, so it cannot be shown again.

    `agents` limits a call key to the agents that have these slugs now.
    """
    with actor.writing(Role.ADMIN):
        if scope not in _scopes_for(actor):
            raise Invalid(f"A key's scope is {' or '.join(_scopes_for(actor))}.")
        name = one_line(name, what="The key's name", max_length=100)
        text = PREFIX + secrets.token_hex(24)
        key = ApiKey(service=actor.scope, name=name, scope=scope, created_by=actor.label)
        key.digest = digest(text)
        key.ending = text[-4:]
        detail: JsonObject = {"scope": scope}
        if agents is not None:
            key.agent_ids = _ids_of(actor, agents, scope=scope)
            detail["agents"] = sorted(set(agents))
        key.save()
        actor.audit("key.create", name, **detail)
        return text


def _ids_of(actor: Actor, slugs: Sequence[str], *, scope: str) -> list[int]:
    """Finds the agents that a new key is limited to. It goes by their ids, so no later namesake gets it."""
    if scope != ApiKey.Scope.CALL:
        raise Invalid("Only a key with the scope call can be limited to chosen agents.")
    if not slugs:
        raise Invalid("Choose at least one agent, or do not limit the key.")
    ids = dict(actor.service.agents.values_list("slug", "pk"))
    for slug in slugs:
        if slug not in ids:
            raise Invalid(f"This service has no agent with the slug {shorten(slug, 80)}.")
    return sorted({ids[slug] for slug in slugs})


def revoke_key(actor: Actor, *, id: int) -> None:
    with actor.writing(Role.ADMIN):
        key = keys_of(actor).filter(pk=id).first()
        if key is None:
            raise NotFound("There is no such key.")
        key.delete()
        actor.audit("key.revoke", key.name, scope=key.scope)


def drop_from_keys(agent: Agent) -> None:
    """Takes an agent that is being deleted out of the keys that are limited to it. They stay limited.

    A database that has been copied or migrated may give its id to a new agent.
    """
    for key in agent.service.keys.all():
        if key.agent_ids and agent.pk in key.agent_ids:
            key.agent_ids.remove(agent.pk)
            key.save(update_fields=["agent_ids"])
