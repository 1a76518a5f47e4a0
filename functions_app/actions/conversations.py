"""Conversations: named by the client, private to an agent, created on first use."""

import json
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.expiry import oldest_kept_conversation
from functions_app.actions.inputs import storable_text
from functions_app.models import Agent, Conversation
from functions_app.runtime import values
from functions_app.runtime.outputs import plain_json

LONGEST_NAME = 200


def get_conversation(actor: Actor, *, agent: str, id: str) -> values.Conversation:
    actor.require_calling()
    kept = get_agent(actor, agent).conversations.filter(used_at__gte=oldest_kept_conversation())
    row = kept.filter(name=id).first() if _is_name(id) else None
    if row is None:
        raise NotFound("There is no such conversation.")
    return _value(row)


def save_conversation(
    actor: Actor,
    *,
    agent: str,
    id: str,
    caller: str | None = None,
    variables: Mapping[str, Any] | None = None,
) -> values.Conversation:
    """Adds `variables` to those that are saved. None as a value removes one."""
    actor.require_calling()
    with transaction.atomic():
        row = _use(get_agent(actor, agent), id, caller)
        merged = {**row.variables, **(variables or {})}
        row.variables = _storable({name: value for name, value in merged.items() if value is not None})
        row.save()
        return _value(row)


def open_conversation(agent: Agent, id: str | None, caller: str | None) -> values.Conversation:
    """Without an id, the call is a conversation of its own and nothing is kept."""
    if not id:
        return values.Conversation(caller=_checked(caller, "The caller") if caller else None)
    with transaction.atomic():
        return _value(_use(agent, id, caller))


def _use(agent: Agent, id: str, caller: str | None) -> Conversation:
    """Locks the conversation's row until the transaction ends."""
    rows = Conversation.objects.select_for_update()
    row, _ = rows.get_or_create(agent=agent, name=_checked(id, "A conversation's id"))
    if row.used_at < oldest_kept_conversation():
        row = Conversation(pk=row.pk, agent=agent, name=id)
    if caller and row.caller not in ("", caller):
        raise Conflict("This conversation has another caller, which cannot change. Start a new conversation.")
    row.caller, row.used_at = _checked(caller, "The caller") if caller else row.caller, timezone.now()
    row.save()
    return row


def _value(row: Conversation) -> values.Conversation:
    return values.Conversation(
        id=row.name, caller=row.caller or None, variables=row.variables, ended=row.ended
    )


def _is_name(text: str) -> bool:
    return 0 < len(text) <= LONGEST_NAME and text.isprintable()


def _checked(text: str, what: str) -> str:
    if not _is_name(text):
        raise Invalid(f"{what} needs 1 to {LONGEST_NAME} printable characters.")
    return text


def _storable(variables: dict[str, Any]) -> dict[str, Any]:
    what = "The conversation's saved values"
    for name in variables:
        _checked(name, "A saved value's name")
    if plain_json(variables, lambda text: storable_text(text, what="A saved value")) != variables:
        raise Invalid(f"{what} must be plain JSON: no NaN or Infinity, and not nested too deeply.")
    storable_text(json.dumps(variables, ensure_ascii=False), what="The set of saved values")
    return variables
