"""The tables in which calls leave text, how to read that text, and how to mask a value while calls go on."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.db import connection
from django.db.models import Model, QuerySet

from functions_app.actions.audited_values import SHORTEST_SOUGHT
from functions_app.actions.stored_values import rewrite_value
from functions_app.json_types import Json, JsonObject
from functions_app.models import Approval, Chat, Conversation, Retry, Run, StoredValue
from functions_app.runtime.outputs import storable
from functions_app.runtime.records import (
    LateRedactor,
    Mask,
    Recorded,
    masked_record,
    masked_records,
    masked_run,
)

# A row's columns by name, as they are stored.
Texts = dict[str, str | None]
# The fields of a conversation's report that are not the console's own words.
_REPORTED = ("asked", "note", "reply")


class Sought:
    """A variable's value that is to be masked."""

    def __init__(self, name: str, value: str) -> None:
        self.name = name
        self.value = storable(value)
        self.redactor = LateRedactor.named({name: self.value})

    def may_be_in(self, texts: Texts) -> bool:
        return bool(self.redactor.suspects(" ".join(filter(None, texts.values()))))

    def came_from(self, runs: QuerySet[Run]) -> bool:
        """Says whether to mask what these runs left. A short value is also a word or a number by chance."""
        if len(self.value.strip()) >= SHORTEST_SOUGHT:
            return True
        all_inputs = runs.values_list("inputs", flat=True)
        # None is what masking leaves in the value's place.
        return any(
            inputs.get("variables", {}).get(self.name, "") in (self.value, None) for inputs in all_inputs
        )


def _masked_run(run: JsonObject, mask: Mask) -> JsonObject:
    return vars(masked_run(Recorded(run["arguments"], run["inputs"], run["result"], run["trace"]), mask))


def _masked_chat(chat: JsonObject, mask: Mask) -> JsonObject:
    return {"entries": masked_records(chat["entries"], mask)}


def _masked_conversation(conversation: JsonObject, mask: Mask) -> JsonObject:
    """Masks the reports and the saved values. These keep their names, by which its next calls read them."""
    saved = conversation["variables"]
    masked: JsonObject = {"variables": {name: mask.value(value) for name, value in saved.items()}}
    if conversation["reports"]:
        masked["reports"] = [_masked_report(report, mask) for report in conversation["reports"]]
    return masked


def _masked_report(report: JsonObject, mask: Mask) -> JsonObject:
    return report | {name: mask.value(report[name]) for name in _REPORTED if name in report}


def _masked_retry(retry: JsonObject, mask: Mask) -> JsonObject:
    return masked_record({"result": retry["result"]}, mask)


def _masked_approval(approval: JsonObject, mask: Mask) -> JsonObject:
    """Leaves `frozen` alone. It is what an approved function runs with, and is emptied at the decision."""
    masked = {name: mask.value(approval[name]) for name in ("text", "arguments", "note", "reply")}
    return masked | {"history": masked_records(approval["history"], mask)}


def _masked_stored_value(stored: JsonObject, mask: Mask) -> JsonObject:
    return {"value": mask.value(stored["value"])}


def _run_itself(id: int) -> QuerySet[Run]:
    return Run.objects.filter(pk=id)


def _run_of_retry(id: int) -> QuerySet[Run]:
    results = Retry.objects.filter(pk=id).values_list("result", flat=True)
    return Run.objects.filter(run_id__in=[result["run_id"] for result in results if result])


def _runs_of_conversation(model: type[Chat | Conversation], column: str, id: int) -> QuerySet[Run]:
    found = model.objects.filter(pk=id).values_list("agent__service", "agent__slug", column).first()
    if found is None:
        return Run.objects.none()
    service, agent, conversation = found
    return Run.objects.filter(service=service, agent=agent, conversation=conversation)


def _runs_of_approval(id: int) -> QuerySet[Run]:
    run_ids = Approval.objects.filter(pk=id).values_list("asked_in", "run_id").first() or ()
    return Run.objects.filter(run_id__in=[run_id for run_id in run_ids if run_id])


def _unknown_runs(id: int) -> QuerySet[Run]:
    return Run.objects.none()


@dataclass(frozen=True)
class Table:
    """A table in which calls leave text."""

    model: type[Model]
    # The way from a row to its service.
    service: str
    json_columns: tuple[str, ...]
    plain_columns: tuple[str, ...]
    # Hands the users' text in a row to the mask, and gives the columns that may have changed.
    masked: Callable[[JsonObject, Mask], JsonObject]
    # The runs that wrote the row with this id.
    runs_behind: Callable[[int], QuerySet[Run]]

    def ids_below(self, id: int | None, *, limit: int) -> list[tuple[int, int]]:
        """Gives the next rows' ids, newest first, each with that of its service.

        It takes those of all services, since no index has one service's rows in this order.
        """
        rows = self.model._default_manager.order_by("-pk")
        if id is not None:
            rows = rows.filter(pk__lt=id)
        return list(rows.values_list("pk", self.service)[:limit])

    def rows_of(self, service_id: int) -> QuerySet[Model]:
        return self.model._default_manager.filter(**{self.service: service_id}).order_by()

    def read(self, ids: list[int]) -> dict[int, Texts]:
        """Gives the rows unparsed, since nearly all turn out not to hold what is sought."""
        columns = (*self.json_columns, *self.plain_columns)
        quoted = ", ".join(f'"{column}"' for column in columns)
        marks = ", ".join(["%s"] * len(ids))
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT id, {quoted} FROM {self._name} WHERE id IN ({marks})", ids)
            return {id: dict(zip(columns, texts, strict=True)) for id, *texts in cursor.fetchall()}

    def parsed(self, texts: Texts) -> JsonObject:
        return {**texts, **{column: json.loads(texts[column] or "null") for column in self.json_columns}}

    def as_stored(self, column: str, value: Json) -> str:
        if column in self.json_columns:
            return json.dumps(value)
        return str(value)

    def replace(self, id: int, old: Texts, new: Texts) -> bool:
        """Writes the columns in `new`, unless someone has changed them since. Says whether it did."""
        settings = ", ".join(f'"{column}" = %s' for column in new)
        unchanged = " AND ".join(f'"{column}" = %s' for column in new)
        parameters = [*new.values(), id, *(old[column] for column in new)]
        with connection.cursor() as cursor:
            cursor.execute(f"UPDATE {self._name} SET {settings} WHERE id = %s AND {unchanged}", parameters)
            return bool(cursor.rowcount)

    @property
    def _name(self) -> str:
        return self.model._meta.db_table


class _StoreTable(Table):
    def replace(self, id: int, old: Texts, new: Texts) -> bool:
        """Goes through the store, which keeps count of the values' sizes."""
        return rewrite_value(id, old=str(old["value"]), new=str(new["value"]))


CONVERSATIONS = Table(
    Conversation,
    "agent__service",
    ("variables", "reports"),
    ("name", "caller"),
    _masked_conversation,
    partial(_runs_of_conversation, Conversation, "name"),
)
RUNS = Table(
    Run,
    "service",
    ("arguments", "inputs", "result", "trace"),
    ("conversation", "caller"),
    _masked_run,
    _run_itself,
)
CHATS = Table(
    Chat,
    "agent__service",
    ("entries",),
    ("conversation", "caller"),
    _masked_chat,
    partial(_runs_of_conversation, Chat, "conversation"),
)
RETRIES = Table(Retry, "agent__service", ("result",), (), _masked_retry, _run_of_retry)
APPROVALS = Table(
    Approval,
    "service",
    ("arguments", "history", "frozen"),
    ("conversation", "caller", "text", "note", "reply"),
    _masked_approval,
    _runs_of_approval,
)
STORED_VALUES = _StoreTable(
    StoredValue, "service", ("value",), ("scope", "owner", "key"), _masked_stored_value, _unknown_runs
)
# Conversations come first, since each of their calls copies their saved values into its result.
# A new table goes last, since a masking that is under way during an upgrade knows its place by number.
TABLES = (CONVERSATIONS, RUNS, CHATS, RETRIES, APPROVALS, STORED_VALUES)


def mask_rows(table: Table, ids: list[int], sought: Sought) -> None:
    """Masks outside any transaction, and starts again on the rows that were changed meanwhile."""
    while ids:
        rows = table.read(ids)
        changes = {id: _changes(table, id, texts, sought) for id, texts in sorted(rows.items())}
        ids = [id for id, new in changes.items() if new and not table.replace(id, rows[id], new)]


def _changes(table: Table, id: int, texts: Texts, sought: Sought) -> Texts:
    """Gives the columns that masking changes, with their new text."""
    if not sought.may_be_in(texts):
        return {}
    row = table.parsed(texts)
    masked = table.masked(row, sought.redactor)
    if table is RUNS and row["inputs"].get("variables", {}).get(sought.name) == sought.value:
        # As for any secret, so that a test of this run makes up a value.
        masked["inputs"]["variables"][sought.name] = None
    changed = [column for column in masked if masked[column] != row[column]]
    if not changed or not sought.came_from(table.runs_behind(id)):
        return {}
    return {column: table.as_stored(column, masked[column]) for column in changed}
