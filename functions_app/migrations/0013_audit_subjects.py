"""Ties the stored audit entries to their subjects. Also adds the last service, and deleted agents' revisions."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

# An entry's id, and its subject's.
Ties = Iterator[tuple[int, int | None]]


def tie_entries(apps: Any, schema_editor: Any) -> None:
    entry, function, agent, service, document = (
        apps.get_model("functions_app", name)
        for name in ("AuditEntry", "Function", "Agent", "Service", "Document")
    )
    ties = list(_by_slug(entry.objects.all(), service.objects.all(), ("service", "bundle")))
    for scope in [None, *service.objects.values_list("pk", flat=True)]:
        entries = entry.objects.filter(service=scope)
        ties += _functions(entries, function.objects.filter(service=scope))
        ties += _by_slug(entries, agent.objects.filter(service=scope), ("agent", "variable", "connection"))
        ties += _documents(entries, document.objects.filter(service=scope))
    tied = [entry(pk=id, subject_id=subject_id) for id, subject_id in ties if subject_id]
    entry.objects.bulk_update(tied, ["subject_id"], batch_size=200)


def _newest_first(entries: Any, *kinds: str) -> Any:
    of_kinds = models.Q()
    for kind in kinds:
        of_kinds |= models.Q(action__startswith=f"{kind}.")
    return entries.filter(of_kinds).order_by("-pk").iterator()


def _by_slug(entries: Any, rows: Any, kinds: tuple[str, ...]) -> Ties:
    """A slug means today's row back to the last deletion under it."""
    ids = dict(rows.values_list("slug", "pk"))
    for entry in _newest_first(entries, *kinds):
        slug = entry.subject.partition("/")[0]
        if entry.action in ("service.delete", "agent.delete"):
            ids.pop(slug, None)
        yield entry.pk, ids.get(slug)


def _functions(entries: Any, functions: Any) -> Ties:
    """Starts from today's names, and undoes each entry to learn who had which name before it."""
    holders = dict(functions.filter(deleted_at=None).values_list("key", "pk"))
    still_deleted = dict(_last_deletions(entries, functions))
    copies = set(functions.exclude(based_on=None).values_list("pk", flat=True))
    brought_back: dict[str, list[int | None]] = defaultdict(list)
    for entry in _newest_first(entries, "function"):
        key = entry.subject.lower()
        if entry.action == "function.rename":
            holders[key] = holders.pop(entry.detail["new_name"].lower(), None)
        elif entry.pk in still_deleted:
            holders[key] = still_deleted[entry.pk]
        elif entry.action == "function.delete" and key not in holders and brought_back[key]:
            holders[key] = brought_back[key].pop()
        # The name was saved again in the same row. Unless that is a global's copy, it was another function.
        elif entry.action == "function.delete" and holders.get(key) not in copies:
            holders[key] = None
        yield entry.pk, holders.get(key)
        if entry.action == "function.bring_back":
            brought_back[key].append(holders.pop(key, None))


def _last_deletions(entries: Any, functions: Any) -> Ties:
    deletions = entries.filter(action="function.delete").order_by("pk")
    for function in functions.exclude(deleted_at=None):
        entry = deletions.filter(subject=function.name, at__gte=function.deleted_at).first()
        if entry:
            yield entry.pk, function.pk


def _documents(entries: Any, documents: Any) -> Ties:
    """A document's entry is the first with its title since it was added."""
    waiting = defaultdict(list)
    for id, title, added_at in documents.order_by("pk").values_list("pk", "title", "added_at"):
        waiting[title].append((id, added_at))
    for entry in entries.filter(action="document.add").order_by("pk").iterator():
        same_title = waiting[entry.subject]
        if same_title and same_title[0][1] <= entry.at:
            yield entry.pk, same_title.pop(0)[0]


class Migration(migrations.Migration):
    dependencies = [
        ("functions_app", "0012_drafts_by_tab"),
    ]

    operations = [
        migrations.AddField(
            model_name="auditentry",
            name="subject_id",
            field=models.BigIntegerField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="user",
            name="last_service",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.CreateModel(
            name="DeletedAgent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(max_length=64)),
                ("revision", models.PositiveIntegerField()),
                (
                    "service",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deleted_agents",
                        to="functions_app.service",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("service", "slug"), name="one_deleted_slug")],
            },
        ),
        migrations.RunPython(tie_entries, migrations.RunPython.noop),
    ]
