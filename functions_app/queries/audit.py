"""What an audit entry is about, so that it follows its subject through a rename and no namesake gets it.

An action's name starts with the kind of its subject, as in `function.save`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import F, Model, Q, QuerySet

from functions_app.models import Agent, AuditEntry, Document, Function, Service


class Table(NamedTuple):
    model: Any
    # The field that holds a row's name.
    name: str


AGENTS, SERVICES = Table(Agent, "name"), Table(Service, "name")
# By kind, where `AuditEntry.subject_id` points.
TABLES = {
    "function": Table(Function, "name"),
    "agent": AGENTS,
    "variable": AGENTS,
    "connection": AGENTS,
    "service": SERVICES,
    "bundle": SERVICES,
    "document": Table(Document, "title"),
}


def find_subject_id(entry: AuditEntry) -> int | None:
    """Finds the row that a new entry names. Its action has made the change already."""
    table = TABLES.get(entry.kind)
    if table is None or entry.action == "document.delete":
        return None
    if table.model is Function:
        rows = _functions_named(entry.service, entry.subject, entry.detail)
    elif table.model is Agent:
        rows = Agent.objects.filter(service=entry.service, slug=entry.subject.partition("/")[0])
    elif table.model is Service:
        rows = Service.objects.filter(slug=entry.subject)
    else:
        # Titles repeat. The newest document that is complete is the one just added.
        rows = Document.objects.filter(service=entry.service, title=entry.subject, characters__gt=0)
    id: int | None = rows.values_list("pk", flat=True).first()
    return id


def _functions_named(scope: Service | None, name: str, detail: Mapping[str, Any]) -> Any:
    """Gives the function that has the name, then those that were deleted under it, the latest first."""
    owner = None if detail.get("is_global") else scope
    functions = Function.objects.filter(service=owner, key=detail.get("new_name", name).lower())
    return functions.order_by(F("deleted_at").desc(nulls_first=True))


def entries_of_a_predecessor(save: AuditEntry) -> QuerySet[AuditEntry]:
    """Gives the entries of a deleted function whose name, and so whose row, this save takes for a new one.

    A global that is customised again is no new function.
    """
    earlier = AuditEntry.objects.filter(action__startswith="function.", subject_id=save.subject_id)
    was_deleted = earlier.values_list("action", flat=True).first() == "function.delete"
    if was_deleted and Function.objects.filter(pk=save.subject_id or 0, based_on=None).exists():
        return earlier
    return earlier.none()


def about_something_named(text: str) -> Q:
    """Matches the entries whose subject had `text` in its name at the time, or has it now."""
    matches = Q(subject__icontains=text)
    for kind, table in TABLES.items():
        named = table.model.objects.filter(**{f"{table.name}__icontains": text})
        matches |= Q(action__startswith=f"{kind}.", subject_id__in=named.values("pk"))
    return matches


def subjects_of(entries: Sequence[AuditEntry]) -> dict[int, Model]:
    """Gives, by entry id, the subjects that are still stored."""
    by_table = defaultdict(list)
    for entry in entries:
        if entry.subject_id is not None:
            by_table[TABLES[entry.kind]].append(entry)
    subjects: dict[int, Model] = {}
    for table, its_entries in by_table.items():
        rows = table.model.objects.defer("text") if table.model is Document else table.model.objects
        found = rows.in_bulk([entry.subject_id for entry in its_entries])
        subjects |= {entry.pk: found[entry.subject_id] for entry in its_entries if entry.subject_id in found}
    return subjects
