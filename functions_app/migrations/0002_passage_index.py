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
POSTGRESQL = [
    # Stems as `english` does but keeps its stop words, among which are "not", "before" and "off".
    "CREATE TEXT SEARCH DICTIONARY passage_stems (TEMPLATE = snowball, LANGUAGE = english)",
    "CREATE TEXT SEARCH CONFIGURATION passage_words (COPY = english)",
    "ALTER TEXT SEARCH CONFIGURATION passage_words ALTER MAPPING REPLACE english_stem WITH passage_stems",
    # A tsvector holds at most 1 MB, and nothing else bounds a heading.
    """ALTER TABLE functions_app_passage ADD COLUMN words tsvector GENERATED ALWAYS AS (
        setweight(to_tsvector('passage_words', left(heading_words, 10000)), 'A')
        || to_tsvector('passage_words', body_words)) STORED""",
    # Without fastupdate, which leaves new rows in a list that every search reads through.
    "CREATE INDEX passage_index ON functions_app_passage USING gin (words) WITH (fastupdate = off)",
]


def create_index(apps: Any, schema_editor: Any) -> None:
    for statement in {"sqlite": SQLITE, "postgresql": POSTGRESQL}[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("functions_app", "0001_initial")]
    operations = [migrations.RunPython(create_index)]
