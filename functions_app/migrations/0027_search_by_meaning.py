import uuid
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def cascade_on_postgresql(apps: Any, schema_editor: Any) -> None:
    """SQLite's writers take turns, so Django's own cascade misses no row there."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute(
            "ALTER TABLE functions_app_passagevector ADD CONSTRAINT vector_of_passage "
            "FOREIGN KEY (passage_id) REFERENCES functions_app_passage (id) ON DELETE CASCADE"
        )


class Migration(migrations.Migration):
    dependencies = [
        ("functions_app", "0026_document_edits"),
    ]

    operations = [
        migrations.CreateModel(
            name="SearchByMeaning",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("attempt", models.UUIDField(default=uuid.uuid4)),
                ("model", models.TextField(blank=True)),
                ("fingerprint", models.CharField(blank=True, max_length=16)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="PassageVector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(max_length=16)),
                ("numbers", models.BinaryField()),
                (
                    "passage",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vectors",
                        to="functions_app.passage",
                    ),
                ),
                (
                    "service",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="functions_app.service",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["service", "fingerprint", "id"], name="vectors_of_service")],
                "constraints": [
                    models.UniqueConstraint(fields=("passage", "fingerprint"), name="one_vector")
                ],
            },
        ),
        migrations.RunPython(cascade_on_postgresql, migrations.RunPython.noop),
    ]
