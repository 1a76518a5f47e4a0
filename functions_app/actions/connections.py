"""Connecting an agent to outside providers. Only a service's admins may."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import replace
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
from functions_app.models import Agent, Connection, Role
from functions_app.outbound.http import HttpResponse, send
from functions_app.outbound.requests import build_request
from functions_app.queries.connections import accounts_of
from vault.masking import Redactor
from vault.store import VaultError, discard, store


def list_connections(actor: Actor, *, agent: str) -> list[Account]:
    actor.require(Role.VIEWER)
    return accounts_of(get_agent(actor, agent))


def get_connection(actor: Actor, *, agent: str, id: str) -> Account:
    account = next((each for each in list_connections(actor, agent=agent) if each.id == id), None)
    if account is None:
        raise NotFound("This agent has no such connection.")
    return account


def save_connection(
    actor: Actor, *, agent: str, provider: str | None = None, values: Mapping[str, Any], id: str | None = None
) -> Account:
    """Makes a connection, or changes or reconnects the one with `id`, once the provider has accepted it."""
    actor.require(Role.ADMIN)
    before = None if id is None else get_connection(actor, agent=agent, id=id)
    kind = _provider(provider, before)
    _require_room(get_agent(actor, agent), kind, id)
    account = _verified(kind, values, before)
    with actor.writing(Role.ADMIN):
        owner = get_agent(actor, agent)
        _require_room(owner, kind, id)
        if before and get_connection(actor, agent=agent, id=before.id) != before:
            raise Conflict("Someone else changed this connection while it was being verified. Try again.")
        row = _store(actor, owner, account, before)
        withhold_secrets(actor.service, list(filter(None, (account.credentials or {}).values())))
        subject = f"{agent}/{row.pk}"
        if before:
            actor.audit(
                "connection.change", subject, provider=kind.id, changed=_changed(kind, before, account)
            )
        else:
            actor.audit("connection.create", subject, provider=kind.id)
    return replace(account, id=str(row.pk))


def disconnect(actor: Actor, *, agent: str, id: str) -> None:
    """Erases the credentials. The rest stays, so that reconnecting keeps the bindingId."""
    with actor.writing(Role.ADMIN):
        account = get_connection(actor, agent=agent, id=id)
        if account.connected:
            discard(Connection.objects.get(pk=account.id).vault_owner)
            actor.audit("connection.disconnect", f"{agent}/{id}", provider=account.provider)


def _changed(provider: Provider, before: Account, after: Account) -> list[str]:
    """Gives the labels of the fields that differ."""
    old, new = ({**account.settings, **(account.credentials or {})} for account in (before, after))
    return [field.label for field in provider.fields if old.get(field.name) != new.get(field.name)]


def _provider(name: str | None, before: Account | None) -> Provider:
    if before and name not in (None, before.provider):
        raise Invalid("A connection cannot change its provider. Make a new connection.")
    if (provider := PROVIDERS.get(before.provider if before else name or "")) is None:
        raise Invalid(f"The provider must be one of: {', '.join(PROVIDERS)}.")
    return provider


def _require_room(agent: Agent, provider: Provider, id: str | None) -> None:
    sender = sms_sender(accounts_of(agent))
    if provider.send_sms and sender and sender.id != id:
        raise Conflict(
            f"This agent has an SMS sender, connection {sender.id}. Change or disconnect that one."
        )


def _verified(provider: Provider, values: Mapping[str, Any], before: Account | None) -> Account:
    try:
        settings, credentials = entered(provider, values, before)
        account = Account(before.id if before else "", provider.id, settings, credentials, connected=True)
        settings = {**settings, **_learnt(provider, account)}
        return replace(account, settings=settings | chosen(provider, values, settings))
    except BadValue as problem:
        raise Invalid(str(problem)) from None


def _learnt(provider: Provider, account: Account) -> Any:
    # Whatever the server says may quote the credentials that it was sent.
    redactor = Redactor.named(account.credentials or {})
    try:
        return _storable(redactor.value(asyncio.run(_verify(provider, account))))
    except CallFailure as failure:
        raise Invalid(f"Nothing was saved. {_storable(redactor.text(str(failure)))}") from None


async def _verify(provider: Provider, account: Account) -> dict[str, Any]:
    return dict(await provider.verify(Context(account, None, _request)))


async def _request(
    method: str, url: str, *, follow_redirects: bool = False, https_only: bool = True, **options: Any
) -> HttpResponse:
    request = build_request(method, url, **options)
    return await send(replace(request, follow_redirects=follow_redirects, https_only=https_only))


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _storable(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_storable(each) for each in value]
    return UNSTORABLE.sub("", value) if isinstance(value, str) else value


def _store(actor: Actor, agent: Agent, account: Account, before: Account | None) -> Connection:
    row = (
        agent.connections.get(pk=before.id) if before else Connection(agent=agent, provider=account.provider)
    )
    row.settings = account.settings
    if before is None or before.credentials != account.credentials:
        row.connected_by, row.connected_at = actor.label, timezone.now()
    # Saved first, because the secret is sealed to the row's id.
    row.save()
    try:
        row.secret = store(row.vault_owner, json.dumps(account.credentials))
    except VaultError as error:
        raise Invalid(f"Nothing was saved. {error}") from None
    row.save(update_fields=["secret"])
    return row
