"""What an audit entry is about, so that it follows its subject through a rename and no namesake gets it.

An action's name starts with the kind of its subject, as in `function.save`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db.models import F, Model, Q, QuerySet

from functions_app.formats.function.kinds import KINDS
from functions_app.json_types import Json
from functions_app.models import Agent, AuditEntry, Document, Function, Service
from functions_app.queries.documents import NUMBER


class Table(NamedTuple):
    """Where the subjects of one kind of entry are stored."""

    model: type[Function | Agent | Service | Document]
    name_field: str


AGENTS = Table(Agent, "name")
SERVICES = Table(Service, "name")
# By kind of entry, the table that `AuditEntry.subject_id` points into.
TABLES = {
    **{kind.noun: Table(Function, "name") for kind in KINDS},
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
    if entry.action == "document.edit":
        return int(entry.detail["id"])
    id: int | None = _rows_named_by(entry, table).values_list("pk", flat=True).first()
    return id


def _rows_named_by(entry: AuditEntry, table: Table) -> QuerySet[Model]:
    if table.model is Function:
        return _functions_named(entry.service, entry.subject, entry.detail)
    if table.model is Agent:
        # The subject of a variable or a connection starts with its agent, as in shop/api_key.
        slug, _, _ = entry.subject.partition("/")
        return Agent.objects.filter(service=entry.service, slug=slug)
    if table.model is Service:
        return Service.objects.filter(slug=entry.subject)
    # Titles repeat. The newest document that is complete is the one just added.
    return Document.objects.filter(
        service=entry.service, title=entry.subject, characters__gt=0, first_id=None
    )


def _functions_named(scope: Service | None, name: str, detail: Mapping[str, Json]) -> QuerySet[Function]:
    """Gives the function that has the name, then those that were deleted under it, the latest first."""
    owner = None if detail.get("is_global") else scope
    current_name = detail.get("new_name", name)
    functions = Function.objects.filter(service=owner, key=current_name.lower())
    return functions.order_by(F("deleted_at").desc(nulls_first=True))


def entries_of_a_predecessor(save: AuditEntry) -> QuerySet[AuditEntry]:
    """Gives the entries of a deleted function whose name, and so whose row, this save takes for a new one.

    A global that is customised again is no new function.
    """
    earlier = AuditEntry.objects.filter(action__startswith=f"{save.kind}.", subject_id=save.subject_id)
    latest_action = earlier.values_list("action", flat=True).first()
    if latest_action != f"{save.kind}.delete":
        return earlier.none()
    is_new_function = Function.objects.filter(pk=save.subject_id or 0, based_on=None).exists()
    if not is_new_function:
        return earlier.none()
    return earlier


def about_something_named(text: str) -> Q:
    """Matches the entries whose subject had `text` in its name at the time, or has it now."""
    matches = Q(subject__icontains=text)
    for kind, table in TABLES.items():
        named = table.model.objects.filter(**{f"{table.name_field}__icontains": text})
        ids = named.values(subject_id=NUMBER if table.model is Document else F("pk"))
        matches |= Q(action__startswith=f"{kind}.", subject_id__in=ids)
    return matches


def subjects_of(entries: Sequence[AuditEntry]) -> dict[int, Model]:
    """Gives, by entry id, the subjects that are still stored."""
    by_table = defaultdict(list)
    for entry in entries:
        if entry.subject_id is not None:
            by_table[TABLES[entry.kind]].append(entry)
    subjects: dict[int, Model] = {}
    for table, table_entries in by_table.items():
        found = _by_id(table, [entry.subject_id or 0 for entry in table_entries])
        for entry in table_entries:
            if entry.subject_id in found:
                subjects[entry.pk] = found[entry.subject_id]
    return subjects


def _by_id(table: Table, ids: list[int]) -> Mapping[int | None, Model]:
    if table.model is Document:
        rows = Document.objects.filter(Q(first_id__in=ids) | Q(pk__in=ids))
        documents = rows.filter(characters__gt=0).defer("text")
        return {document.number: document for document in documents}
    return table.model.objects.in_bulk(ids)
