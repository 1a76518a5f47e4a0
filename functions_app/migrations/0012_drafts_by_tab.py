"""Revisions remember their name, and drafts their tab and the function that they were typed in."""

import json
from typing import Any
from uuid import uuid4

import django.db.models.deletion
from django.db import migrations, models
from django.db.migrations.state import StateApps
from django.db.models import F, Q


def name_revisions(apps: StateApps, schema_editor: object) -> None:
    revisions = apps.get_model("functions_app", "Revision").objects
    copied = set()
    rows = revisions.order_by("number").values_list("pk", "function", "definition", "based_on")
    for pk, function, definition, based_on in rows.iterator():
        starts_copy = based_on is not None and function not in copied
        if starts_copy:
            copied.add(function)
        revisions.filter(pk=pk).update(key=json.loads(definition)["name"].lower(), starts_copy=starts_copy)


def place_drafts(apps: StateApps, schema_editor: object) -> None:
    drafts = apps.get_model("functions_app", "Draft").objects
    for draft in drafts.all():
        place = _function_place if draft.subject.startswith("function/") else _yaml_place
        subject, name = place(apps, draft)
        # Not save(), which would date the draft today.
        drafts.filter(pk=draft.pk).update(token=uuid4().hex, subject=subject, name=name)


def _function_place(apps: StateApps, draft: Any) -> tuple[str, str]:
    """Where a number meant two revisions, the service's own wins: a wrong guess then asks before it saves."""
    key = draft.subject.removeprefix("function/")
    candidates = apps.get_model("functions_app", "Revision").objects.filter(
        Q(function__service=None) | Q(function__service=draft.service_id),
        Q(function__key=key) | Q(key=key),
        number=draft.base_revision,
        created_at__lte=draft.updated_at,
    )
    base = candidates.order_by(F("function__service").asc(nulls_last=True), "-pk").first()
    if base is None:
        return "function/0", key
    return f"function/{base.function_id}", json.loads(base.definition)["name"]


def _yaml_place(apps: StateApps, draft: Any) -> tuple[str, str]:
    _, agent_id, step = draft.subject.split("/")
    agent = apps.get_model("functions_app", "Agent").objects.filter(pk=agent_id).first()
    folder = f"agents/{agent.slug if agent else agent_id}"
    return draft.subject, f"{folder}/steps/{step}/functions.yaml" if step else f"{folder}/functions.yaml"


class Migration(migrations.Migration):
    dependencies = [("functions_app", "0011_shared_texts")]

    operations = [
        migrations.AlterModelOptions(name="draft", options={"ordering": ["-updated_at", "-id"]}),
        migrations.RemoveConstraint(model_name="draft", name="one_draft"),
        migrations.RemoveConstraint(model_name="draft", name="one_global_draft"),
        migrations.AddField("draft", "token", models.CharField(default="", max_length=200), False),
        migrations.AddField("draft", "name", models.CharField(default="", max_length=200), False),
        migrations.AddField("draft", "set_aside", models.BooleanField(default=False)),
        migrations.AddField(
            "draft",
            "continued_by",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="continues",
                to="functions_app.draft",
            ),
        ),
        migrations.AddField("function", "detached", models.JSONField(default=list)),
        migrations.AddField(
            "revision", "key", models.CharField(db_index=True, default="", max_length=64), False
        ),
        migrations.AddField("revision", "starts_copy", models.BooleanField(default=False)),
        migrations.RunPython(name_revisions),
        migrations.RunPython(place_drafts),
        migrations.AddConstraint(
            "draft", models.UniqueConstraint(fields=("user", "service", "token"), name="one_draft_a_tab")
        ),
        migrations.AddConstraint(
            "draft",
            models.UniqueConstraint(
                condition=models.Q(("service", None)), fields=("user", "token"), name="one_global_draft_a_tab"
            ),
        ),
    ]
