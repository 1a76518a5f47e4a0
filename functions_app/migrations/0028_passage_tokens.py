"""Indexes passages by tokens that the console makes, in place of each database's own stemming."""

import unicodedata
from collections.abc import Iterator
from typing import Any

from django.db import migrations

BATCH = 500
COLUMNS = "service_id, heading_words, body_words"
DROP = {
    "sqlite": ["DROP TABLE passage_index"],
    "postgresql": [
        "ALTER TABLE functions_app_passage DROP COLUMN words",
        "DROP TEXT SEARCH CONFIGURATION IF EXISTS passage_words",
        "DROP TEXT SEARCH DICTIONARY IF EXISTS passage_stems",
    ],
}
CREATE = {
    # The triggers that fill it stay as they are. `ascii` splits at spaces, and leaves other scripts alone.
    "sqlite": [
        f"""CREATE VIRTUAL TABLE passage_index USING fts5({COLUMNS}, content='functions_app_passage',
            content_rowid='id', tokenize='ascii', detail=column, columnsize=0)""",
        "INSERT INTO passage_index (passage_index) VALUES ('rebuild')",
    ],
    "postgresql": [
        # A heading's tokens are there twice, once after a hash.
        """ALTER TABLE functions_app_passage ADD COLUMN words tsvector GENERATED ALWAYS AS (
            array_to_tsvector(array_remove(string_to_array(
                body_words || ' ' || heading_words || replace(' ' || heading_words, ' ', ' #'), ' '), ''))) STORED""",
        # Without fastupdate, which leaves new rows in a list that every search reads through.
        "CREATE INDEX passage_index ON functions_app_passage USING gin (words) WITH (fastupdate = off)",
    ],
}
UPDATE = "UPDATE functions_app_passage SET heading_words = %s, body_words = %s WHERE id = %s"


def rebuild(apps: Any, schema_editor: Any) -> None:
    connection = schema_editor.connection
    documents = apps.get_model("functions_app", "Document").objects
    for statement in DROP[connection.vendor]:
        schema_editor.execute(statement)
    for id in list(documents.values_list("pk", flat=True)):
        for batch in new_words(documents.get(pk=id)):
            with connection.cursor() as cursor:
                cursor.executemany(UPDATE, batch)
    for statement in CREATE[connection.vendor]:
        schema_editor.execute(statement)


def new_words(document: Any) -> Iterator[list[tuple[str, str, int]]]:
    """Gives the values of UPDATE for the document's passages, a batch at a time."""
    # Today's code on purpose: the tokens must be those that a search asks for.
    from functions_app.formats.documents.passages import split_passages
    from functions_app.queries.search.words import index_words

    # A passage has only the old words of its outer headings, without their hyphens and marks.
    trails = {(document.title, *section.headings) for section in split_passages(document.text)}
    by_letters = {letters("".join(trail)): trail for trail in sorted(trails | {(document.title,)})}
    last = 0
    while passages := list(document.passages.filter(pk__gt=last).order_by("pk")[:BATCH]):
        batch = []
        for passage in passages:
            trail = by_letters.get(letters(passage.heading_words), (passage.heading_words,))
            body = passage.text
            if len(trail) > 1:
                body = body.removeprefix(f"{trail[-1]}\n")
            batch.append((index_words(" ".join(trail)), index_words(body), passage.pk))
        yield batch
        last = passages[-1].pk


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


class Migration(migrations.Migration):
    dependencies = [("functions_app", "0027_search_by_meaning")]
    # Going back leaves the new index in place, and rebuilding it again does no harm.
    operations = [migrations.RunPython(rebuild, migrations.RunPython.noop)]
