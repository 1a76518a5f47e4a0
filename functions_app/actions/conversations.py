"""Conversations: named by the client, private to an agent, created on first use."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_toolbox
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.expiry import oldest_kept_conversation
from functions_app.actions.inputs import storable_text
from functions_app.models import Agent, Conversation
from functions_app.queries.toolbox import Toolbox
from functions_app.runtime import values
from functions_app.runtime.operations import MOST_TEXTS
from functions_app.runtime.outputs import plain_json


def get_conversation(actor: Actor, *, agent: str, id: str) -> values.Conversation:
    actor.require_calling()
    toolbox = get_toolbox(actor, agent)
    kept = toolbox.agent.conversations.filter(used_at__gte=oldest_kept_conversation())
    row = kept.filter(name=id).first() if values.is_name(id) else None
    if row is None:
        raise NotFound("There is no such conversation.")
    return _value(toolbox, row)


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
    toolbox, changes = get_toolbox(actor, agent), variables or {}
    with _using(toolbox, id, caller) as row:
        merged = {**row.variables, **changes}
        row.variables = _storable(
            {name: merged[name] for name in merged if changes.get(name, True) is not None}
        )
    return _value(toolbox, row)


def open_conversation(toolbox: Toolbox, id: str | None, caller: str | None) -> values.Conversation:
    """Without an id, the call is a conversation of its own and nothing is kept."""
    if not id:
        return toolbox.placed(values.Conversation(caller=_checked(caller, "The caller") if caller else None))
    with _using(toolbox, id, caller) as row:
        return _value(toolbox, row)


def apply_changes(toolbox: Toolbox, result: values.CallResult) -> values.CallResult:
    """Lays what a call changed over what overlapping calls did, and gives the result as it then stands."""
    if result.conversation.id is None or not (result.saved or result.events):
        return result
    events = {event["type"]: event for event in result.events}
    with _using(toolbox, result.conversation.id, None) as row:
        row.variables = {**row.variables, **result.saved}
        row.step = events["step"]["step"] if "step" in events else row.step
        row.ended |= "end_call" in events
    conversation = _value(toolbox, row)
    if "step" in events:
        events["step"] = {**events["step"], "instructions": toolbox.instructions(conversation)}
    return replace(result, conversation=conversation, events=list(events.values()))


def count_text(agent: Agent, id: str | None, change: int) -> bool:
    """One statement, so that the cap holds across overlapping calls and across processes."""
    within_cap = agent.conversations.filter(name=id, texts_sent__range=(-change, MOST_TEXTS - change))
    return bool(within_cap.update(texts_sent=F("texts_sent") + change))


@contextmanager
def _using(toolbox: Toolbox, id: str, caller: str | None) -> Iterator[Conversation]:
    """The conversation's row, locked, and saved afterwards."""
    agent, name = toolbox.agent, _checked(id, "A conversation's id")
    with transaction.atomic():
        row, _ = Conversation.objects.select_for_update().get_or_create(agent=agent, name=name)
        if row.used_at < oldest_kept_conversation():
            row = Conversation(pk=row.pk, agent=agent, name=name)
        if caller and row.caller not in ("", caller):
            raise Conflict("This conversation has another caller, which cannot change. Start a new one.")
        row.caller, row.used_at = _checked(caller, "The caller") if caller else row.caller, timezone.now()
        yield row
        row.save()


def _value(toolbox: Toolbox, row: Conversation) -> values.Conversation:
    return toolbox.placed(
        values.Conversation(row.name, row.caller or None, row.step, row.variables, row.ended)
    )


def _checked(text: str, what: str) -> str:
    if not values.is_name(text):
        raise Invalid(f"{what} needs 1 to 200 printable characters.")
    return text


def _storable(variables: dict[str, Any]) -> dict[str, Any]:
    what = "The conversation's saved values"
    for name in variables:
        _checked(name, "A saved value's name")
    if plain_json(variables, lambda text: storable_text(text, what="A saved value")) != variables:
        raise Invalid(f"{what} must be plain JSON: no NaN or Infinity, and not nested too deeply.")
    storable_text(json.dumps(variables, ensure_ascii=False), what="The set of saved values")
    return variables
