"""Deleting and rewriting stored values, in ways that keep their service's total and the vault right."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import QuerySet, Sum
from django.utils import timezone

from functions_app.json_types import Json
from functions_app.models import Agent, Service, StoredValue
from functions_app.models.store import StoreTotal
from vault.models import Secret

# What each entry counts beside its texts, which bounds the number of entries.
OVERHEAD_BYTES = 200
# No value counts for less, so that a counter can go on in a full store.
LEAST_VALUE_BYTES = 32
# Few, since the service's calls wait for each such transaction, and on SQLite all others too.
PIECE_ROWS = 200
LONGEST_REST_SECONDS = 0.1


def as_text(value: Json) -> str:
    """Writes a value as it is stored: compact JSON, in which accented letters can be searched for."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # Half of a surrogate pair has no UTF-8, and this gives it its JSON escape.
    return text.encode(errors="backslashreplace").decode()


def entry_size(key: str, text: str) -> int:
    return OVERHEAD_BYTES + len(key.encode()) + max(len(text.encode()), LEAST_VALUE_BYTES)


@contextmanager
def locked_total(service_id: int) -> Iterator[StoreTotal]:
    """Opens a transaction in which nobody else writes to the service's store. It saves the total."""
    with transaction.atomic():
        total, _ = StoreTotal.objects.select_for_update().get_or_create(service_id=service_id)
        size_before = total.size
        yield total
        if total.size != size_before:
            total.save(force_update=True)


def delete_piece(total: StoreTotal, values: QuerySet[StoredValue]) -> int:
    """Deletes some of the values with their secrets, inside `locked_total`. Says how many."""
    rows = list(values.order_by().values_list("pk", "size", "secret")[:PIECE_ROWS])
    if not rows:
        return 0
    ids, sizes, secret_ids = zip(*rows, strict=True)
    StoredValue.objects.filter(pk__in=ids).delete()
    Secret.objects.filter(pk__in=[id for id in secret_ids if id]).delete()
    total.size -= sum(sizes)
    return len(rows)


def delete_values(values: QuerySet[StoredValue]) -> int:
    """Deletes the values, of any services, and says how many there were.

    Outside a transaction, it works in pieces between which calls go on.
    """
    ids_by_service = defaultdict(list)
    for service_id, id in values.order_by().values_list("service", "pk"):
        ids_by_service[service_id].append(id)
    deleted = 0
    for service_id, ids in sorted(ids_by_service.items()):
        for start in range(0, len(ids), PIECE_ROWS):
            piece = StoredValue.objects.filter(pk__in=ids[start : start + PIECE_ROWS])
            with _leaving_room_for_calls(), locked_total(service_id) as total:
                deleted += delete_piece(total, piece)
    return deleted


@contextmanager
def _leaving_room_for_calls() -> Iterator[None]:
    """Rests as long as the block took: SQLite's writers do not queue, they try again now and then."""
    started = time.monotonic()
    yield
    if not connection.in_atomic_block:
        time.sleep(min(time.monotonic() - started, LONGEST_REST_SECONDS))


def delete_values_of(agent: Agent) -> None:
    """Deletes an agent's own values, and keeps its calls from storing more until the transaction ends.

    Their secrets go with all else that the agent has in the vault.
    """
    values = StoredValue.objects.filter(agent=agent)
    with locked_total(agent.service_id) as total:
        total.size -= values.aggregate(size=Sum("size", default=0))["size"]
        values.delete()


def rewrite_value(id: int, *, old: str, new: str) -> bool:
    """Replaces an entry's JSON text, unless it has changed since it was read. Says whether it did.

    This is for masking, so it works in a full store too.
    """
    unchanged = StoredValue.objects.filter(pk=id, value=old)
    row = unchanged.first()
    if row is None:
        return False
    text = as_text(json.loads(new))
    size = entry_size(row.key, text)
    with locked_total(row.service_id) as total:
        if not unchanged.update(value=text, size=size):
            return False
        total.size += size - row.size
    return True


def expire_values() -> bool:
    """Deletes some of the expired values, which no call sees any more, and says whether more may be left."""
    # Naming the services lets the database use the index that starts with them.
    expired = StoredValue.objects.filter(service__in=Service.objects.all(), expires_at__lte=timezone.now())
    ids = list(expired.values_list("pk", flat=True)[:PIECE_ROWS])
    delete_values(StoredValue.objects.filter(pk__in=ids))
    return len(ids) == PIECE_ROWS
