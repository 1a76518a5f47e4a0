"""Conversations: named by the client, private to an agent, created on first use."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_toolbox
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.expiry import oldest_kept_conversation
from functions_app.actions.inputs import storable_text
from functions_app.json_types import Json, JsonObject
from functions_app.models import Agent, Conversation
from functions_app.operations.send_sms import MOST_TEXTS
from functions_app.queries.toolbox import Toolbox
from functions_app.runtime import values
from functions_app.runtime.outputs import plain_json


def get_conversation(actor: Actor, *, agent: str, id: str) -> values.Conversation:
    actor.require_calling()
    toolbox = get_toolbox(actor, agent)
    row = None
    if values.is_name(id):
        unexpired = toolbox.agent.conversations.filter(used_at__gte=oldest_kept_conversation())
        row = unexpired.filter(name=id).first()
    if row is None:
        raise NotFound("There is no such conversation.")
    return _as_value(toolbox, row)


def save_conversation(
    actor: Actor,
    *,
    agent: str,
    id: str,
    caller: str | None = None,
    variables: Mapping[str, Json] | None = None,
) -> values.Conversation:
    """Creates or changes a conversation. `variables` join its saved values, and None removes one."""
    actor.require_calling()
    toolbox = get_toolbox(actor, agent)
    with _locked_row(toolbox, id, caller) as row:
        for name, value in (variables or {}).items():
            if value is None:
                row.variables.pop(name, None)
            else:
                row.variables[name] = value
        _require_storable(row.variables)
    return _as_value(toolbox, row)


def open_conversation(toolbox: Toolbox, id: str | None, caller: str | None) -> values.Conversation:
    """Finds or creates a call's conversation. Without an id, it is a new one that no query reads or keeps."""
    if not id:
        if caller:
            _require_name(caller, "The caller")
        return toolbox.placed(values.Conversation(caller=caller or None))
    with _locked_row(toolbox, id, caller) as row:
        return _as_value(toolbox, row)


def apply_changes(toolbox: Toolbox, result: values.CallResult) -> values.CallResult:
    """Lays what a call changed over what overlapping calls did, and gives the result as it then stands."""
    if result.conversation.id is None or not result.changes_conversation:
        return result
    events = {event["type"]: event for event in result.events}
    with _locked_row(toolbox, result.conversation.id, None) as row:
        row.variables = {**row.variables, **result.saved}
        if "step" in events:
            row.step = events["step"]["step"]
        if "end_call" in events:
            row.ended = True
    conversation = _as_value(toolbox, row)
    if "step" in events:
        events["step"] = {**events["step"], "instructions": toolbox.instructions(conversation)}
    return replace(result, conversation=conversation, events=list(events.values()))


def count_text(agent: Agent, id: str | None, change: int) -> bool:
    """Adds to a conversation's count of texts, unless that would pass the cap. Says whether it did."""
    # One statement, so that the cap holds across overlapping calls and across processes.
    within_cap = agent.conversations.filter(name=id, texts_sent__range=(-change, MOST_TEXTS - change))
    return bool(within_cap.update(texts_sent=F("texts_sent") + change))


@contextmanager
def _locked_row(toolbox: Toolbox, id: str, caller: str | None) -> Iterator[Conversation]:
    """Locks the conversation's row, creating it if need be, and saves it when the block ends."""
    _require_name(id, "A conversation's id")
    agent = toolbox.agent
    with transaction.atomic():
        row, _ = Conversation.objects.select_for_update().get_or_create(agent=agent, name=id)
        if row.used_at < oldest_kept_conversation():
            # It has expired and is not swept yet, so it starts afresh.
            row = Conversation(pk=row.pk, agent=agent, name=id)
        if caller:
            _set_caller(row, caller)
        row.used_at = timezone.now()
        yield row
        row.save()


def _set_caller(row: Conversation, caller: str) -> None:
    if row.caller and row.caller != caller:
        raise Conflict("This conversation has another caller, which cannot change. Start a new one.")
    _require_name(caller, "The caller")
    row.caller = caller


def _as_value(toolbox: Toolbox, row: Conversation) -> values.Conversation:
    return toolbox.placed(
        values.Conversation(row.name, row.caller or None, row.step, row.variables, row.ended)
    )


def _require_name(text: str, what: str) -> None:
    if not values.is_name(text):
        raise Invalid(f"{what} needs 1 to 200 printable characters.")


def _require_storable(variables: JsonObject) -> None:
    for name in variables:
        _require_name(name, "A saved value's name")
    as_stored = plain_json(variables, partial(storable_text, what="A saved value"))
    if as_stored != variables:
        raise Invalid(
            "The conversation's saved values must be plain JSON: "
            "no NaN or Infinity, and not nested too deeply."
        )
    storable_text(json.dumps(variables, ensure_ascii=False), what="The set of saved values")
