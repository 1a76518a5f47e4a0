"""Conversations: named by the client, private to an agent, created on first use."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.agents import NO_SUCH_AGENT, get_toolbox
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.expiry import oldest_kept_conversation
from functions_app.actions.inputs import storable_text
from functions_app.database import execute_for_rows, read_time, stored_time
from functions_app.failures import CallError
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits, size_text
from functions_app.models import Agent, Conversation
from functions_app.operations.send_sms import MOST_TEXTS
from functions_app.queries.toolbox import Toolbox
from functions_app.runtime import values
from functions_app.runtime.callers import same_caller
from functions_app.runtime.outputs import plain_json
from functions_app.runtime.reports import Report, with_report

# The agent's id and the conversation's.
Key = tuple[int, str]

# It creates the rows that are missing and locks the others. One that has expired is left for `locked` to see.
TOUCH = """
    INSERT INTO functions_app_conversation AS kept
        (agent_id, name, caller, used_at, variables, step, texts_sent, ended, reports) VALUES {rows}
    ON CONFLICT (agent_id, name) DO UPDATE SET used_at = excluded.used_at WHERE kept.used_at >= %s
"""
READ = """
    SELECT agent_id, name, caller, variables, step, ended, reports, used_at
    FROM (VALUES {rows}) AS wanted CROSS JOIN functions_app_conversation
    WHERE agent_id = wanted.column1 AND name = wanted.column2
"""
STORE = """
    INSERT INTO functions_app_conversation
        (agent_id, name, caller, used_at, variables, step, texts_sent, ended, reports) VALUES {rows}
    ON CONFLICT (agent_id, name) DO UPDATE SET
        caller = excluded.caller, variables = excluded.variables, step = excluded.step,
        ended = excluded.ended, reports = excluded.reports
"""


@dataclass
class Row:
    """A conversation as it is stored. `variables` and `reports` are replaced, never changed in place."""

    name: str
    caller: str = ""
    variables: JsonObject = field(default_factory=dict)
    step: str = ""
    ended: bool = False
    reports: Sequence[Report] = ()

    def set_caller(self, caller: str | None) -> None:
        if not caller:
            return
        if not self.caller:
            self.caller = caller
        elif not same_caller(self.caller, caller):
            raise Conflict("This conversation has another caller, which cannot change. Start a new one.")

    def add_report(self, report: Report) -> None:
        self.reports = with_report(self.reports, report)

    def as_value(self, toolbox: Toolbox) -> values.Conversation:
        caller = self.caller or None
        return toolbox.placed(
            values.Conversation(self.name, caller, self.step, self.variables, self.ended, self.reports)
        )


Rows = Mapping[Key, Row]


def get_conversation(actor: Actor, *, agent: str, id: str) -> values.Conversation:
    toolbox = _toolbox_to_call(actor, agent)
    found = None
    if values.is_name(id):
        unexpired = toolbox.agent.conversations.filter(used_at__gte=oldest_kept_conversation())
        found = unexpired.filter(name=id).first()
    if found is None:
        raise NotFound("There is no such conversation.")
    row = Row(id, found.caller, found.variables, found.step, found.ended, found.reports or ())
    return row.as_value(toolbox)


def save_conversation(
    actor: Actor,
    *,
    agent: str,
    id: str,
    caller: str | None = None,
    variables: Mapping[str, Json] | None = None,
) -> values.Conversation:
    """Creates or changes a conversation. `variables` join its saved values, and None removes one."""
    toolbox = _toolbox_to_call(actor, agent)
    _require_name(id, "A conversation's id")
    require_names(id, caller)
    changes = variables or {}
    added = {name: value for name, value in changes.items() if value is not None}
    _require_storable(added)
    key = (toolbox.agent.pk, id)
    with transaction.atomic(), locked({key: caller or ""}) as rows:
        row = rows[key]
        row.set_caller(caller)
        kept = {name: value for name, value in row.variables.items() if name in added or name not in changes}
        if not values.saved_values_fit(kept | added, before=row.variables):
            most = size_text(limits().file_bytes)
            raise Invalid(f"The set of saved values is larger than the limit of {most}.")
        row.variables = kept | added
    return row.as_value(toolbox)


def _toolbox_to_call(actor: Actor, agent: str) -> Toolbox:
    actor.require_calling()
    toolbox = get_toolbox(actor, agent)
    if not actor.may_use_agent(toolbox.agent.pk):
        raise NotFound(NO_SUCH_AGENT)
    return toolbox


def require_names(id: str | None, caller: str | None) -> None:
    """Raises Invalid for a conversation's id or a caller that is given, but cannot be stored."""
    if id:
        _require_name(id, "A conversation's id")
    if caller:
        _require_name(caller, "The caller")


@contextmanager
def locked(callers: Mapping[Key, str]) -> Iterator[Rows]:
    """Locks conversations for the open transaction, and stores what the block changes in them.

    Those that do not exist are created, with the caller given here.
    """
    rows = _lock(callers)
    before = {key: replace(row) for key, row in rows.items()}
    yield rows
    changed = [key for key, row in rows.items() if _differs(row, before[key])]
    execute_for_rows(STORE, [_as_stored(key, rows[key]) for key in changed])


@contextmanager
def locked_one(agent_id: int | None, id: str, caller: str) -> Iterator[Row]:
    """Like `locked`, for one conversation. If the caller has none, it gives a row that is not kept."""
    if agent_id is None or not id:
        yield Row(id, caller)
        return
    with locked({(agent_id, id): caller}) as rows:
        row = rows[agent_id, id]
        if caller and row.caller and not same_caller(row.caller, caller):
            # The conversation has expired since, and its id is now someone else's.
            row = Row(id, caller)
        yield row


def merge(toolbox: Toolbox, row: Row, result: values.CallResult) -> values.CallResult:
    """Lays what a call changed over what overlapping calls did, and gives the result as it then stands."""
    if result.saved:
        variables = {**row.variables, **result.saved}
        if not values.saved_values_fit(variables, before=row.variables):
            return _over_the_limit(result, row.as_value(toolbox))
        row.variables = variables
    for event in result.events:
        if event["type"] == "step":
            row.step = event["step"]
        if event["type"] == "end_call":
            row.ended = True
    return with_instructions(toolbox, replace(result, conversation=row.as_value(toolbox)))


def with_instructions(toolbox: Toolbox | None, result: values.CallResult) -> values.CallResult:
    """Adds the model's new instructions to the event of a move to another step."""
    if toolbox is None:
        return result
    events = []
    for event in result.events:
        if event["type"] == "step":
            event = {**event, "instructions": toolbox.instructions(result.conversation)}
        events.append(event)
    return replace(result, events=events)


def count_text(agent: Agent, id: str | None, change: int) -> bool:
    """Adds to a conversation's count of texts, unless that would pass the cap. Says whether it did."""
    # One statement, so that the cap holds across overlapping calls and across processes.
    within_cap = agent.conversations.filter(name=id, texts_sent__range=(-change, MOST_TEXTS - change))
    return bool(within_cap.update(texts_sent=F("texts_sent") + change))


def _lock(callers: Mapping[Key, str]) -> dict[Key, Row]:
    if not callers:
        return {}
    oldest = oldest_kept_conversation()
    # In one order for every process, so that two cannot each hold a row that the other waits for.
    new = [_as_stored(key, Row(key[1], caller)) for key, caller in sorted(callers.items())]
    execute_for_rows(TOUCH, new, stored_time(oldest))
    rows = {}
    for found in execute_for_rows(READ, list(callers)):
        agent_id, name, caller, variables, step, ended, reports, used_at = found
        key = (agent_id, name)
        if read_time(used_at) >= oldest:
            rows[key] = Row(
                name, caller, json.loads(variables), step, bool(ended), json.loads(reports or "[]")
            )
        else:
            # It has expired and is not swept yet, so it starts afresh.
            Conversation.objects.filter(agent=agent_id, name=name).delete()
            rows |= _lock({key: callers[key]})
    return rows


def _differs(row: Row, before: Row) -> bool:
    # By `!=` alone, a saved 1 would be the same as True.
    return row.variables is not before.variables or row != before


def _as_stored(key: Key, row: Row) -> list[object]:
    now = stored_time(timezone.now())
    reports = json.dumps(row.reports) if row.reports else None
    return [*key, row.caller, now, json.dumps(row.variables), row.step, 0, row.ended, reports]


def _over_the_limit(result: values.CallResult, conversation: values.Conversation) -> values.CallResult:
    """Fails a call whose saved values fitted when it began, but not beside what others have saved since."""
    message = (
        f"With what other calls have saved meanwhile, the saved values would pass "
        f"{size_text(limits().file_bytes)}, the limit for a conversation."
    )
    return replace(result.failed_with(CallError("limit_exceeded", message)), conversation=conversation)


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
