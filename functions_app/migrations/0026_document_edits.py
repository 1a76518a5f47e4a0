from django.db import migrations, models


def add_column(name: str, definition: str, field: models.Field) -> migrations.RunSQL:
    """Adds it in place. On SQLite, AddField would copy every text, and reuse a deleted document's id."""
    return migrations.RunSQL(
        f"ALTER TABLE functions_app_document ADD COLUMN {name} {definition}",
        f"ALTER TABLE functions_app_document DROP COLUMN {name}",
        state_operations=[migrations.AddField("document", name, field)],
    )


class Migration(migrations.Migration):
    dependencies = [("functions_app", "0025_rejected_connections")]
    operations = [
        add_column("revision", "integer NOT NULL DEFAULT 1", models.IntegerField(default=1, db_default=1)),
        add_column(
            "file_name",
            "varchar(255) NOT NULL DEFAULT ''",
            models.CharField(max_length=255, blank=True, default="", db_default=""),
        ),
        add_column(
            "edited_by",
            "varchar(254) NOT NULL DEFAULT ''",
            models.CharField(max_length=254, blank=True, default="", db_default=""),
        ),
        migrations.AddField("document", "edited_at", models.DateTimeField(null=True, blank=True)),
        migrations.AddIndex(
            "document",
            models.Index(fields=["service"], condition=models.Q(characters=0), name="unfinished_documents"),
        ),
    ]
