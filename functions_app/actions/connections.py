"""Connecting an agent to outside providers. Only a service's admins may."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.audited_values import withhold_secrets
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.inputs import UNSTORABLE
from functions_app.failures import CallFailure
from functions_app.integrations import PROVIDERS, Account, Context, Provider, sms_sender
from functions_app.integrations.fields import BadValue, chosen, entered
from functions_app.json_types import Json, JsonObject
from functions_app.models import Agent, Connection, Role
from functions_app.outbound.http import HttpResponse, send
from functions_app.outbound.requests import build_request
from functions_app.queries.connections import accounts_of
from functions_app.queries.unconnected import Standing, standings
from vault.masking import Redactor
from vault.store import VaultError, discard, store


class _Rejected(Invalid):
    """The provider answered 401 to the credentials that were tried."""


def get_connection(actor: Actor, *, agent: str, id: str) -> Account:
    actor.require(Role.VIEWER)
    for account in accounts_of(get_agent(actor, agent)):
        if account.id == id:
            return account
    raise NotFound("This agent has no such connection.")


def list_standings(actor: Actor, *, agent: str) -> list[Standing]:
    actor.require(Role.VIEWER)
    return standings(get_agent(actor, agent))


def get_standing(actor: Actor, *, agent: str, id: str) -> Standing:
    for standing in list_standings(actor, agent=agent):
        if standing.account.id == id:
            return standing
    raise NotFound("This agent has no such connection.")


def save_connection(
    actor: Actor,
    *,
    agent: str,
    provider: str | None = None,
    values: Mapping[str, Json],
    id: str | None = None,
) -> Account:
    """Makes a connection, or changes or reconnects the one with `id`, once the provider has accepted it."""
    actor.require(Role.ADMIN)
    before = None
    if id is not None:
        before = get_connection(actor, agent=agent, id=id)
    kind = _provider(provider, before)
    _require_room(get_agent(actor, agent), kind, id)
    account = _verified(actor, agent, kind, values, before)
    with actor.writing(Role.ADMIN):
        # The provider was asked outside the transaction, so the checks are made again inside it.
        owner = get_agent(actor, agent)
        _require_room(owner, kind, id)
        if before and get_connection(actor, agent=agent, id=before.id) != before:
            raise Conflict("Someone else changed this connection while it was being verified. Try again.")
        row = _store(actor, owner, account, before)
        credentials = account.credentials or {}
        withhold_secrets(actor.service, [secret for secret in credentials.values() if secret])
        subject = f"{agent}/{row.pk}"
        if before:
            changed = _changed_fields(kind, before, account)
            actor.audit("connection.change", subject, provider=kind.id, changed=changed)
        else:
            actor.audit("connection.create", subject, provider=kind.id)
    return replace(account, id=str(row.pk))


def disconnect(actor: Actor, *, agent: str, id: str) -> None:
    """Erases the credentials. The rest stays, so that reconnecting keeps the bindingId."""
    with actor.writing(Role.ADMIN):
        account = get_connection(actor, agent=agent, id=id)
        if account.connected:
            discard(Connection.objects.get(pk=account.id).vault_owner)
            Connection.objects.filter(pk=account.id).update(rejected_at=None)
            actor.audit("connection.disconnect", f"{agent}/{id}", provider=account.provider)


def _changed_fields(provider: Provider, before: Account, after: Account) -> list[str]:
    """Gives the labels of the fields that differ."""
    old = {**before.settings, **(before.credentials or {})}
    new = {**after.settings, **(after.credentials or {})}
    return [field.label for field in provider.fields if old.get(field.name) != new.get(field.name)]


def _provider(name: str | None, before: Account | None) -> Provider:
    if before:
        if name not in (None, before.provider):
            raise Invalid("A connection cannot change its provider. Make a new connection.")
        name = before.provider
    if name is None or name not in PROVIDERS:
        raise Invalid(f"The provider must be one of: {', '.join(PROVIDERS)}.")
    return PROVIDERS[name]


def _require_room(agent: Agent, provider: Provider, id: str | None) -> None:
    """Refuses a second SMS sender for one agent."""
    sender = sms_sender(accounts_of(agent))
    if provider.send_sms and sender and sender.id != id:
        raise Conflict(
            f"This agent has an SMS sender, connection {sender.id}. Change or disconnect that one."
        )


def _verified(
    actor: Actor, agent: str, provider: Provider, values: Mapping[str, Json], before: Account | None
) -> Account:
    """Gives the account that the entered values make, with what its provider says about it."""
    try:
        settings, credentials = entered(provider, values, before)
        id = before.id if before else ""
        account = Account(id, provider.id, settings, credentials, connected=True)
        settings = {**settings, **_ask_provider(provider, account)}
        return replace(account, settings=settings | chosen(provider, values, settings))
    except BadValue as problem:
        raise Invalid(str(problem)) from None
    except _Rejected as rejection:
        # A mistyped new key says nothing about the stored one.
        if before and _signs_in_alike(provider, before, account):
            _mark_rejected(actor, agent, before)
        raise Invalid(str(rejection)) from None


def _signs_in_alike(provider: Provider, stored: Account, tried: Account) -> bool:
    """Says whether both have the same credentials, and the same texts beside them, such as an address."""
    texts = [field.name for field in provider.fields if field.kind == "text"]
    same_texts = all(stored.settings.get(name) == tried.settings.get(name) for name in texts)
    return same_texts and stored.credentials == tried.credentials


def _mark_rejected(actor: Actor, agent: str, account: Account) -> None:
    with actor.writing(Role.ADMIN):
        # Someone may have entered new credentials while the old ones were being tried.
        if get_connection(actor, agent=agent, id=account.id) == account:
            Connection.objects.filter(pk=account.id).update(rejected_at=timezone.now())
            actor.audit("connection.fail", f"{agent}/{account.id}", provider=account.provider)


def _ask_provider(provider: Provider, account: Account) -> JsonObject:
    """Has the provider verify the account, and gives the settings that it reports."""
    # Whatever the server says may quote the credentials that it was sent.
    redactor = Redactor.named(account.credentials or {})
    statuses: list[int] = []
    try:
        reported = asyncio.run(_verify(provider, account, statuses))
    except CallFailure as failure:
        message = f"Nothing was saved. {_storable(redactor.text(str(failure)))}"
        if HTTPStatus.UNAUTHORIZED in statuses:
            raise _Rejected(message) from None
        raise Invalid(message) from None
    settings: JsonObject = _storable(redactor.value(reported))
    return settings


async def _verify(provider: Provider, account: Account, statuses: list[int]) -> JsonObject:
    """Runs the provider's check, and adds the status of each answer to `statuses`."""

    async def request(method: str, url: str, **options: Any) -> HttpResponse:
        response = await _request(method, url, **options)
        statuses.append(response.status)
        return response

    return dict(await provider.verify(Context(account, None, request)))


async def _request(
    method: str, url: str, *, follow_redirects: bool = False, https_only: bool = True, **options: Any
) -> HttpResponse:
    request = build_request(method, url, **options)
    return await send(replace(request, follow_redirects=follow_redirects, https_only=https_only))


def _storable(value: Json) -> Json:
    """Drops from every text in it the characters that a database cannot hold."""
    if isinstance(value, dict):
        return {name: _storable(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, str):
        return UNSTORABLE.sub("", value)
    return value


def _store(actor: Actor, agent: Agent, account: Account, before: Account | None) -> Connection:
    if before:
        row = agent.connections.get(pk=before.id)
    else:
        row = Connection(agent=agent, provider=account.provider)
    row.settings = account.settings
    row.rejected_at = None
    if before is None or before.credentials != account.credentials:
        row.connected_by = actor.label
        row.connected_at = timezone.now()
    # Saved first, because the secret is sealed to the row's id.
    row.save()
    try:
        row.secret = store(row.vault_owner, json.dumps(account.credentials))
    except VaultError as error:
        raise Invalid(f"Nothing was saved. {error}") from None
    row.save(update_fields=["secret"])
    return row
