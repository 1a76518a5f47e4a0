"""An admin's look at the store, and deleting its entries.

Keys, callers and values may be personal data, so the audit log gets none of them, nor what was searched for.
Like a call's own writes, these leave the service's stamp alone.
"""

from django.db import transaction
from django.db.models import QuerySet

from functions_app.actions.actors import Actor
from functions_app.actions.errors import NotFound
from functions_app.actions.stored_values import delete_values
from functions_app.models import Role, StoredValue
from functions_app.queries.stored_values import Match, kept_values, matching_values

NO_SUCH_ENTRY = "There is no such entry. It may have expired, or been deleted or set anew since you saw it."


def find_entries(actor: Actor, match: Match) -> QuerySet[StoredValue]:
    actor.require(Role.ADMIN)
    return matching_values(actor.service, match)


def get_entry(actor: Actor, id: int) -> StoredValue:
    actor.require(Role.ADMIN)
    entry = kept_values(actor.service).filter(pk=id).first()
    if entry is None:
        raise NotFound(NO_SUCH_ENTRY)
    return entry


def delete_entry(actor: Actor, *, id: int) -> None:
    """Deletes an entry. A value that has replaced it has another id, and so is spared."""
    entry = get_entry(actor, id)
    with transaction.atomic():
        if not delete_values(StoredValue.objects.filter(pk=id)):
            raise NotFound(NO_SUCH_ENTRY)
        actor.audit("store.delete", "Store", entries=1, scope=entry.scope)


def delete_entries(actor: Actor, *, match: Match, up_to_id: int | None = None) -> int:
    """Deletes the entries that match, and says how many. `up_to_id` spares those set after that one.

    It takes many short transactions, since a long one would hold up calls.
    """
    entries = find_entries(actor, match)
    if up_to_id is not None:
        entries = entries.filter(pk__lte=up_to_id)
    deleted = delete_values(entries)
    if deleted:
        actor.audit("store.delete", "Store", entries=deleted, scope=match.scope or "any")
    return deleted
