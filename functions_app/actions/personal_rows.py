"""Finding the rows of a service that belong to a caller, or that hold a text. Nothing here writes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import TypeVar
from uuid import UUID

from functions_app.actions import past_rows
from functions_app.actions.past_rows import Table, Texts
from functions_app.json_types import Json, JsonObject
from functions_app.models import Approval, Chat, Conversation, Retry, Service, StoredValue
from functions_app.queries.callers import is_filed_as, keys_of_caller, of_caller
from functions_app.runtime.mentions import CallerMention, TextMention
from functions_app.runtime.records import MARKER

T = TypeVar("T")
# An agent's slug, and the id of one of its conversations.
ConversationKey = tuple[str, str]

# What a kept result says once it has been erased.
ERASED_REPLY = "This call was made earlier, and is not made again. Its result has been erased."
# Few, since a run can hold megabytes.
READ_ROWS = 50
# How many values one query may name.
NAMED_VALUES = 500


@dataclass(frozen=True)
class Rows:
    """The ids of the rows that an erasure takes, by table."""

    runs: set[int]
    conversations: set[int]
    stored_values: set[int]
    approvals: set[int]
    kept_results: set[int]
    chats: set[int]

    def counts(self) -> dict[str, int]:
        return {table.name: len(getattr(self, table.name)) for table in fields(self)}


def in_pieces(items: Sequence[T], size: int) -> Iterator[list[T]]:
    for start in range(0, len(items), size):
        yield list(items[start : start + size])


def rows_of_caller(service: Service, caller: str) -> Rows:
    """Finds what names the caller, and what their conversations left before the caller was known."""
    conversations = of_caller(Conversation.objects.filter(agent__service=service), caller)
    ids = {(agent, name): id for id, agent, name in conversations.values_list("pk", "agent__slug", "name")}
    theirs = set(ids)
    runs = _runs_of_caller(service, caller, theirs)
    run_ids = set(runs.values())
    return Rows(
        runs=set(runs),
        conversations=set(ids.values()),
        stored_values=_values_of_caller(service, caller),
        approvals=_approvals_of_caller(service, caller, theirs, run_ids),
        kept_results=_kept_results_of(service, theirs, run_ids),
        chats=_chats_of_caller(service, caller, theirs),
    )


def _runs_of_caller(service: Service, caller: str, conversations: set[ConversationKey]) -> dict[int, UUID]:
    """Gives each run's id with its public one."""
    named = of_caller(service.runs.order_by(), caller)
    found = {}
    names = {name for _agent, name in conversations}
    for id, run_id, name in named.values_list("pk", "run_id", "conversation"):
        found[id] = run_id
        names.add(name)
    for piece in in_pieces(sorted(names - {""}), NAMED_VALUES):
        found |= _runs_in_conversations(service, caller, piece, conversations)
    return found


def _runs_in_conversations(
    service: Service, caller: str, names: list[str], theirs_now: set[ConversationKey]
) -> dict[int, UUID]:
    """Gives a run without a caller to whoever its conversation named next, since ids can be used again."""
    runs = service.runs.filter(conversation__in=names).order_by("-conversation", "-started_at", "-pk")
    theirs = set(theirs_now)
    found = {}
    for id, run_id, agent, name, written in runs.values_list(
        "pk", "run_id", "agent", "conversation", "caller"
    ):
        if is_filed_as(written, caller):
            theirs.add((agent, name))
        elif written:
            theirs.discard((agent, name))
        if (agent, name) in theirs:
            found[id] = run_id
    return found


def _values_of_caller(service: Service, caller: str) -> set[int]:
    """Gives the caller's own scope, and the values of other scopes whose key names the caller."""
    of_callers = service.stored_values.filter(scope=StoredValue.Scope.CALLER)
    owners = keys_of_caller(of_callers, caller)
    own = of_callers.filter(owner__in=owners)
    shared = service.stored_values.exclude(scope=StoredValue.Scope.CALLER)
    mentions = [CallerMention(owner) for owner in owners]
    keys = shared.values_list("pk", "key")
    keyed = {id for id, key in keys if any(mention.is_in(key) for mention in mentions)}
    return keyed.union(own.values_list("pk", flat=True))


def _approvals_of_caller(
    service: Service, caller: str, conversations: set[ConversationKey], run_ids: set[UUID]
) -> set[int]:
    found = set(of_caller(service.approvals.all(), caller).values_list("pk", flat=True))
    unnamed = service.approvals.filter(caller="")
    for id, agent, name, asked_in in unnamed.values_list("pk", "agent__slug", "conversation", "asked_in"):
        if asked_in in run_ids or (agent, name) in conversations:
            found.add(id)
    return found


def _chats_of_caller(service: Service, caller: str, conversations: set[ConversationKey]) -> set[int]:
    chats = Chat.objects.filter(agent__service=service)
    found = set(of_caller(chats, caller).values_list("pk", flat=True))
    for id, agent, name in chats.values_list("pk", "agent__slug", "conversation"):
        if (agent, name) in conversations:
            found.add(id)
    return found


def _kept_results_of(service: Service, conversations: set[ConversationKey], run_ids: set[UUID]) -> set[int]:
    agents = dict(Retry.objects.filter(agent__service=service).values_list("pk", "agent__slug"))
    found = set()
    for id, texts in _read(past_rows.RETRIES, sorted(agents)):
        result = past_rows.RETRIES.parsed(texts)["result"]
        if not _is_kept(result):
            continue
        if UUID(result["run_id"]) in run_ids or (agents[id], result["conversation"]["id"]) in conversations:
            found.add(id)
    return found


def _is_kept(result: JsonObject | None) -> bool:
    """Says whether an idempotency key has a result: its call has ended, and it has not been erased."""
    return result is not None and result["reply"] != ERASED_REPLY


def rows_with_text(service: Service, text: str) -> Rows:
    """Finds the rows that hold the text. It reads all that the service's calls have left."""
    search = _Search(service, text)
    runs = search.through(past_rows.RUNS)
    return Rows(
        runs=runs,
        conversations=search.through(past_rows.CONVERSATIONS),
        stored_values=search.through(past_rows.STORED_VALUES),
        approvals=search.through(past_rows.APPROVALS) | _approvals_going_with(service, runs),
        kept_results=search.through(past_rows.RETRIES),
        chats=search.through(past_rows.CHATS),
    )


def _approvals_going_with(service: Service, runs: set[int]) -> set[int]:
    """Gives the approvals that could never end without these runs, or whose part in the vault they show.

    That part is not decrypted, or counting would tell whether a guess at a secret is right.
    """
    running = service.approvals.filter(status=Approval.Status.APPROVED, outcome=Approval.Outcome.RUNNING)
    pairs = list(running.values_list("run_id", "pk"))
    waiting = service.approvals.filter(status=Approval.Status.WAITING)
    for asked_in, id, frozen in waiting.values_list("asked_in", "pk", "frozen").iterator(READ_ROWS):
        if frozen["uses_the_vault"]:
            pairs.append((asked_in, id))
    their_runs = service.runs.filter(run_id__in=[run_id for run_id, _id in pairs])
    going = {run_id for id, run_id in their_runs.values_list("pk", "run_id") if id in runs}
    return {id for run_id, id in pairs if run_id in going}


class _Search:
    def __init__(self, service: Service, text: str) -> None:
        self._service = service
        self._mention = TextMention(text)

    def through(self, table: Table) -> set[int]:
        ids = sorted(table.rows_of(self._service.pk).values_list("pk", flat=True))
        return {id for id, texts in _read(table, ids) if self._is_in(table, texts)}

    def _is_in(self, table: Table, texts: Texts) -> bool:
        if not self._mention.is_in("\0".join(filter(None, texts.values()))):
            return False
        return self._mention.is_in(_users_text(table, table.parsed(texts)))


def _read(table: Table, ids: list[int]) -> Iterator[tuple[int, Texts]]:
    for piece in in_pieces(ids, READ_ROWS):
        yield from table.read(piece).items()


def _caller_in(row: JsonObject) -> str:
    if row.get("scope") == StoredValue.Scope.CALLER:
        return str(row["owner"])
    return str(row.get("caller", ""))


class _Collector:
    """A mask that changes nothing, and notes each text and number that it is given."""

    def __init__(self) -> None:
        self.texts: list[str] = []

    def value(self, value: Json) -> Json:
        if isinstance(value, dict):
            self.value([*value, *value.values()])
        elif isinstance(value, list):
            for item in value:
                self.value(item)
        elif value is not None and not isinstance(value, bool):
            self.texts.append(str(value))
        return value


def _users_text(table: Table, row: JsonObject) -> str:
    """Gives all that a row holds, without the console's own keys, words and markers."""
    if table is past_rows.RETRIES and not _is_kept(row["result"]):
        return ""
    for entry in row.get("trace", ()):
        # Any short word occurs by chance in enough base64.
        entry.pop("response_base64", None)
    collector = _Collector()
    table.masked(row, collector)
    collector.value(_never_masked(table, row))
    return MARKER.sub("\0", "\0".join(collector.texts))


def _never_masked(table: Table, row: JsonObject) -> list[Json]:
    """Gives the users' text that masking leaves alone, since things are found or run by it."""
    names = [_caller_in(row), row.get("conversation"), row.get("name"), row.get("key")]
    if table is past_rows.CONVERSATIONS:
        names += row["variables"].keys()
    if table is past_rows.RETRIES:
        names.append(row["result"]["conversation"]["id"])
    if table is past_rows.APPROVALS:
        frozen = row["frozen"]
        names += [frozen.get("arguments"), frozen.get("saved")]
        names += [turn["content"] for turn in frozen.get("history", ())]
    return names
