from typing import Any

from django.db import migrations

COLUMNS = "service_id, heading_words, body_words"
SQLITE = [
    f"""CREATE VIRTUAL TABLE passage_index USING fts5({COLUMNS},
        content='functions_app_passage', content_rowid='id', tokenize='porter unicode61 remove_diacritics 2')""",
    f"""CREATE TRIGGER passage_added AFTER INSERT ON functions_app_passage BEGIN
        INSERT INTO passage_index (rowid, {COLUMNS})
        VALUES (new.id, new.service_id, new.heading_words, new.body_words); END""",
    f"""CREATE TRIGGER passage_deleted AFTER DELETE ON functions_app_passage BEGIN
        INSERT INTO passage_index (passage_index, rowid, {COLUMNS})
        VALUES ('delete', old.id, old.service_id, old.heading_words, old.body_words); END""",
]


def create_index(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "sqlite":
        for statement in SQLITE:
            schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("functions_app", "0001_initial")]
    operations = [migrations.RunPython(create_index)]
