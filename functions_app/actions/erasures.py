"""Erasing a person: all that a service's calls have left of a caller, or that holds a text.

It works in short transactions, between which calls go on. What an interruption leaves, a second try finds.
"""

import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import connection, transaction

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.actions.frozen_calls import delete_approvals
from functions_app.actions.inputs import one_line, storable_text
from functions_app.actions.personal_rows import (
    ERASED_REPLY,
    NAMED_VALUES,
    Rows,
    in_pieces,
    rows_of_caller,
    rows_with_text,
)
from functions_app.actions.run_removal import mend_totals, remove_runs
from functions_app.actions.stored_values import delete_values
from functions_app.json_types import JsonObject
from functions_app.models import (
    Approval,
    Chat,
    Conversation,
    Delivery,
    Retry,
    Role,
    Run,
    Service,
    StoredValue,
)
from functions_app.queries.mentions import Mentions, find_mentions
from functions_app.runtime.callers import as_seen, trimmed
from functions_app.runtime.mentions import CallerMention, Mention, TextMention, unescaped
from functions_app.runtime.values import Conversation as ConversationValue
from functions_app.runtime.values import is_name

# A shorter text occurs in nearly every run.
FEWEST_LETTERS = 4
LONGEST_TEXT = 200
# Few, since a run can hold megabytes.
TRANSACTION_ROWS = 50
# For how long emptying SQLite's log may wait for its readers, and so hold up all writers.
CHECKPOINT_MS = 100
CHECKPOINT_TRIES = 10


@dataclass(frozen=True)
class Erasure:
    """What an erasure takes, and where it leaves the person for an editor to remove."""

    # By the fields of `Rows`.
    counts: dict[str, int]
    # How many of its approvals wait for a decision, and how many of its runs have not ended.
    waiting_approvals: int
    running_runs: int
    mentions: Mentions


def erase_person(
    actor: Actor, *, caller: str | None = None, text: str | None = None, dry_run: bool
) -> Erasure:
    """Counts the rows of a caller, or those that hold a text, and removes them unless it is a dry run."""
    actor.require(Role.ADMIN)
    service = actor.service
    rows, mention = _find(service, caller, text)
    waiting = service.approvals.filter(status=Approval.Status.WAITING).values_list("pk", flat=True)
    running = service.runs.filter(outcome=Run.Outcome.RUNNING).values_list("pk", flat=True)
    erasure = Erasure(
        counts=rows.counts(),
        waiting_approvals=len(rows.approvals.intersection(waiting)),
        running_runs=len(rows.runs.intersection(running)),
        mentions=find_mentions(service, mention),
    )
    if dry_run:
        return erasure
    # First, so that an erasure which is cut off is in the log too.
    with actor.writing(Role.ADMIN):
        actor.audit(
            "privacy.erase", service.slug, by="text" if caller is None else "caller", **erasure.counts
        )
    _remove(service, rows)
    _empty_write_ahead_log()
    return erasure


def _find(service: Service, caller: str | None, text: str | None) -> tuple[Rows, Mention]:
    if caller is not None and text is None:
        caller = _checked_caller(caller)
        return rows_of_caller(service, caller), CallerMention(caller)
    if text is not None and caller is None:
        text = _checked_text(text)
        return rows_with_text(service, text), TextMention(text)
    raise Invalid("Give either a `caller` or a `text`.")


def _checked_caller(caller: str) -> str:
    caller = as_seen(storable_text(caller, what="The caller")).strip()
    if not is_name(caller):
        raise Invalid("The caller needs 1 to 200 printable characters.")
    return caller


def _checked_text(text: str) -> str:
    text = one_line(trimmed(text), what="The text", max_length=LONGEST_TEXT)
    letters = [character for character in unescaped(text) if character.isalnum()]
    # A whole Chinese, Japanese or Korean name can have two characters.
    wide = [letter for letter in letters if unicodedata.east_asian_width(letter) == "W"]
    if len(letters) + len(wide) < FEWEST_LETTERS:
        raise Invalid(
            f"The text needs at least {FEWEST_LETTERS} letters or digits. Fewer are in nearly every run."
        )
    return text


def _remove(service: Service, rows: Rows) -> None:
    """Removes last the rows that name the caller, since a second try finds the others through them."""
    calls = _public_ids(rows)
    for ids in _paced(rows.approvals):
        delete_approvals(Approval.objects.filter(pk__in=ids))
    for ids in _paced(rows.kept_results):
        _erase_results(ids)
    for ids in _paced(rows.chats):
        Chat.objects.filter(pk__in=ids).delete()
    for ids in _paced(rows.stored_values):
        delete_values(StoredValue.objects.filter(pk__in=ids))
    hours: set[datetime] = set()
    for ids in _paced(rows.runs):
        hours |= remove_runs(service, ids)
    for ids in _paced(rows.conversations):
        Conversation.objects.filter(pk__in=ids).delete()
    _drop_reports(service, calls)
    _drop_notices(calls)
    for hour in hours:
        mend_totals(service, hour)


def _paced(ids: set[int]) -> Iterator[list[int]]:
    """Gives the ids in pieces, oldest first, and rests after each for as long as it took."""
    for piece in in_pieces(sorted(ids), TRANSACTION_ROWS):
        started = time.monotonic()
        yield piece
        # SQLite's writers do not queue, they try again now and then.
        time.sleep(time.monotonic() - started)


def _erase_results(ids: list[int]) -> None:
    """Empties the results and keeps their keys, since a retry that ran again could pay out twice."""
    with transaction.atomic():
        for id, result in Retry.objects.filter(pk__in=ids).order_by("pk").values_list("pk", "result"):
            assert result is not None
            Retry.objects.filter(pk=id).update(result=_emptied(result))


def _emptied(result: JsonObject) -> JsonObject:
    nothing = {"messages": [], "events": [], "conversation": ConversationValue().as_json()}
    emptied = {**result, **nothing, "reply": ERASED_REPLY}
    if result["error"] is not None:
        emptied["error"] = {**result["error"], "message": ERASED_REPLY}
    return emptied


def _public_ids(rows: Rows) -> set[str]:
    """Gives the ids by which reports and notices know these approvals and runs."""
    found: list[UUID] = []
    for ids in in_pieces(sorted(rows.approvals), NAMED_VALUES):
        found += Approval.objects.filter(pk__in=ids).values_list("approval_id", flat=True)
    for ids in in_pieces(sorted(rows.runs), NAMED_VALUES):
        found += Run.objects.filter(pk__in=ids).values_list("run_id", flat=True)
    return set(map(str, found))


def _drop_reports(service: Service, calls: set[str]) -> None:
    """Keeps a conversation that stays from telling its model for ever that a call is on its way."""
    reporting = Conversation.objects.filter(agent__in=service.agents.all(), reports__isnull=False)
    for id, reports in reporting.values_list("pk", "reports"):
        if any(report["id"] in calls for report in reports or ()):
            _drop_reports_of(id, calls)


def _drop_reports_of(conversation_id: int, calls: set[str]) -> None:
    with transaction.atomic():
        for conversation in Conversation.objects.filter(pk=conversation_id).select_for_update():
            others = [report for report in conversation.reports or () if report["id"] not in calls]
            conversation.reports = others or None
            conversation.save(update_fields=["reports"])


def _drop_notices(calls: set[str]) -> None:
    """Drops what is still to be sent about them. It names their conversation, whose id may be a number."""
    pending = {id for id, topic in Delivery.objects.values_list("pk", "topic") if topic in calls}
    for ids in _paced(pending):
        Delivery.objects.filter(pk__in=ids).delete()


def _empty_write_ahead_log() -> None:
    """Removes SQLite's earlier copies of the pages that it has overwritten, unless a long read needs them."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        [usual_ms] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {CHECKPOINT_MS}")
        try:
            for _ in range(CHECKPOINT_TRIES):
                is_busy, *_pages = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not is_busy:
                    return
                time.sleep(CHECKPOINT_MS / 1000)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_ms}")
